// Transposes matrices through shared memory, to move weights and their gradients between layouts.
#pragma once

#include "runeline/cuda/detail/simt/typed_values.cuh"

namespace runeline::detail::gpu {

/// Moves [parts][matrices][rows][columns] to [matrices][columns][rows], summing the parts.
struct Transposition {
    const float* source = nullptr;
    void* target = nullptr;
    Index matrices = 1;
    Index rows = 1;
    Index columns = 1;
    bool adds_to_target = false;
    Index parts = 1;
    DataType target_type = DataType::float32;
    /// If it is more than `rows`, zeros fill the target's rows up to this length.
    Index padded_rows = 0;
};

struct TransposePolicy {
    static constexpr int threads = 256;
    static constexpr int tile_floats = 1024;
};

/// A tile spans the whole of a short axis, such as a filter's nine taps, so that both sides move whole sectors.
struct TransposeTiles {
    static constexpr int threads = TransposePolicy::threads;
    static constexpr int tile_floats = TransposePolicy::tile_floats;

    explicit TransposeTiles(const Transposition& given)
        : job(given),
          padded_rows((std::max)(job.rows, job.padded_rows)),
          tile_columns((std::min)(job.columns, long_side(padded_rows))),
          tile_rows((std::min)(padded_rows, long_side(job.columns))),
          across(divide_up(job.columns, tile_columns.value())),
          down(divide_up(padded_rows, tile_rows.value())) {}

    /// The most whole warps that fit beside the other side, and one warp beside a side longer than that.
    static Index long_side(Index other_side) {
        return std::max<Index>(tile_floats / other_side / warp_size, 1) * warp_size;
    }

    [[nodiscard]] Index blocks() const { return job.matrices * down.value() * across.value(); }

    RUNELINE_DEVICE void operator()() const {
        __shared__ Array<float, 2 * tile_floats> tile;
        const Division column_tile = across.divide(block_index());
        const Division row_tile = down.divide(column_tile.quotient);
        const Index start = row_tile.quotient * job.rows * job.columns;
        const int first_row = row_tile.remainder * tile_rows.value();
        const int first_column = column_tile.remainder * tile_columns.value();
        const int pitch = tile_columns.value() | 1;
        const int count = tile_rows.value() * tile_columns.value();
        for (int index = thread_index(); index < count; index += threads) {
            const auto [row, column] = tile_columns.divide(index);
            if (first_row + row < job.rows && first_column + column < job.columns) {
                tile[row * pitch + column] = read(start + (first_row + row) * job.columns + first_column + column);
            }
        }
        __syncthreads();
        for (int index = thread_index(); index < count; index += threads) {
            const auto [column, row] = tile_rows.divide(index);
            if (first_row + row < padded_rows && first_column + column < job.columns) {
                write((row_tile.quotient * job.columns + first_column + column) * padded_rows + first_row + row,
                      first_row + row < job.rows ? tile[row * pitch + column] : 0);
            }
        }
    }

    RUNELINE_DEVICE void write(Index offset, float value) const {
        value += job.adds_to_target ? static_cast<const float*>(job.target)[offset] : 0;
        OutValues{job.target, job.target_type}.store<1>({{value}}, offset);
    }

    [[nodiscard]] RUNELINE_DEVICE float read(Index offset) const {
        float sum = job.source[offset];
#pragma unroll 4
        for (Index part = 1; part < job.parts; ++part) {
            sum += job.source[part * job.matrices * job.rows * job.columns + offset];
        }
        return sum;
    }

    Transposition job;
    Index padded_rows;
    Divisor tile_columns;
    Divisor tile_rows;
    Divisor across;
    Divisor down;
};

template <class Engine>
void transpose(const Cuda<Engine>& device, const Transposition& job) {
    const TransposeTiles kernel(job);
    launch(device, kernel.blocks(), kernel);
}

}  // namespace runeline::detail::gpu
