// Layer normalisation on the Cpu device.
#pragma once

#include "runeline/cpu/detail/ops/runs.hpp"
#include "runeline/cpu/detail/simd/vector.hpp"
#include "runeline/ops/normalization.hpp"

namespace runeline::detail {

struct NormalizeRow {
    Index columns;
    const float* source;
    const float* weight;
    const float* bias;
    float epsilon;
    float* target;

    template <class V>
    RUNELINE_INLINE static void run(const NormalizeRow call) {
        V sums(0.0F);
        for (Index column = 0; column < call.columns; column += V::width) {
            sums = sums + V::load(call.source + column, call.columns - column);
        }
        const float mean = sums.sum() / static_cast<float>(call.columns);
        V squares(0.0F);
        for (Index column = 0; column < call.columns; column += V::width) {
            const V centred = V::load(call.source + column, call.columns - column, mean) - mean;
            squares = multiply_add(centred, centred, squares);
        }
        const float factor = 1 / std::sqrt(squares.sum() / static_cast<float>(call.columns) + call.epsilon);
        for (Index column = 0; column < call.columns; column += V::width) {
            const Index count = call.columns - column;
            const V normal = (V::load(call.source + column, count) - mean) * factor;
            multiply_add(normal, V::load(call.weight + column, count), V::load(call.bias + column, count))
                .store(call.target + column, count);
        }
    }
};

template <class Lazy = void>
void forward(const LayerNormalization& normalization, const Forward<Cpu>& call) {
    const Index channels = call.input.shape.c;
    write_runs(*call.device, call.output, [&](const Run& run) {
        for (Index start = run.pixel * channels; start < (run.pixel + run.count) * channels; start += channels) {
            run_kernel<NormalizeRow>(call.device->instruction_set(),
                                     NormalizeRow{channels, call.input.data + start, call.parameters[0],
                                                  call.parameters[1], normalization.epsilon, call.output.data + start});
        }
    });
}

}  // namespace runeline::detail
