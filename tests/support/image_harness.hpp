// The kernels that read a picture's pixels, against their formulas.
#pragma once

#include "runeline/core/random.hpp"
#include "runeline/cpu/detail/image/cubic.hpp"
#include "runeline/cpu/detail/image/luma.hpp"
#include "support/checks.hpp"

namespace support {

/// Keys' kernel with a sharpness of -0.75.
inline double keys_weight(double offset) {
    const double away = std::abs(offset);
    return away <= 1 ? 1.25 * std::pow(away, 3) - 2.25 * away * away + 1
                     : -0.75 * (std::pow(away, 3) - 5 * away * away + 8 * away - 4);
}

inline double cubic_level(const rl::ImageView& image, double x, double y, Index channel) {
    double sum = 0;
    for (Index tap = 0; tap < 16; ++tap) {
        const Index column = static_cast<Index>(std::floor(x)) - 1 + tap % 4;
        const Index row = static_cast<Index>(std::floor(y)) - 1 + tap / 4;
        const std::uint8_t* pixel = image.row(std::clamp<Index>(row, 0, image.height - 1)) +
                                    std::clamp<Index>(column, 0, image.width - 1) * channels_of(image.format);
        sum +=
            keys_weight(x - static_cast<double>(column)) * keys_weight(y - static_cast<double>(row)) * pixel[channel];
    }
    return std::clamp(sum, 0.0, 255.0);
}

/// The points lie on the filter's phases, and run in and out of the picture past all four edges.
template <std::size_t Channels>
void check_cubic(rl::InstructionSet set, const rl::ImageView& image) {
    constexpr double across = 27.0 / 32;
    constexpr double down = -3.0 / 32;
    constexpr Index count = 170;
    std::vector<std::uint8_t> run(Channels * count);
    rl::detail::run_kernel<rl::detail::SampleCubic<Channels>>(set, image, rl::detail::CubicPosition(-3, across),
                                                              rl::detail::CubicPosition(9, down), count, run.data());
    double worst = 0;
    for (std::size_t index = 0; index < run.size(); ++index) {
        const std::size_t point = index / Channels;
        const auto steps = static_cast<double>(point);
        const double level = cubic_level(image, steps * across - 3, steps * down + 9, Index(index % Channels));
        worst = std::max(worst, std::abs(run[index] - level));
    }
    CHECK(worst < 0.501);
}

inline void check_lumas(rl::InstructionSet set, const rl::ImageView& image) {
    constexpr std::size_t block = rl::detail::luma_block_pixels;
    std::vector<int> expected;
    std::vector<int> actual;
    for (Index x = 0; x < image.width; ++x) {
        expected.push_back(rl::detail::fixed_point_luma(image.row(1) + x * channels_of(image.format), image.format));
        const Index first = x - x % Index{block};
        actual.push_back(
            rl::detail::run_kernel<rl::detail::ReadLumas>(set, image, first, Index{1})[to_size(x - first)]);
    }
    CHECK(actual == expected);
    const auto [darkest, lightest] = std::minmax_element(expected.begin(), expected.end());
    CHECK(rl::detail::run_kernel<rl::detail::RowContrast>(set, image, Index{1}) == *lightest - *darkest);
}

inline void check_image_kernels(rl::InstructionSet set) {
    rl::Random random(5);
    for (const rl::PixelFormat format : {rl::PixelFormat::grey, rl::PixelFormat::rgb, rl::PixelFormat::bgr}) {
        for (const Index width : {1, 7, 64, 131}) {
            rl::Image image = rl::Image::filled(width, 6, format);
            for (std::uint8_t& level : image.pixels) {
                level = static_cast<std::uint8_t>(random.integer(0, 255));
            }
            (format == rl::PixelFormat::grey ? check_cubic<1> : check_cubic<3>)(set, image);
            check_lumas(set, image);
        }
    }
}

}  // namespace support
