// The CUDA runtime's calls, with errors as exceptions and resources that free themselves.
#pragma once

#if !defined(__CUDACC__) && !defined(RUNELINE_HOST_SIMT)
#error "Runeline's .cuh headers need a CUDA translation unit: compile this file as .cu with nvcc"
#endif

#include <cuda_runtime.h>

#include <memory>
#include <type_traits>

#include "runeline/cuda/detail/runtime/diagnosis.hpp"
#include "runeline/memory/source.hpp"

namespace runeline::detail::gpu {

/// Also forgets the error, so that the caller's next `cudaGetLastError` is not blamed for it.
RUNELINE_COLD inline std::string take_error(cudaError_t error) {
    static_cast<void>(cudaGetLastError());
    return message(cudaGetErrorString(error), ", ", cudaGetErrorName(error));
}

[[noreturn]] RUNELINE_COLD inline void fail(cudaError_t error, const char* doing) {
    const bool from_kernel = error == cudaErrorIllegalAddress || error == cudaErrorMisalignedAddress ||
                             error == cudaErrorLaunchFailure || error == cudaErrorAssert;
    throw CudaError(CudaProblem::call_failed,
                    message("CUDA failed while ", doing, ": ", take_error(error),
                            from_kernel ? ". The fault is in an earlier kernel of this process, which must now be "
                                          "restarted. compute-sanitizer shows which kernel"
                                        : ""));
}

inline void check_cuda(cudaError_t error, const char* doing) {
    if (error != cudaSuccess) {
        fail(error, doing);
    }
}

/// Only the driver knows, and it is asked without being linked. True if it cannot be asked.
inline bool has_started_first_gpu() {
    using GetState = int (*)(int gpu, unsigned* flags, int* active);
    constexpr const char* name = "cuDevicePrimaryCtxGetState";
    static const auto get_state = reinterpret_cast<GetState>(SharedLibrary(library_file("cuda", 1), name).find(name));
    unsigned flags = 0;
    int active = 0;
    return get_state == nullptr || get_state(0, &flags, &active) != 0 || active != 0;
}

/// Since CUDA 12, choosing a GPU starts it, which takes hundreds of megabytes there. A thread that never chose one
/// reports GPU 0, so going back to that would start it in every process that was told to use another.
inline void restore_gpu(int previous, int current) {
    if (previous != current && (previous != 0 || has_started_first_gpu())) {
        static_cast<void>(cudaSetDevice(previous));
    }
}

/// Makes a GPU the calling thread's current one for a scope.
class CurrentGpu {
public:
    explicit CurrentGpu(int ordinal) : ordinal_(ordinal) {
        check_cuda(cudaGetDevice(&previous_), "asking for the current GPU");
        if (previous_ != ordinal_) {
            check_cuda(cudaSetDevice(ordinal_), "choosing the GPU");
        }
    }

    CurrentGpu(const CurrentGpu&) = delete;
    CurrentGpu& operator=(const CurrentGpu&) = delete;

    ~CurrentGpu() { restore_gpu(previous_, ordinal_); }

private:
    int ordinal_;
    int previous_ = 0;
};

/// The result is ignored, since the runtime may have been unloaded when a static object is destroyed.
template <auto Destroy>
struct Release {
    template <class Handle>
    void operator()(Handle handle) const noexcept {
        static_cast<void>(Destroy(handle));
    }
};

using OwnedStream = std::unique_ptr<std::remove_pointer_t<cudaStream_t>, Release<cudaStreamDestroy>>;
using OwnedEvent = std::unique_ptr<std::remove_pointer_t<cudaEvent_t>, Release<cudaEventDestroy>>;
using PinnedMemory = std::unique_ptr<std::byte, Release<cudaFreeHost>>;

/// By default it is ordered with the legacy default stream, so a caller's plain `cudaMemcpy` does what it seems to.
inline OwnedStream make_stream(unsigned flags = cudaStreamDefault) {
    cudaStream_t stream = nullptr;
    check_cuda(cudaStreamCreateWithFlags(&stream, flags), "creating a stream");
    return OwnedStream(stream);
}

/// Whether a stream's work is being recorded into a graph, and not run.
inline bool is_capturing(cudaStream_t stream) {
    cudaStreamCaptureStatus status = cudaStreamCaptureStatusNone;
    check_cuda(cudaStreamIsCapturing(stream, &status), "asking whether the stream is being captured");
    return status != cudaStreamCaptureStatusNone;
}

inline OwnedEvent make_event() {
    cudaEvent_t event = nullptr;
    check_cuda(cudaEventCreateWithFlags(&event, cudaEventDisableTiming), "creating an event");
    return OwnedEvent(event);
}

inline PinnedMemory allocate_pinned(std::size_t bytes) {
    void* data = nullptr;
    const cudaError_t error = cudaHostAlloc(&data, bytes, cudaHostAllocDefault);
    if (error == cudaErrorMemoryAllocation) {
        throw OutOfMemory(
            message("the system refused ", bytes_text(bytes), " of pinned host memory (", take_error(error), ")"),
            bytes);
    }
    check_cuda(error, "allocating pinned memory");
    return PinnedMemory(static_cast<std::byte*>(data));
}

inline std::optional<MemoryState> gpu_memory_state(int ordinal) {
    const CurrentGpu current(ordinal);
    MemoryState state;
    check_cuda(cudaMemGetInfo(&state.free, &state.total), "asking how much memory is free");
    return state;
}

[[noreturn]] RUNELINE_COLD inline void fail_to_allocate(std::size_t bytes, int ordinal) {
    static_cast<void>(cudaGetLastError());
    const auto [free, total] = *gpu_memory_state(ordinal);
    std::string text =
        message("cuda:", ordinal, " refused ", bytes_text(bytes), ": ", bytes_text(free), " of ", bytes_text(total),
                " is free. Use a smaller batch", bytes < total ? ", or see with nvidia-smi what holds the rest." : ".");
    for (const std::string& warning : spelling_warnings({})) {
        text += " " + warning;
    }
    throw OutOfMemory(text, bytes);
}

inline void* allocate_on_gpu(std::size_t bytes, int ordinal) {
    const CurrentGpu current(ordinal);
    void* data = nullptr;
    const cudaError_t error = cudaMalloc(&data, bytes);
    if (error == cudaErrorMemoryAllocation) {
        fail_to_allocate(bytes, ordinal);
    }
    check_cuda(error, "allocating memory");
    return data;
}

/// `cudaFree` finds the GPU from the address, and waits for the work that is queued on it.
inline void free_on_gpu(void* data, int /*ordinal*/) noexcept {
    static_cast<void>(cudaFree(data));
}

}  // namespace runeline::detail::gpu
