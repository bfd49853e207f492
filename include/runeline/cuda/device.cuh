// The Cuda device, without its kernels.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "runeline/core/image.hpp"
#include "runeline/cuda/declaration.hpp"
#include "runeline/cuda/detail/runtime/captured_upload.cuh"
#include "runeline/cuda/detail/runtime/inspection.cuh"
#include "runeline/cuda/detail/runtime/staging.cuh"
#include "runeline/ops/device.hpp"

namespace runeline {

/// A GPU's memory.
struct CudaSpace {
    /// The stream that writes a view's values. A device on another stream waits for it before reading them.
    std::optional<cudaStream_t> stream = {};
};

template <class T>
using CudaView = View<T, CudaSpace>;

/// A `cv::cuda::GpuMat` fits as `{mat.data, mat.cols, mat.rows, PixelFormat::bgr, Index(mat.step)}`.
using CudaImageView = PitchedImage<CudaSpace>;

struct CudaOptions {
    /// Among the GPUs that CUDA_VISIBLE_DEVICES leaves.
    int ordinal = 0;
    Precision precision = Precision::full;
    /// The caller's stream on that GPU, which must outlive all work on the device. None for a stream of its own.
    std::optional<cudaStream_t> stream = {};
    /// Whether runners record their warm calls. While one does, CUDA fails any other thread's wait for the whole GPU.
    bool graphs = true;
};

namespace detail::gpu {

/// What the copies of a device share. It is made while its GPU is current.
struct Context {
    Context(const CudaOptions& options, CardFacts card_facts, std::vector<std::string> found_warnings)
        : card(std::move(card_facts)),
          warnings(std::move(found_warnings)),
          precision(options.precision),
          allows_graphs(options.graphs),
          owned_stream(options.stream ? nullptr : make_stream()) {}

    /// Makes the later work of `follower` wait for the earlier work of `leader`, without stopping the host.
    void order(cudaStream_t leader, cudaStream_t follower) {
        if (leader != follower) {
            const std::scoped_lock lock(handoff_mutex);
            const CurrentGpu current(card.ordinal);
            check_cuda(cudaEventRecord(handoff.get(), leader), "marking a stream");
            check_cuda(cudaStreamWaitEvent(follower, handoff.get(), 0), "ordering two streams");
        }
    }

    CardFacts card;
    std::vector<std::string> warnings;
    Precision precision;
    bool allows_graphs;
    OwnedStream owned_stream;
    Staging staging;
    std::mutex handoff_mutex;
    OwnedEvent handoff = make_event();
};

RUNELINE_COLD inline std::shared_ptr<Context> open_context(const CudaOptions& options) {
    const CudaFacts facts = inspect_machine();
    require_healthy(diagnose_ordinal(facts, options.ordinal), facts, options.ordinal);
    const CardFacts card = inspect_card(options.ordinal);
    require_healthy(diagnose_card(facts, card), facts, options.ordinal);
    require_healthy(diagnose_precision(card, options.precision), facts, options.ordinal);
    const CurrentGpu current(options.ordinal);
    return std::make_shared<Context>(options, card, spelling_warnings(facts));
}

/// Where one copy of a device sends its work.
struct Queue {
    cudaStream_t stream = nullptr;
    /// Counts the launches while a graph is recorded, and is otherwise null.
    Index* launches = nullptr;

    void count_launch() const {
        if (launches != nullptr) {
            ++*launches;
        }
    }
};

/// Brings this namespace into argument-dependent lookup, and keeps the context out of the public interface.
class ContextHolder : public DeviceBase {
public:
    explicit ContextHolder(const CudaOptions& options)
        : context_(open_context(options)), queue_{options.stream.value_or(context_->owned_stream.get())} {}

    friend Context& context_of(const ContextHolder& holder) { return *holder.context_; }
    friend const Queue& queue_of(const ContextHolder& holder) { return holder.queue_; }
    friend void redirect(ContextHolder& holder, const Queue& queue) { holder.queue_ = queue; }

private:
    std::shared_ptr<Context> context_;
    Queue queue_;
};

}  // namespace detail::gpu

/// A stream on one GPU. Copies share the stream, which is how one object borrows another's device.
/// Work is queued and the call returns; only `download` and `synchronize` wait.
template <>
class Cuda<OwnKernels> : public detail::gpu::ContextHolder {
public:
    using Space = CudaSpace;

    Cuda() : Cuda(CudaOptions{}) {}

    /// @throws CudaError with the cause and the remedy, if the GPU cannot be used.
    explicit Cuda(const CudaOptions& options) : ContextHolder(options) {}

    [[nodiscard]] int ordinal() const { return context_of(*this).card.ordinal; }
    [[nodiscard]] const std::string& name() const { return context_of(*this).card.name; }
    [[nodiscard]] Precision precision() const { return context_of(*this).precision; }
    [[nodiscard]] cudaStream_t stream() const { return queue_of(*this).stream; }
    [[nodiscard]] Space space() const { return {stream()}; }

    /// What looked wrong and did not stop the GPU from opening, such as a misspelt CUDA_VISIBLE_DEVICES.
    [[nodiscard]] const std::vector<std::string>& warnings() const { return context_of(*this).warnings; }

    [[nodiscard]] MemorySource memory() const {
        return {detail::gpu::allocate_on_gpu, detail::gpu::free_on_gpu, ordinal(), detail::gpu::gpu_memory_state,
                "cuda"};
    }

    /// From the host to this device's memory. `source` may be reused as soon as the call returns.
    void upload(void* target, const void* source, std::size_t bytes) const {
        const detail::gpu::CurrentGpu current(ordinal());
        if (bytes != 0 && detail::gpu::is_capturing(stream())) {
            detail::gpu::upload_in_arguments(stream(), target, source, bytes);
        } else if (bytes != 0) {
            detail::gpu::Upload upload(context_of(*this).staging, ordinal(), stream(), target);
            upload.append(source, bytes);
            upload.finish();
        }
    }

    /// From this device's memory to the host, once all earlier work is done.
    void download(void* target, const void* source, std::size_t bytes) const {
        const detail::gpu::CurrentGpu current(ordinal());
        require_running();
        if (bytes != 0) {
            // The source may also be pinned memory of the host.
            detail::gpu::check_cuda(cudaMemcpyAsync(target, source, bytes, cudaMemcpyDefault, stream()), "downloading");
        }
        synchronize();
    }

    void clear(void* target, std::size_t bytes) const {
        const detail::gpu::CurrentGpu current(ordinal());
        if (bytes != 0) {
            detail::gpu::check_cuda(cudaMemsetAsync(target, 0, bytes, stream()), "clearing memory");
        }
    }

    /// Waits for all earlier work.
    void synchronize() const {
        const detail::gpu::CurrentGpu current(ordinal());
        require_running();
        detail::gpu::check_cuda(cudaStreamSynchronize(stream()), "waiting for the stream");
    }

private:
    void require_running() const {
        require(!detail::gpu::is_capturing(stream()), "this call cannot be captured in a CUDA graph, since it waits ",
                "for the GPU; capture only a Runner's call, and decode after the replay");
    }
};

namespace detail::gpu {

using InTensor = Tensor<const float, CudaSpace>;
using OutTensor = Tensor<float, CudaSpace>;

inline Upload start_upload(const Cuda<>& device, void* target) {
    return {context_of(device).staging, device.ordinal(), device.stream(), target};
}

/// Bands starve the GPU, so only a memory limit gets them, and there are few. The cuDNN engine overloads it.
template <class Engine>
BandRule band_rule(const Cuda<Engine>& /*device*/) {
    return {true, std::size_t{256} << 10U, 16, true};
}

inline void copy_floats(const Cuda<>& device, float* target, const float* source, Index count) {
    const CurrentGpu current(device.ordinal());
    if (count != 0) {
        check_cuda(cudaMemcpyAsync(target, source, float_bytes(count), cudaMemcpyDeviceToDevice, device.stream()),
                   "copying");
    }
}

inline cudaPointerAttributes attributes_of(const Cuda<>& device, const void* pointer) {
    const CurrentGpu current(device.ordinal());
    cudaPointerAttributes attributes{};
    check_cuda(cudaPointerGetAttributes(&attributes, pointer), "looking up a pointer");
    return attributes;
}

/// The address under which kernels reach `pointer`. That of registered host memory may differ from the host's own.
/// @throws InvalidInput where a kernel would end the process's use of the GPU with "illegal memory access".
template <class T>
T* reachable(const Cuda<>& device, T* pointer, const char* what) {
    const cudaPointerAttributes attributes = attributes_of(device, pointer);
    require(attributes.type != cudaMemoryTypeDevice || attributes.device == device.ordinal(), what,
            " must be in the memory of cuda:", device.ordinal(), ", but the pointer is to cuda:", attributes.device);
    require(attributes.type != cudaMemoryTypeUnregistered && attributes.devicePointer != nullptr, what,
            " must be in the memory of cuda:", device.ordinal(),
            ", but the pointer is to host memory that is not pinned, or to memory that was freed");
    return static_cast<T*>(attributes.devicePointer);
}

/// The stream that a device orders its reading of a view with. CUDA lets a capture wait only for captured streams, so
/// whoever launches the graph orders it after any other.
inline cudaStream_t writing_stream(const Cuda<>& device, const CudaSpace& space) {
    const CurrentGpu current(device.ordinal());
    cudaStream_t writer = space.stream.value_or(device.stream());
    const bool is_outside =
        writer != device.stream() && is_capturing(device.stream()) && (writer == nullptr || !is_capturing(writer));
    return is_outside ? device.stream() : writer;
}

/// The view as the device's kernels may read it from now on.
template <class T>
[[nodiscard]] CudaView<T> prepared(const Cuda<>& device, const CudaView<T>& view, const char* what) {
    if (view.extents().elements() == 0) {
        return view;
    }
    T* const data = reachable(device, view.data(), what);
    context_of(device).order(writing_stream(device, view.space()), device.stream());
    return {data, view.extents(), view.strides(), view.space()};
}

}  // namespace detail::gpu
}  // namespace runeline
