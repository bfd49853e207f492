// Turns cleanly drawn ink into a sign, and the sign into a photograph.
#pragma once

#include "runeline/data/detail/synthesis/print_effects.hpp"

namespace runeline::detail {

/// Bilinear, so it is for enlarging, or for shrinking what has been blurred.
inline Canvas resized(const Canvas& source, Index width, Index height) {
    const auto place = [](Index index, Index count, Index extent) {
        const float centre =
            (static_cast<float>(index) + 0.5F) * static_cast<float>(extent) / static_cast<float>(count);
        const float position = std::clamp(centre - 0.5F, 0.0F, static_cast<float>(extent - 1));
        const auto first = static_cast<Index>(position);
        return std::tuple(first, (std::min)(first + 1, extent - 1), position - static_cast<float>(first));
    };
    Canvas wide(width, source.height);
    for (Index x = 0; x < width; ++x) {
        const auto [left, right, share] = place(x, width, source.width);
        for (Index y = 0; y < source.height; ++y) {
            wide.at(x, y) = source.at(left, y) + share * (source.at(right, y) - source.at(left, y));
        }
    }
    Canvas result(width, height);
    for (Index y = 0; y < height; ++y) {
        const auto [top, bottom, share] = place(y, height, source.height);
        for (Index x = 0; x < width; ++x) {
            result.at(x, y) = wide.at(x, top) + share * (wide.at(x, bottom) - wide.at(x, top));
        }
    }
    return result;
}

/// Adds noise of up to `strength`, whose blobs are about that many pixels across and down.
inline void add_clouds(Canvas& canvas, float strength, float across, float down, Random& random) {
    Canvas coarse(2 + static_cast<Index>(static_cast<float>(canvas.width) / across),
                  2 + static_cast<Index>(static_cast<float>(canvas.height) / down));
    std::generate(coarse.values.begin(), coarse.values.end(), [&] { return random.uniform(-strength, strength); });
    const Canvas clouds = resized(coarse, canvas.width, canvas.height);
    std::transform(clouds.values.begin(), clouds.values.end(), canvas.values.begin(), canvas.values.begin(),
                   std::plus());
}

/// Adds `step` within a straight band, as of a border, a pole or a shadow. `slope` 0 is level.
inline void add_band(Canvas& canvas, float step, float x, float y, float slope, float thickness) {
    const float sine = std::sin(slope);
    const float cosine = std::cos(slope);
    for (Index row = 0; row < canvas.height; ++row) {
        for (Index column = 0; column < canvas.width; ++column) {
            const float depth = (static_cast<float>(row) - y) * cosine - (static_cast<float>(column) - x) * sine;
            canvas.at(column, row) += step * std::clamp((std::min)(depth, thickness - depth), 0.0F, 1.0F);
        }
    }
}

/// A wall, a board or a picture, about the level 0. Ink differs from it by 1.
inline Canvas random_ground(Index width, Index height, float em, float slope, Random& random) {
    Canvas ground(width, height);
    const auto right = static_cast<float>(width);
    const auto bottom = static_cast<float>(height);
    for (Index layer = random.chance(0.5F) ? random.integer(1, 3) : 0; layer > 0; --layer) {
        const float size = em * std::exp(random.uniform(-2.6F, 0.6F));
        add_clouds(ground, random.uniform(0, 0.33F), size * std::exp(random.uniform(-0.3F, 2)), size, random);
    }
    constexpr float quarter_turn = 1.5708F;
    const std::array<std::array<float, 3>, 4> edges{
        {{right / 2, bottom - random.uniform(0, 0.2F) * em, slope},
         {right / 2, random.uniform(0, 0.2F) * em, slope + 2 * quarter_turn},
         {random.uniform(0, 0.1F) * em, bottom / 2, quarter_turn},
         {right - random.uniform(0, 0.1F) * em, bottom / 2, -quarter_turn}}};
    for (const auto& [x, y, angle] : edges) {
        if (random.chance(0.16F)) {
            add_band(ground, random.uniform(-0.9F, 1.1F), x, y, angle, random.chance(0.5F) ? em : em / 10);
        }
    }
    for (Index band = random.chance(0.2F) ? random.integer(1, 4) : 0; band > 0; --band) {
        const float angle = random.chance(0.5F) ? slope : random.uniform(-3, 3);
        add_band(ground, random.uniform(-0.45F, 0.45F), random.uniform(0, right), random.uniform(0, bottom), angle,
                 em * std::exp(random.uniform(-2.8F, 1)));
    }
    return ground;
}

/// Moves the picture towards `level` wherever `mask` covers it.
inline void paint_through(Canvas& picture, const Canvas& mask, float level) {
    for (std::size_t index = 0; index < mask.values.size(); ++index) {
        picture.values[index] += mask.values[index] * (level - picture.values[index]);
    }
}

/// The ink with its copies along a path, as the side of a raised letter or a streak of motion.
inline Canvas swept(const Canvas& ink, float across, float down, bool averages) {
    const Index steps = 1 + static_cast<Index>((std::max)(std::abs(across), std::abs(down)));
    Canvas result(ink.width, ink.height);
    for (Index step = 0; step <= steps; ++step) {
        const float share = static_cast<float>(step) / static_cast<float>(steps);
        const Index right = std::lround(share * across);
        const Index lower = std::lround(share * down);
        for (Index y = 0; y < ink.height; ++y) {
            for (Index x = 0; x < ink.width; ++x) {
                const float value = ink.at(std::clamp<Index>(x - right, 0, ink.width - 1),
                                           std::clamp<Index>(y - lower, 0, ink.height - 1));
                float& target = result.at(x, y);
                target = averages ? target + value / static_cast<float>(steps + 1) : (std::max)(target, value);
            }
        }
    }
    return result;
}

/// Puts the letters on the ground: flat or raised, plain, outlined or hollow.
inline void paint_letters(Canvas& picture, const Canvas& ink, float em, Random& random) {
    const auto other_level = [&] {
        return random.chance(0.6F) ? random.uniform(-1, -0.2F) : random.uniform(0.2F, 0.6F);
    };
    if (random.chance(0.27F)) {
        Canvas shadow = swept(ink, em * random.uniform(-0.11F, 0.11F), em * random.uniform(-0.03F, 0.1F), false);
        blur(shadow, random.chance(0.5F) ? em * random.uniform(0, 0.05F) : 0);
        paint_through(picture, shadow, other_level());
    }
    float level = 1;
    if (random.chance(0.17F)) {
        Canvas outline = ink;
        blur(outline, em * random.uniform(0.025F, 0.06F));
        for (float& value : outline.values) {
            value = (std::min)(1.0F, 4 * value);
        }
        const bool is_hollow = random.chance(0.35F);
        paint_through(picture, outline, is_hollow ? 1 : other_level());
        level = is_hollow ? random.uniform(-0.4F, 0.5F) : 1;
    }
    Canvas face(ink.width, ink.height, level);
    if (random.chance(0.35F)) {
        const float size = em * std::exp(random.uniform(-2.2F, 0.5F));
        add_clouds(face, random.uniform(0, 0.45F), size * std::exp(random.uniform(0, 2)), size, random);
    }
    for (std::size_t index = 0; index < ink.values.size(); ++index) {
        picture.values[index] += ink.values[index] * (face.values[index] - picture.values[index]);
    }
}

/// Motion, a soft focus, few pixels, noise and a camera's sharpening.
inline Canvas photographed(Canvas picture, float em, Random& random) {
    if (random.chance(0.12F)) {
        picture = swept(picture, em * random.uniform(-0.12F, 0.12F), em * random.uniform(-0.06F, 0.06F), true);
    }
    const bool is_distant = random.chance(0.45F);
    const float scale = is_distant ? random.uniform(11, 24) / em : 1;
    const float softness = random.chance(0.5F) ? em * random.uniform(0, is_distant ? 0.068F : 0.05F) : 0;
    blur(picture, (std::max)(softness, is_distant ? 0.4F / scale : 0));
    const auto scaled = [&](Index side) { return 1 + static_cast<Index>(scale * static_cast<float>(side - 1)); };
    picture = resized(picture, scaled(picture.width), scaled(picture.height));
    if (random.chance(0.7F)) {
        const float grain = random.uniform(1, 2.5F);
        add_clouds(picture, 0.25F * random.uniform() * random.uniform(), grain, grain, random);
    }
    if (random.chance(0.25F)) {
        Canvas soft = picture;
        blur(soft, random.uniform(0.8F, 1.8F));
        const float amount = random.uniform(0.3F, 1.5F);
        for (std::size_t index = 0; index < soft.values.size(); ++index) {
            picture.values[index] += amount * (picture.values[index] - soft.values[index]);
        }
    }
    return picture;
}

/// Dark on light or light on dark, under uneven light. `slope` is that of the baseline.
inline Image develop_photo(const Canvas& ink, float em, float slope, Random& random) {
    Canvas picture = random_ground(ink.width, ink.height, em, slope, random);
    paint_letters(picture, ink, em, random);
    if (random.chance(0.5F)) {
        add_clouds(picture, random.uniform(0, 0.6F), em * random.uniform(1.5F, 5), 3 * em, random);
    }
    if (random.chance(0.05F)) {
        add_band(picture, random.uniform(-0.8F, 0.8F), random.uniform(0, static_cast<float>(ink.width)), em / 2,
                 random.uniform(-1, 1), 1 + em * random.uniform(0.02F, 0.08F));
    }
    picture = photographed(std::move(picture), em, random);
    const float contrast = random.uniform(25, 200);
    const float darker = random.uniform(0.15F, 0.85F) * (255 - contrast);
    const bool has_dark_ink = random.chance(0.5F);
    Image image = Image::filled(picture.width, picture.height);
    std::transform(picture.values.begin(), picture.values.end(), image.pixels.begin(),
                   [&](float value) { return to_pixel(darker + contrast * (has_dark_ink ? 1 - value : value)); });
    return image;
}

}  // namespace runeline::detail
