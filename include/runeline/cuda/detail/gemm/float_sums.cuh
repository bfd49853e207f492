// The GEMM's microkernel for the multiply-add units.
#pragma once

#include "runeline/cuda/detail/gemm/float_loaders.cuh"

namespace runeline::detail::gpu {

/// A thread has four neighbouring rows in each half of the tile, by one or two groups of four neighbouring columns,
/// so all of its reads of shared memory are 16 bytes wide.
template <class Shape>
class FloatSums {
public:
    static RUNELINE_DEVICE float operand(float value) { return value; }

    /// Unrolled whole, the loop has its reads moved so far ahead that registers spill.
    RUNELINE_DEVICE void add(const float* left, const float* right) {
#pragma unroll 4
        for (int depth = 0; depth < GemmPolicy::depth_step; ++depth) {
            Array<Pack<4>, groups> columns;
#pragma unroll
            for (int group = 0; group < groups; ++group) {
                columns[group] = load<4>(right + shared_offset<Shape::columns>(depth, column()) + group * group_pitch);
            }
#pragma unroll
            for (int half = 0; half < 2; ++half) {
                const float* rows = left + shared_offset<Shape::rows>(depth, row()) + half * (Shape::rows / 2);
                add_outer_product(sums_[half], load<4>(rows), columns);
            }
        }
    }

    /// Writes half of the rows as [row][column].
    template <int Half>
    RUNELINE_DEVICE void lay_out(float* results) const {
#pragma unroll
        for (int offset = 0; offset < 4; ++offset) {
#pragma unroll
            for (int group = 0; group < groups; ++group) {
                store(sums_[Half][offset][group],
                      results + (row() + offset) * Shape::result_pitch + column() + group * group_pitch);
            }
        }
    }

private:
    static constexpr int groups = Shape::rows * Shape::columns / Shape::threads / 32;
    static constexpr int group_pitch = Shape::columns / groups;
    static constexpr int threads_across = group_pitch / 4;

    using FourRows = Array<Array<Pack<4>, groups>, 4>;

    static RUNELINE_DEVICE int row() {
        return static_cast<int>(threadIdx.x / threads_across) * 4;
    }
    static RUNELINE_DEVICE int column() {
        return static_cast<int>(threadIdx.x % threads_across) * 4;
    }

    static RUNELINE_DEVICE void add_outer_product(FourRows& sums, const Pack<4>& rows,
                                                  const Array<Pack<4>, groups>& columns) {
#pragma unroll
        for (int offset = 0; offset < 4; ++offset) {
#pragma unroll
            for (int group = 0; group < groups; ++group) {
                Pack<4>& sum = sums[offset][group];
                sum = pack_of<4>([&](int index) { return rows[offset] * columns[group][index] + sum[index]; });
            }
        }
    }

    Array<FourRows, 2> sums_{};
};

}  // namespace runeline::detail::gpu
