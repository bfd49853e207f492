// The one way that kernels are launched.
//
// A kernel is a struct of its arguments with a call operator and `threads`, the size of its largest block. It may add
// `resident_blocks`, which caps its registers. Grids and blocks have one axis, and shared memory is static.
#pragma once

#include <algorithm>
#include <bit>

#include "runeline/cuda/detail/simt/values.cuh"
#include "runeline/cuda/device.cuh"

namespace runeline::detail::gpu {

inline constexpr int warp_size = 32;

RUNELINE_DEVICE int thread_index() {
    return static_cast<int>(threadIdx.x);
}

RUNELINE_DEVICE int block_index() {
    return static_cast<int>(blockIdx.x);
}

RUNELINE_DEVICE int block_size() {
    return static_cast<int>(blockDim.x);
}

RUNELINE_DEVICE int lane_index() {
    return static_cast<int>(threadIdx.x % warp_size);
}

RUNELINE_DEVICE int warp_index() {
    return static_cast<int>(threadIdx.x / warp_size);
}

template <class Kernel, class = void>
inline constexpr int resident_blocks_of = 1;

template <class Kernel>
inline constexpr int resident_blocks_of<Kernel, std::void_t<decltype(Kernel::resident_blocks)>> =
    Kernel::resident_blocks;

template <class Kernel>
__global__ void __launch_bounds__(Kernel::threads, resident_blocks_of<Kernel>) enter(const Kernel kernel) {
    kernel();
}

template <class Kernel>
void launch(const Cuda<>& device, Index blocks, Kernel kernel, int threads = Kernel::threads) {
    if (blocks == 0) {
        return;
    }
    const CurrentGpu current(device.ordinal());
    queue_of(device).count_launch();
    void* argument = &kernel;
    // CUDA 12 cannot deduce the type.
    check_cuda(cudaLaunchKernel<void(Kernel)>(enter<Kernel>, dim3(static_cast<unsigned>(narrow(blocks))),
                                              dim3(static_cast<unsigned>(threads)), &argument, 0, device.stream()),
               "launching a kernel");
}

/// The least power of two from `least` to `most` that reaches `wanted`.
inline int power_of_two_for(Index wanted, int least, int most) {
    return static_cast<int>(std::bit_ceil(static_cast<unsigned>(std::clamp<Index>(wanted, least, most))));
}

struct ForEachPolicy {
    static constexpr int threads = 256;
};

template <class Task>
struct ForEach {
    static constexpr int threads = ForEachPolicy::threads;

    Index count;
    Task task;

    RUNELINE_DEVICE void operator()() const {
        if (const Index index = Index{block_index()} * threads + thread_index(); index < count) {
            task(index);
        }
    }
};

/// Runs `task(Index)` on a thread of its own for each index below `count`.
template <class Task>
void for_each_index(const Cuda<>& device, Index count, const Task& task) {
    launch(device, divide_up(count, ForEach<Task>::threads), ForEach<Task>{count, task});
}

}  // namespace runeline::detail::gpu
