// Uploads on a stream that is being captured. A replay would find other bytes in a staging buffer, so these travel as
// the arguments of a kernel, which the graph keeps.
#pragma once

#include <algorithm>
#include <cstring>

#include "runeline/cuda/detail/runtime/runtime.cuh"

namespace runeline::detail::gpu {

struct CarriedBytes {
    static constexpr int threads = 256;
    /// Half of what a kernel's arguments may take.
    static constexpr std::size_t capacity = 2048;

    unsigned char* target;
    unsigned count;
    unsigned char bytes[capacity];  // NOLINT(modernize-avoid-c-arrays)
};

template <class Carried>
__global__ void write_carried(const Carried carried) {
    for (unsigned index = threadIdx.x; index < carried.count; index += Carried::threads) {
        carried.target[index] = carried.bytes[index];
    }
}

/// The stream's GPU must be current.
inline void upload_in_arguments(cudaStream_t stream, void* target, const void* source, std::size_t bytes) {
    for (std::size_t done = 0; done < bytes; done += CarriedBytes::capacity) {
        CarriedBytes carried{static_cast<unsigned char*>(target) + done,
                             static_cast<unsigned>((std::min)(bytes - done, CarriedBytes::capacity)),
                             {}};
        std::memcpy(carried.bytes, static_cast<const std::byte*>(source) + done, carried.count);
        void* argument = &carried;
        check_cuda(cudaLaunchKernel<void(CarriedBytes)>(write_carried<CarriedBytes>, dim3(1),
                                                        dim3(CarriedBytes::threads), &argument, 0, stream),
                   "uploading");
    }
}

}  // namespace runeline::detail::gpu
