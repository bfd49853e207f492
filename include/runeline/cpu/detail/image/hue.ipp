// Finds the direction in which a picture's colours differ most, for text that has its ground's brightness.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "runeline/cpu/detail/image/hue.hpp"

namespace runeline::detail {

/// The mean and the covariance of a few thousand of a picture's colours, and the variance of their luma.
class ColourSpread {
public:
    using Colour = std::array<double, 3>;

    explicit ColourSpread(const ImageView& image) {
        const Index step = 1 + static_cast<Index>(std::sqrt(image.width * image.height / 4096));
        double count = 0;
        double luma_sum = 0;
        for (Index y = 0; y < image.height; y += step) {
            for (Index x = y / step % step; x < image.width; x += step) {
                count += 1;
                const std::uint8_t* pixel = image.row(y) + 3 * x;
                const double level = luma(pixel, image.format);
                luma_sum += level;
                luma_variance += level * level;
                for (std::size_t one = 0; one < 3; ++one) {
                    mean[one] += pixel[one];
                    for (std::size_t other = 0; other < 3; ++other) {
                        covariance_[one][other] += pixel[one] * pixel[other];
                    }
                }
            }
        }
        luma_variance = (luma_variance - luma_sum * luma_sum / count) / count;
        std::ranges::for_each(mean, [&](double& sum) { sum /= count; });
        for (std::size_t cell = 0; cell < 9; ++cell) {
            double& value = covariance_[cell / 3][cell % 3];
            value = value / count - mean[cell / 3] * mean[cell % 3];
        }
    }

    /// The principal axis, by power iteration. Its length is the variance along it.
    [[nodiscard]] Colour axis() const {
        Colour axis = *std::ranges::max_element(covariance_, {}, length_of);
        for (int round = 0; round < 8 && length_of(axis) > 0; ++round) {
            const Colour last = axis;
            for (std::size_t row = 0; row < 3; ++row) {
                axis[row] =
                    std::inner_product(last.begin(), last.end(), covariance_[row].begin(), 0.0) / length_of(last);
            }
        }
        return axis;
    }

    static double length_of(const Colour& colour) { return std::hypot(colour[0], colour[1], colour[2]); }

    Colour mean{};
    double luma_variance = 0;

private:
    std::array<Colour, 3> covariance_{};
};

RUNELINE_API std::optional<Image> grey_by_hue(const ImageView& image, const Preprocessing& preprocessing) {
    check_image(image);
    if (image.format == PixelFormat::grey || preprocessing.format != PixelFormat::grey || !preprocessing.isolates_ink) {
        return std::nullopt;
    }
    const ColourSpread spread(image);
    const ColourSpread::Colour axis = spread.axis();
    const double variance = ColourSpread::length_of(axis);
    if (variance < HuePolicy::least_variance || 3 * spread.luma_variance > HuePolicy::most_luma_share * variance) {
        return std::nullopt;
    }
    constexpr double longest_distance = 442;
    Image grey = Image::filled(image.width, image.height);
    for (Index y = 0; y < image.height; ++y) {
        for (Index x = 0; x < image.width; ++x) {
            double along = 0;
            for (std::size_t channel = 0; channel < 3; ++channel) {
                along += (image.row(y)[3 * x + static_cast<Index>(channel)] - spread.mean[channel]) * axis[channel];
            }
            grey.row(y)[x] =
                static_cast<std::uint8_t>(std::clamp(128 + 255 / longest_distance * along / variance, 0.0, 255.0));
        }
    }
    return grey;
}

RUNELINE_API std::vector<Image> show_hues(std::span<ImageView> images, const Preprocessing& preprocessing) {
    std::vector<Image> made;
    for (ImageView& image : images) {
        if (std::optional<Image> grey = grey_by_hue(image, preprocessing)) {
            image = made.emplace_back(std::move(*grey));
        }
    }
    return made;
}

}  // namespace runeline::detail
