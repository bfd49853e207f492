// The built-in layers that hold several others.
#pragma once

#include "runeline/nn/layers.hpp"

namespace runeline {

/// Self-attention between a sequence's frames, as PyTorch's `MultiheadAttention`. Padding is always masked. Takes
/// `Causal` and `NoBias`.
template <int Heads, class... Tags>
struct MultiHeadAttention : detail::BuiltIn {
    static_assert(
        Heads > 0 && detail::Accepted<detail::Option::causal, detail::Option::no_bias>::by<Tags...>,
        "runeline: a MultiHeadAttention needs a positive number of heads, and takes Causal and NoBias, each once");

    static constexpr detail::OperationSet operations = detail::set_of<ops::Convolution, ops::Attention>;

    template <class Device>
    static constexpr detail::Form form(detail::Form input) {
        return input.narrowed(detail::Form::sequence, detail::Form::Problem::needs_sequence)
            .unless(input.channels < 0 || input.channels % Heads == 0, detail::Form::Problem::heads);
    }

    template <class Device>
    static detail::ValueId lower(detail::Lowering<Device>& lowering, detail::ValueId input, const std::string& name) {
        detail::ProgramBuilder& builder = lowering.builder;
        const Index features = builder.type(input).shape.c;
        const detail::ValueId projected = builder.add(detail::convolution_of<Tags...>(3 * features, 1, true),
                                                      detail::join_path(name, ops::attention_projection), {input});
        const detail::ValueId mixed = builder.add(
            ops::Attention{Heads, detail::option_count<detail::Option::causal, Tags...> == 1}, name, {projected});
        return builder.add(detail::convolution_of<Tags...>(features, 1, true), detail::join_path(name, "out_proj"),
                           {mixed});
    }
};

/// Scales each channel by a factor that the linear layers "fc1", of `Reduced` features, and "fc2" find from the
/// channels' means. The activation `Inner` follows the first, and `Gate` the second.
template <int Reduced, class Inner = Relu, class Gate = Sigmoid>
struct SqueezeExcite : detail::BuiltIn {
    static_assert(Reduced > 0, "runeline: a SqueezeExcite needs a positive size");

    static constexpr detail::OperationSet operations =
        detail::set_of<ops::GlobalPooling, ops::Convolution, ops::ChannelScaling> | detail::operations_of<Inner>() |
        detail::operations_of<Gate>();

    template <class Device>
    static constexpr detail::Form form(detail::Form input) {
        return input;
    }

    template <class Device>
    static detail::ValueId lower(detail::Lowering<Device>& lowering, detail::ValueId input, const std::string& name) {
        detail::ProgramBuilder& builder = lowering.builder;
        const Index channels = builder.type(input).shape.c;
        detail::ValueId factors = builder.add(ops::GlobalPooling{}, name, {input});
        factors = builder.add(detail::convolution_of<>(Reduced, 1, true), detail::join_path(name, "fc1"), {factors});
        factors = lowering.template lower<Inner>(factors, detail::join_path(name, "activation"));
        factors = builder.add(detail::convolution_of<>(channels, 1, true), detail::join_path(name, "fc2"), {factors});
        factors = lowering.template lower<Gate>(factors, detail::join_path(name, "gate"));
        return builder.add(ops::ChannelScaling{}, name, {input, factors});
    }
};

}  // namespace runeline
