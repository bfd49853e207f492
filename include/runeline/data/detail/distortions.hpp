// The warps, blurs and shifts from which an augmentation is made.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <vector>

#include "runeline/core/image.hpp"
#include "runeline/data/detail/synthesis/canvas.hpp"

namespace runeline::detail {

/// Per channel, the median of the top and bottom rows.
inline std::array<float, 3> edge_colour(const ImageView& image) {
    const Index channels = channels_of(image.format);
    std::array<float, 3> colour{};
    std::vector<std::uint8_t> edge;
    for (Index channel = 0; channel < channels; ++channel) {
        edge.clear();
        for (Index x = 0; x < image.width; ++x) {
            edge.push_back(image.row(0)[x * channels + channel]);
            edge.push_back(image.row(image.height - 1)[x * channels + channel]);
        }
        std::nth_element(edge.begin(), edge.begin() + image.width, edge.end());
        colour[to_size(channel)] = edge[to_size(image.width)];
    }
    return colour;
}

/// Where each output pixel comes from: new margins, a stretch, a slant, and a wandering baseline and letter spacing.
class Warp {
public:
    /// A photograph is stretched further, and either cropped to its ink or seen in perspective.
    Warp(const ImageView& image, RandomKey key, bool is_photo) {
        Random random(key);
        const auto line = static_cast<float>(image.height);
        const bool is_tight = is_photo && key.child(2).uniform(0) < 0.4F;
        const float loose = is_tight ? 0.02F : (random.chance(0.15F) ? 0.3F : 0.1F);
        top_ = line * random.uniform(-0.04F, loose);
        height_ = std::max<Index>(1, std::lround(line + top_ + line * random.uniform(-0.04F, loose)));
        slant_ = random.chance(0.5F) ? random.uniform(-0.15F, 0.25F) : 0;
        const float further = is_photo ? 0.2F : 0;
        const float stretch = std::exp(random.uniform(-0.15F - further, 0.22F + further));
        const auto side = [&] {
            return line * (std::abs(slant_) / 2 + (is_tight ? random.uniform(-0.05F, 0.03F) : random.uniform(0, 0.2F)));
        };
        const float left = side();
        const float span = static_cast<float>(image.width) + left + side();
        const float sway = line * random.uniform(0, 0.06F);
        const float drift = line * random.uniform(0, 0.12F);
        for (Index x = 0; x < std::max<Index>(1, std::lround(span * stretch)); ++x) {
            const float position = static_cast<float>(x) / stretch - left;
            sources_.push_back({position + drift * smooth_noise(key.child(0), position / line),
                                sway * smooth_noise(key.child(1), position / (2 * line)), 1});
        }
        if (is_photo && !is_tight) {
            add_perspective(line, random);
        }
    }

    [[nodiscard]] Index width() const { return count_of(sources_); }
    [[nodiscard]] Index height() const { return height_; }

    [[nodiscard]] Canvas apply(const ImageView& image, Index channel, float background) const {
        Canvas canvas(width(), height_);
        for (Index y = 0; y < height_; ++y) {
            const float shift = slant_ * static_cast<float>(2 * y - height_) / 2;
            for (Index x = 0; x < width(); ++x) {
                const auto [column, lift, zoom] = sources_[to_size(x)];
                const float middle = static_cast<float>(image.height) / 2;
                const float row = middle + (static_cast<float>(y) - top_ - middle) * zoom + lift;
                canvas.at(x, y) = sample(image, channel, column + shift, row, background);
            }
        }
        return canvas;
    }

private:
    /// One end lies higher and looks smaller than the other. Both shrink enough to keep the ink in the picture.
    void add_perspective(float line, Random& random) {
        const float tilt = random.uniform(-0.12F, 0.12F);
        const float recession = random.uniform(-0.15F, 0.15F);
        for (Index x = 0; x < width(); ++x) {
            const float along = static_cast<float>(2 * x - width()) / static_cast<float>(width());
            sources_[to_size(x)][1] += line * tilt * along;
            sources_[to_size(x)][2] = 1 + 1.5F * std::abs(tilt) + std::abs(recession) + recession * along;
        }
    }

    static float sample(const ImageView& image, Index channel, float x, float y, float background) {
        if (x <= -1 || y <= -1) {
            return background;
        }
        const Index left = static_cast<Index>(x + 1) - 1;
        const Index top = static_cast<Index>(y + 1) - 1;
        const auto pixel = [&](Index column, Index row) {
            const bool inside = column >= 0 && column < image.width && row >= 0 && row < image.height;
            return inside ? static_cast<float>(image.row(row)[column * channels_of(image.format) + channel])
                          : background;
        };
        const float across = x - static_cast<float>(left);
        const float upper = pixel(left, top) + across * (pixel(left + 1, top) - pixel(left, top));
        const float lower = pixel(left, top + 1) + across * (pixel(left + 1, top + 1) - pixel(left, top + 1));
        return upper + (y - static_cast<float>(top)) * (lower - upper);
    }

    float top_ = 0;
    Index height_ = 1;
    float slant_ = 0;
    /// For each column: the source column, its lift and its zoom.
    std::vector<std::array<float, 3>> sources_;
};

/// Blurs, then steepens the tones about a level: the further that is from the middle, the bolder or thinner the
/// strokes.
inline void change_weight(Canvas& canvas, float deviation, float level) {
    blur(canvas, deviation);
    const auto [darkest, lightest] = std::minmax_element(canvas.values.begin(), canvas.values.end());
    const float low = *darkest;
    const float high = *lightest;
    const float pivot = low + level * (high - low);
    for (float& value : canvas.values) {
        value = std::clamp((low + high) / 2 + 2 * (value - pivot), low, high);
    }
}

/// The blur and the light are those of every channel, and the cast is the channel's own.
inline void photograph(Canvas& canvas, RandomKey key, Index channel) {
    Random random(key);
    const auto line = static_cast<float>(canvas.height);
    blur(canvas, random.chance(0.5F) ? line * random.uniform(0.01F, 0.04F) : 0);
    const float contrast = random.uniform(0.55F, 1) * (0.85F + 0.15F * key.child(0).uniform(channel));
    const float floor = random.uniform(0, 255 * (1 - contrast) / 2);
    const float shadow = random.uniform(0, 0.2F);
    for (Index x = 0; x < canvas.width; ++x) {
        const float light = 1 - shadow * (1 + smooth_noise(key.child(1), static_cast<float>(x) / (2 * line))) / 2;
        for (Index y = 0; y < canvas.height; ++y) {
            canvas.at(x, y) = (floor + contrast * canvas.at(x, y)) * light;
        }
    }
}

/// Moves it by up to a sixteenth of its height sideways, and half of that up or down. The edges are repeated.
inline Image shifted(const ImageView& image, RandomKey key) {
    Random random(key);
    const Index reach = divide_up(image.height, 16);
    const Index right = random.integer(-reach, reach);
    const Index down = random.integer(-reach / 2, reach / 2);
    const Index channels = channels_of(image.format);
    const Index first = std::clamp<Index>(right, 0, image.width);
    const Index last = std::clamp<Index>(image.width + right, 0, image.width);
    Image result = Image::filled(image.width, image.height, image.format);
    for (Index y = 0; y < image.height; ++y) {
        const std::uint8_t* source = image.row(std::clamp<Index>(y - down, 0, image.height - 1));
        std::uint8_t* target = result.row(y);
        for (Index x = 0; x < first; ++x) {
            std::copy_n(source, channels, target + x * channels);
        }
        if (first < last) {
            std::copy_n(source + (first - right) * channels, (last - first) * channels, target + first * channels);
        }
        for (Index x = last; x < image.width; ++x) {
            std::copy_n(source + (image.width - 1) * channels, channels, target + x * channels);
        }
    }
    return result;
}

}  // namespace runeline::detail
