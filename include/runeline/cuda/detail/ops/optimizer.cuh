// The gradient's norm and the optimisers' updates on the Cuda device.
#pragma once

#include "runeline/cuda/detail/simt/collectives.cuh"
#include "runeline/ops/optimizer.hpp"

namespace runeline::detail::gpu {

struct UpdatePolicy {
    /// The floats that a thread loads at once. A trainer's arrays are padded to whole packs.
    static constexpr int pack = 4;
    static constexpr int norm_threads = 512;
};

struct SumSquares {
    static constexpr int threads = UpdatePolicy::norm_threads;

    GradientNorm arrays;
    Index floats_per_sweep;

    RUNELINE_DEVICE void operator()() const {
        float sum = 0;
        const Index first = (Index{block_index()} * threads + thread_index()) * UpdatePolicy::pack;
#pragma unroll 4
        for (Index offset = first; offset < arrays.count; offset += floats_per_sweep) {
            const Pack<UpdatePolicy::pack> value = load<UpdatePolicy::pack>(arrays.gradients + offset);
            sum += value[0] * value[0] + value[1] * value[1] + value[2] * value[2] + value[3] * value[3];
        }
        const double total = reduce_in_block<Sum>(double{sum});
        if (thread_index() == 0) {
            arrays.partial_sums[block_index()] = total;
        }
    }
};

struct ReducePartialNorms {
    static constexpr int threads = GradientNorm::max_partial_sums;

    GradientNorm arrays;
    Index parts;

    RUNELINE_DEVICE void operator()() const {
        const double sum = reduce_in_block<Sum>(thread_index() < parts ? arrays.partial_sums[thread_index()] : 0.0);
        if (thread_index() == 0) {
            *arrays.result = static_cast<float>(sqrt(sum));
        }
    }
};

template <class Engine>
void write_norm(const Cuda<Engine>& device, const GradientNorm& arrays) {
    constexpr Index block_floats = Index{SumSquares::threads} * UpdatePolicy::pack;
    const Index blocks = (std::min)(divide_up(arrays.count, block_floats), GradientNorm::max_partial_sums);
    launch(device, blocks, SumSquares{arrays, blocks * block_floats});
    launch(device, 1, ReducePartialNorms{arrays, blocks});
}

struct UpdateStep {
    Update update;
    OptimizerArrays arrays;

    RUNELINE_DEVICE void operator()(Index pack_index) const {
        const Index offset = pack_index * UpdatePolicy::pack;
        const bool has_second_slot = update.rule != UpdateRule::sgd;
        const Pack<UpdatePolicy::pack> gradients = load<UpdatePolicy::pack>(arrays.gradients + offset);
        Pack<UpdatePolicy::pack> firsts = load<UpdatePolicy::pack>(arrays.state + offset);
        Pack<UpdatePolicy::pack> seconds =
            load_or_zero<UpdatePolicy::pack>(arrays.state, arrays.count + offset, has_second_slot);
        Pack<UpdatePolicy::pack> values = load<UpdatePolicy::pack>(arrays.values + offset);
#pragma unroll
        for (int index = 0; index < UpdatePolicy::pack; ++index) {
            values[index] = updated(values[index], gradients[index] * arrays.clipping, firsts[index], seconds[index]);
        }
        store(firsts, arrays.state + offset);
        if (has_second_slot) {
            store(seconds, arrays.state + arrays.count + offset);
        }
        store(values, arrays.values + offset);
    }

    RUNELINE_DEVICE float updated(float value, float gradient, float& first, float& second) const {
        if (update.rule == UpdateRule::adamw) {
            first = first * update.first_decay + gradient * (1 - update.first_decay);
            second = second * update.second_decay + gradient * gradient * (1 - update.second_decay);
            const float deviation = sqrtf(second * update.second_correction) + update.epsilon;
            return value * (1 - update.weight_decay) - first / deviation * update.step_size;
        }
        const float decayed = gradient + value * update.weight_decay;
        if (update.rule == UpdateRule::sgd) {
            first = first * update.first_decay + decayed;
            return value - first * update.step_size;
        }
        first = first * update.first_decay + decayed * decayed * (1 - update.first_decay);
        const float change = sqrtf((second + update.epsilon) / (first + update.epsilon)) * decayed;
        second = second * update.second_decay + change * change * (1 - update.second_decay);
        return value - change * update.step_size;
    }
};

template <class Engine>
void apply_update(const Cuda<Engine>& device, const Update& update, const OptimizerArrays& arrays) {
    for_each_index(device, arrays.count / UpdatePolicy::pack, UpdateStep{update, arrays});
}

}  // namespace runeline::detail::gpu
