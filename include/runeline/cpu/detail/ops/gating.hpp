// The gated linear unit on the Cpu device.
#pragma once

#include "runeline/cpu/detail/ops/runs.hpp"
#include "runeline/cpu/detail/simd/math.hpp"
#include "runeline/ops/gating.hpp"

namespace runeline::detail {

/// Each row of the input has `half` values and then their `half` gates.
struct GatedRows {
    Index rows = 0;
    Index half = 0;
    const float* input = nullptr;
    float* output = nullptr;

    template <class V>
    RUNELINE_INLINE static void run(const GatedRows call) {
        for (Index start = 0; start < call.rows * call.half; start += call.half) {
            const float* values = call.input + 2 * start;
            for (Index offset = 0; offset < call.half; offset += V::width) {
                const Index count = call.half - offset;
                const V gate = sigmoid(V::load(values + call.half + offset, count));
                (V::load(values + offset, count) * gate).store(call.output + start + offset, count);
            }
        }
    }
};

struct GatedGradientRows {
    Index rows = 0;
    Index half = 0;
    const float* input = nullptr;
    const float* output_gradient = nullptr;
    float* input_gradient = nullptr;

    template <class V>
    RUNELINE_INLINE static void run(const GatedGradientRows call) {
        for (Index start = 0; start < call.rows * call.half; start += call.half) {
            const float* values = call.input + 2 * start;
            float* target = call.input_gradient + 2 * start;
            for (Index offset = 0; offset < call.half; offset += V::width) {
                const Index count = call.half - offset;
                const V gate = sigmoid(V::load(values + call.half + offset, count));
                const V passed = V::load(call.output_gradient + start + offset, count) * gate;
                passed.store(target + offset, count);
                (passed * V::load(values + offset, count) * (1.0F - gate)).store(target + call.half + offset, count);
            }
        }
    }
};

template <class Lazy = void>
void forward(const GatedLinearUnit& /*unit*/, const Forward<Cpu>& call) {
    write_runs(*call.device, call.output, [&](const Run& run) {
        const GatedRows rows{run.count, call.output.shape.c, start_of(call.input, run), start_of(call.output, run)};
        run_kernel<GatedRows>(call.device->instruction_set(), rows);
    });
}

template <class Lazy = void>
void backward(const GatedLinearUnit& /*unit*/, const Backward<Cpu>& call) {
    write_runs(*call.device, call.input_gradient, [&](const Run& run) {
        const GatedGradientRows rows{run.count, call.output_gradient.shape.c, start_of(call.input, run),
                                     start_of(call.output_gradient, run), start_of(call.input_gradient, run)};
        run_kernel<GatedGradientRows>(call.device->instruction_set(), rows);
    });
}

}  // namespace runeline::detail
