// Batch normalisation through cuDNN, where it gives the same result.
//
// cuDNN does not promise that its output may be its input, so work in place goes by way of the workspace.
#pragma once

#include <concepts>

#include "runeline/cuda/detail/ops/normalization_gradient.cuh"
#include "runeline/cudnn/device.cuh"

namespace runeline::detail::gpu {

/// cuDNN's statistics would count the padding, and are those of one process. Both passes decide alike, and
/// count a fallback.
template <class Call>
bool cudnn_normalizes(const Normalization& normalization, const Call& call) {
    const bool plain_batch = !is_ragged(call.input) && call.input.shape.pixels() >= 2 && call.all_reduce.sum == nullptr;
    const bool same_result = (plain_batch && !normalization.frozen) || !call.training;
    return VendorCall::may_run(*call.device, call.input.shape, cudnn_takes(call.input.shape) && same_result);
}

/// Describes the batch as `input()`, and the per-channel parameters as `output()`.
inline const Descriptors& describe_normalization(const VendorCall& vendor, const Shape& shape) {
    vendor.descriptors.set_tensors(shape, {1, shape.c, 1, 1});
    return vendor.descriptors;
}

template <std::same_as<Cudnn> Engine>
Requirements requirements(const Cuda<Engine>& /*device*/, const Normalization& /*normalization*/,
                          const Geometry& geometry) {
    Requirements needs = normalization_requirements(geometry);
    std::size_t& workspace = geometry.training ? needs.backward_workspace : needs.forward_workspace;
    workspace = (std::max)(workspace, float_bytes(geometry.input.elements()));
    return needs;
}

/// cuDNN would let a batch that is not finite spoil the running statistics, so it only saves the batch's. The
/// count of pixels is saved too, for the own kernels' backward pass.
struct MoveRunningStatistics {
    Normalization normalization;
    float pixels;
    SavedStatistics saved;
    float* running_mean;
    float* running_variance;

    RUNELINE_DEVICE void operator()(Index channel) const {
        if (channel == 0) {
            *saved.pixels = pixels;
        }
        const float inverse = saved.inverse_deviation[channel];
        const float variance = greater(1 / (inverse * inverse) - normalization.epsilon, 0.0F);
        if (isfinite(variance)) {
            const float unbiased = variance * pixels / (pixels - 1);
            running_mean[channel] += normalization.momentum * (saved.mean[channel] - running_mean[channel]);
            running_variance[channel] += normalization.momentum * (unbiased - running_variance[channel]);
        }
    }
};

template <std::same_as<Cudnn> Engine>
bool train_through_cudnn(const Normalization& normalization, const Forward<Cuda<Engine>>& call) {
    const Shape& shape = call.input.shape;
    const auto saved = lay_out<SavedStatistics>(call.saved, shape.c);
    const VendorCall vendor(*call.device);
    const Descriptors& with = describe_normalization(vendor, shape);
    const cudnnStatus_t status = vendor.api.normalize_by_batch(
        vendor.cudnn, CUDNN_BATCHNORM_SPATIAL, &vendor.one, &vendor.zero, with.input(), call.input.data, with.input(),
        call.output.data, with.output(), call.parameters[Normalization::weight], call.parameters[Normalization::bias],
        0, nullptr, nullptr, normalization.epsilon, saved.mean, saved.inverse_deviation);
    if (!vendor.ran(status, "normalising a batch")) {
        return false;
    }
    for_each_index(*call.device, shape.c,
                   MoveRunningStatistics{normalization, static_cast<float>(shape.pixels()), saved,
                                         call.parameters[Normalization::running_mean],
                                         call.parameters[Normalization::running_variance]});
    return true;
}

template <std::same_as<Cudnn> Engine>
bool infer_through_cudnn(const Normalization& normalization, const Forward<Cuda<Engine>>& call) {
    auto* result = static_cast<float*>(call.workspace);
    const VendorCall vendor(*call.device);
    const Descriptors& with = describe_normalization(vendor, call.input.shape);
    const cudnnStatus_t status = vendor.api.normalize(
        vendor.cudnn, CUDNN_BATCHNORM_SPATIAL, &vendor.one, &vendor.zero, with.input(), call.input.data, with.input(),
        result, with.output(), call.parameters[Normalization::weight], call.parameters[Normalization::bias],
        call.parameters[Normalization::running_mean], call.parameters[Normalization::running_variance],
        normalization.epsilon);
    if (!vendor.ran(status, "normalising")) {
        return false;
    }
    write_pixels(*call.device, call.output, Activated{normalization.epilogue, {result}});
    return true;
}

template <std::same_as<Cudnn> Engine>
void forward(const Normalization& normalization, const Forward<Cuda<Engine>>& call) {
    const auto through_cudnn = call.training ? train_through_cudnn<Engine> : infer_through_cudnn<Engine>;
    if (!cudnn_normalizes(normalization, call) || !through_cudnn(normalization, call)) {
        normalize(normalization, call);
    }
}

template <std::same_as<Cudnn> Engine>
bool backward_through_cudnn(const Normalization& normalization, const Backward<Cuda<Engine>>& call) {
    const Shape& shape = call.input.shape;
    const auto saved = lay_out<SavedStatistics>(call.saved, shape.c);
    float* const wanted = call.input_gradient.data;
    float* result =
        wanted == nullptr || wanted == call.output_gradient.data ? static_cast<float*>(call.workspace) : wanted;
    const VendorCall vendor(*call.device);
    const Descriptors& with = describe_normalization(vendor, shape);
    const cudnnStatus_t status = vendor.api.normalize_backward(
        vendor.cudnn, CUDNN_BATCHNORM_SPATIAL, &vendor.one, &vendor.zero, &vendor.one, &vendor.one, with.input(),
        call.input.data, with.input(), call.output_gradient.data, with.input(), result, with.output(),
        call.parameters[Normalization::weight], call.parameter_gradients[Normalization::weight],
        call.parameter_gradients[Normalization::bias], normalization.epsilon, saved.mean, saved.inverse_deviation);
    if (!vendor.ran(status, "finding batch-norm's gradients")) {
        return false;
    }
    if (wanted != nullptr && wanted != result) {
        copy_floats(*call.device, wanted, result, shape.elements());
    }
    return true;
}

template <std::same_as<Cudnn> Engine>
void backward(const Normalization& normalization, const Backward<Cuda<Engine>>& call) {
    if (!cudnn_normalizes(normalization, call) || !backward_through_cudnn(normalization, call)) {
        normalize_backward(call);
    }
}

}  // namespace runeline::detail::gpu
