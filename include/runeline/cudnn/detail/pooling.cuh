// Pooling through cuDNN, where it gives the same result.
#pragma once

#include <concepts>

#include "runeline/cuda/detail/ops/pooling.cuh"
#include "runeline/cudnn/device.cuh"

namespace runeline::detail::gpu {

/// cuDNN cannot round up. It also knows only the batch's edge, so a window that overhangs a narrower sample would take
/// that sample's padding for values.
inline bool cudnn_pools(const Pooling& pooling, const InTensor& input, const Shape& output) {
    return !pooling.rounds_up && pads_evenly(pooling.rows, pooling.columns) && cudnn_takes(input.shape) &&
           cudnn_takes(output) && (pooling.columns.pad_after == 0 || !is_ragged(input));
}

/// Describes the pool, and runs it unless `target` is null. False if cuDNN declines.
inline bool pool_with(const VendorCall& vendor, const Pooling& pooling, const InTensor& input, const Shape& output,
                      float* target) {
    const Descriptors& with = vendor.descriptors;
    with.set_tensors(input.shape, output);
    with.set(pooling);
    return target == nullptr || vendor.ran(vendor.api.pool(vendor.cudnn, with.pooling(), &vendor.one, with.input(),
                                                           input.data, &vendor.zero, with.output(), target),
                                           "pooling");
}

/// cuDNN's backward pass wants the maxima. They are found again in the workspace, so that training need not keep them.
template <std::same_as<Cudnn> Engine>
Requirements requirements(const Cuda<Engine>& /*device*/, const Pooling& pooling, const Geometry& geometry) {
    return {0, 0, 0, pooling.average ? 0 : float_bytes(geometry.output.elements())};
}

template <std::same_as<Cudnn> Engine>
void forward(const Pooling& pooling, const Forward<Cuda<Engine>>& call) {
    if (VendorCall::may_run(*call.device, call.input.shape, cudnn_pools(pooling, call.input, call.output.shape)) &&
        pool_with(VendorCall(*call.device), pooling, call.input, call.output.shape, call.output.data)) {
        clear_padding(*call.device, call.output);
    } else {
        pool(pooling, call);
    }
}

/// An average needs neither the input nor the output, and each gradient stands in for the tensor of its shape.
template <std::same_as<Cudnn> Engine>
bool unpool_through_cudnn(const Pooling& pooling, const Backward<Cuda<Engine>>& call) {
    const VendorCall vendor(*call.device);
    const Descriptors& with = vendor.descriptors;
    float* maxima = pooling.average ? nullptr : static_cast<float*>(call.workspace);
    return pool_with(vendor, pooling, call.input, call.output_gradient.shape, maxima) &&
           vendor.ran(vendor.api.unpool(vendor.cudnn, with.pooling(), &vendor.one, with.output(),
                                        pooling.average ? call.output_gradient.data : maxima, with.output(),
                                        call.output_gradient.data, with.input(),
                                        pooling.average ? call.input_gradient.data : call.input.data, &vendor.zero,
                                        with.input(), call.input_gradient.data),
                      "finding a pool's gradient");
}

template <std::same_as<Cudnn> Engine>
void backward(const Pooling& pooling, const Backward<Cuda<Engine>>& call) {
    const bool expressible = cudnn_pools(pooling, call.input, call.output_gradient.shape);
    if (!VendorCall::may_run(*call.device, call.input.shape, expressible) || !unpool_through_cudnn(pooling, call)) {
        unpool(pooling, call);
    }
}

}  // namespace runeline::detail::gpu
