// The gated linear unit on the Cuda device.
#pragma once

#include "runeline/cuda/detail/ops/activation.cuh"
#include "runeline/ops/gating.hpp"

namespace runeline::detail::gpu {

/// Each pixel of the input has `half` values and then their `half` gates.
struct Gated {
    int half;
    const float* input;

    template <int Width>
    [[nodiscard]] RUNELINE_DEVICE Pack<Width> at(const Place& place) const {
        const float* own = input + 2 * place.offset - place.channel;
        const Pack<Width> value = load<Width>(own);
        const Pack<Width> gate = load<Width>(own + half);
        return pack_of<Width>([&](int index) { return value[index] * sigmoid(gate[index]); });
    }
};

/// A pack must lie wholly among the values or wholly among the gates.
struct GatedGradient {
    int half;
    const float* input;
    const float* output_gradient;

    template <int Width>
    [[nodiscard]] RUNELINE_DEVICE Pack<Width> at(const Place& place) const {
        const bool of_gate = place.channel >= half;
        const int channel = of_gate ? place.channel - half : place.channel;
        const Index start = place.offset - place.channel;
        const Pack<Width> value = load_or_zero<Width>(input, start + channel, of_gate);
        const Pack<Width> gate = load<Width>(input + start + half + channel);
        const Pack<Width> gradient = load<Width>(output_gradient + start / 2 + channel);
        return pack_of<Width>([&](int index) {
            const float share = sigmoid(gate[index]);
            const float passed = gradient[index] * share;
            return of_gate ? passed * value[index] * (1 - share) : passed;
        });
    }
};

template <class Engine>
void forward(const GatedLinearUnit& /*unit*/, const Forward<Cuda<Engine>>& call) {
    write_pixels(*call.device, call.output, Gated{narrow(call.output.shape.c), call.input.data});
}

template <class Engine>
void backward(const GatedLinearUnit& /*unit*/, const Backward<Cuda<Engine>>& call) {
    const GatedGradient rule{narrow(call.output_gradient.shape.c), call.input.data, call.output_gradient.data};
    if (rule.half % 4 == 0) {
        write_pixels(*call.device, call.input_gradient, rule);
    } else {
        write_packs<1>(*call.device, call.input_gradient, rule);
    }
}

}  // namespace runeline::detail::gpu
