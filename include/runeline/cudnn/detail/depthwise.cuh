// Depthwise convolution through cuDNN, as a grouped one, unless its padding is uneven.
#pragma once

#include "runeline/cuda/detail/conv/depthwise.cuh"
#include "runeline/cudnn/detail/convolution.cuh"

namespace runeline::detail::gpu {

inline bool cudnn_convolves(const DepthwiseConvolution& depthwise) {
    return pads_evenly(depthwise.convolution.rows, depthwise.convolution.columns);
}

/// Counts a pass as a fallback, and gives its call to the library's own kernels.
template <class Call>
auto fall_back(const Call& call) {
    VendorCall::may_run(*call.device, call.input.shape, false);
    return rebind<Cuda<>>(call, call.device);
}

template <std::same_as<Cudnn> Engine>
Requirements requirements(const Cuda<Engine>& device, const DepthwiseConvolution& depthwise, const Geometry& geometry) {
    return cudnn_convolves(depthwise) ? requirements(device, depthwise.convolution, geometry)
                                      : requirements(static_cast<const Cuda<>&>(device), depthwise, geometry);
}

template <std::same_as<Cudnn> Engine>
void pack(const Cuda<Engine>& device, const DepthwiseConvolution& depthwise, const Shape& input,
          std::span<float* const> parameters, void* packed) {
    const Convolution& convolution = depthwise.convolution;
    if (cudnn_convolves(depthwise)) {
        pack_filters(device, convolution, input, {parameters[0], 0, convolution.channels}, packed);
        pack_bias(device, convolution, input, convolution.bias ? parameters[1] : nullptr, packed);
    } else {
        pack(static_cast<const Cuda<>&>(device), depthwise, input, parameters, packed);
    }
}

template <std::same_as<Cudnn> Engine>
void forward(const DepthwiseConvolution& depthwise, const Forward<Cuda<Engine>>& call) {
    if (cudnn_convolves(depthwise)) {
        forward(depthwise.convolution, call);
    } else {
        forward(depthwise, fall_back(call));
    }
}

template <std::same_as<Cudnn> Engine>
void backward(const DepthwiseConvolution& depthwise, const Backward<Cuda<Engine>>& call) {
    if (cudnn_convolves(depthwise)) {
        backward(depthwise.convolution, call);
    } else {
        backward(depthwise, fall_back(call));
    }
}

}  // namespace runeline::detail::gpu
