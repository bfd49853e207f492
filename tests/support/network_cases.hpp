// The table of networks that every device is tested on. Between them they hold every built-in layer.
#pragma once

#include "runeline/nn/blocks.hpp"
#include "support/network_harness.hpp"

namespace support::network_cases {

using namespace runeline;

template <class... Layers>
using OnImages = Sequential<Conv2d<6, Kernel<3>, Pad<1>>, Layers...>;

using Convolutions = OnImages<Conv2d<4, NoBias, Groups<2>, Dilation<2, 1>, Pad<2, 0>, Stride<1, 2>, Kernel<3, 2>>,
                              BatchNorm<>, Relu, DepthwiseConv2d<Kernel<3>, Stride<2>, Pad<1>>,
                              BatchNorm<Epsilon<std::milli>>, BatchNorm<>, Conv2d<classes>>;
using Pools =
    OnImages<MaxPool<Kernel<2>, RoundUp>, AveragePool<Kernel<3>, Stride<1>, Pad<1>>,
             AveragePool<Kernel<2>, Pad<1>, ExcludePadding, RoundUp>, MaxPool<Kernel<2>, Stride<2, 1>, Pad<0, 1>>>;
using Activations = OnImages<
    Parallel<Relu, Relu6, LeakyRelu<std::deci>, Sigmoid, Tanh, HardSigmoid, HardSwish, Silu, Gelu, Softmax, LogSoftmax>,
    Gelu, Tanh, Dropout<>, Silu>;
using Recurrences =
    OnImages<Columns, Bidirectional<Lstm<5>>, Dropout<>, Gru<4>, Bidirectional<Gru<3>>, Lstm<9>, Linear<classes>>;
using Branches = OnImages<Residual<Conv2d<6, Kernel<3>, Pad<1>>, BatchNorm<>, Residual<Relu>>, Relu, Residual<>,
                          Residual<Conv2d<4, Stride<2>>, Shortcut<MaxPool<Kernel<1>, Stride<2>>, Conv2d<4>>>,
                          Parallel<Sequential<>, Conv2d<3>, Residual<Dropout<>, Tanh>>>;
/// Convolutions that write into a concatenation at even and odd places, beside layers whose results are copied in.
using Joins = OnImages<Parallel<Conv2d<4>, Conv2d<8, Groups<2>>>, Parallel<Conv2d<32>, Conv2d<3>, Tanh>, Conv2d<32>,
                       Parallel<Conv2d<4, Kernel<3>, Pad<1>>, Parallel<Conv2d<1>, DepthwiseConv2d<>>, Conv2d<4>>>;
using Heads = OnImages<Parallel<Sequential<Parallel<Conv2d<4>, Relu>, FlattenPixels>, FlattenPixels,
                                Sequential<Conv2d<3, Stride<2>>, FlattenPixels>>>;
/// Gates in a residual, before a grouped convolution, inside a concatenation and on a sequence.
using Gates =
    OnImages<Residual<Conv2d<12>, Glu>, Conv2d<16>, Glu, Conv2d<4, Groups<2>>, Parallel<Glu, Conv2d<2>>, Columns, Glu>;
using Enlargements =
    OnImages<SqueezeExcite<3>, ConvTranspose2d<4, Kernel<3>, Stride<2>, Pad<1>, OutputPad<0, 1>, Groups<2>>,
             GroupNorm<2>, Upsample<1, 2, Bilinear>, LayerNorm<>, Parallel<GlobalAveragePool, GlobalMaxPool>,
             Linear<3>>;
using Conformer = Sequential<Conv1d<6, Kernel<3>, Pad<1>>, Residual<LayerNorm<>, MultiHeadAttention<2>>,
                             Conv1d<6, Kernel<3>, Pad<2>, Dilation<2>, Groups<6>>, SqueezeExcite<2, Silu, HardSigmoid>,
                             MultiHeadAttention<3, Causal, NoBias>, ConvTranspose1d<4, Kernel<2>, Stride<2>>,
                             Upsample<1, 2>, GroupNorm<1>>;
using OnSequences = Sequential<Gru<6>, BatchNorm<>, Linear<2, NoBias>>;
using OnVectors = Residual<Parallel<Relu, Linear<2>>, Linear<4>>;
using Head = Sequential<Linear<classes>, Softmax>;
using Flattening = Sequential<Conv2d<3, Kernel<2>>, Flatten, Linear<9>, Relu, BatchNorm<>, Parallel<Head, Head>>;

template <class Allocator, class Net, class Device>
void check_on_images(const char* name, const Device& device) {
    INFO(std::string(name));
    check_network<Net, Device, Allocator>(device, Input::image(3, 9), {3, 3, 9, 17}, {17, 6, 12});
}

template <class Allocator, class Device>
void check_networks(const Device& device) {
    check_on_images<Allocator, Convolutions>("convolutions", device);
    check_on_images<Allocator, Pools>("pools", device);
    check_on_images<Allocator, Activations>("activations", device);
    check_on_images<Allocator, Recurrences>("recurrences", device);
    check_on_images<Allocator, Branches>("branches", device);
    check_on_images<Allocator, Joins>("joins", device);
    check_on_images<Allocator, Gates>("gates", device);
    check_on_images<Allocator, Enlargements>("enlargements", device);
    check_network<Conformer, Device, Allocator>(device, Input::sequence(5), {4, 5, 1, 8}, {8, 0, 3, 1});
    check_network<Heads, Device, Allocator>(device, Input::image(2, 4, 5), {3, 2, 4, 5}, {});
    check_network<OnSequences, Device, Allocator>(device, Input::sequence(5), {4, 5, 1, 8}, {8, 0, 3, 1});
    check_network<OnVectors, Device, Allocator>(device, Input::vector(4), {5, 4, 1, 1}, {});
    check_network<Flattening, Device, Allocator>(device, Input::image(2, 4, 5), {6, 2, 4, 5}, {});
}

}  // namespace support::network_cases
