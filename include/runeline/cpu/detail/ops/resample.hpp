// Resizing, padding and gathering along one axis on the Cpu device.
#pragma once

#include "runeline/cpu/device.hpp"
#include "runeline/ops/detail/strided_elements.hpp"

namespace runeline::detail {

/// Writes one position of the axis from floats that lie inside it. `lines` is the axis's first input.
inline void blend_lines(const SourcePair pair, const float* lines, Index inner, float* target) {
    const float* first = lines + pair.first * inner;
    const float* second = lines + pair.second * inner;
    if (pair.fraction == 0) {
        std::copy_n(first, inner, target);
        return;
    }
    for (Index column = 0; column < inner; ++column) {
        target[column] = first[column] + pair.fraction * (second[column] - first[column]);
    }
}

template <class Lazy = void>
void forward(const Resample& resample, const Forward<Cpu>& given) {
    const ResampleCall call(resample, given);
    const bool in_floats = call.source.type == DataType::float32 && call.target_type == DataType::float32;
    given.device->parallel_for(call.outer * call.outputs, [&](Index task, int /*worker*/) {
        const SourcePair pair = call.sources(task % call.outputs);
        const Index start = task / call.outputs * call.inputs * call.inner;
        if (in_floats && pair.first < 0) {
            std::fill_n(given.output.data + task * call.inner, call.inner, call.extra.at<float>(0));
        } else if (in_floats) {
            blend_lines(pair, call.source.floats() + start, call.inner, given.output.data + task * call.inner);
        } else {
            for (Index column = 0; column < call.inner; ++column) {
                call.write(task * call.inner + column, pair, start + column);
            }
        }
    });
}

}  // namespace runeline::detail
