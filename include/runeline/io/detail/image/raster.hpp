// What every image decoder produces, and how that becomes an upright image without transparency.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <string_view>
#include <utility>
#include <vector>

#include "runeline/core/image.hpp"

namespace runeline {

/// The most pixels in an image file. An A3 page at 600 dpi has half as many.
inline constexpr Index max_image_pixels = Index{1} << 27U;

namespace detail {

/// The 16-bit levels that become black and white. Cameras store 8 to 12 bits in the low ones, and scanners of film or
/// X-rays use any part of the range. A few dead or hot pixels do not count.
inline std::pair<int, int> used_range(const std::vector<std::uint32_t>& counts, std::size_t samples) {
    const std::size_t strays = (std::min)(samples / 1000, 8 + samples / 50000);
    int low = 0;
    int high = 65535;
    for (std::size_t passed = counts[0]; passed <= strays && low < 65535;) {
        passed += counts[to_size(++low)];
    }
    for (std::size_t passed = counts[65535]; passed <= strays && high > 0;) {
        passed += counts[to_size(--high)];
    }
    const int white = high < 4096 ? static_cast<int>(std::bit_ceil(to_size((std::max)(high, 255) + 1))) - 1 : 65535;
    return high > low && 2 * (high - low) < white ? std::pair(low, high) : std::pair(0, white);
}

/// Eight bits per sample, as stored: grey, grey and alpha, RGB or RGBA. Alpha is not premultiplied.
struct Raster {
    Index width = 0;
    Index height = 0;
    Index channels = 1;
    /// The orientation as EXIF and TIFF number it, 1 to 8.
    int orientation = 1;
    std::vector<std::uint8_t> samples;

    /// Checks what a header claims before any memory is taken for it.
    static void check_size(Index columns, Index rows) {
        require(columns > 0 && rows > 0, "the image is empty: ", columns, "x", rows, " pixels");
        require(columns <= max_image_pixels / rows, "its header claims ", columns, "x", rows,
                " pixels, and the limit is ", max_image_pixels, " pixels");
    }

    void allocate(Index columns, Index rows, Index channel_count) {
        check_size(columns, rows);
        width = columns;
        height = rows;
        channels = channel_count;
        samples.resize(to_size(columns * rows * channel_count));
    }

    /// Takes 16-bit samples.
    void set_wide_samples(const std::vector<std::uint16_t>& wide) {
        if (wide.empty()) {
            return;
        }
        const auto is_alpha = [&](std::size_t index) {
            return channels % 2 == 0 && (index + 1) % to_size(channels) == 0;
        };
        std::vector<std::uint32_t> counts(65536);
        for (std::size_t index = 0; index < wide.size(); ++index) {
            counts[wide[index]] += is_alpha(index) ? 0U : 1U;
        }
        const auto [darkest, lightest] = used_range(counts, wide.size());
        for (std::size_t index = 0; index < wide.size(); ++index) {
            const int black = is_alpha(index) ? 0 : darkest;
            const int span = (is_alpha(index) ? 65535 : lightest) - black;
            samples[index] =
                static_cast<std::uint8_t>((std::clamp(wide[index] - black, 0, span) * 255 + span / 2) / span);
        }
    }

    [[nodiscard]] std::uint8_t* row(Index y) { return samples.data() + y * width * channels; }
    [[nodiscard]] PixelFormat format() const { return channels <= 2 ? PixelFormat::grey : PixelFormat::rgb; }
};

/// The orientation in an EXIF block that starts at its TIFF header; 1 if it has none or is broken.
inline int exif_orientation(std::string_view exif) {
    const auto number = [&](std::size_t offset, std::size_t bytes) {
        std::size_t value = 0;
        for (std::size_t index = 0; index < bytes && offset <= exif.size() && bytes <= exif.size() - offset; ++index) {
            value =
                (value << 8U) | static_cast<unsigned char>(exif[offset + (exif[0] == 'M' ? index : bytes - 1 - index)]);
        }
        return value;
    };
    constexpr std::size_t orientation_tag = 0x0112;
    const std::size_t directory = number(4, 4);
    for (std::size_t entry = 0; entry < number(directory, 2); ++entry) {
        const std::size_t offset = directory + 2 + 12 * entry;
        if (number(offset, 2) == orientation_tag) {
            return static_cast<int>(number(offset + 8, 2));
        }
    }
    return 1;
}

/// White, unless what is drawn would vanish on it: light glyphs on a mostly clear ground get black.
inline int backdrop_for(const Raster& raster) {
    double coverage = 0;
    double light = 0;
    float darkest = 255;
    for (std::size_t offset = 0; offset < raster.samples.size(); offset += to_size(raster.channels)) {
        const double alpha = raster.samples[offset + to_size(raster.channels) - 1] / 255.0;
        const float level = luma(&raster.samples[offset], raster.format());
        coverage += alpha;
        light += alpha * level;
        darkest = alpha > 0.5 ? (std::min)(darkest, level) : darkest;
    }
    const bool is_light = light > 128 * coverage;
    const bool is_paper = darkest < 128 && 2 * coverage > static_cast<double>(raster.width * raster.height);
    return is_light && !is_paper ? 0 : 255;
}

inline Image without_alpha(Raster raster) {
    if (raster.channels % 2 == 0) {
        const int backdrop = backdrop_for(raster);
        const auto step = to_size(raster.channels);
        std::size_t written = 0;
        for (std::size_t offset = 0; offset < raster.samples.size(); offset += step) {
            const int alpha = raster.samples[offset + step - 1];
            for (std::size_t channel = 0; channel + 1 < step; ++channel) {
                const int blended = raster.samples[offset + channel] * alpha + backdrop * (255 - alpha);
                raster.samples[written++] = static_cast<std::uint8_t>((blended + 127) / 255);
            }
        }
        raster.samples.resize(written);
    }
    return {raster.width, raster.height, raster.format(), std::move(raster.samples)};
}

inline Image upright(Image stored, int orientation) {
    if (orientation < 2 || orientation > 8) {
        return stored;
    }
    const bool transposed = orientation >= 5;
    const bool mirrors_columns = orientation == 2 || orientation == 3 || orientation == 7 || orientation == 8;
    const bool mirrors_rows = orientation == 3 || orientation == 4 || orientation == 6 || orientation == 7;
    const Index channels = channels_of(stored.format);
    Image result = Image::filled(transposed ? stored.height : stored.width, transposed ? stored.width : stored.height,
                                 stored.format);
    for (Index y = 0; y < stored.height; ++y) {
        const Index row = mirrors_rows ? stored.height - 1 - y : y;
        for (Index x = 0; x < stored.width; ++x) {
            const Index column = mirrors_columns ? stored.width - 1 - x : x;
            std::copy_n(stored.row(y) + x * channels, channels,
                        result.row(transposed ? column : row) + (transposed ? row : column) * channels);
        }
    }
    return result;
}

inline Image finish_image(Raster raster) {
    const int orientation = raster.orientation;
    return upright(without_alpha(std::move(raster)), orientation);
}

}  // namespace detail
}  // namespace runeline
