// Activations, their derivatives and addition on the Cuda device.
#pragma once

#include "runeline/cuda/detail/ops/pixelwise.cuh"
#include "runeline/ops/elementwise.hpp"

namespace runeline::detail::gpu {

RUNELINE_DEVICE float sigmoid(float x) {
    return __fdividef(1, 1 + __expf(-x));
}

/// NaN stays NaN.
RUNELINE_DEVICE float clamp(float x, float low, float high) {
    return lesser(greater(x, low), high);
}

RUNELINE_DEVICE float hard_sigmoid(float x) {
    return clamp(x * (1.0F / 6) + 0.5F, 0, 1);
}

RUNELINE_DEVICE float normal_distribution(float x) {
    return 0.5F + 0.5F * erff(x * 0.707106781F);
}

RUNELINE_DEVICE float activate_one(const Activation& activation, float x) {
    switch (activation.function) {
    case Function::identity:
        return x;
    case Function::relu:
        return greater(x, 0.0F);
    case Function::relu6:
        return clamp(x, 0, 6);
    case Function::leaky_relu:
        return x > 0 ? x : x * activation.slope;
    case Function::sigmoid:
        return sigmoid(x);
    case Function::tanh:
        return tanhf(x);
    case Function::hard_sigmoid:
        return hard_sigmoid(x);
    case Function::hard_swish:
        return x * hard_sigmoid(x);
    case Function::silu:
        return x * sigmoid(x);
    default:
        return x * normal_distribution(x);
    }
}

/// The two commonest functions take one branch for the whole pack.
template <int Width>
RUNELINE_DEVICE Pack<Width> activate(const Activation& activation, const Pack<Width>& x) {
    if (activation.function == Function::identity && !activation.rescales()) {
        return x;
    }
    if (activation.function == Function::relu && !activation.rescales()) {
        return pack_of<Width>([&](int index) { return greater(x[index], 0.0F); });
    }
    return pack_of<Width>(
        [&](int index) { return activate_one(activation, x[index]) * activation.scale + activation.shift; });
}

/// `kept` is the function's value if it `derives_from_output`, and its argument otherwise.
RUNELINE_DEVICE float derivative(const Activation& activation, float kept) {
    switch (activation.function) {
    case Function::relu:
        return kept > 0 ? 1 : 0;
    case Function::relu6:
        return kept > 0 && kept < 6 ? 1 : 0;
    case Function::leaky_relu:
        return kept > 0 ? 1 : activation.slope;
    case Function::sigmoid:
        return kept * (1 - kept);
    case Function::tanh:
        return 1 - kept * kept;
    case Function::hard_sigmoid:
        return kept > 0 && kept < 1 ? 1.0F / 6 : 0;
    case Function::hard_swish:
        return kept >= 3 ? 1 : (kept > -3 ? kept * (1.0F / 3) + 0.5F : 0);
    case Function::silu:
        return sigmoid(kept) * (1 + kept * (1 - sigmoid(kept)));
    case Function::gelu:
        return normal_distribution(kept) + kept * 0.398942280F * __expf(-0.5F * kept * kept);
    default:
        return 1;
    }
}

struct Activated {
    Activation activation;
    InValues source;

    template <int Width>
    [[nodiscard]] RUNELINE_DEVICE Pack<Width> at(const Place& place) const {
        return activate<Width>(activation, source.load<Width>(place.offset));
    }
};

struct ActivatedSum {
    Activation activation;
    InValues first;
    InValues second;

    template <int Width>
    [[nodiscard]] RUNELINE_DEVICE Pack<Width> at(const Place& place) const {
        return activate<Width>(activation, sum_of(first.load<Width>(place.offset), second.load<Width>(place.offset)));
    }
};

struct ActivationGradient {
    Activation activation;
    const float* kept;
    const float* output_gradient;

    template <int Width>
    [[nodiscard]] RUNELINE_DEVICE Pack<Width> at(const Place& place) const {
        const Pack<Width> value = load<Width>(kept + place.offset);
        const Pack<Width> gradient = load<Width>(output_gradient + place.offset);
        const bool recomputes = activation.rescales() && derives_from_output(activation.function);
        return pack_of<Width>([&](int index) {
            const float own = recomputes ? activate_one(activation, value[index]) : value[index];
            return gradient[index] * (derivative(activation, own) * activation.scale);
        });
    }
};

template <class Engine>
void forward(const Activation& activation, const Forward<Cuda<Engine>>& call) {
    write_pixels(*call.device, typed_output(call), Activated{activation, typed_input(call).values()});
}

template <class Engine>
void backward(const Activation& activation, const Backward<Cuda<Engine>>& call) {
    const float* kept = kept_values(activation, call);
    write_pixels(*call.device, call.input_gradient, ActivationGradient{activation, kept, call.output_gradient.data});
}

template <class Engine>
void forward(const Addition& addition, const Forward<Cuda<Engine>>& call) {
    write_pixels(*call.device, typed_output(call),
                 ActivatedSum{addition.epilogue, typed_input(call).values(), typed_input(call, 1).values()});
}

}  // namespace runeline::detail::gpu
