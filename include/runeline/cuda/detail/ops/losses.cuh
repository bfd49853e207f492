// Mean squared error and cross-entropy on the Cuda device, with a warp for each sample.
#pragma once

#include "runeline/cuda/detail/simt/collectives.cuh"
#include "runeline/text/alphabet.hpp"

namespace runeline::detail::gpu {

/// Floats and labels both take four bytes.
template <class Engine>
std::size_t target_bytes(const Cuda<Engine>& /*device*/, Index targets) {
    return float_bytes(targets);
}

/// Copies a table of the host's into the workspace, row by row.
template <class T>
const T* upload_table(const Cuda<>& device, const View<const T>& table, void* workspace) {
    Upload upload = start_upload(device, workspace);
    for (Index row = 0; row < table.extent(0); ++row) {
        for (Index column = 0; column < table.extent(1); ++column) {
            upload.take<T>(1)[0] = table(row, column);
        }
    }
    upload.finish();
    return static_cast<const T*>(workspace);
}

struct SampleLossesPolicy {
    static constexpr int threads = 128;
};

/// `Rule` writes one sample's gradient with the whole warp, and returns its loss.
template <class Rule>
struct SampleLosses {
    static constexpr int threads = SampleLossesPolicy::threads;
    static constexpr int warps = threads / warp_size;

    Rule rule;
    InTensor output;
    float* gradient;
    float* losses;

    RUNELINE_DEVICE void operator()() const {
        const Index sample = Index{block_index()} * warps + warp_index();
        if (sample >= output.shape.n) {
            return;
        }
        const float loss = rule(sample, output.pixel(sample, 0, 0), gradient + sample * output.shape.c);
        if (lane_index() == 0) {
            losses[sample] = loss;
        }
    }
};

template <class Engine, class Rule>
void launch_losses(const LossContext<Cuda<Engine>>& call, const Rule& rule) {
    launch(*call.device, divide_up(call.output.shape.n, SampleLosses<Rule>::warps),
           SampleLosses<Rule>{rule, call.output, call.gradient.data, call.losses});
}

struct SquaredErrors {
    const float* targets;
    int count;
    float gradient_scale;

    RUNELINE_DEVICE float operator()(Index sample, const float* output, float* gradient) const {
        const float share = __fdividef(1, static_cast<float>(count));
        float sum = 0;
        for (int index = lane_index(); index < count; index += warp_size) {
            const float error = output[index] - targets[sample * count + index];
            sum += error * error;
            gradient[index] = error * (2 * gradient_scale * share);
        }
        return reduce_in_warp<Sum>(sum) * share;
    }
};

template <class Engine>
void run_squared_error(const View<const float>& targets, const LossContext<Cuda<Engine>>& call) {
    launch_losses(call, SquaredErrors{upload_table(*call.device, targets, call.workspace), narrow(targets.extent(1)),
                                      call.gradient_scale});
}

struct CrossEntropies {
    const Label* targets;
    int heads;
    int classes;
    float gradient_scale;

    RUNELINE_DEVICE float operator()(Index sample, const float* logits, float* gradient) const {
        const float share = __fdividef(1, static_cast<float>(heads));
        float loss = 0;
        for (int head = 0; head < heads; ++head, logits += classes, gradient += classes) {
            const Label target = targets[sample * heads + head];
            const float normaliser = log_sum(logits);
            loss += normaliser - logits[target];
            for (int index = lane_index(); index < classes; index += warp_size) {
                const float wanted = index == target ? 1 : 0;
                gradient[index] = (expf(logits[index] - normaliser) - wanted) * (gradient_scale * share);
            }
        }
        return loss * share;
    }

    [[nodiscard]] RUNELINE_DEVICE float log_sum(const float* logits) const {
        float largest = -infinity;
        for (int index = lane_index(); index < classes; index += warp_size) {
            largest = fmaxf(largest, logits[index]);
        }
        largest = reduce_in_warp<Maximum>(largest);
        float sum = 0;
        for (int index = lane_index(); index < classes; index += warp_size) {
            sum += expf(logits[index] - largest);
        }
        return largest + logf(reduce_in_warp<Sum>(sum));
    }
};

template <class Engine>
void run_cross_entropy(const View<const Label>& targets, const LossContext<Cuda<Engine>>& call) {
    const Index heads = targets.extent(1);
    launch_losses(call, CrossEntropies{upload_table(*call.device, targets, call.workspace), narrow(heads),
                                       narrow(call.output.shape.c / heads), call.gradient_scale});
}

}  // namespace runeline::detail::gpu
