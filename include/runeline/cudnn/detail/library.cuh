// cuDNN and cuBLAS, loaded when an engine is opened. Linked in, a missing one would stop the program before it could
// say why, and every run would pay for mapping them.
#pragma once

#include "runeline/cudnn/detail/diagnosis.hpp"
#include "runeline/cudnn/detail/statuses.cuh"
#include "runeline/cudnn/detail/sublibraries.hpp"

namespace runeline::detail::gpu {

/// Finds functions by name, and notes the first that is missing.
class FunctionFinder {
public:
    FunctionFinder(const std::string& file, const char* symbol)
        : library_(file, symbol), failure_(library_.failure()) {}

    template <class Function>
    Function* find(const char* name) {
        void* found = library_.failure().empty() ? library_.find(name) : nullptr;
        if (found == nullptr && failure_.empty()) {
            failure_ = message("it has no function ", name);
        }
        return reinterpret_cast<Function*>(found);
    }

    [[nodiscard]] const std::string& failure() const { return failure_; }

private:
    SharedLibrary library_;
    std::string failure_;
};

// NOLINTNEXTLINE(bugprone-macro-parentheses): `member` is a name being declared.
#define RUNELINE_FUNCTION(finder, member, name) decltype(&::name) member = (finder).find<decltype(::name)>(#name)

/// Every function that the engine calls.
struct VendorLibraries {
    FunctionFinder cudnn{library_file("cudnn", CUDNN_MAJOR), "cudnnGetVersion"};
    FunctionFinder cublas{library_file("cublas", CUBLAS_VER_MAJOR), "cublasCreate_v2"};

    RUNELINE_FUNCTION(cudnn, version, cudnnGetVersion);
    RUNELINE_FUNCTION(cudnn, cuda_version, cudnnGetCudartVersion);
    RUNELINE_FUNCTION(cudnn, status_name, cudnnGetErrorString);
    RUNELINE_FUNCTION(cudnn, last_error, cudnnGetLastErrorString);
    RUNELINE_FUNCTION(cudnn, create, cudnnCreate);
    RUNELINE_FUNCTION(cudnn, destroy, cudnnDestroy);
    RUNELINE_FUNCTION(cudnn, set_stream, cudnnSetStream);

    RUNELINE_FUNCTION(cudnn, create_tensor, cudnnCreateTensorDescriptor);
    RUNELINE_FUNCTION(cudnn, destroy_tensor, cudnnDestroyTensorDescriptor);
    RUNELINE_FUNCTION(cudnn, set_tensor, cudnnSetTensor4dDescriptor);
    RUNELINE_FUNCTION(cudnn, create_filter, cudnnCreateFilterDescriptor);
    RUNELINE_FUNCTION(cudnn, destroy_filter, cudnnDestroyFilterDescriptor);
    RUNELINE_FUNCTION(cudnn, set_filter, cudnnSetFilter4dDescriptor);
    RUNELINE_FUNCTION(cudnn, create_convolution, cudnnCreateConvolutionDescriptor);
    RUNELINE_FUNCTION(cudnn, destroy_convolution, cudnnDestroyConvolutionDescriptor);
    RUNELINE_FUNCTION(cudnn, set_convolution, cudnnSetConvolution2dDescriptor);
    RUNELINE_FUNCTION(cudnn, set_groups, cudnnSetConvolutionGroupCount);
    RUNELINE_FUNCTION(cudnn, set_math, cudnnSetConvolutionMathType);
    RUNELINE_FUNCTION(cudnn, create_pooling, cudnnCreatePoolingDescriptor);
    RUNELINE_FUNCTION(cudnn, destroy_pooling, cudnnDestroyPoolingDescriptor);
    RUNELINE_FUNCTION(cudnn, set_pooling, cudnnSetPooling2dDescriptor);

    RUNELINE_FUNCTION(cudnn, forward_bytes, cudnnGetConvolutionForwardWorkspaceSize);
    RUNELINE_FUNCTION(cudnn, convolve, cudnnConvolutionForward);
    RUNELINE_FUNCTION(cudnn, input_gradient_bytes, cudnnGetConvolutionBackwardDataWorkspaceSize);
    RUNELINE_FUNCTION(cudnn, input_gradient, cudnnConvolutionBackwardData);
    RUNELINE_FUNCTION(cudnn, filter_gradient_bytes, cudnnGetConvolutionBackwardFilterWorkspaceSize);
    RUNELINE_FUNCTION(cudnn, filter_gradient, cudnnConvolutionBackwardFilter);
    RUNELINE_FUNCTION(cudnn, pool, cudnnPoolingForward);
    RUNELINE_FUNCTION(cudnn, unpool, cudnnPoolingBackward);
    RUNELINE_FUNCTION(cudnn, normalize, cudnnBatchNormalizationForwardInference);
    RUNELINE_FUNCTION(cudnn, normalize_by_batch, cudnnBatchNormalizationForwardTraining);
    RUNELINE_FUNCTION(cudnn, normalize_backward, cudnnBatchNormalizationBackward);

    RUNELINE_FUNCTION(cublas, blas_status_name, cublasGetStatusName);
    RUNELINE_FUNCTION(cublas, create_blas, cublasCreate_v2);
    RUNELINE_FUNCTION(cublas, destroy_blas, cublasDestroy_v2);
    RUNELINE_FUNCTION(cublas, set_blas_stream, cublasSetStream_v2);
    RUNELINE_FUNCTION(cublas, set_blas_math, cublasSetMathMode);
    RUNELINE_FUNCTION(cublas, set_blas_workspace, cublasSetWorkspace_v2);
    RUNELINE_FUNCTION(cublas, multiply, cublasSgemm_v2);
    RUNELINE_FUNCTION(cublas, multiply_mixed, cublasSgemmEx);

    /// Empty if cuDNN is whole. Otherwise none of its functions may be called.
    std::string sublibrary_failure = load_sublibraries_beside(reinterpret_cast<const void*>(version), CUDNN_MAJOR);

    [[nodiscard]] CudnnFacts facts() const {
        if (!sublibrary_failure.empty()) {
            return {CUDNN_VERSION, CUDART_VERSION, sublibrary_failure};
        }
        const bool answers = version != nullptr && cuda_version != nullptr;
        return {CUDNN_VERSION, CUDART_VERSION, cudnn.failure().empty() ? cublas.failure() : cudnn.failure(),
                answers ? static_cast<int>(version()) : 0, answers ? static_cast<int>(cuda_version()) : 0};
    }

    void check(cudnnStatus_t status, const char* doing) const {
        if (status != CUDNN_STATUS_SUCCESS) {
            fail_in_cudnn(status, doing);
        }
    }

    void check(cublasStatus_t status, const char* doing) const {
        if (status != CUBLAS_STATUS_SUCCESS) {
            fail_with(diagnose_status(status), message("cuBLAS failed while ", doing, ": ", blas_status_name(status)));
        }
    }

private:
    [[noreturn]] RUNELINE_COLD void fail_in_cudnn(cudnnStatus_t status, const char* doing) const {
        std::array<char, 512> detail{};
        last_error(detail.data(), detail.size() - 1);
        fail_with(diagnose_status(status), message("cuDNN failed while ", doing, ": ", status_name(status),
                                                   detail[0] == 0 ? "" : message(" (", detail.data(), ")")));
    }
};

#undef RUNELINE_FUNCTION

/// A handle or descriptor that is destroyed by a function of the loaded libraries.
template <class Handle, class Status = cudnnStatus_t>
class VendorObject {
public:
    VendorObject(const VendorLibraries& libraries, Status (*create)(Handle*), Status (*destroy)(Handle))
        : destroy_(destroy) {
        libraries.check(create(&handle_), "starting");
    }

    VendorObject(const VendorObject&) = delete;
    VendorObject& operator=(const VendorObject&) = delete;
    ~VendorObject() { static_cast<void>(destroy_(handle_)); }

    [[nodiscard]] Handle get() const { return handle_; }

private:
    Handle handle_ = nullptr;
    Status (*destroy_)(Handle);
};

}  // namespace runeline::detail::gpu
