// Layer normalisation on the Cuda device.
#pragma once

#include "runeline/cuda/detail/ops/softmax.cuh"
#include "runeline/ops/normalization.hpp"

namespace runeline::detail::gpu {

/// A block has a pixel's channels. Its later passes come from the cache.
struct NormalizeRows {
    static constexpr int threads = RowPolicy::most_threads;

    int columns;
    const float* source;
    const float* weight;
    const float* bias;
    float epsilon;
    float* target;

    RUNELINE_DEVICE void operator()() const {
        const Index start = Index{block_index()} * columns;
        float sum = 0;
        for (int column = thread_index(); column < columns; column += block_size()) {
            sum += source[start + column];
        }
        const float mean = reduce_in_block<Sum>(sum) / static_cast<float>(columns);
        float squares = 0;
        for (int column = thread_index(); column < columns; column += block_size()) {
            squares += (source[start + column] - mean) * (source[start + column] - mean);
        }
        const float factor = 1 / sqrtf(reduce_in_block<Sum>(squares) / static_cast<float>(columns) + epsilon);
        for (int column = thread_index(); column < columns; column += block_size()) {
            target[start + column] = (source[start + column] - mean) * factor * weight[column] + bias[column];
        }
    }
};

template <class Engine>
void forward(const LayerNormalization& normalization, const Forward<Cuda<Engine>>& call) {
    const Shape& shape = call.input.shape;
    launch(*call.device, shape.pixels(),
           NormalizeRows{narrow(shape.c), call.input.data, call.parameters[0], call.parameters[1],
                         normalization.epsilon, call.output.data},
           threads_for_row(shape.c));
    clear_padding(*call.device, call.output);
}

}  // namespace runeline::detail::gpu
