// The GEMM's microkernel for tensor cores, in TF32. A device allows that precision only on architecture 80 or later.
#pragma once

#include "runeline/cuda/detail/gemm/float_loaders.cuh"
#include "runeline/cuda/detail/gemm/fragment_sums.cuh"

namespace runeline::detail::gpu {

RUNELINE_DEVICE float round_to_tf32(float value) {
#if defined(RUNELINE_HOST_SIMT)
    return simt::round_to_tf32(value);
#elif __CUDA_ARCH__ >= 800
    unsigned bits = 0;
    asm("cvt.rna.tf32.f32 %0, %1;" : "=r"(bits) : "f"(value));
    return __uint_as_float(bits);
#else
    return value;
#endif
}

/// A warp adds a 16x8 by 8x8 product. With g = lane / 4 and t = lane % 4, a lane holds, as (row, column):
/// of `left` (g, t), (g + 8, t), (g, t + 4), (g + 8, t + 4); of `right` (t, g), (t + 4, g);
/// of `sums` (g, 2t), (g, 2t + 1), (g + 8, 2t), (g + 8, 2t + 1).
RUNELINE_DEVICE void multiply_fragments([[maybe_unused]] Pack<4>& sums, [[maybe_unused]] const Pack<4>& left,
                                        [[maybe_unused]] const Pack<2>& right) {
#if defined(RUNELINE_HOST_SIMT)
    simt::multiply_m16n8k8(sums.values, left.values, right.values);
#elif __CUDA_ARCH__ >= 800
    asm("mma.sync.aligned.m16n8k8.row.col.f32.tf32.tf32.f32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
        : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
        : "r"(__float_as_uint(left[0])), "r"(__float_as_uint(left[1])), "r"(__float_as_uint(left[2])),
          "r"(__float_as_uint(left[3])), "r"(__float_as_uint(right[0])), "r"(__float_as_uint(right[1])));
#else
    __trap();
#endif
}

template <class Shape>
class Tf32Sums : public FragmentSums<Shape> {
    using Base = FragmentSums<Shape>;

public:
    static RUNELINE_DEVICE float operand(float value) { return round_to_tf32(value); }

    RUNELINE_DEVICE void add(const float* left, const float* right) {
#pragma unroll
        for (int first_depth = 0; first_depth < GemmPolicy::depth_step; first_depth += 8) {
            const int depth = first_depth + lane_index() % 4;
            Array<Pack<2>, Base::across> columns;
#pragma unroll
            for (int fragment = 0; fragment < Base::across; ++fragment) {
                const int column = Base::first_column() + fragment * 8 + lane_index() / 4;
                columns[fragment] = pack_of<2>(
                    [&](int index) { return right[shared_offset<Shape::columns>(depth + index * 4, column)]; });
            }
#pragma unroll
            for (int fragment = 0; fragment < 2 * Base::down; ++fragment) {
                const int row = Base::first_row(fragment) + lane_index() / 4;
                const Pack<4> rows = pack_of<4>([&](int index) {
                    return left[shared_offset<Shape::rows>(depth + index / 2 * 4, row + index % 2 * 8)];
                });
#pragma unroll
                for (int other = 0; other < Base::across; ++other) {
                    multiply_fragments(this->sums_[fragment][other], rows, columns[other]);
                }
            }
        }
    }
};

}  // namespace runeline::detail::gpu
