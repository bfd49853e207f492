// Prints a piece of a page, and gives it its colours.
#pragma once

#include <memory>

#include "runeline/data/detail/synthesis/page_setter.hpp"
#include "runeline/data/synthetic_pages.hpp"

namespace runeline {
namespace detail {

/// What the white and the black of a print become.
struct Palette {
    std::array<float, 3> paper{255, 255, 255};
    std::array<float, 3> ink{};

    /// Any two colours that can be told apart, or two greys.
    static Palette random(Random& random) {
        const bool is_grey = random.chance(0.35F);
        for (Palette palette;;) {
            float distance = 0;
            for (std::size_t channel = 0; channel < 3; ++channel) {
                palette.paper[channel] = is_grey && channel > 0 ? palette.paper[0] : random.uniform(0, 255);
                palette.ink[channel] = is_grey && channel > 0 ? palette.ink[0] : random.uniform(0, 255);
                distance += std::abs(palette.paper[channel] - palette.ink[channel]);
            }
            if (distance > 130) {
                return palette;
            }
        }
    }
};

/// A quarter of the pieces lie on clutter, as text in a photograph does.
inline Image colour_page(const Image& print, const Canvas& panels, RandomKey key) {
    Random random(key);
    const std::array palettes{random.chance(0.6F) ? Palette{} : Palette::random(random), Palette::random(random)};
    Canvas clutter(print.width, print.height);
    const PageFrame frame(print.width, random.uniform(-1, 1));
    if (const float reach = frame.reach(); random.chance(0.25F)) {
        draw_figure(frame, {-reach, -reach, reach, reach}, clutter, key.child(0));
    }
    const float strength = random.uniform(0.05F, 0.4F);
    Image image = Image::filled(print.width, print.height, PixelFormat::rgb);
    for (std::size_t pixel = 0; pixel < print.pixels.size(); ++pixel) {
        const Palette& palette = palettes[panels.values[pixel] > 0 ? 1 : 0];
        const float light = static_cast<float>(print.pixels[pixel]) / 255 * (1 - strength * clutter.values[pixel]);
        for (std::size_t channel = 0; channel < 3; ++channel) {
            image.pixels[3 * pixel + channel] =
                to_pixel(palette.ink[channel] + light * (palette.paper[channel] - palette.ink[channel]));
        }
    }
    return image;
}

}  // namespace detail

RUNELINE_API PageGenerator synthesize_pages(const TextSource& text, const std::vector<std::filesystem::path>& fonts,
                                            Index side) {
    require(side >= 32 && side <= 4096, "a piece's side must be from 32 to 4096, got ", side);
    return [text, side, set = std::make_shared<detail::FontSet>(fonts)](RandomKey key) {
        detail::PageSetter page(text, *set, side, key.child(0));
        const Image print = detail::develop(std::move(page.ink), page.medium, page.em, key.child(1));
        return LabelledPage{detail::colour_page(print, page.panels, key.child(2)), std::move(page.lines)};
    };
}

}  // namespace runeline
