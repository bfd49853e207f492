// Stands in for the part of cuDNN that the engine uses: NHWC tensors, in naive loops. It has no function that searches.
#pragma once

#include "cuda_runtime.h"
#include "cudnn_version.h"

// NOLINTBEGIN(readability-identifier-naming)
#define CUDNN_STATUS_CATEGORY(status) ((status) / 1000 * 1000)

enum cudnnStatus_t {
    CUDNN_STATUS_SUCCESS = 0,
    CUDNN_STATUS_NOT_INITIALIZED = 1001,
    CUDNN_STATUS_SUBLIBRARY_VERSION_MISMATCH = 1002,
    CUDNN_STATUS_SUBLIBRARY_LOADING_FAILED = 1008,
    CUDNN_STATUS_BAD_PARAM = 2000,
    CUDNN_STATUS_NOT_SUPPORTED = 3000,
    CUDNN_STATUS_NOT_SUPPORTED_INCOMPATIBLE_CUDA_DRIVER = 3005,
    CUDNN_STATUS_NOT_SUPPORTED_INCOMPATIBLE_CUDART = 3006,
    CUDNN_STATUS_NOT_SUPPORTED_ARCH_MISMATCH = 3007,
    CUDNN_STATUS_NOT_SUPPORTED_RUNTIME_PREREQUISITE_MISSING = 3008,
    CUDNN_STATUS_NOT_SUPPORTED_SUBLIBRARY_UNAVAILABLE = 3009,
    CUDNN_STATUS_INTERNAL_ERROR_DEVICE_ALLOCATION_FAILED = 4004,
    CUDNN_STATUS_EXECUTION_FAILED = 5000
};
enum cudnnDataType_t { CUDNN_DATA_FLOAT = 0, CUDNN_DATA_HALF = 2, CUDNN_DATA_BFLOAT16 = 9 };
enum cudnnTensorFormat_t { CUDNN_TENSOR_NHWC = 1 };
enum cudnnConvolutionMode_t { CUDNN_CROSS_CORRELATION = 1 };
enum cudnnMathType_t { CUDNN_DEFAULT_MATH = 0, CUDNN_TENSOR_OP_MATH = 1, CUDNN_FMA_MATH = 3 };
enum cudnnNanPropagation_t { CUDNN_PROPAGATE_NAN = 1 };
enum cudnnBatchNormMode_t { CUDNN_BATCHNORM_SPATIAL = 1 };
enum cudnnConvolutionFwdAlgo_t {
    CUDNN_CONVOLUTION_FWD_ALGO_IMPLICIT_GEMM,
    CUDNN_CONVOLUTION_FWD_ALGO_IMPLICIT_PRECOMP_GEMM
};
enum cudnnConvolutionBwdDataAlgo_t { CUDNN_CONVOLUTION_BWD_DATA_ALGO_1 = 1 };
enum cudnnConvolutionBwdFilterAlgo_t { CUDNN_CONVOLUTION_BWD_FILTER_ALGO_1 = 1 };
enum cudnnPoolingMode_t {
    CUDNN_POOLING_AVERAGE_COUNT_INCLUDE_PADDING = 1,
    CUDNN_POOLING_AVERAGE_COUNT_EXCLUDE_PADDING,
    CUDNN_POOLING_MAX_DETERMINISTIC
};

/// A tensor's extents. For filters, `n` is the outputs and `c` the inputs of a group.
struct DnnExtents {
    int n = 0;
    int c = 0;
    int h = 0;
    int w = 0;
    cudnnDataType_t type = CUDNN_DATA_FLOAT;

    [[nodiscard]] std::size_t elements() const { return offset(n, 0, 0, 0); }

    [[nodiscard]] std::size_t offset(int sample, int y, int x, int channel) const {
        return static_cast<std::size_t>(((std::int64_t{sample} * h + y) * w + x) * c + channel);
    }
};

struct DnnAxis {
    int size = 1;
    int pad = 0;
    int stride = 1;
    int dilation = 1;

    [[nodiscard]] int outputs(int inputs) const { return 1 + (inputs + 2 * pad - (size - 1) * dilation - 1) / stride; }
    [[nodiscard]] int source(int output, int tap) const { return output * stride - pad + tap * dilation; }
};

/// A convolution or a pool.
struct DnnWindow {
    DnnAxis rows;
    DnnAxis columns;
    int groups = 1;
    cudnnMathType_t math = CUDNN_DEFAULT_MATH;
    cudnnPoolingMode_t mode = CUDNN_POOLING_MAX_DETERMINISTIC;
};

struct DnnHandle {
    cudaStream_t stream = nullptr;

    /// Notes a call that computes, and tells whether it may run now.
    [[nodiscard]] bool admits(const std::string& name) const {
        simt::machine().vendor_calls.push_back(name);
        return stream != nullptr && simt::is_current(stream);
    }

    /// Runs `work`, which holds copies of its descriptors, now or as part of a graph. Only the first can fail.
    template <class Work>
    [[nodiscard]] cudnnStatus_t submit(const Work& work) const {
        if (stream == nullptr || stream->capture == nullptr) {
            return work(*this);
        }
        simt::submit(stream, [work, own = *this] { work(own); });
        return CUDNN_STATUS_SUCCESS;
    }
};

using cudnnHandle_t = DnnHandle*;
using cudnnTensorDescriptor_t = DnnExtents*;
using cudnnFilterDescriptor_t = DnnExtents*;
using cudnnConvolutionDescriptor_t = DnnWindow*;
using cudnnPoolingDescriptor_t = DnnWindow*;

extern "C" {
std::size_t cudnnGetVersion();
std::size_t cudnnGetCudartVersion();
const char* cudnnGetErrorString(cudnnStatus_t status);
void cudnnGetLastErrorString(char* text, std::size_t size);
cudnnStatus_t cudnnCreate(DnnHandle** handle);
cudnnStatus_t cudnnDestroy(DnnHandle* handle);
cudnnStatus_t cudnnSetStream(DnnHandle* handle, cudaStream_t stream);

cudnnStatus_t cudnnCreateTensorDescriptor(DnnExtents** tensor);
cudnnStatus_t cudnnDestroyTensorDescriptor(DnnExtents* tensor);
cudnnStatus_t cudnnSetTensor4dDescriptor(DnnExtents* tensor, cudnnTensorFormat_t format, cudnnDataType_t type, int n,
                                         int c, int h, int w);
cudnnStatus_t cudnnCreateFilterDescriptor(DnnExtents** filters);
cudnnStatus_t cudnnDestroyFilterDescriptor(DnnExtents* filters);
cudnnStatus_t cudnnSetFilter4dDescriptor(DnnExtents* filters, cudnnDataType_t type, cudnnTensorFormat_t format, int n,
                                         int c, int h, int w);
cudnnStatus_t cudnnCreateConvolutionDescriptor(DnnWindow** window);
cudnnStatus_t cudnnDestroyConvolutionDescriptor(DnnWindow* window);
cudnnStatus_t cudnnSetConvolution2dDescriptor(DnnWindow* window, int pad_h, int pad_w, int stride_h, int stride_w,
                                              int dilation_h, int dilation_w, cudnnConvolutionMode_t mode,
                                              cudnnDataType_t type);
cudnnStatus_t cudnnSetConvolutionGroupCount(DnnWindow* window, int groups);
cudnnStatus_t cudnnSetConvolutionMathType(DnnWindow* window, cudnnMathType_t math);
cudnnStatus_t cudnnCreatePoolingDescriptor(DnnWindow** window);
cudnnStatus_t cudnnDestroyPoolingDescriptor(DnnWindow* window);
cudnnStatus_t cudnnSetPooling2dDescriptor(DnnWindow* window, cudnnPoolingMode_t mode, cudnnNanPropagation_t nan, int h,
                                          int w, int pad_h, int pad_w, int stride_h, int stride_w);

cudnnStatus_t cudnnGetConvolutionForwardWorkspaceSize(DnnHandle* handle, DnnExtents* input, DnnExtents* filters,
                                                      DnnWindow* window, DnnExtents* output,
                                                      cudnnConvolutionFwdAlgo_t algorithm, std::size_t* bytes);
cudnnStatus_t cudnnGetConvolutionBackwardDataWorkspaceSize(DnnHandle* handle, DnnExtents* filters, DnnExtents* output,
                                                           DnnWindow* window, DnnExtents* input,
                                                           cudnnConvolutionBwdDataAlgo_t algorithm, std::size_t* bytes);
cudnnStatus_t cudnnGetConvolutionBackwardFilterWorkspaceSize(DnnHandle* handle, DnnExtents* input, DnnExtents* output,
                                                             DnnWindow* window, DnnExtents* filters,
                                                             cudnnConvolutionBwdFilterAlgo_t algorithm,
                                                             std::size_t* bytes);
cudnnStatus_t cudnnConvolutionForward(DnnHandle* handle, const float* alpha, DnnExtents* input, const void* x,
                                      DnnExtents* filters, const void* weights, DnnWindow* window,
                                      cudnnConvolutionFwdAlgo_t algorithm, void* workspace, std::size_t bytes,
                                      const float* beta, DnnExtents* output, void* y);
cudnnStatus_t cudnnConvolutionBackwardData(DnnHandle* handle, const float* alpha, DnnExtents* filters,
                                           const float* weights, DnnExtents* output, const float* y_gradient,
                                           DnnWindow* window, cudnnConvolutionBwdDataAlgo_t algorithm, void* workspace,
                                           std::size_t bytes, const float* beta, DnnExtents* input, float* x_gradient);
cudnnStatus_t cudnnConvolutionBackwardFilter(DnnHandle* handle, const float* alpha, DnnExtents* input, const float* x,
                                             DnnExtents* output, const float* y_gradient, DnnWindow* window,
                                             cudnnConvolutionBwdFilterAlgo_t algorithm, void* workspace,
                                             std::size_t bytes, const float* beta, DnnExtents* filters,
                                             float* weight_gradient);
cudnnStatus_t cudnnPoolingForward(DnnHandle* handle, DnnWindow* window, const float* alpha, DnnExtents* input,
                                  const float* x, const float* beta, DnnExtents* output, float* y);
cudnnStatus_t cudnnPoolingBackward(DnnHandle* handle, DnnWindow* window, const float* alpha, DnnExtents* output,
                                   const float* y, DnnExtents* output_again, const float* y_gradient, DnnExtents* input,
                                   const float* x, const float* beta, DnnExtents* input_again, float* x_gradient);
cudnnStatus_t cudnnBatchNormalizationForwardInference(DnnHandle* handle, cudnnBatchNormMode_t mode, const float* alpha,
                                                      const float* beta, DnnExtents* input, const float* x,
                                                      DnnExtents* output, float* y, DnnExtents* parameters,
                                                      const float* scale, const float* bias, const float* mean,
                                                      const float* variance, double epsilon);
cudnnStatus_t cudnnBatchNormalizationForwardTraining(DnnHandle* handle, cudnnBatchNormMode_t mode, const float* alpha,
                                                     const float* beta, DnnExtents* input, const float* x,
                                                     DnnExtents* output, float* y, DnnExtents* parameters,
                                                     const float* scale, const float* bias, double momentum,
                                                     float* running_mean, float* running_variance, double epsilon,
                                                     float* mean, float* inverse_deviation);
cudnnStatus_t cudnnBatchNormalizationBackward(DnnHandle* handle, cudnnBatchNormMode_t mode, const float* alpha,
                                              const float* beta, const float* parameter_alpha,
                                              const float* parameter_beta, DnnExtents* input, const float* x,
                                              DnnExtents* output, const float* y_gradient, DnnExtents* input_again,
                                              float* x_gradient, DnnExtents* parameters, const float* scale,
                                              float* scale_gradient, float* bias_gradient, double epsilon,
                                              const float* mean, const float* inverse_deviation);
}
// NOLINTEND(readability-identifier-naming)
