// Asks the CUDA runtime for the facts that a diagnosis rests on.
#pragma once

#include "runeline/cuda/detail/runtime/diagnosis.hpp"
#include "runeline/cuda/detail/runtime/runtime.cuh"

namespace runeline::detail::gpu {

/// An empty kernel, compiled like every other kernel of the program, so it loads if they do.
template <class Unused>
__global__ void probe() {}

inline CudaAnswer answer_of(cudaError_t error) {
    switch (error) {
    case cudaSuccess:
        return CudaAnswer::success;
    case cudaErrorInsufficientDriver:
    case cudaErrorUnsupportedPtxVersion:
    case cudaErrorCallRequiresNewerDriver:
        return CudaAnswer::insufficient_driver;
    case cudaErrorStubLibrary:
        return CudaAnswer::stub_driver;
    case cudaErrorSystemDriverMismatch:
    case cudaErrorCompatNotSupportedOnDevice:
        return CudaAnswer::driver_mismatch;
    case cudaErrorNoDevice:
        return CudaAnswer::no_device;
    case cudaErrorDevicesUnavailable:
    case cudaErrorMemoryAllocation:
        return CudaAnswer::busy;
    case cudaErrorNoKernelImageForDevice:
    case cudaErrorInvalidDeviceFunction:
        return CudaAnswer::no_image;
    default:
        return CudaAnswer::other;
    }
}

inline CudaReply reply_of(cudaError_t error) {
    return {answer_of(error), error == cudaSuccess ? "" : take_error(error)};
}

RUNELINE_COLD inline CudaFacts inspect_machine() {
    CudaFacts facts{CUDART_VERSION};
    static_cast<void>(cudaDriverGetVersion(&facts.driver_version));
    facts.reply = reply_of(cudaGetDeviceCount(&facts.devices));
    return facts;
}

/// Asks about GPU `ordinal`, which must exist, and tries to load a kernel on it.
RUNELINE_COLD inline CardFacts inspect_card(int ordinal) {
    cudaDeviceProp properties{};
    check_cuda(cudaGetDeviceProperties(&properties, ordinal), "reading the GPU's properties");
    CardFacts card{ordinal, properties.name, 10 * properties.major + properties.minor, properties.multiProcessorCount,
                   properties.totalGlobalMem};
    int previous = 0;
    check_cuda(cudaGetDevice(&previous), "asking for the current GPU");
    cudaFuncAttributes attributes{};
    const cudaError_t started = cudaSetDevice(ordinal);
    card.reply = reply_of(started == cudaSuccess ? cudaFuncGetAttributes(&attributes, probe<void>) : started);
    card.compiled_capability = attributes.ptxVersion;
    restore_gpu(previous, ordinal);
    return card;
}

RUNELINE_COLD inline std::vector<CardFacts> inspect_cards(const CudaFacts& machine) {
    std::vector<CardFacts> cards(static_cast<std::size_t>(machine.devices));
    for (std::size_t ordinal = 0; ordinal < cards.size(); ++ordinal) {
        cards[ordinal] = inspect_card(static_cast<int>(ordinal));
    }
    return cards;
}

}  // namespace runeline::detail::gpu
