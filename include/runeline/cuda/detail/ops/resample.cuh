// Resizing, padding and gathering along one axis on the Cuda device.
#pragma once

#include "runeline/cuda/detail/simt/launch.cuh"
#include "runeline/ops/detail/strided_elements.hpp"

namespace runeline::detail::gpu {

struct ResampleElement {
    ResampleCall call;
    Divisor inner;
    Divisor outputs;

    RUNELINE_DEVICE void operator()(Index index) const {
        const Division column = inner.divide(static_cast<int>(index));
        const Division line = outputs.divide(column.quotient);
        call.write(index, call.sources(line.remainder), line.quotient * call.inputs * call.inner + column.remainder);
    }
};

template <class Engine>
void forward(const Resample& resample, const Forward<Cuda<Engine>>& given) {
    const ResampleCall call(resample, given);
    for_each_index(*given.device, narrow(call.outer * call.outputs * call.inner),
                   ResampleElement{call, Divisor(call.inner), Divisor(call.outputs)});
}

}  // namespace runeline::detail::gpu
