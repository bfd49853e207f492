// The reference networks, apart from the detector.
#pragma once

#include "runeline/nn/combinators.hpp"
#include "runeline/nn/layers.hpp"

namespace runeline {
namespace detail {

/// The pool comes before the ReLU: the result is the same, for less work.
template <int Channels, class PoolKernel>
using SmallStage = Sequential<Conv2d<Channels, Kernel<3>, Pad<1>, NoBias>, BatchNorm<>, MaxPool<PoolKernel>, Relu>;

template <int Channels>
using DeeperStage = Residual<Conv2d<Channels, Kernel<3>, Pad<1>, NoBias>, BatchNorm<>, Relu>;

template <int Channels>
using CrnnConv = Conv2d<Channels, Kernel<3>, Pad<1>>;

using CrnnRowPool = MaxPool<Kernel<2>, Stride<2, 1>, Pad<0, 1>>;

// clang-format off
using CrnnFeatures = Sequential<
    Named<"conv0", CrnnConv<64>>, Relu, MaxPool<Kernel<2>>,
    Named<"conv1", CrnnConv<128>>, Relu, MaxPool<Kernel<2>>,
    Named<"conv2", CrnnConv<256>>, Named<"batchnorm2", BatchNorm<>>, Relu,
    Named<"conv3", CrnnConv<256>>, Relu, CrnnRowPool,
    Named<"conv4", CrnnConv<512>>, Named<"batchnorm4", BatchNorm<>>, Relu,
    Named<"conv5", CrnnConv<512>>, Relu, CrnnRowPool,
    Named<"conv6", Conv2d<512, Kernel<2>>>, Named<"batchnorm6", BatchNorm<>>, Relu>;
// clang-format on

template <int Outputs>
using CrnnRecurrent = Sequential<Named<"rnn", Bidirectional<Lstm<256>>>, Named<"embedding", Linear<Outputs>>>;

template <int Channels>
using SceneConv = Sequential<Conv2d<Channels, Kernel<3>, Pad<1>>, BatchNorm<>, Relu>;

template <int Channels, class PoolKernel>
using SceneGroup = Sequential<SceneConv<Channels>, SceneConv<Channels>, MaxPool<PoolKernel, RoundUp>>;

template <int Size, template <class...> class Pool>
using CaptchaStage = Sequential<Conv2d<32, Kernel<Size>>, Pool<Kernel<2>, Stride<1>>, Relu>;

template <std::size_t /*Position*/>
struct CaptchaHead : Linear<classes> {};

template <class Positions>
struct CaptchaHeads;

template <std::size_t... Positions>
struct CaptchaHeads<std::index_sequence<Positions...>> : Parallel<CaptchaHead<Positions>...> {};

template <int Features>
using MlpLayer = Sequential<Linear<Features>, Relu, BatchNorm<>>;

}  // namespace detail

namespace models {

/// The default line reader, of about 0.43 million parameters, for grey lines 32 high. A frame is 4 columns.
using Small =
    Sequential<Named<"cnn", Sequential<detail::SmallStage<16, Kernel<2>>, detail::SmallStage<32, Kernel<2>>,
                                       detail::SmallStage<64, Kernel<2, 1>>, detail::SmallStage<96, Kernel<2, 1>>>>,
               Columns, Dropout<std::ratio<1, 10>>, Named<"rnn", Bidirectional<Lstm<128>>>, Dropout<std::ratio<1, 5>>,
               Named<"classifier", Linear<classes>>>;

/// The convolutions of `Medium`: those of `Small`, under their names there, and two residual ones.
using MediumFeatures =
    Named<"cnn",
          Sequential<detail::SmallStage<16, Kernel<2>>, detail::SmallStage<32, Kernel<2>>,
                     detail::SmallStage<64, Kernel<2, 1>>, Named<"deeper2", detail::DeeperStage<64>>,
                     Named<"3", detail::SmallStage<96, Kernel<2, 1>>>, Named<"deeper3", detail::DeeperStage<96>>>>;

/// The built-in recogniser's network, of about 0.56 million parameters. It takes the same lines.
using Medium = Sequential<MediumFeatures, Columns, Dropout<std::ratio<1, 10>>, Named<"rnn", Bidirectional<Lstm<128>>>,
                          Dropout<std::ratio<1, 5>>, Named<"classifier", Linear<classes>>>;

/// Shi, Bai and Yao's recogniser, of 8.3 million parameters, with the tensor names of its common PyTorch port. It
/// takes the same lines.
using Crnn = Sequential<Named<"cnn", detail::CrnnFeatures>, Columns,
                        Named<"rnn", Sequential<detail::CrnnRecurrent<256>, detail::CrnnRecurrent<classes>>>>;

/// Paddle's scene-text recogniser, for grey words 46 high. Its last two pools keep the width, so a frame is 4 columns.
using SceneGru =
    Sequential<Named<"cnn", Sequential<detail::SceneGroup<16, Kernel<2>>, detail::SceneGroup<32, Kernel<2>>,
                                       detail::SceneGroup<64, Kernel<2, 1>>, detail::SceneGroup<128, Kernel<2, 1>>>>,
               Columns, Named<"rnn", Bidirectional<Gru<128>>>, Named<"classifier", Linear<classes>>>;

/// For 3x30x80 captchas of a fixed length. It gives each character's logits in turn, as `CrossEntropy` takes them.
template <std::size_t Characters = 4>
using Captcha =
    Sequential<Named<"cnn", Sequential<detail::CaptchaStage<5, MaxPool>, detail::CaptchaStage<5, AveragePool>,
                                       detail::CaptchaStage<3, AveragePool>, detail::CaptchaStage<3, AveragePool>>>,
               Flatten, Named<"hidden", Linear<256>>,
               Named<"heads", detail::CaptchaHeads<std::make_index_sequence<Characters>>>>;

/// A regression from a vector, of 4 features in the original, to 2 values.
using Mlp =
    Sequential<detail::MlpLayer<20>, detail::MlpLayer<40>, detail::MlpLayer<20>, detail::MlpLayer<10>, Linear<2>>;

}  // namespace models
}  // namespace runeline
