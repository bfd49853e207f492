// The built-in layers. Their equations, defaults and parameter names are PyTorch's.
#pragma once

#include <algorithm>
#include <ratio>
#include <string>

#include "runeline/nn/detail/lowering.hpp"

namespace runeline {
namespace detail {

/// A layer that is one operation, made by `Self::descriptor(lowering, input_shape)`, which is or becomes one of
/// `Descriptors`. By default it keeps the form, and with it the number of channels.
template <class Self, class... Descriptors>
struct Leaf : BuiltIn {
    static constexpr OperationSet operations = set_of<Descriptors...>;

    template <class Device>
    static constexpr Form form(Form input) {
        return input;
    }

    template <class Device>
    static ValueId lower(Lowering<Device>& lowering, ValueId input, const std::string& name) {
        return lowering.builder.add(Self::descriptor(lowering, lowering.builder.type(input).shape), name, {input});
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

/// What the four kinds of convolution share: over one axis or two, and plain or transposed.
template <bool OnFrames, bool Transposed, int Channels, class... Tags>
struct ConvolutionLayer {
    static constexpr int groups = OptionOr<Groups<1>, Tags...>::rows;
    static constexpr OperationSet operations =
        Transposed ? set_of<TransposedConvolution>
                   : set_of<Convolution> | (groups > 1 ? set_of<DepthwiseConvolution> : 0);

    template <class Device>
    static constexpr Form form(Form input) {
        const bool divides =
            (input.channels < 0 || input.channels % groups == 0) && (Channels < 0 || Channels % groups == 0);
        return (OnFrames ? input.narrowed(Form::sequence, Form::Problem::needs_sequence)
                         : input.narrowed(Form::image, Form::Problem::needs_image))
            .unless(divides, Form::Problem::groups)
            .with_channels(Channels);
    }

    template <class Device>
    static ValueId lower(Lowering<Device>& lowering, ValueId input, const std::string& name) {
        using Extra = OptionOr<OutputPad<0>, Tags...>;
        Convolution convolution = convolution_of<Tags...>(lowering.size_of(Channels), groups);
        convolution.on_frames = OnFrames;
        convolution.rows = OnFrames ? Window{} : convolution.rows;
        const TransposedConvolution transposed{convolution, OnFrames ? 0 : Extra::rows, Extra::columns};
        return lowering.builder.add(Transposed ? Descriptor(transposed) : Descriptor(convolution), name, {input});
    }
};

template <class... Tags>
inline constexpr bool are_convolution_options = Accepted<Option::kernel, Option::stride, Option::pad, Option::dilation,
                                                         Option::groups, Option::no_bias>::by<Tags...>;

template <bool OnFrames, int Channels, class... Tags>
struct TransposedLayer : BuiltIn, ConvolutionLayer<OnFrames, true, Channels, Tags...> {
    static_assert(Channels > 0 || Channels == classes,
                  "runeline: a transposed convolution needs a positive number of channels");
    static_assert(Accepted<Option::kernel, Option::stride, Option::pad, Option::dilation, Option::groups,
                           Option::no_bias, Option::output_pad>::by<Tags...>,
                  "runeline: a transposed convolution takes Kernel, Stride, Pad, OutputPad, Dilation, Groups and "
                  "NoBias, each once");
};

template <bool Average>
struct GlobalPoolLayer : Leaf<GlobalPoolLayer<Average>, GlobalPooling> {
    template <class Device>
    static constexpr Form form(Form input) {
        return {Form::vector, input.channels, input.problem};
    }

    static GlobalPooling descriptor(const auto& /*lowering*/, const Shape& /*input*/) { return {Average}; }
};

template <class... Tags>
inline constexpr float epsilon_in = OptionOr<Epsilon<std::ratio<1, 100000>>, Tags...>::value;

template <bool Average, class... Tags>
struct PoolLayer : Leaf<PoolLayer<Average, Tags...>, Pooling> {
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
struct RecurrentLayer : Leaf<RecurrentLayer<Kind, Hidden, Both>, Recurrence> {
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
struct ActivationLayer : Leaf<ActivationLayer<Chosen, Slope>, Activation> {
    static Activation descriptor(const auto& /*lowering*/, const Shape& /*input*/) { return {Chosen, fraction<Slope>}; }
};

template <bool Logarithm>
struct SoftmaxLayer : Leaf<SoftmaxLayer<Logarithm>, SoftmaxChannels> {
    static SoftmaxChannels descriptor(const auto& /*lowering*/, const Shape& /*input*/) { return {Logarithm}; }
};

template <bool KeepsColumns>
struct UnfoldLayer : Leaf<UnfoldLayer<KeepsColumns>, Unfolding> {
    template <class Device>
    static constexpr Form form(Form input) {
        return {KeepsColumns ? Form::sequence : Form::vector, 0,
                input.narrowed(Form::image, Form::Problem::needs_image).problem};
    }

    static Unfolding descriptor(const auto& /*lowering*/, const Shape& /*input*/) { return {KeepsColumns}; }
};

}  // namespace detail

/// A convolution of images. Takes `Kernel` (1), `Stride` (1), `Pad` (0), `Dilation` (1), `Groups` (1) and `NoBias`.
template <int Channels, class... Tags>
struct Conv2d : detail::BuiltIn, detail::ConvolutionLayer<false, false, Channels, Tags...> {
    static_assert(Channels > 0 || Channels == classes, "runeline: a Conv2d needs a positive number of channels");
    static_assert(detail::are_convolution_options<Tags...>,
                  "runeline: a Conv2d takes Kernel, Stride, Pad, Dilation, Groups and NoBias, each once");
};

/// A convolution along the frames of a sequence, with the options of `Conv2d`.
template <int Channels, class... Tags>
struct Conv1d : detail::BuiltIn, detail::ConvolutionLayer<true, false, Channels, Tags...> {
    static_assert(Channels > 0 || Channels == classes, "runeline: a Conv1d needs a positive number of channels");
    static_assert(detail::are_convolution_options<Tags...>,
                  "runeline: a Conv1d takes Kernel, Stride, Pad, Dilation, Groups and NoBias, each once");
};

/// A transposed convolution of images, with the options of `Conv2d` and `OutputPad` (0).
template <int Channels, class... Tags>
struct ConvTranspose2d : detail::TransposedLayer<false, Channels, Tags...> {};

/// The same along the frames of a sequence.
template <int Channels, class... Tags>
struct ConvTranspose1d : detail::TransposedLayer<true, Channels, Tags...> {};

/// A convolution with one filter per input channel. Takes `Kernel`, `Stride`, `Pad`, `Dilation` and `NoBias`.
template <class... Tags>
struct DepthwiseConv2d : detail::Leaf<DepthwiseConv2d<Tags...>, ops::Convolution, ops::DepthwiseConvolution> {
    static_assert(detail::Accepted<detail::Option::kernel, detail::Option::stride, detail::Option::pad,
                                   detail::Option::dilation, detail::Option::no_bias>::by<Tags...>,
                  "runeline: a DepthwiseConv2d takes Kernel, Stride, Pad, Dilation and NoBias, each once");

    template <class Device>
    static constexpr detail::Form form(detail::Form input) {
        return input.narrowed(detail::Form::image, detail::Form::Problem::needs_image);
    }

    static ops::Convolution descriptor(const auto& /*lowering*/, const Shape& input) {
        return detail::convolution_of<Tags...>(input.c, input.c);
    }
};

/// A fully connected layer, on a vector or on each frame of a sequence. Takes `NoBias`.
template <int Features, class... Tags>
struct Linear : detail::Leaf<Linear<Features, Tags...>, ops::Convolution> {
    static_assert(Features > 0 || Features == classes, "runeline: a Linear needs a positive size");
    static_assert(detail::Accepted<detail::Option::no_bias>::by<Tags...>, "runeline: a Linear takes only NoBias");

    template <class Device>
    static constexpr detail::Form form(detail::Form input) {
        return input.narrowed(detail::Form::sequence | detail::Form::vector, detail::Form::Problem::linear_on_image)
            .with_channels(Features);
    }

    static ops::Convolution descriptor(const auto& lowering, const Shape& /*input*/) {
        return detail::convolution_of<Tags...>(lowering.size_of(Features), 1, true);
    }
};

/// Batch normalisation, per channel or feature, over all that is not padding. Takes `Epsilon` (1e-5) and `Momentum`
/// (0.1).
template <class... Tags>
struct BatchNorm : detail::Leaf<BatchNorm<Tags...>, ops::Normalization> {
    static_assert(detail::Accepted<detail::Option::epsilon, detail::Option::momentum>::by<Tags...>,
                  "runeline: a BatchNorm takes Epsilon and Momentum, each once");

    static ops::Normalization descriptor(const auto& /*lowering*/, const Shape& /*input*/) {
        return {detail::epsilon_in<Tags...>, detail::OptionOr<Momentum<std::deci>, Tags...>::value, {}};
    }
};

/// Normalises the channels of each pixel, frame or vector. Takes `Epsilon` (1e-5).
template <class... Tags>
struct LayerNorm : detail::Leaf<LayerNorm<Tags...>, ops::LayerNormalization> {
    static_assert(detail::Accepted<detail::Option::epsilon>::by<Tags...>, "runeline: a LayerNorm takes only Epsilon");

    static ops::LayerNormalization descriptor(const auto& /*lowering*/, const Shape& /*input*/) {
        return {detail::epsilon_in<Tags...>};
    }
};

/// Normalises each of `Count` groups of a sample's channels, over all that is not padding. Takes `Epsilon` (1e-5).
template <int Count, class... Tags>
struct GroupNorm : detail::Leaf<GroupNorm<Count, Tags...>, ops::GroupNormalization> {
    static_assert(Count > 0 && detail::Accepted<detail::Option::epsilon>::by<Tags...>,
                  "runeline: a GroupNorm needs a positive number of groups, and takes only Epsilon");

    template <class Device>
    static constexpr detail::Form form(detail::Form input) {
        return input.unless(input.channels < 0 || input.channels % Count == 0, detail::Form::Problem::heads);
    }

    static ops::GroupNormalization descriptor(const auto& /*lowering*/, const Shape& /*input*/) {
        return {Count, detail::epsilon_in<Tags...>};
    }
};

/// Repeats each pixel `Rows` times down and `Columns` times across, or with `Bilinear` interpolates. For a sequence,
/// `Rows` is 1.
template <int Rows, int Columns = Rows, class... Tags>
struct Upsample : detail::Leaf<Upsample<Rows, Columns, Tags...>, ops::Upsampling> {
    static_assert(Rows > 0 && Columns > 0 && detail::Accepted<detail::Option::bilinear>::by<Tags...>,
                  "runeline: an Upsample needs positive factors, and takes only Bilinear");

    static ops::Upsampling descriptor(const auto& /*lowering*/, const Shape& /*input*/) {
        return {Rows, Columns, sizeof...(Tags) == 1};
    }
};

/// The mean of each channel over all that is not padding, as a vector.
struct GlobalAveragePool : detail::GlobalPoolLayer<true> {};

/// The maximum of each channel over all that is not padding, as a vector.
struct GlobalMaxPool : detail::GlobalPoolLayer<false> {};

/// The maximum of each window. Needs a `Kernel`. Takes `Stride` (the kernel's size), `Pad` and `RoundUp`.
template <class... Tags>
struct MaxPool : detail::PoolLayer<false, Tags...> {};

/// The mean of each window. Needs a `Kernel`. Takes `Stride` (the kernel's size), `Pad`, `RoundUp` and
/// `ExcludePadding`.
template <class... Tags>
struct AveragePool : detail::PoolLayer<true, Tags...> {};

/// A long short-term memory over a sequence, from a zero state.
template <int Hidden>
struct Lstm : detail::RecurrentLayer<ops::Cell::lstm, Hidden, false> {};

/// A gated recurrent unit over a sequence, from a zero state.
template <int Hidden>
struct Gru : detail::RecurrentLayer<ops::Cell::gru, Hidden, false> {};

/// Runs an `Lstm` or `Gru` both ways, and gives twice its features.
template <class Recurrent>
struct Bidirectional : detail::BothWaysOf<Recurrent>::type {};

/// Zeroes random elements in training, and does nothing in inference. `Rate` is a `std::ratio`.
template <class Rate = std::ratio<1, 2>>
struct Dropout : detail::Leaf<Dropout<Rate>, ops::RandomDrop> {
    static_assert(Rate::num >= 0 && Rate::num < Rate::den, "runeline: a Dropout's rate must be at least 0 and below 1");

    static ops::RandomDrop descriptor(const auto& /*lowering*/, const Shape& /*input*/) {
        return {detail::fraction<Rate>};
    }
};

/// max(x, 0)
struct Relu : detail::ActivationLayer<ops::Function::relu> {};
/// min(max(x, 0), 6)
struct Relu6 : detail::ActivationLayer<ops::Function::relu6> {};
/// x above zero, and `Slope`, a `std::ratio`, times x below.
template <class Slope = std::centi>
struct LeakyRelu : detail::ActivationLayer<ops::Function::leaky_relu, Slope> {};
/// 1 / (1 + exp(-x))
struct Sigmoid : detail::ActivationLayer<ops::Function::sigmoid> {};
/// The hyperbolic tangent.
struct Tanh : detail::ActivationLayer<ops::Function::tanh> {};
/// x / 6 + 1 / 2, held from 0 to 1.
struct HardSigmoid : detail::ActivationLayer<ops::Function::hard_sigmoid> {};
/// x times its `HardSigmoid`.
struct HardSwish : detail::ActivationLayer<ops::Function::hard_swish> {};
/// x times its `Sigmoid`.
struct Silu : detail::ActivationLayer<ops::Function::silu> {};
/// x times the normal distribution at x, in the exact form and not the tanh approximation.
struct Gelu : detail::ActivationLayer<ops::Function::gelu> {};

/// Softmax over the channels or features.
struct Softmax : detail::SoftmaxLayer<false> {};
/// The logarithm of the softmax over the channels or features.
struct LogSoftmax : detail::SoftmaxLayer<true> {};

/// The gated linear unit: the first half of the channels or features times the `Sigmoid` of the second half. Their
/// number must be even.
struct Glu : detail::Leaf<Glu, ops::GatedLinearUnit> {
    template <class Device>
    static constexpr detail::Form form(detail::Form input) {
        const int known = (std::max)(input.channels, 0);
        return input.unless(known % 2 == 0, detail::Form::Problem::odd_channels).with_channels(known / 2);
    }

    static ops::GatedLinearUnit descriptor(const auto& /*lowering*/, const Shape& /*input*/) { return {}; }
};

/// [N, C, H, W] becomes W frames of C * H features.
struct Columns : detail::UnfoldLayer<true> {};

/// [N, C, H, W] becomes [N, C * H * W]. The network's input needs a fixed width.
struct Flatten : detail::UnfoldLayer<false> {};

/// [N, C, H, W] becomes [N, H * W * C], as a detector's heads want it, with no copy. It needs a fixed width too.
struct FlattenPixels : detail::Leaf<FlattenPixels, ops::PixelFlattening> {
    template <class Device>
    static constexpr detail::Form form(detail::Form input) {
        return Flatten::form<Device>(input);
    }

    static ops::PixelFlattening descriptor(const auto& /*lowering*/, const Shape& /*input*/) { return {}; }
};

}  // namespace runeline
