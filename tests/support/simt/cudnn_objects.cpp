// The handles and descriptors of cuDNN's stand-in.
#include <cstdio>

#include "cudnn.h"

namespace {

template <class Object>
cudnnStatus_t create(Object** object) {
    *object = new Object;
    return CUDNN_STATUS_SUCCESS;
}

template <class Object>
cudnnStatus_t destroy(Object* object) {
    delete object;
    return CUDNN_STATUS_SUCCESS;
}

template <class Field>
cudnnStatus_t set(Field& field, const Field& value, bool valid = true) {
    field = value;
    return valid ? CUDNN_STATUS_SUCCESS : CUDNN_STATUS_BAD_PARAM;
}

}  // namespace

std::size_t cudnnGetVersion() {
    return simt::machine().cudnn_version;
}

std::size_t cudnnGetCudartVersion() {
    return simt::machine().cudnn_cuda_version;
}

const char* cudnnGetErrorString(cudnnStatus_t status) {
    return status == CUDNN_STATUS_SUCCESS ? "CUDNN_STATUS_SUCCESS" : "a failure";
}

void cudnnGetLastErrorString(char* text, std::size_t size) {
    std::snprintf(text, size, "from the stand-in");
}

cudnnStatus_t cudnnCreate(DnnHandle** handle) {
    if (const auto status = simt::planted_status<cudnnStatus_t>(__func__)) {
        return status;
    }
    return create(handle);
}

cudnnStatus_t cudnnDestroy(DnnHandle* handle) {
    return destroy(handle);
}

cudnnStatus_t cudnnSetStream(DnnHandle* handle, cudaStream_t stream) {
    return set(handle->stream, stream);
}

cudnnStatus_t cudnnCreateTensorDescriptor(DnnExtents** tensor) {
    return create(tensor);
}

cudnnStatus_t cudnnDestroyTensorDescriptor(DnnExtents* tensor) {
    return destroy(tensor);
}

cudnnStatus_t cudnnSetTensor4dDescriptor(DnnExtents* tensor, cudnnTensorFormat_t /*format*/, cudnnDataType_t type,
                                         int n, int c, int h, int w) {
    return set(*tensor, {n, c, h, w, type}, n > 0 && c > 0 && h > 0 && w > 0);
}

cudnnStatus_t cudnnCreateFilterDescriptor(DnnExtents** filters) {
    return create(filters);
}

cudnnStatus_t cudnnDestroyFilterDescriptor(DnnExtents* filters) {
    return destroy(filters);
}

cudnnStatus_t cudnnSetFilter4dDescriptor(DnnExtents* filters, cudnnDataType_t type, cudnnTensorFormat_t format, int n,
                                         int c, int h, int w) {
    return cudnnSetTensor4dDescriptor(filters, format, type, n, c, h, w);
}

cudnnStatus_t cudnnCreateConvolutionDescriptor(DnnWindow** window) {
    return create(window);
}

cudnnStatus_t cudnnDestroyConvolutionDescriptor(DnnWindow* window) {
    return destroy(window);
}

cudnnStatus_t cudnnSetConvolution2dDescriptor(DnnWindow* window, int pad_h, int pad_w, int stride_h, int stride_w,
                                              int dilation_h, int dilation_w, cudnnConvolutionMode_t /*mode*/,
                                              cudnnDataType_t /*type*/) {
    return set(*window, {{1, pad_h, stride_h, dilation_h}, {1, pad_w, stride_w, dilation_w}});
}

cudnnStatus_t cudnnSetConvolutionGroupCount(DnnWindow* window, int groups) {
    return set(window->groups, groups);
}

cudnnStatus_t cudnnSetConvolutionMathType(DnnWindow* window, cudnnMathType_t math) {
    return set(window->math, math);
}

cudnnStatus_t cudnnCreatePoolingDescriptor(DnnWindow** window) {
    return create(window);
}

cudnnStatus_t cudnnDestroyPoolingDescriptor(DnnWindow* window) {
    return destroy(window);
}

cudnnStatus_t cudnnSetPooling2dDescriptor(DnnWindow* window, cudnnPoolingMode_t mode, cudnnNanPropagation_t /*nan*/,
                                          int h, int w, int pad_h, int pad_w, int stride_h, int stride_w) {
    return set(*window, {{h, pad_h, stride_h}, {w, pad_w, stride_w}, 1, CUDNN_DEFAULT_MATH, mode});
}
