// The runtime's stand-in. It counts what is asked of it, and refuses a copy or a stream that a real one would.
#include <cxxabi.h>

#include <cstdio>
#include <cstdlib>
#include <map>
#include <memory>
#include <new>
#include <thread>

#include "cuda_runtime.h"

namespace {

constexpr std::align_val_t alignment{256};

struct Allocation {
    std::size_t bytes = 0;
    cudaPointerAttributes attributes{};
};

struct Runtime {
    std::map<const std::byte*, Allocation, std::greater<>> allocations;
    std::map<std::string, bool> kernels;
};

thread_local int current_gpu = 0;

Runtime& runtime() {
    static Runtime state;
    return state;
}

cudaPointerAttributes attributes_of(const void* pointer, std::size_t bytes) {
    const auto* first = static_cast<const std::byte*>(pointer);
    const auto found = runtime().allocations.lower_bound(first);
    const bool inside = found != runtime().allocations.end() && first + bytes <= found->first + found->second.bytes;
    return inside ? found->second.attributes : cudaPointerAttributes{};
}

/// New memory holds NaN, so that reading it before writing it shows.
cudaError_t allocate(void** data, std::size_t bytes, cudaMemoryType type) {
    ++simt::machine().allocations;
    *data = std::memset(::operator new(bytes, alignment), 0xFF, bytes);
    runtime().allocations[static_cast<std::byte*>(*data)] = {bytes, {type, current_gpu, nullptr}};
    return cudaSuccess;
}

cudaError_t create(OnOneGpu** handle) {
    *handle = new OnOneGpu{current_gpu};
    return cudaSuccess;
}

cudaError_t valid_if(bool condition) {
    return condition ? cudaSuccess : cudaErrorInvalidValue;
}

}  // namespace

simt::Machine& simt::machine() {
    static Machine state;
    return state;
}

bool* simt::register_kernel(const char* mangled_name) {
    const std::unique_ptr<char, void (*)(void*)> name(abi::__cxa_demangle(mangled_name, nullptr, nullptr, nullptr),
                                                      std::free);
    return &runtime().kernels[name.get()];
}

std::vector<std::string> simt::idle_kernels() {
    std::vector<std::string> names;
    for (const auto& [name, has_run] : runtime().kernels) {
        if (!has_run) {
            names.push_back(name);
        }
    }
    return names;
}

bool simt::is_current(cudaStream_t stream) {
    return stream == nullptr || stream->ordinal == current_gpu;
}

const char* cudaGetErrorName(cudaError_t /*error*/) {
    return "cudaErrorOfTheStandIn";
}

const char* cudaGetErrorString(cudaError_t error) {
    return error == cudaErrorUnknown ? "unknown error" : "refused";
}

cudaError_t cudaGetLastError() {
    return cudaSuccess;
}

cudaError_t cudaDriverGetVersion(int* version) {
    *version = simt::machine().driver_version;
    return cudaSuccess;
}

cudaError_t cudaGetDeviceCount(int* count) {
    *count = simt::machine().count_error == 0 ? simt::machine().devices : 0;
    return static_cast<cudaError_t>(simt::machine().count_error);
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int ordinal) {
    const simt::Machine& machine = simt::machine();
    *properties = {"Host SIMT", machine.memory_bytes, machine.capability / 10, machine.capability % 10, 16};
    return valid_if(ordinal >= 0 && ordinal < machine.devices);
}

cudaError_t cudaGetDevice(int* ordinal) {
    *ordinal = current_gpu;
    return cudaSuccess;
}

cudaError_t cudaSetDevice(int ordinal) {
    current_gpu = simt::machine().start_error == 0 ? ordinal : current_gpu;
    return static_cast<cudaError_t>(simt::machine().start_error);
}

cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* attributes, void (* /*kernel*/)()) {
    attributes->ptxVersion = simt::machine().compiled_capability;
    return static_cast<cudaError_t>(simt::machine().kernel_error);
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned /*flags*/) {
    return create(stream);
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
    delete stream;
    return cudaSuccess;
}

std::atomic<bool>& simt::streams_are_stuck() {
    static std::atomic<bool> stuck;
    return stuck;
}

cudaError_t cudaStreamQuery(cudaStream_t /*stream*/) {
    return simt::streams_are_stuck() ? cudaErrorNotReady : cudaSuccess;
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
    if (stream != nullptr && stream->capture != nullptr) {
        stream->capture->is_broken = true;
        return cudaErrorStreamCaptureUnsupported;
    }
    while (simt::streams_are_stuck()) {
        std::this_thread::yield();
    }
    ++simt::machine().synchronizations;
    return valid_if(simt::is_current(stream));
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned /*flags*/) {
    if (stream != nullptr && stream->capture != nullptr) {
        // No test forks a capture, so the event comes from outside it.
        stream->capture->is_broken = true;
        return cudaErrorStreamCaptureUnsupported;
    }
    return valid_if(event != nullptr);
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned /*flags*/) {
    return create(event);
}

cudaError_t cudaEventDestroy(cudaEvent_t event) {
    return cudaStreamDestroy(event);
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
    return valid_if(stream == nullptr || event->ordinal == stream->ordinal);
}

cudaError_t cudaEventSynchronize(cudaEvent_t event) {
    ++simt::machine().synchronizations;
    return valid_if(event != nullptr);
}

cudaError_t cudaMalloc(void** data, std::size_t bytes) {
    std::size_t free = 0;
    std::size_t total = 0;
    cudaMemGetInfo(&free, &total);
    return bytes > free ? cudaErrorMemoryAllocation : allocate(data, bytes, cudaMemoryTypeDevice);
}

cudaError_t cudaFree(void* data) {
    ++simt::machine().synchronizations;
    const bool known = runtime().allocations.erase(static_cast<std::byte*>(data)) == 1;
    ::operator delete(data, alignment);
    return valid_if(known);
}

cudaError_t cudaHostAlloc(void** data, std::size_t bytes, unsigned /*flags*/) {
    return allocate(data, bytes, cudaMemoryTypeHost);
}

cudaError_t cudaFreeHost(void* data) {
    return cudaFree(data);
}

cudaError_t cudaMemGetInfo(std::size_t* free, std::size_t* total) {
    *total = simt::machine().memory_bytes;
    *free = *total;
    for (const auto& [data, allocation] : runtime().allocations) {
        *free -= allocation.attributes.type == cudaMemoryTypeDevice ? allocation.bytes : 0;
    }
    return cudaSuccess;
}

cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* attributes, const void* pointer) {
    *attributes = attributes_of(pointer, 1);
    if (attributes->type != cudaMemoryTypeUnregistered) {
        const std::ptrdiff_t shift = attributes->type == cudaMemoryTypeHost ? simt::machine().pinned_shift : 0;
        attributes->devicePointer = static_cast<std::byte*>(const_cast<void*>(pointer)) + shift;
    }
    return cudaSuccess;
}

cudaError_t cudaMemcpyAsync(void* target, const void* source, std::size_t bytes, cudaMemcpyKind kind,
                            cudaStream_t stream) {
    const cudaMemoryType from = attributes_of(source, bytes).type;
    const bool to_device = attributes_of(target, bytes).type == cudaMemoryTypeDevice;
    simt::machine().pageable_uploads += from == cudaMemoryTypeUnregistered ? 1 : 0;
    simt::machine().downloaded_bytes += to_device ? 0 : bytes;
    simt::submit(stream, [=] { std::memcpy(target, source, bytes); });
    const bool as_said = to_device == (kind != cudaMemcpyDeviceToHost) &&
                         (from == cudaMemoryTypeDevice) == (kind != cudaMemcpyHostToDevice);
    return valid_if(simt::is_current(stream) && (as_said || kind == cudaMemcpyDefault));
}

cudaError_t cudaMemsetAsync(void* target, int value, std::size_t bytes, cudaStream_t stream) {
    simt::submit(stream, [=] { std::memset(target, value, bytes); });
    return valid_if(simt::is_current(stream) && attributes_of(target, bytes).type == cudaMemoryTypeDevice);
}
