// Stands in for the part of CUDA's language and runtime that the library uses.
#pragma once

#include <math.h>

#include <bit>
#include <cstdint>
#include <typeinfo>
#include <utility>

#include "simt.hpp"

// NOLINTBEGIN(readability-identifier-naming, bugprone-reserved-identifier, modernize-avoid-c-arrays)
#define CUDART_VERSION 13000

#define __global__
#define __device__
#define __forceinline__ inline
#define __launch_bounds__(...)
#define __shared__ static

struct dim3 {
    constexpr explicit dim3(unsigned size = 1) noexcept : x(size) {}
    unsigned x;
};

struct alignas(16) uint4 {
    unsigned x;
    unsigned y;
    unsigned z;
    unsigned w;
};

inline dim3 threadIdx;
inline dim3 blockIdx;
inline dim3 blockDim;

inline void __syncthreads() {
    simt::wait_for_block(false);
}

inline int __syncthreads_or(int vote) {
    return simt::wait_for_block(vote != 0) ? 1 : 0;
}

template <class T>
T __shfl_sync(unsigned /*all lanes*/, T value, int lane) {
    return simt::Exchange(value)[static_cast<std::size_t>(lane)];
}

template <class T>
T __shfl_xor_sync(unsigned mask, T value, int distance) {
    return __shfl_sync(mask, value, static_cast<int>(threadIdx.x % simt::lanes) ^ distance);
}

inline unsigned __ballot_sync(unsigned /*all lanes*/, int vote) {
    const simt::Exchange votes(vote);
    unsigned bits = 0;
    for (std::size_t lane = 0; lane < simt::lanes; ++lane) {
        bits |= votes[lane] != 0 ? 1U << lane : 0;
    }
    return bits;
}

template <class T>
T atomicExch(T* target, T value) {
    return std::exchange(*target, value);
}

template <class T>
T atomicAdd(T* target, T value) {
    return std::exchange(*target, *target + value);
}

template <class T>
T atomicCAS(T* target, T expected, T value) {
    return std::exchange(*target, *target == expected ? value : *target);
}

inline unsigned __umulhi(unsigned first, unsigned second) {
    return static_cast<unsigned>(std::uint64_t{first} * second >> 32U);
}

// The C library declares functions of some of these names.
#define __popc(bits) std::popcount(bits)
#define __ffs(bits) (std::countr_zero(static_cast<unsigned>(bits)) + 1)
#define __expf(x) expf(x)
#define __fdividef(dividend, divisor) ((dividend) / (divisor))
#define rsqrtf(x) (1 / sqrtf(x))
#define __dmul_rn(first, second) ((first) * (second))
#define __float_as_uint(value) std::bit_cast<unsigned, float>(value)
#define __uint_as_float(bits) std::bit_cast<float, unsigned>(bits)
#define __double_as_longlong(value) std::bit_cast<long long, double>(value)
#define __longlong_as_double(bits) std::bit_cast<double, long long>(bits)

enum cudaError_t {
    cudaSuccess = 0,
    cudaErrorInvalidValue = 1,
    cudaErrorMemoryAllocation = 2,
    cudaErrorInvalidConfiguration = 9,
    cudaErrorStubLibrary = 34,
    cudaErrorInsufficientDriver = 35,
    cudaErrorCallRequiresNewerDriver = 36,
    cudaErrorDevicesUnavailable = 46,
    cudaErrorInvalidDeviceFunction = 98,
    cudaErrorNoDevice = 100,
    cudaErrorNoKernelImageForDevice = 209,
    cudaErrorUnsupportedPtxVersion = 222,
    cudaErrorInvalidResourceHandle = 400,
    cudaErrorNotReady = 600,
    cudaErrorIllegalAddress = 700,
    cudaErrorAssert = 710,
    cudaErrorMisalignedAddress = 716,
    cudaErrorLaunchFailure = 719,
    cudaErrorSystemDriverMismatch = 803,
    cudaErrorCompatNotSupportedOnDevice = 804,
    cudaErrorStreamCaptureUnsupported = 900,
    cudaErrorStreamCaptureInvalidated = 901,
    cudaErrorUnknown = 999
};

enum cudaMemcpyKind { cudaMemcpyHostToDevice = 1, cudaMemcpyDeviceToHost, cudaMemcpyDeviceToDevice, cudaMemcpyDefault };
enum cudaStreamCaptureMode { cudaStreamCaptureModeGlobal, cudaStreamCaptureModeThreadLocal };
enum cudaStreamCaptureStatus { cudaStreamCaptureStatusNone, cudaStreamCaptureStatusActive };
enum cudaDataType { CUDA_R_32F = 0, CUDA_R_16F = 2, CUDA_R_16BF = 14 };
enum cudaMemoryType { cudaMemoryTypeUnregistered, cudaMemoryTypeHost, cudaMemoryTypeDevice };

inline constexpr unsigned cudaStreamDefault = 0;
inline constexpr unsigned cudaStreamNonBlocking = 1;
inline constexpr unsigned cudaEventDisableTiming = 2;
inline constexpr unsigned cudaHostAllocDefault = 0;

struct RecordedWork {
    std::vector<std::function<void()>> work;
    bool is_broken = false;
};

using cudaGraph_t = RecordedWork*;
using cudaGraphExec_t = RecordedWork*;

/// A stream or an event, on the GPU that was current when it was made.
struct OnOneGpu {
    int ordinal;
    /// Where a stream's work goes while it is captured.
    RecordedWork* capture = nullptr;
};

using cudaStream_t = OnOneGpu*;
using cudaEvent_t = OnOneGpu*;

struct cudaDeviceProp {
    char name[256];
    std::size_t totalGlobalMem;
    int major;
    int minor;
    int multiProcessorCount;
};

struct cudaFuncAttributes {
    int ptxVersion;
};

struct cudaPointerAttributes {
    cudaMemoryType type;
    int device;
    void* devicePointer;
};

const char* cudaGetErrorName(cudaError_t error);
const char* cudaGetErrorString(cudaError_t error);
cudaError_t cudaGetLastError();
cudaError_t cudaDriverGetVersion(int* version);
cudaError_t cudaGetDeviceCount(int* count);
cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int ordinal);
cudaError_t cudaGetDevice(int* ordinal);
cudaError_t cudaSetDevice(int ordinal);
cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* attributes, void (*kernel)());

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned flags);
cudaError_t cudaStreamDestroy(cudaStream_t stream);
cudaError_t cudaStreamSynchronize(cudaStream_t stream);
cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned flags);
cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned flags);
cudaError_t cudaEventDestroy(cudaEvent_t event);
cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream);
cudaError_t cudaEventSynchronize(cudaEvent_t event);

cudaError_t cudaMalloc(void** data, std::size_t bytes);
cudaError_t cudaFree(void* data);
cudaError_t cudaHostAlloc(void** data, std::size_t bytes, unsigned flags);
cudaError_t cudaFreeHost(void* data);
cudaError_t cudaStreamQuery(cudaStream_t stream);
cudaError_t cudaMemGetInfo(std::size_t* free, std::size_t* total);
cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* attributes, const void* pointer);
cudaError_t cudaMemcpyAsync(void* target, const void* source, std::size_t bytes, cudaMemcpyKind kind,
                            cudaStream_t stream);
cudaError_t cudaMemsetAsync(void* target, int value, std::size_t bytes, cudaStream_t stream);

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode mode);
cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t* graph);
cudaError_t cudaStreamIsCapturing(cudaStream_t stream, cudaStreamCaptureStatus* status);
cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t* executable, cudaGraph_t graph, unsigned long long flags);
cudaError_t cudaGraphLaunch(cudaGraphExec_t executable, cudaStream_t stream);
cudaError_t cudaGraphDestroy(cudaGraph_t graph);
cudaError_t cudaGraphExecDestroy(cudaGraphExec_t executable);

namespace simt {

/// Does `work` now, unless the stream is being captured.
template <class Work>
void submit(cudaStream_t stream, const Work& work) {
    if (stream != nullptr && stream->capture != nullptr) {
        stream->capture->work.emplace_back(work);
    } else {
        work();
    }
}

template <class Kernel>
inline bool* const has_run = register_kernel(typeid(Kernel).name());  // NOLINT(cert-err58-cpp)

/// Whether work may go to this stream while the current GPU is what it is.
bool is_current(cudaStream_t stream);

}  // namespace simt

template <class Entry, class Kernel>
cudaError_t cudaLaunchKernel(void (*entry)(Kernel), dim3 grid, dim3 block, void** arguments,
                             std::size_t /*dynamic shared bytes*/, cudaStream_t stream) {
    if (grid.x == 0 || block.x == 0 || block.x > Kernel::threads || block.x % simt::lanes != 0) {
        return cudaErrorInvalidConfiguration;
    }
    if (!simt::is_current(stream)) {
        return cudaErrorInvalidResourceHandle;
    }
    ++simt::machine().launches;
    simt::submit(stream, [=, kernel = *static_cast<const Kernel*>(arguments[0])] {
        ++simt::machine().kernels_run;
        *simt::has_run<Kernel> = true;
        simt::run_grid(grid.x, block.x, [&] { entry(kernel); });
    });
    return cudaSuccess;
}
// NOLINTEND(readability-identifier-naming, bugprone-reserved-identifier, modernize-avoid-c-arrays)
