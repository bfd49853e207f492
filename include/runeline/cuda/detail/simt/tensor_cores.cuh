// The instructions that feed and run tensor cores on 16-bit operands.
//
// Architecture 75 lacks asynchronous copies, the depth of 16 and bfloat16. Earlier ones have none of this, and a device
// refuses a precision that its card or its build lacks.
#pragma once

#include "runeline/cuda/detail/simt/typed_values.cuh"

namespace runeline::detail::gpu {

/// Eight 16-bit elements, in pairs.
using Chunk = Array<unsigned, chunk_elements / 2, 16>;

#if defined(__CUDA_ARCH__)
RUNELINE_DEVICE unsigned shared_address(const void* pointer) {
    return static_cast<unsigned>(__cvta_generic_to_shared(pointer));
}
#endif

/// Starts copying a chunk into shared memory, or zeros, with nothing read, if it is not `present`.
RUNELINE_DEVICE void start_copy(Chunk* target, const std::uint16_t* base, Index offset, bool present) {
#if __CUDA_ARCH__ >= 800
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(shared_address(target)),
                 "l"(__cvta_generic_to_global(base + offset)), "r"(present ? 16 : 0)
                 : "memory");
#else
    Chunk chunk{};
    if (present) {
        chunk = *reinterpret_cast<const Chunk*>(base + offset);
    }
    *target = chunk;
#endif
}

/// Makes a group of the thread's copies since the last call.
RUNELINE_DEVICE void commit_copies() {
#if __CUDA_ARCH__ >= 800
    asm volatile("cp.async.commit_group;" ::: "memory");
#endif
}

/// Waits for all of the thread's groups but the latest `Pending`.
template <int Pending>
RUNELINE_DEVICE void await_copies() {
#if __CUDA_ARCH__ >= 800
    asm volatile("cp.async.wait_group %0;" ::"n"(Pending) : "memory");
#endif
}

/// A warp loads four 8x8 matrices from shared memory, whose rows the lanes name in turn. With g = lane / 4 and
/// t = lane % 4, a lane gets (g, 2t) and (g, 2t + 1) of each, or of its transpose.
template <bool Transposes>
RUNELINE_DEVICE Chunk load_matrices([[maybe_unused]] const Chunk* row) {
    Chunk pairs{};
#if defined(RUNELINE_HOST_SIMT)
    simt::load_matrices(pairs.values, row, Transposes);
#elif __CUDA_ARCH__ >= 750
    if constexpr (Transposes) {
        asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0,%1,%2,%3}, [%4];"
                     : "=r"(pairs[0]), "=r"(pairs[1]), "=r"(pairs[2]), "=r"(pairs[3])
                     : "r"(shared_address(row))
                     : "memory");
    } else {
        asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0,%1,%2,%3}, [%4];"
                     : "=r"(pairs[0]), "=r"(pairs[1]), "=r"(pairs[2]), "=r"(pairs[3])
                     : "r"(shared_address(row))
                     : "memory");
    }
#else
    __trap();
#endif
    return pairs;
}

#if __CUDA_ARCH__ >= 750
RUNELINE_DEVICE void multiply_m16n8k8(Pack<4>& sums, unsigned upper, unsigned lower, unsigned right) {
    asm volatile("mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%5}, {%6}, {%0,%1,%2,%3};"
                 : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
                 : "r"(upper), "r"(lower), "r"(right));
}
#endif

/// A warp adds a 16x16 by 16x8 product. With g = lane / 4 and t = lane % 4, a lane holds the pairs that start, as (row,
/// column), at: of `left` (g, 2t), (g + 8, 2t), (g, 2t + 8), (g + 8, 2t + 8); of the right one (2t, g), (2t + 8, g).
template <class Element>
RUNELINE_DEVICE void multiply_m16n8k16([[maybe_unused]] Pack<4>& sums, [[maybe_unused]] const Chunk& left,
                                       [[maybe_unused]] unsigned first_right, [[maybe_unused]] unsigned second_right) {
#if defined(RUNELINE_HOST_SIMT)
    simt::multiply_m16n8k16(sums.values, left.values, first_right, second_right, std::is_same_v<Element, Half>);
#elif __CUDA_ARCH__ >= 800
    if constexpr (std::is_same_v<Element, Half>) {
        asm volatile(
            "mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
            : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
            : "r"(left[0]), "r"(left[1]), "r"(left[2]), "r"(left[3]), "r"(first_right), "r"(second_right));
    } else {
        asm volatile(
            "mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
            : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
            : "r"(left[0]), "r"(left[1]), "r"(left[2]), "r"(left[3]), "r"(first_right), "r"(second_right));
    }
#elif __CUDA_ARCH__ >= 750
    if constexpr (std::is_same_v<Element, Half>) {
        multiply_m16n8k8(sums, left[0], left[1], first_right);
        multiply_m16n8k8(sums, left[2], left[3], second_right);
    } else {
        __trap();
    }
#else
    __trap();
#endif
}

}  // namespace runeline::detail::gpu
