// What the CUDA tests share. They are built twice: by nvcc, and by the host compiler over the SIMT layer.
#pragma once

#include "runeline/runeline.cuh"
#include "support/device_array.hpp"

namespace support {

using OwnGpu = rl::Cuda<>;

inline bool has_gpu(int least_major_capability = 0) noexcept {
    cudaDeviceProp properties{};
    return cudaGetDeviceProperties(&properties, 0) == cudaSuccess && properties.major >= least_major_capability;
}

/// A GPU that plans for few multiprocessors, so that small products get the tiles that large ones get on a whole card.
inline OwnGpu narrow_gpu(int multiprocessors, rl::Precision precision) {
    OwnGpu device({0, precision});
    context_of(device).card.multiprocessors = multiprocessors;
    return device;
}

}  // namespace support

/// Reported as skipped where there is no GPU, or none with all the precisions of tensor cores.
#define GPU_TEST_CASE(suite, name) TEST_CASE((name)*doctest::test_suite(suite) * doctest::skip(!support::has_gpu()))
#define TENSOR_CORE_TEST_CASE(suite, name) \
    TEST_CASE((name)*doctest::test_suite(suite) * doctest::skip(!support::has_gpu(8)))
