// The built-in layers. Their equations, defaults and parameter names are PyTorch's.
#pragma once

#include <ratio>
#include <string>

#include "runeline/cpu/depthwise.hpp"
#include "runeline/nn/lowering.hpp"

namespace runeline {
namespace detail {

/// A layer that is one operation, made by `Self::descriptor(lowering, input_shape)`. It keeps the form by default.
template <class Self>
struct Leaf : BuiltIn {
    template <class Device>
    static constexpr Form form(Form input) {
        return input;
    }

    template <class Device>
    static ValueId lower(Lowering<Device>& lowering, ValueId input, const std::string& name) {
        return lowering.builder.add(Self::descriptor(lowering, lowering.builder.type(input).shape), name, input);
    }
};

template <class DefaultStride, class... Tags>
struct Windows {
    using Size = OptionOr<Kernel<1>, Tags...>;
    using Step = OptionOr<DefaultStride, Tags...>;
    using Margin = OptionOr<Pad<0>, Tags...>;
    using Spacing = OptionOr<Dilation<1>, Tags...>;

    static constexpr Window rows{Size::rows, Step::rows, Margin::rows, Margin::rows, Spacing::rows};
    static constexpr Window columns{Size::columns, Step::columns, Margin::columns, Margin::columns, Spacing::columns};
};

template <class... Tags>
Convolution convolution_of(Index channels, Index groups, bool linear = false) {
    using Both = Windows<Stride<1>, Tags...>;
    return {channels, Both::rows, Both::columns, groups, option_count<Option::no_bias, Tags...> == 0, linear, {}};
}

template <bool Average, class... Tags>
struct PoolLayer : Leaf<PoolLayer<Average, Tags...>> {
    static_assert(
        Accepted<Option::kernel, Option::stride, Option::pad, Option::round_up, Option::exclude_padding>::by<Tags...> &&
            option_count<Option::kernel, Tags...> == 1,
        "runeline: a pool needs a Kernel, and takes Stride, Pad, RoundUp and ExcludePadding, each once");

    template <class Device>
    static constexpr Form form(Form input) {
        return input.narrowed(Form::image, Form::Problem::needs_image);
    }

    static Pooling descriptor(const auto& /*lowering*/, const Shape& /*input*/) {
        using Extent = OptionOr<Kernel<1>, Tags...>;
        using Both = Windows<Stride<Extent::rows, Extent::columns>, Tags...>;
        return {Average, Both::rows, Both::columns, option_count<Option::round_up, Tags...> == 1,
                option_count<Option::exclude_padding, Tags...> == 0};
    }
};

template <Cell Kind, int Hidden, bool Both>
struct RecurrentLayer : Leaf<RecurrentLayer<Kind, Hidden, Both>> {
    static_assert(Hidden > 0, "runeline: an Lstm or Gru needs a positive size");

    using BothWays = RecurrentLayer<Kind, Hidden, true>;

    template <class Device>
    static constexpr Form form(Form input) {
        return input.narrowed(Form::sequence, Form::Problem::needs_sequence).with_channels(Both ? 2 * Hidden : Hidden);
    }

    static Recurrence descriptor(const auto& /*lowering*/, const Shape& /*input*/) { return {Kind, Hidden, Both}; }
};

template <class Candidate>
struct BothWaysOf {
    static_assert(sizeof(Candidate) == 0, "runeline: Bidirectional takes an Lstm or a Gru");
    using type = Candidate;
};

template <class Candidate>
requires requires {
    typename Candidate::BothWays;
}
struct BothWaysOf<Candidate> {
    using type = typename Candidate::BothWays;
};

template <Function Chosen, class Slope = std::ratio<0>>
struct ActivationLayer : Leaf<ActivationLayer<Chosen, Slope>> {
    static Activation descriptor(const auto& /*lowering*/, const Shape& /*input*/) { return {Chosen, fraction<Slope>}; }
};

template <bool Logarithm>
struct SoftmaxLayer : Leaf<SoftmaxLayer<Logarithm>> {
    static SoftmaxChannels descriptor(const auto& /*lowering*/, const Shape& /*input*/) { return {Logarithm}; }
};

template <bool KeepsColumns>
struct UnfoldLayer : Leaf<UnfoldLayer<KeepsColumns>> {
    template <class Device>
    static constexpr Form form(Form input) {
        return {KeepsColumns ? Form::sequence : Form::vector, 0,
                input.narrowed(Form::image, Form::Problem::needs_image).problem};
    }

    static Unfolding descriptor(const auto& /*lowering*/, const Shape& /*input*/) { return {KeepsColumns}; }
};

}  // namespace detail

/// Takes `Kernel` (1), `Stride` (1), `Pad` (0), `Dilation` (1), `Groups` (1) and `NoBias`.
template <int Channels, class... Tags>
struct Conv2d : detail::Leaf<Conv2d<Channels, Tags...>> {
    static_assert(Channels > 0 || Channels == classes, "runeline: a Conv2d needs a positive number of channels");
    static_assert(
        detail::Accepted<detail::Option::kernel, detail::Option::stride, detail::Option::pad, detail::Option::dilation,
                         detail::Option::groups, detail::Option::no_bias>::by<Tags...>,
        "runeline: a Conv2d takes Kernel, Stride, Pad, Dilation, Groups and NoBias, each once");

    template <class Device>
    static constexpr detail::Form form(detail::Form input) {
        constexpr int groups = detail::OptionOr<Groups<1>, Tags...>::rows;
        const bool divides =
            (input.channels < 0 || input.channels % groups == 0) && (Channels < 0 || Channels % groups == 0);
        return input.narrowed(detail::Form::image, detail::Form::Problem::needs_image)
            .unless(divides, detail::Form::Problem::groups)
            .with_channels(Channels);
    }

    static detail::Convolution descriptor(const auto& lowering, const Shape& /*input*/) {
        constexpr int groups = detail::OptionOr<Groups<1>, Tags...>::rows;
        const detail::Convolution convolution = detail::convolution_of<Tags...>(lowering.size_of(Channels), groups);
        if constexpr (groups > 1) {
            return detail::with_depthwise_kernel(convolution);
        } else {
            return convolution;
        }
    }
};

/// One filter per input channel. Takes `Kernel`, `Stride`, `Pad`, `Dilation` and `NoBias`.
template <class... Tags>
struct DepthwiseConv2d : detail::Leaf<DepthwiseConv2d<Tags...>> {
    static_assert(detail::Accepted<detail::Option::kernel, detail::Option::stride, detail::Option::pad,
                                   detail::Option::dilation, detail::Option::no_bias>::by<Tags...>,
                  "runeline: a DepthwiseConv2d takes Kernel, Stride, Pad, Dilation and NoBias, each once");

    template <class Device>
    static constexpr detail::Form form(detail::Form input) {
        return input.narrowed(detail::Form::image, detail::Form::Problem::needs_image);
    }

    static detail::Convolution descriptor(const auto& /*lowering*/, const Shape& input) {
        return detail::with_depthwise_kernel(detail::convolution_of<Tags...>(input.c, input.c));
    }
};

/// On a vector, or on each frame of a sequence. Takes `NoBias`.
template <int Features, class... Tags>
struct Linear : detail::Leaf<Linear<Features, Tags...>> {
    static_assert(Features > 0 || Features == classes, "runeline: a Linear needs a positive size");
    static_assert(detail::Accepted<detail::Option::no_bias>::by<Tags...>, "runeline: a Linear takes only NoBias");

    template <class Device>
    static constexpr detail::Form form(detail::Form input) {
        return input.narrowed(detail::Form::sequence | detail::Form::vector, detail::Form::Problem::linear_on_image)
            .with_channels(Features);
    }

    static detail::Convolution descriptor(const auto& lowering, const Shape& /*input*/) {
        return detail::convolution_of<Tags...>(lowering.size_of(Features), 1, true);
    }
};

/// Per channel or feature, over all that is not padding. Takes `Epsilon` (1e-5) and `Momentum` (0.1).
template <class... Tags>
struct BatchNorm : detail::Leaf<BatchNorm<Tags...>> {
    static_assert(detail::Accepted<detail::Option::epsilon, detail::Option::momentum>::by<Tags...>,
                  "runeline: a BatchNorm takes Epsilon and Momentum, each once");

    static detail::Normalization descriptor(const auto& /*lowering*/, const Shape& /*input*/) {
        return {detail::OptionOr<Epsilon<std::ratio<1, 100000>>, Tags...>::value,
                detail::OptionOr<Momentum<std::deci>, Tags...>::value,
                {}};
    }
};

/// Needs a `Kernel`. Takes `Stride` (the kernel's size), `Pad` and `RoundUp`.
template <class... Tags>
struct MaxPool : detail::PoolLayer<false, Tags...> {};

/// As `MaxPool`, and takes `ExcludePadding`.
template <class... Tags>
struct AveragePool : detail::PoolLayer<true, Tags...> {};

template <int Hidden>
struct Lstm : detail::RecurrentLayer<detail::Cell::lstm, Hidden, false> {};

template <int Hidden>
struct Gru : detail::RecurrentLayer<detail::Cell::gru, Hidden, false> {};

/// Runs an `Lstm` or `Gru` both ways, and gives twice its features.
template <class Recurrent>
struct Bidirectional : detail::BothWaysOf<Recurrent>::type {};

/// Does nothing in inference. `Rate` is a `std::ratio`.
template <class Rate = std::ratio<1, 2>>
struct Dropout : detail::Leaf<Dropout<Rate>> {
    static_assert(Rate::num >= 0 && Rate::num < Rate::den, "runeline: a Dropout's rate must be at least 0 and below 1");

    static detail::RandomDrop descriptor(const auto& /*lowering*/, const Shape& /*input*/) {
        return {detail::fraction<Rate>};
    }
};

struct Relu : detail::ActivationLayer<detail::Function::relu> {};
struct Relu6 : detail::ActivationLayer<detail::Function::relu6> {};
template <class Slope = std::centi>
struct LeakyRelu : detail::ActivationLayer<detail::Function::leaky_relu, Slope> {};
struct Sigmoid : detail::ActivationLayer<detail::Function::sigmoid> {};
struct Tanh : detail::ActivationLayer<detail::Function::tanh> {};
struct HardSigmoid : detail::ActivationLayer<detail::Function::hard_sigmoid> {};
struct HardSwish : detail::ActivationLayer<detail::Function::hard_swish> {};
struct Silu : detail::ActivationLayer<detail::Function::silu> {};
/// The exact form, not the tanh approximation.
struct Gelu : detail::ActivationLayer<detail::Function::gelu> {};

/// Over the channels or features.
struct Softmax : detail::SoftmaxLayer<false> {};
struct LogSoftmax : detail::SoftmaxLayer<true> {};

/// [N, C, H, W] becomes W frames of C * H features.
struct Columns : detail::UnfoldLayer<true> {};

/// [N, C, H, W] becomes [N, C * H * W]. The network's input needs a fixed width.
struct Flatten : detail::UnfoldLayer<false> {};

/// [N, C, H, W] becomes [N, H * W * C], as a detector's heads want it, with no copy. It needs a fixed width too.
struct FlattenPixels : detail::Leaf<FlattenPixels> {
    template <class Device>
    static constexpr detail::Form form(detail::Form input) {
        return Flatten::form<Device>(input);
    }

    static detail::PixelFlattening descriptor(const auto& /*lowering*/, const Shape& /*input*/) { return {}; }
};

}  // namespace runeline
