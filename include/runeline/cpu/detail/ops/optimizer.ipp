// The gradient's norm and the optimisers' updates on the Cpu device.
#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "runeline/cpu/detail/ops/runs.hpp"
#include "runeline/cpu/detail/simd/vector.hpp"
#include "runeline/cpu/detail/training.hpp"

namespace runeline::detail {

struct UpdatePolicy {
    /// Squares are summed in float over a stretch, and the stretches in double.
    static constexpr Index stretch_floats = 1024;
    static constexpr Index least_chunk_floats = 16384;
    /// The parameters that one task updates.
    static constexpr Index task_floats = 16384;
};

struct SumOfSquares {
    template <class V>
    RUNELINE_INLINE static double run(const float* values, Index count) {
        constexpr Index stretch = UpdatePolicy::stretch_floats;
        double total = 0;
        for (Index first = 0; first < count; first += stretch) {
            V sum(0.0F);
            for (Index offset = first; offset < (std::min)(first + stretch, count); offset += V::width) {
                const V value = V::load(values + offset, count - offset);
                sum = multiply_add(value, value, sum);
            }
            total += sum.sum();
        }
        return total;
    }
};

template <class Lazy>
void write_norm(const Cpu& cpu, const GradientNorm& arrays) {
    double* const sums = arrays.partial_sums;
    const Chunks chunks = Chunks::of(arrays.count, UpdatePolicy::least_chunk_floats, GradientNorm::max_partial_sums);
    cpu.parallel_for(chunks.count, [&](Index chunk, int /*worker*/) {
        sums[chunk] = run_kernel<SumOfSquares>(cpu.instruction_set(), arrays.gradients + chunks.first(chunk),
                                               chunks.last(chunk) - chunks.first(chunk));
    });
    *arrays.result = static_cast<float>(std::sqrt(std::accumulate(sums, sums + chunks.count, 0.0)));
}

/// A trainer's arrays are padded to whole vectors.
struct UpdateKernel {
    template <class V>
    RUNELINE_INLINE static void run(const Update update, const OptimizerArrays arrays, Index first, Index last) {
        const V clipping(arrays.clipping);
        for (Index offset = first; offset < last; offset += V::width) {
            const V value = V::load(arrays.values + offset);
            const V gradient = V::load(arrays.gradients + offset) * clipping;
            float* const slots = arrays.state + offset;
            if (update.rule == UpdateRule::adamw) {
                const V change = adamw(update, gradient, slots, slots + arrays.count) * update.step_size;
                (value * (1 - update.weight_decay) - change).store(arrays.values + offset);
                continue;
            }
            const V decayed = gradient + value * update.weight_decay;
            const V change = update.rule == UpdateRule::sgd ? blend(slots, update.first_decay, decayed)
                                                            : adadelta(update, decayed, slots, slots + arrays.count);
            (value - change * update.step_size).store(arrays.values + offset);
        }
    }

private:
    /// slot = slot * decay + addend
    template <class V>
    RUNELINE_INLINE static V blend(float* slot, float decay, const V& addend) {
        const V blended = V::load(slot) * decay + addend;
        blended.store(slot);
        return blended;
    }

    template <class V>
    RUNELINE_INLINE static V adamw(const Update& update, const V& gradient, float* means, float* squares) {
        const V mean = blend(means, update.first_decay, gradient * (1 - update.first_decay));
        const V square = blend(squares, update.second_decay, gradient * gradient * (1 - update.second_decay));
        return mean / (square_root(square * update.second_correction) + update.epsilon);
    }

    template <class V>
    RUNELINE_INLINE static V adadelta(const Update& update, const V& gradient, float* squares, float* changes) {
        const V square = blend(squares, update.first_decay, gradient * gradient * (1 - update.first_decay));
        const V change = square_root((V::load(changes) + update.epsilon) / (square + update.epsilon)) * gradient;
        blend(changes, update.second_decay, change * change * (1 - update.second_decay));
        return change;
    }
};

template <class Lazy>
void apply_update(const Cpu& cpu, const Update& update, const OptimizerArrays& arrays) {
    constexpr Index block = UpdatePolicy::task_floats;
    cpu.parallel_for(divide_up(arrays.count, block), [&](Index task, int /*worker*/) {
        run_kernel<UpdateKernel>(cpu.instruction_set(), update, arrays, task * block,
                                 (std::min)((task + 1) * block, arrays.count));
    });
}

}  // namespace runeline::detail
