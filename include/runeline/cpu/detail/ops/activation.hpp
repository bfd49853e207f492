// Activations and their derivatives, alone and as the epilogue of other kernels.
#pragma once

#include "runeline/cpu/detail/ops/runs.hpp"
#include "runeline/cpu/detail/simd/math.hpp"
#include "runeline/ops/elementwise.hpp"

namespace runeline::detail {

template <class V>
RUNELINE_INLINE V hard_sigmoid(const V& x) {
    return minimum(1.0F, maximum(0.0F, multiply_add(x, V(1.0F / 6), V(0.5F))));
}

/// NaN stays NaN.
template <Function Chosen, class V>
RUNELINE_INLINE V activate(const V& x, const V& slope) {
    if constexpr (Chosen == Function::relu) {
        return maximum(0.0F, x);
    } else if constexpr (Chosen == Function::relu6) {
        return minimum(6.0F, maximum(0.0F, x));
    } else if constexpr (Chosen == Function::leaky_relu) {
        return where_greater(x, 0.0F, x, x * slope);
    } else if constexpr (Chosen == Function::sigmoid) {
        return sigmoid(x);
    } else if constexpr (Chosen == Function::tanh) {
        return hyperbolic_tangent(x);
    } else if constexpr (Chosen == Function::hard_sigmoid) {
        return hard_sigmoid(x);
    } else if constexpr (Chosen == Function::hard_swish) {
        return x * hard_sigmoid(x);
    } else if constexpr (Chosen == Function::silu) {
        return x * sigmoid(x);
    } else if constexpr (Chosen == Function::gelu) {
        return x * normal_distribution(x);
    } else {
        return x;
    }
}

/// `function` must be one of the candidates.
template <class V, std::size_t First, std::size_t... Others>
RUNELINE_INLINE V activate_one_of(std::index_sequence<First, Others...> /*candidates*/, Function function, const V& x,
                                  const V& slope) {
    if constexpr (sizeof...(Others) > 0) {
        if (function != static_cast<Function>(First)) {
            return activate_one_of(std::index_sequence<Others...>(), function, x, slope);
        }
    }
    return activate<static_cast<Function>(First)>(x, slope);
}

template <class V>
RUNELINE_INLINE V where_between(const V& x, float low, float high, const V& chosen) {
    return where_greater(x, low, where_greater(high, x, chosen, 0.0F), 0.0F);
}

/// `kept` is the function's value if it `derives_from_output`, and its argument otherwise.
template <Function Chosen, class V>
RUNELINE_INLINE V derivative(const V& kept, const V& slope) {
    if constexpr (Chosen == Function::relu || Chosen == Function::leaky_relu) {
        return where_greater(kept, 0.0F, 1.0F, Chosen == Function::relu ? V(0.0F) : slope);
    } else if constexpr (Chosen == Function::relu6) {
        return where_between(kept, 0, 6, V(1.0F));
    } else if constexpr (Chosen == Function::sigmoid) {
        return kept * (1.0F - kept);
    } else if constexpr (Chosen == Function::tanh) {
        return 1.0F - kept * kept;
    } else if constexpr (Chosen == Function::hard_sigmoid) {
        return where_between(kept, 0, 1, V(1.0F / 6));
    } else if constexpr (Chosen == Function::hard_swish) {
        return where_greater(3.0F, kept, where_greater(kept, -3.0F, kept * (1.0F / 3) + 0.5F, 0.0F), 1.0F);
    } else if constexpr (Chosen == Function::silu) {
        const V gate = sigmoid(kept);
        return gate * (1.0F + kept * (1.0F - gate));
    } else if constexpr (Chosen == Function::gelu) {
        return normal_distribution(kept) + kept * 0.398942280F * exponential(kept * kept * -0.5F);
    } else {
        return 1.0F;
    }
}

using AllFunctions = std::make_index_sequence<names_of(Function{}).size()>;

/// target = activation(source + addend), over rows of `columns` floats. The target may be the source.
struct Epilogue {
    Activation activation;
    Index rows = 1;
    Index columns = 0;
    const float* source = nullptr;
    Index source_stride = 0;
    /// One row that is added to every row, or null.
    const float* addend = nullptr;
    float* target = nullptr;
    Index target_stride = 0;

    template <class V>
    RUNELINE_INLINE static void run(const Epilogue& call) {
        switch (call.activation.function) {
        case Function::identity:
            return apply<V>(call, Only<Function::identity>());
        case Function::relu:
            return apply<V>(call, Only<Function::relu>());
        case Function::hard_swish:
            return apply<V>(call, Only<Function::hard_swish>());
        default:
            return apply<V>(call, AllFunctions());
        }
    }

private:
    template <Function Chosen>
    using Only = std::index_sequence<static_cast<std::size_t>(Chosen)>;

    /// The commonest functions have a loop each. The rest share one, which compiles much faster.
    template <class V, class Candidates>
    RUNELINE_INLINE static void apply(const Epilogue call, Candidates candidates) {
        const V slope(call.activation.slope);
        const V scale(call.activation.scale);
        const V shift(call.activation.shift);
        for (Index row = 0; row < call.rows; ++row) {
            for (Index column = 0; column < call.columns; column += V::width) {
                const Index count = call.columns - column;
                V value = V::load(call.source + row * call.source_stride + column, count);
                if (call.addend != nullptr) {
                    value = value + V::load(call.addend + column, count);
                }
                multiply_add(activate_one_of(candidates, call.activation.function, value, slope), scale, shift)
                    .store(call.target + row * call.target_stride + column, count);
            }
        }
    }
};

/// target = activation(source + addend) over `count` consecutive floats.
template <class Lazy = void>
void activate_span(InstructionSet set, const Activation& activation, const float* source, const float* addend,
                   float* target, Index count) {
    if (!activation.does_nothing() || addend != nullptr || source != target) {
        run_kernel<Epilogue>(set, Epilogue{activation, 1, count, source, 0, addend, target, 0});
    }
}

struct ActivationGradient {
    Activation activation;
    Index count = 0;
    const float* kept = nullptr;
    const float* output_gradient = nullptr;
    float* input_gradient = nullptr;

    template <class V>
    RUNELINE_INLINE static void run(const ActivationGradient& call) {
        choose<V>(call, AllFunctions());
    }

private:
    /// Turns the run-time function into a template argument, outside the loop.
    template <class V, std::size_t... Candidates>
    RUNELINE_INLINE static void choose(const ActivationGradient& call, std::index_sequence<Candidates...> /*all*/) {
        const auto chosen = static_cast<std::size_t>(call.activation.function);
        ((chosen == Candidates ? apply<static_cast<Function>(Candidates), V>(call) : void()), ...);
    }

    template <Function Chosen, class V>
    RUNELINE_INLINE static void apply(const ActivationGradient call) {
        const V slope(call.activation.slope);
        for (Index offset = 0; offset < call.count; offset += V::width) {
            const Index count = call.count - offset;
            V kept = V::load(call.kept + offset, count);
            if constexpr (derives_from_output(Chosen)) {
                kept = call.activation.rescales() ? activate<Chosen>(kept, slope) : kept;
            }
            const V factor = derivative<Chosen>(kept, slope) * call.activation.scale;
            (factor * V::load(call.output_gradient + offset, count)).store(call.input_gradient + offset, count);
        }
    }
};

template <class Lazy = void>
void forward(const Activation& activation, const Forward<Cpu>& call) {
    write_runs(*call.device, call.output, [&](const Run& run) {
        activate_span(call.device->instruction_set(), activation, start_of(call.input, run), nullptr,
                      start_of(call.output, run), run.count * call.output.shape.c);
    });
}

template <class Lazy = void>
void forward(const Addition& addition, const Forward<Cpu>& call) {
    write_runs(*call.device, call.output, [&](const Run& run) {
        activate_span(call.device->instruction_set(), addition.epilogue, start_of(call.input, run),
                      start_of(call.inputs[1].as<const float>(), run), start_of(call.output, run),
                      run.count * call.output.shape.c);
    });
}

template <class Lazy = void>
void backward(const Activation& activation, const Backward<Cpu>& call) {
    const Tensor<const float> kept{kept_values(activation, call), call.output_gradient.shape};
    write_runs(*call.device, call.input_gradient, [&](const Run& run) {
        const ActivationGradient gradient{activation, run.count * kept.shape.c, start_of(kept, run),
                                          start_of(call.output_gradient, run), start_of(call.input_gradient, run)};
        run_kernel<ActivationGradient>(call.device->instruction_set(), gradient);
    });
}

}  // namespace runeline::detail
