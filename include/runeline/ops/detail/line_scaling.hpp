// The arithmetic that turns the picture of a line into a network's input, the same on every device.
#pragma once

#include <cmath>

#include "runeline/ops/preprocessing.hpp"

namespace runeline::detail {

/// The inputs that make one output under a triangle filter, which widens when shrinking so that thin strokes survive.
class ResamplingTaps {
public:
    RUNELINE_HOST_DEVICE ResamplingTaps(Index output, Index outputs, Index inputs, Scaling scaling = Scaling::smooth) {
        const double scale = static_cast<double>(inputs) / static_cast<double>(outputs);
        const double radius = scaling == Scaling::smooth ? greater(scale, 1.0) : 1.0;
        const double centre = (static_cast<double>(output) + 0.5) * scale - 0.5;
        first_ = greater<Index>(static_cast<Index>(centre - radius + 2) - 1, 0);
        last_ = lesser(static_cast<Index>(centre + radius) + 1, inputs);
        centre_ = static_cast<float>(centre - static_cast<double>(first_));
        slope_ = static_cast<float>(1 / radius);
        float total = 0;
        for (Index input = first_; input < last_; ++input) {
            total += weight(input);
        }
        gain_ = 1 / total;
    }

    [[nodiscard]] RUNELINE_HOST_DEVICE Index first() const { return first_; }
    [[nodiscard]] RUNELINE_HOST_DEVICE Index last() const { return last_; }

    [[nodiscard]] RUNELINE_HOST_DEVICE float weight(Index input) const {
        return greater(0.0F, 1 - fabsf(static_cast<float>(input - first_) - centre_) * slope_) * gain_;
    }

private:
    Index first_ = 0;
    Index last_ = 0;
    float centre_ = 0;
    float slope_ = 1;
    float gain_ = 1;
};

/// What a source pixel gives to one channel of the network's input, from 0 to 255.
RUNELINE_HOST_DEVICE inline float channel_value(const std::uint8_t* pixel, PixelFormat source, PixelFormat target,
                                                Index channel) {
    if (source == PixelFormat::grey || target == PixelFormat::grey) {
        return luma(pixel, source);
    }
    return pixel[source == target ? channel : 2 - channel];
}

/// The grey levels of a line that is scaled and not yet normalised.
struct LineShades {
    float darkest = 255;
    float lightest = 0;
    double mean = 0;
    /// The mean of the top and bottom rows.
    double edge_mean = 0;
};

struct LevelsPolicy {
    /// A narrower range of grey levels is stretched only as far as this one.
    static constexpr float least_contrast = 24;
    /// How much the top and bottom rows count, beside the whole picture, in telling the background.
    static constexpr double edge_weight = 0.25;
};

/// Maps one channel's pixel values to the network's.
class LineLevels {
public:
    /// The background is the end of the range that most of the picture, and its top and bottom rows, lie nearer to.
    /// The edges settle heavy type, and the whole outvotes a ruled frame. Faint noise is not stretched into ink.
    RUNELINE_HOST_DEVICE LineLevels(const Preprocessing& preprocessing, const LineShades& shades, Index channel)
        : shift_(-preprocessing.mean[channel] / preprocessing.deviation[channel]) {
        float range = 255;
        if (preprocessing.isolates_ink) {
            const double typical =
                (1 - LevelsPolicy::edge_weight) * shades.mean + LevelsPolicy::edge_weight * shades.edge_mean;
            const bool light_background = 2 * typical >= double{shades.darkest} + shades.lightest;
            const float contrast = greater(shades.lightest - shades.darkest, LevelsPolicy::least_contrast);
            zero_ = light_background ? shades.lightest : shades.darkest;
            range = light_background ? -contrast : contrast;
        }
        gain_ = 1 / (range * preprocessing.deviation[channel]);
    }

    RUNELINE_HOST_DEVICE float operator()(float value) const { return (value - zero_) * gain_ + shift_; }

private:
    float zero_ = 0;
    float gain_ = 1;
    float shift_;
};

/// Pictures of lines in `Space`, side by side as a network's [N, C, H, W] input. Each space specialises it, with
/// `trim(images, preprocessing, device)`, which cuts their margins, `fill` of the same arguments, `values()` and
/// `widths()`. It keeps its storage from batch to batch.
template <class Space>
class LineBatch;

}  // namespace runeline::detail
