// The matrices that GEMMs read: plain ones, and an image's im2col matrix, which is never written out.
//
// A source turns a row's and a column's number into cursors, so that a loader works out the one that stays fixed only
// once, and a pair of cursors into the place of an element.
#pragma once

#include "runeline/cuda/detail/gemm/tile.cuh"
#include "runeline/cuda/detail/ops/pixelwise.cuh"
#include "runeline/ops/convolution.hpp"

namespace runeline::detail::gpu {

struct Matrix {
    using Row = int;
    using Column = int;

    int rows;
    int columns;
    int pitch;

    [[nodiscard]] static RUNELINE_DEVICE Row row(int index) { return index; }
    [[nodiscard]] static RUNELINE_DEVICE Column column(int index) { return index; }

    [[nodiscard]] RUNELINE_DEVICE Located locate(Row y, Column x) const {
        return {y < rows && x < columns, Index{y} * pitch + x};
    }
};

/// On one axis, a position's tap reads at (position * step + start + tap * dilation) / stride, if whole.
struct GatherAxis {
    int step;
    int start;
    int dilation;
    int extent;
    Divisor stride;

    /// An output reads the inputs under its window.
    static GatherAxis of_inputs(const Window& window, Index inputs) {
        return {narrow(window.stride), -narrow(window.pad_before), narrow(window.dilation), narrow(inputs), Divisor(1)};
    }

    /// An input reads the outputs whose windows hold it.
    static GatherAxis of_outputs(const Window& window, Index outputs) {
        return {1, narrow(window.pad_before), -narrow(window.dilation), narrow(outputs), Divisor(window.stride)};
    }

    [[nodiscard]] RUNELINE_DEVICE int origin(int position) const { return position * step + start; }

    /// `reach`, an origin plus a tap's shift, over the stride. Negative if that is not whole.
    [[nodiscard]] RUNELINE_DEVICE int unstrided(int reach) const {
        const Division whole = stride.divide(greater(reach, 0));
        return reach >= 0 && whole.remainder == 0 ? whole.quotient : -1;
    }

    [[nodiscard]] RUNELINE_DEVICE bool holds(int position) const {
        return static_cast<unsigned>(position) < static_cast<unsigned>(extent);
    }
};

/// A row for each pixel of `grid`, and a column for each tap and channel of one group, the channel fastest.
struct Im2col {
    /// The `y` of a row or a column past the last. It puts every tap outside the image, so it needs no test of its own.
    static constexpr int nowhere = -(1 << 30);

    struct Row {
        /// The number of the sample's first pixel.
        int first_pixel;
        int y;
        int x;
    };

    struct Column {
        int y;
        int x;
        int channel;
    };

    /// The forward pass's matrix: a row of inputs for each output pixel.
    template <class T>
    static Im2col of_input(const Convolution& convolution, const InTensor& input, const Tensor<T, CudaSpace>& output) {
        return {convolution, input, PixelGrid(output), GatherAxis::of_inputs(convolution.rows, input.shape.h),
                GatherAxis::of_inputs(convolution.columns, input.shape.w)};
    }

    /// The input gradient's matrix: a row of the output's gradient for each input pixel.
    static Im2col of_output(const Convolution& convolution, const InTensor& output, const OutTensor& input) {
        return {convolution, output, PixelGrid(input), GatherAxis::of_outputs(convolution.rows, output.shape.h),
                GatherAxis::of_outputs(convolution.columns, output.shape.w)};
    }

    Im2col(const Convolution& convolution, const InTensor& image, const PixelGrid& pixel_grid,
           const GatherAxis& row_axis, const GatherAxis& column_axis)
        : pitch(narrow(image.shape.c)),
          columns(narrow(convolution.taps() * (image.shape.c / convolution.groups))),
          channels(image.shape.c / convolution.groups),
          taps_across(convolution.columns.size),
          grid(pixel_grid),
          vertical(row_axis),
          horizontal(column_axis),
          strided(row_axis.stride.value() != 1 || column_axis.stride.value() != 1) {
        narrow(image.shape.pixels());
    }

    [[nodiscard]] RUNELINE_DEVICE Row row_at(const Pixel& pixel) const {
        return {pixel.sample * vertical.extent * horizontal.extent, vertical.origin(pixel.y),
                horizontal.origin(pixel.x)};
    }

    [[nodiscard]] RUNELINE_DEVICE Row row(int index) const {
        return index < grid.count ? row_at(grid.locate(index)) : Row{0, nowhere, 0};
    }

    [[nodiscard]] RUNELINE_DEVICE Column column_at(int tap, int channel) const {
        const Division place = taps_across.divide(tap);
        return {place.quotient * vertical.dilation, place.remainder * horizontal.dilation, channel};
    }

    [[nodiscard]] RUNELINE_DEVICE Column column(int index) const {
        const Division tap = channels.divide(index);
        return index < columns ? column_at(tap.quotient, tap.remainder) : Column{nowhere, 0, 0};
    }

    [[nodiscard]] RUNELINE_DEVICE Located locate(const Row& pixel, const Column& tap) const {
        int y = pixel.y + tap.y;
        int x = pixel.x + tap.x;
        if (strided) {
            y = vertical.unstrided(y);
            x = horizontal.unstrided(x);
        }
        // Unsigned, since it may wrap for an element that is not present.
        const unsigned number = static_cast<unsigned>(y) * static_cast<unsigned>(horizontal.extent) +
                                static_cast<unsigned>(x) + static_cast<unsigned>(pixel.first_pixel);
        return {vertical.holds(y) && horizontal.holds(x), Index{number} * static_cast<unsigned>(pitch) + tap.channel};
    }

    int pitch;
    int columns;
    Divisor channels;
    Divisor taps_across;
    PixelGrid grid;
    GatherAxis vertical;
    GatherAxis horizontal;
    bool strided;
};

}  // namespace runeline::detail::gpu
