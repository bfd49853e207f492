// Dropout on the Cpu device. The mask is recomputed from the random key, never stored.
#pragma once

#include "runeline/cpu/detail/ops/runs.hpp"
#include "runeline/ops/elementwise.hpp"

namespace runeline::detail {

template <class Lazy = void>
void apply_mask(const RandomDrop& drop, const LayerContext<Cpu>& call, const Tensor<const float>& source,
                const Tensor<float>& target) {
    const Shape shape = target.shape;
    write_runs(*call.device, target, [&](const Run& run) {
        const RandomDrop local = drop;  // The stores below could alias the original's rate.
        const RandomKey key = call.random.child(run.sample);
        const float* from = start_of(source, run);
        float* to = start_of(target, run);
        for (Index x = run.x; x < run.x + run.count; ++x) {
            for (Index channel = 0; channel < shape.c; ++channel) {
                *to++ = *from++ * local.factor(key, shape, run.y, x, channel);
            }
        }
    });
}

/// Only training gets here: fusion removes dropout from a model.
template <class Lazy = void>
void forward(const RandomDrop& drop, const Forward<Cpu>& call) {
    apply_mask(drop, call, call.input, call.output);
}

template <class Lazy = void>
void backward(const RandomDrop& drop, const Backward<Cpu>& call) {
    apply_mask(drop, call, call.output_gradient, call.input_gradient);
}

}  // namespace runeline::detail
