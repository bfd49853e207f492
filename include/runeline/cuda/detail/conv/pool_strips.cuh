// The order of a GEMM's rows that lets its epilogue pool.
//
// A strip is the rows that are in shared memory together. They run down the height of the pool's window, then along a
// line of the sums, and on into the next line that is pooled. Where windows overlap, a strip repeats the last columns
// of the one before it, so that every window lies whole in one strip.
#pragma once

#include "runeline/cuda/detail/gemm/sources.cuh"

namespace runeline::detail::gpu {

/// The output pixels [first, end) whose windows start at one row, and that row's own pixel among the sums.
struct OwnedPixels {
    int first;
    int end;
    Pixel corner;
};

class PoolStrips {
public:
    PoolStrips() = default;

    PoolStrips(const Pooling& pool, const Shape& sums, const Shape& output, Index strip_rows)
        : strip_rows_(strip_rows),
          window_rows_(pool.rows.size),
          strip_columns_(narrow(strip_rows / pool.rows.size)),
          advance_(strip_columns_),
          line_columns_(sums.w),
          lines_per_sample_(output.h),
          row_stride_(narrow(pool.rows.stride)),
          row_padding_(narrow(pool.rows.pad_before)),
          column_stride_(pool.columns.stride),
          column_padding_(narrow(pool.columns.pad_before)),
          output_width_(narrow(output.w)) {
        const Window& across = pool.columns;
        if (across.size == across.stride && across.pad_before == 0) {
            line_columns_ = Divisor(output.w * across.stride);
            advance_ -= advance_ % narrow(across.size);
        } else {
            advance_ -= narrow(across.size - 1);
        }
        columns_ = output.pixels() == 0 ? 0 : narrow(output.n * output.h * line_columns_.value());
    }

    /// The rows of the GEMM.
    [[nodiscard]] Index rows() const { return divide_up(columns_, advance_) * strip_rows_.value(); }

    [[nodiscard]] RUNELINE_DEVICE int window_rows() const { return window_rows_.value(); }

    /// The pixel whose sums a row holds. It may lie outside the image, and its sample is negative if there is none.
    [[nodiscard]] RUNELINE_DEVICE Pixel pixel_of(int row) const {
        const Spot spot = spot_of(row);
        return spot.exists ? pixel_at(spot) : Pixel{-1, 0, 0};
    }

    /// The windows that start in the padding belong to the first column.
    [[nodiscard]] RUNELINE_DEVICE OwnedPixels owned_by(int row) const {
        const Spot spot = spot_of(row);
        if (!spot.exists || spot.within.remainder != 0 || spot.within.quotient >= advance_) {
            return {};
        }
        const Division window = column_stride_.divide(spot.line.remainder + column_padding_);
        const int first = spot.line.remainder == 0 ? 0 : window.quotient + (window.remainder == 0 ? 0 : 1);
        const int start = spot.line.quotient * output_width_;
        return {start + first, start + lesser(window.quotient + 1, output_width_), pixel_at(spot)};
    }

private:
    struct Spot {
        bool exists;
        /// The column within the strip, and the row within the window.
        Division within;
        /// The line of the output, counted through the batch, and the column within it.
        Division line;
    };

    [[nodiscard]] RUNELINE_DEVICE Spot spot_of(int row) const {
        const Division strip = strip_rows_.divide(row);
        const Division within = window_rows_.divide(strip.remainder);
        const int column = strip.quotient * advance_ + within.quotient;
        return {column < columns_ && within.quotient < strip_columns_, within, line_columns_.divide(column)};
    }

    [[nodiscard]] RUNELINE_DEVICE Pixel pixel_at(const Spot& spot) const {
        const Division sample = lines_per_sample_.divide(spot.line.quotient);
        return {sample.quotient, sample.remainder * row_stride_ - row_padding_ + spot.within.remainder,
                spot.line.remainder};
    }

    Divisor strip_rows_;
    Divisor window_rows_;
    int strip_columns_ = 0;
    /// The columns from one strip's first to the next one's.
    int advance_ = 1;
    Divisor line_columns_;
    Divisor lines_per_sample_;
    int row_stride_ = 1;
    int row_padding_ = 0;
    Divisor column_stride_;
    int column_padding_ = 0;
    int output_width_ = 0;
    /// Of all lines together.
    int columns_ = 0;
};

/// An im2col matrix with its rows in the order of pixels, or in strips.
struct StripIm2col : Im2col {
    bool in_strips = false;
    PoolStrips strips = {};

    [[nodiscard]] RUNELINE_DEVICE Row row(int index) const {
        if (!in_strips) {
            return Im2col::row(index);
        }
        const Pixel pixel = strips.pixel_of(index);
        return pixel.sample < 0 ? Row{0, nowhere, 0} : row_at(pixel);
    }
};

}  // namespace runeline::detail::gpu
