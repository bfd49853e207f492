// Softmax over the channels on the Cuda device, one block per pixel.
#pragma once

#include "runeline/cuda/detail/ops/pixelwise.cuh"
#include "runeline/cuda/detail/simt/collectives.cuh"
#include "runeline/ops/elementwise.hpp"

namespace runeline::detail::gpu {

struct RowPolicy {
    /// A block that has one row gets a thread for about this many of its floats.
    static constexpr Index floats_per_thread = 16;
    static constexpr int most_threads = 256;
};

inline int threads_for_row(Index length) {
    return power_of_two_for(length / RowPolicy::floats_per_thread, warp_size, RowPolicy::most_threads);
}

/// The log-probability of a logit x is x - largest - log_sum. Kept apart, the two survive logits near float's limit.
struct alignas(8) RowNormalizer {
    float largest;
    /// NaN if the row holds NaN, +infinity or nothing but -infinity.
    float log_sum;

    [[nodiscard]] RUNELINE_DEVICE float log_probability(float logit) const { return logit - largest - log_sum; }
};

/// Every thread of the block must call it. The second pass over the row comes from the cache.
RUNELINE_DEVICE RowNormalizer normalizer_of(const float* row, int length) {
    float largest = -infinity;
    for (int index = thread_index(); index < length; index += block_size()) {
        largest = fmaxf(largest, row[index]);
    }
    largest = reduce_in_block<Maximum>(largest);
    float sum = 0;
    for (int index = thread_index(); index < length; index += block_size()) {
        sum += __expf(row[index] - largest);
    }
    return {largest, logf(reduce_in_block<Sum>(sum))};
}

RUNELINE_DEVICE void clear_row(float* row, int length) {
    for (int index = thread_index(); index < length; index += block_size()) {
        row[index] = 0;
    }
}

struct SoftmaxRows {
    static constexpr int threads = RowPolicy::most_threads;

    PixelGrid grid;
    bool logarithm;
    const float* input;
    float* output;

    RUNELINE_DEVICE void operator()() const {
        const Place place = grid.place(block_index(), 0);
        if (grid.is_padding(place)) {
            clear_row(output + place.offset, grid.channels);
            return;
        }
        const RowNormalizer normalizer = normalizer_of(input + place.offset, grid.channels);
        for (int index = thread_index(); index < grid.channels; index += block_size()) {
            const float value = normalizer.log_probability(input[place.offset + index]);
            output[place.offset + index] = logarithm ? value : __expf(value);
        }
    }
};

/// The padding needs no care, since its gradient is zero and its outputs are finite.
struct SoftmaxGradientRows {
    static constexpr int threads = RowPolicy::most_threads;

    int channels;
    bool logarithm;
    const float* output;
    const float* output_gradient;
    float* input_gradient;

    RUNELINE_DEVICE void operator()() const {
        const Index start = Index{block_index()} * channels;
        float sum = 0;
        for (Index index = start + thread_index(); index < start + channels; index += block_size()) {
            sum += logarithm ? output_gradient[index] : output_gradient[index] * output[index];
        }
        sum = reduce_in_block<Sum>(sum);
        for (Index index = start + thread_index(); index < start + channels; index += block_size()) {
            const float gradient = output_gradient[index];
            input_gradient[index] =
                logarithm ? gradient - __expf(output[index]) * sum : output[index] * (gradient - sum);
        }
    }
};

template <class Engine>
void forward(const SoftmaxChannels& softmax, const Forward<Cuda<Engine>>& call) {
    const PixelGrid grid(call.output);
    launch(*call.device, grid.count, SoftmaxRows{grid, softmax.logarithm, call.input.data, call.output.data},
           threads_for_row(grid.channels));
}

template <class Engine>
void backward(const SoftmaxChannels& softmax, const Backward<Cuda<Engine>>& call) {
    const Shape& shape = call.output.shape;
    launch(*call.device, shape.pixels(),
           SoftmaxGradientRows{narrow(shape.c), softmax.logarithm, call.output.data, call.output_gradient.data,
                               call.input_gradient.data},
           threads_for_row(shape.c));
}

}  // namespace runeline::detail::gpu
