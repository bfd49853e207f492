// The network of the built-in detector, and what its output means.
#pragma once

#include "runeline/nn/combinators.hpp"
#include "runeline/nn/layers.hpp"

namespace runeline {
namespace detail {

template <int Channels, int Step = 1, int Spread = 1>
using MapConv =
    Sequential<Conv2d<Channels, Kernel<3>, Stride<Step>, Pad<Spread>, Dilation<Spread>, NoBias>, BatchNorm<>, Relu>;

/// Adds what those layers find at half the resolution.
template <int Channels, class... Layers>
using FromCoarser = Residual<Layers..., Conv2d<Channels>, Upsample<2>>;

}  // namespace detail

/// A line map has a cell for each 4x4 pixels of an RGB picture with values from -1 to 1. Its channels, in their order:
enum class LineMapChannel {
    /// The logit that the cell's upper half lies in the core of a line that is about level: the middle 36% of its
    /// height, without a tenth of that height at each end.
    upper_core,
    /// The same for the lower half.
    lower_core,
    /// In a core, the natural logarithm of the line's height over 20 pixels.
    height,
    /// The logit of the core of a line that is about upright.
    upright_core
};

namespace models {

/// Makes a line map, as `LineMapChannel` describes it. The picture's sides are multiples of 16.
using LineMap = Sequential<
    detail::MapConv<16, 2>, detail::MapConv<32, 2>,
    detail::FromCoarser<32, detail::MapConv<48, 2>, detail::MapConv<48>,
                        detail::FromCoarser<48, detail::MapConv<48, 2>, detail::MapConv<48>, detail::MapConv<48, 1, 2>>,
                        detail::MapConv<32>>,
    detail::MapConv<16>, Conv2d<4>>;

}  // namespace models
}  // namespace runeline
