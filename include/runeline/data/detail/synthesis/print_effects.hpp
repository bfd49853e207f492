// Turns cleanly drawn ink into what a scanner, a camera or a screenshot would give.
#pragma once

#include <algorithm>
#include <cmath>

#include "runeline/core/image.hpp"
#include "runeline/data/detail/synthesis/canvas.hpp"

namespace runeline::detail {

enum class Medium { screen, grey_scan, binary_scan, receipt };

/// Columns [left, right) and rows [top, bottom).
struct Bounds {
    Index left = 0;
    Index top = 0;
    Index right = 0;
    Index bottom = 0;
};

/// The whole canvas if nothing is drawn on it.
inline Bounds ink_box(const Canvas& ink) {
    Bounds box{ink.width, ink.height, 0, 0};
    for (Index y = 0; y < ink.height; ++y) {
        for (Index x = 0; x < ink.width; ++x) {
            if (ink.at(x, y) > 0.2F) {
                box = {(std::min)(box.left, x), (std::min)(box.top, y), (std::max)(box.right, x + 1), y + 1};
            }
        }
    }
    return box.right == 0 ? Bounds{0, 0, ink.width, ink.height} : box;
}

/// The box may reach past the canvas.
inline Canvas cropped(const Canvas& ink, const Bounds& box) {
    Canvas result(box.right - box.left, box.bottom - box.top);
    for (Index y = box.top; y < box.bottom; ++y) {
        for (Index x = box.left; x < box.right; ++x) {
            result.at(x - box.left, y - box.top) = ink.contains(x, y) ? ink.at(x, y) : 0;
        }
    }
    return result;
}

inline void add_specks(Canvas& ink, float em, Random& random) {
    for (Index speck = random.integer(1, 1 + ink.width / ink.height); speck > 0; --speck) {
        const Index left = random.integer(0, ink.width - 1);
        const Index top = random.integer(0, ink.height - 1);
        const Index size = 1 + static_cast<Index>(random.uniform(0, 0.05F * em));
        for (Index cell = 0; cell < size * size; ++cell) {
            if (ink.contains(left + cell % size, top + cell / size)) {
                ink.at(left + cell % size, top + cell / size) = 1;
            }
        }
    }
}

/// Optical blur, sensor noise and a threshold that drifts along the line. A high one breaks thin strokes and a low one
/// joins letters. It is set against the typical darkness of the strokes, so that a light face does not vanish.
inline void binarise(Canvas& ink, float em, RandomKey key) {
    Random random(key);
    blur(ink, em * random.uniform(0.008F, 0.032F));
    double squares = 0;
    double cubes = 0;
    for (const double value : ink.values) {
        squares += value * value;
        cubes += value * value * value;
    }
    const auto darkness = static_cast<float>(squares > 0 ? cubes / squares : 1);
    const float threshold = darkness * random.uniform(0.25F, 0.72F);
    const float roughness = threshold * random.uniform(0.02F, 0.22F);
    const float drift = random.uniform(0, 0.2F);
    const RandomKey noise = key.child(0);
    for (Index x = 0; x < ink.width; ++x) {
        const float level = threshold * (1 + drift * smooth_noise(key.child(1), static_cast<float>(x) / em));
        for (Index y = 0; y < ink.height; ++y) {
            ink.at(x, y) = ink.at(x, y) + roughness * quick_noise(noise, y * ink.width + x) > level ? 1 : 0;
        }
    }
}

/// A till's printer: ink that fades along the line, dead dots of the head, and now and then a visible grid of dots.
/// A scanner may then leave thin strokes much fainter than thick ones.
inline void print_thermally(Canvas& ink, float em, RandomKey key) {
    Random random(key);
    const float fade = random.uniform(0, 0.45F);
    const float dead = random.chance(0.4F) ? random.uniform(0, 0.04F) : 0;
    const float grid = random.chance(0.35F) ? random.uniform(0.4F, 1) : 0;
    const float pitch = (std::max)(em * random.uniform(0.09F, 0.13F), 2.2F);
    const float speckle = random.uniform(0, 0.3F);
    const auto gap = [&](Index position) {
        return std::abs(2 * std::fmod(static_cast<float>(position) / pitch, 1.0F) - 1);
    };
    const RandomKey noise = key.child(2);
    for (Index x = 0; x < ink.width; ++x) {
        const float wear = (1 + smooth_noise(key.child(0), static_cast<float>(x) / (2 * em))) / 2;
        const float streak = (1 + smooth_noise(key.child(3), 6 * static_cast<float>(x) / em)) / 2;
        const float strength =
            key.child(1).uniform(x) < dead ? 0.3F : (1 - fade * wear) * (1 - speckle * 1.5F * streak);
        for (Index y = 0; y < ink.height; ++y) {
            if (float& value = ink.at(x, y); value > 0) {
                value *= strength * (1 - grid * (std::max)(gap(x), gap(y)) * (std::max)(gap(x), gap(y))) *
                         (1 - speckle * noise.uniform(y * ink.width + x));
            }
        }
    }
    blur(ink, em * random.uniform(0, 0.035F));
    if (grid == 0 && random.chance(0.5F)) {
        const float power = random.uniform(1, 2);
        for (float& value : ink.values) {
            value = value > 0 ? std::pow(value, power) : 0;
        }
    }
}

/// Screens differ in their gamma, and some show no grey at all.
inline void display(Canvas& ink, float em, Random& random) {
    const bool aliased = em >= 15 && random.chance(0.08F);
    const float bend = random.uniform(-0.6F, 0.8F);
    for (float& value : ink.values) {
        value = aliased ? (value > 0.38F ? 1.0F : 0.0F) : value + bend * value * (1 - value);
    }
}

/// Dark ink on light paper, with uneven light and grain on a grey scan.
inline Image develop(Canvas ink, Medium medium, float em, RandomKey key) {
    Random random(key);
    const bool grey = medium == Medium::grey_scan || medium == Medium::receipt;
    if (medium == Medium::binary_scan) {
        binarise(ink, em, key.child(0));
    } else if (medium == Medium::receipt) {
        print_thermally(ink, em, key.child(0));
    } else if (grey) {
        blur(ink, em * random.uniform(0, 0.05F));
    } else {
        display(ink, em, random);
    }
    if (medium != Medium::screen && random.chance(0.15F)) {
        add_specks(ink, em, random);
    }
    const float paper = grey ? random.uniform(160, 245) : 255;
    const float contrast = medium == Medium::binary_scan ? 255 : paper * random.uniform(0.5F, 1);
    const bool compressed = medium == Medium::screen && random.chance(0.25F);
    const float grain =
        grey || compressed ? contrast * random.uniform(0, medium == Medium::grey_scan ? 0.07F : 0.04F) : 0;
    const float shading = grey ? contrast * random.uniform(0, 0.15F) : 0;
    const RandomKey noise = key.child(1);
    Image image = Image::filled(ink.width, ink.height);
    for (Index x = 0; x < ink.width; ++x) {
        const float light = paper + shading * smooth_noise(key.child(2), static_cast<float>(x) / (6 * em));
        for (Index y = 0; y < ink.height; ++y) {
            image.row(y)[x] = to_pixel(light - contrast * ink.at(x, y) +
                                       (grain > 0 ? grain * quick_noise(noise, y * ink.width + x) : 0));
        }
    }
    return image;
}

}  // namespace runeline::detail
