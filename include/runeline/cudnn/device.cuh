// The Cuda device with the cuDNN engine, without its operations.
#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <utility>

#include "runeline/cudnn/detail/descriptors.cuh"
#include "runeline/cudnn/fallbacks.hpp"

namespace runeline {
namespace detail::gpu {

RUNELINE_COLD inline VendorLibraries load_vendor_libraries(int ordinal) {
    VendorLibraries libraries;
    require_healthy(diagnose_cudnn(libraries.facts()), {}, ordinal);
    return libraries;
}

/// What the copies of a device share. It is made while its GPU is current.
struct VendorHandles {
    explicit VendorHandles(const Cuda<>& device) : owner(device), libraries(load_vendor_libraries(device.ordinal())) {
        const bool tf32 = device.precision() == Precision::tf32;
        use_stream(device.stream());
        libraries.check(libraries.set_blas_math(cublas.get(), tf32 ? CUBLAS_TF32_TENSOR_OP_MATH : CUBLAS_DEFAULT_MATH),
                        "starting");
    }

    /// A graph is recorded on another stream than the device's own.
    void use_stream(cudaStream_t wanted) {
        if (stream != wanted) {
            stream.reset();
            libraries.check(libraries.set_stream(cudnn.get(), wanted), "choosing its stream");
            libraries.check(libraries.set_blas_stream(cublas.get(), wanted), "choosing its stream");
            stream = wanted;
        }
    }

    /// The handles must not stay on a runner's recording stream, which may end before them.
    void return_to_own_stream() noexcept {
        if (stream != owner.stream()) {
            stream.reset();
            static_cast<void>(libraries.set_stream(cudnn.get(), owner.stream()));
            static_cast<void>(libraries.set_blas_stream(cublas.get(), owner.stream()));
        }
    }

    /// Keeps the stream alive for as long as the handles.
    Cuda<> owner;
    VendorLibraries libraries;
    std::mutex mutex;
    VendorObject<cudnnHandle_t> cudnn{libraries, libraries.create, libraries.destroy};
    VendorObject<cublasHandle_t, cublasStatus_t> cublas{libraries, libraries.create_blas, libraries.destroy_blas};
    Descriptors descriptors{libraries};
    FallbackCounter fallbacks;
    std::optional<cudaStream_t> stream;
};

class VendorCall;

}  // namespace detail::gpu

/// A `Cuda<>` that runs what it can through cuDNN and cuBLAS, and the rest with the library's own kernels.
template <>
class Cuda<Cudnn> : public Cuda<OwnKernels> {
public:
    Cuda() : Cuda(CudaOptions{}) {}

    /// @throws CudaError with the cause and the remedy, if the GPU or either library cannot be used.
    explicit Cuda(const CudaOptions& options) : Cuda<OwnKernels>(options) {
        const detail::gpu::CurrentGpu current(ordinal());
        handles_ = std::make_shared<detail::gpu::VendorHandles>(*this);
    }

    /// What this device and its copies have left to the library's own kernels so far. A fault in the installation is
    /// never among the causes: it throws CudaError.
    [[nodiscard]] CudnnFallbacks fallbacks() const { return handles_->fallbacks.counts(); }

    /// Has the final counts passed to `callback` when the last copy of this device is destroyed. It must not throw or
    /// hold a copy of the device, and replaces any earlier one.
    void on_close(std::function<void(const CudnnFallbacks&)> callback) const {
        handles_->fallbacks.on_close(std::move(callback));
    }

private:
    friend class detail::gpu::VendorCall;

    std::shared_ptr<detail::gpu::VendorHandles> handles_;
};

namespace detail::gpu {

/// The use of a device's handles and descriptors for one operation.
class VendorCall {
public:
    explicit VendorCall(const Cuda<Cudnn>& device)
        : api(device.handles_->libraries),
          descriptors(device.handles_->descriptors),
          cudnn(device.handles_->cudnn.get()),
          cublas(device.handles_->cublas.get()),
          fallbacks(device.handles_->fallbacks),
          handles_(*device.handles_),
          lock_(device.handles_->mutex),
          current_(device.ordinal()) {
        device.handles_->use_stream(device.stream());
        queue_of(device).count_launch();
    }

    VendorCall(const VendorCall&) = delete;
    VendorCall& operator=(const VendorCall&) = delete;
    ~VendorCall() { handles_.return_to_own_stream(); }

    /// Takes the status of a call that computes. False if the library declined it, which is counted as a fallback.
    /// @throws CudaError on any other failure.
    template <class Status>
    [[nodiscard]] bool ran(Status status, const char* doing) const {
        if (is_declined(status)) {
            fallbacks.add(&CudnnFallbacks::declined);
            return false;
        }
        api.check(status, doing);
        return true;
    }

    /// Returns `expressible`, and counts a fallback where it is false. A pass without elements is no work to hand over.
    static bool may_run(const Cuda<Cudnn>& device, const Shape& input, bool expressible) {
        if (!expressible && input.elements() > 0) {
            device.handles_->fallbacks.add(&CudnnFallbacks::inexpressible);
        }
        return expressible && input.elements() > 0;
    }

    const VendorLibraries& api;
    const Descriptors& descriptors;
    cudnnHandle_t cudnn;
    cublasHandle_t cublas;
    FallbackCounter& fallbacks;
    /// Both libraries take their factors by address.
    const float one = 1;
    const float zero = 0;

private:
    VendorHandles& handles_;
    std::scoped_lock<std::mutex> lock_;
    CurrentGpu current_;
};

}  // namespace detail::gpu
}  // namespace runeline
