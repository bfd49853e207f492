// Mean squared error and cross-entropy on the Cpu device.
#pragma once

#include "runeline/cpu/detail/ops/softmax.hpp"
#include "runeline/cpu/detail/training.hpp"

namespace runeline::detail {

template <class Visit>
void for_each_sample(const LossContext<Cpu>& call, const Visit& visit) {
    share_runs(*call.device, call.output, [&](const Run& run) { visit(run.sample); });
}

template <class Lazy>
void run_squared_error(const View<const float>& targets, const LossContext<Cpu>& call) {
    const Index count = call.output.shape.c;
    const float factor = 2 * call.gradient_scale / static_cast<float>(count);
    for_each_sample(call, [&](Index sample) {
        double sum = 0;
        for (Index index = 0; index < count; ++index) {
            const float error = call.output.data[sample * count + index] - targets(sample, index);
            sum += double{error} * error;
            call.gradient.data[sample * count + index] = error * factor;
        }
        call.losses[sample] = static_cast<float>(sum / static_cast<double>(count));
    });
}

template <class Lazy>
void run_cross_entropy(const View<const Label>& targets, const LossContext<Cpu>& call) {
    const Index heads = targets.extent(1);
    const Index classes = call.output.shape.c / heads;
    const float factor = call.gradient_scale / static_cast<float>(heads);
    for_each_sample(call, [&](Index sample) {
        float* gradient = call.gradient.pixel(sample, 0, 0);
        run_kernel<SoftmaxRows>(call.device->instruction_set(),
                                SoftmaxRows{true, heads, classes, call.output.pixel(sample, 0, 0), gradient});
        float sum = 0;
        for (Index head = 0; head < heads; ++head, gradient += classes) {
            const Label target = targets(sample, head);
            sum -= gradient[target];
            for (Index index = 0; index < classes; ++index) {
                gradient[index] = (std::exp(gradient[index]) - (index == target ? 1.0F : 0.0F)) * factor;
            }
        }
        call.losses[sample] = sum / static_cast<float>(heads);
    });
}

}  // namespace runeline::detail
