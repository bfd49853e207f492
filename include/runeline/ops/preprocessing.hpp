// How a picture of a line becomes a network's input.
#pragma once

#include <algorithm>

#include "runeline/core/image.hpp"
#include "runeline/ops/rules.hpp"
#include "runeline/text/alphabet.hpp"

namespace runeline {

/// The filter that scales a line to the network's height.
enum class Scaling {
    /// Averages when it shrinks, so that thin strokes survive.
    smooth,
    /// As PaddleOCR does it: bilinear, to a width that rounds up.
    paddle
};

/// One number for all channels, or one for each, in the order in which the network takes them.
class PerChannel {
public:
    // NOLINTNEXTLINE(google-explicit-constructor)
    constexpr PerChannel(float all) : PerChannel(all, all, all) {}
    /// One number for each of three channels.
    constexpr PerChannel(float first, float second, float third) : first_(first), second_(second), third_(third) {}

    // Not an array: indexing one would put a kernel's arguments into local memory.
    /// The number for channel 0, 1 or 2.
    RUNELINE_HOST_DEVICE float operator[](Index channel) const {
        return channel == 0 ? first_ : (channel == 1 ? second_ : third_);
    }

    friend bool operator==(const PerChannel&, const PerChannel&) = default;

private:
    float first_;
    float second_;
    float third_;
};

/// How the picture of a line becomes a network's input. A line is scaled to `height` with its proportions kept. Each
/// value v in [0, 1] then becomes (v - mean) / deviation.
struct Preprocessing {
    Index height = 32;
    /// The channels that the network takes.
    PixelFormat format = PixelFormat::grey;
    /// Stretches the contrast to the full range and turns the line so that its background is 0 and its ink 1.
    /// Light text on dark then looks the same as dark on light, and padding looks like background.
    bool isolates_ink = true;
    PerChannel mean = 0;
    PerChannel deviation = 1;
    /// Narrower lines are stretched to this width, so that they keep a few frames.
    Index min_width = 16;
    /// Blank rows above and below the text are cut off first, so that a loose crop reads like a tight one.
    bool trims_margins = true;
    /// Wider lines are squeezed to this width. 0 for none.
    Index max_width = 0;
    /// Narrower lines are followed by zeros up to this width, which the network sees.
    Index pad_width = 0;
    /// Zeros then follow up to a multiple of this, within `max_width`.
    Index pad_step = 1;
    Scaling scaling = Scaling::smooth;

    friend bool operator==(const Preprocessing&, const Preprocessing&) = default;
};

/// The widest line, in columns after scaling.
inline constexpr Index max_line_width = 65536;

namespace detail {

/// The width that the network gets for a line that has been scaled to `width`.
RUNELINE_HOST_DEVICE inline Index padded_width(const Preprocessing& preprocessing, Index width) {
    const Index padded = round_up(greater(width, preprocessing.pad_width), preprocessing.pad_step);
    return preprocessing.max_width == 0 ? padded : lesser(padded, preprocessing.max_width);
}

/// The width that the network gets for every line, or 0 if it varies.
inline Index only_width(const Preprocessing& preprocessing) {
    const Index least = (std::max)(preprocessing.min_width, preprocessing.pad_width);
    return least == preprocessing.max_width ? least : 0;
}

inline bool is_uniform(const PerChannel& values) {
    return values == PerChannel(values[0]);
}

void check_levels(const Preprocessing& preprocessing);

void check_preprocessing(const Preprocessing& preprocessing);

}  // namespace detail

/// The width of all of `image` at the network's height.
/// @throws InvalidInput if the image is empty or would be wider than `max_line_width`.
template <class Space = Host>
Index scaled_width(const std::type_identity_t<PitchedImage<Space>>& image, const Preprocessing& preprocessing) {
    detail::check_image<Space>(image);
    const Index stretched = image.width * preprocessing.height;
    Index width = preprocessing.scaling == Scaling::paddle ? detail::divide_up(stretched, image.height)
                                                           : (2 * stretched + image.height) / (2 * image.height);
    width = preprocessing.max_width == 0 ? width : (std::min)(width, preprocessing.max_width);
    require(width <= max_line_width, "a line of ", image.width, "x", image.height, " pixels is ", width,
            " columns wide at height ", preprocessing.height, ", and the limit is ", max_line_width,
            "; cut it into shorter lines");
    return (std::max)(width, preprocessing.min_width);
}

/// What a recogniser needs beside its network.
struct LineFormat {
    Alphabet alphabet;
    Preprocessing preprocessing = {};

    /// The network input that such lines make.
    [[nodiscard]] Input input() const { return Input::image(channels_of(preprocessing.format), preprocessing.height); }
};

}  // namespace runeline

#ifndef RUNELINE_COMPILED
#include "runeline/ops/detail/preprocessing.ipp"
#endif
