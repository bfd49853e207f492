// Draws text as a captcha.
#pragma once

#include "runeline/core/image.hpp"
#include "runeline/data/detail/synthesis/font_set.hpp"

namespace runeline::detail {

inline void add_disc(Canvas& ink, float centre_x, float centre_y, float radius) {
    for (auto y = static_cast<Index>(centre_y - radius) - 1; y <= static_cast<Index>(centre_y + radius) + 1; ++y) {
        for (auto x = static_cast<Index>(centre_x - radius) - 1; x <= static_cast<Index>(centre_x + radius) + 1; ++x) {
            if (ink.contains(x, y)) {
                const float distance = std::hypot(static_cast<float>(x) - centre_x, static_cast<float>(y) - centre_y);
                ink.at(x, y) = (std::max)(ink.at(x, y), std::clamp(radius + 0.5F - distance, 0.0F, 1.0F));
            }
        }
    }
}

/// Dots, and a curve through the text.
inline void add_clutter(Canvas& ink, Random& random) {
    const auto width = static_cast<float>(ink.width);
    const auto height = static_cast<float>(ink.height);
    for (Index dots = random.integer(5, 10) * (1 + ink.width / ink.height); dots > 0; --dots) {
        const float x = random.uniform(0, width);
        const float y = random.uniform(0, height);
        add_disc(ink, x, y, height * random.uniform(0.01F, 0.025F));
    }
    const RandomKey course(static_cast<std::uint64_t>(random.integer(0, INT32_MAX)));
    const float thickness = height * random.uniform(0.006F, 0.016F);
    for (Index x = random.integer(0, ink.width / 4); x < ink.width * 4 / 5; ++x) {
        const auto along = static_cast<float>(x);
        add_disc(ink, along, height * (0.5F + 0.3F * smooth_noise(course, along / (1.5F * height))), thickness);
    }
}

/// Draws captchas. Use one per thread.
class CaptchaRenderer {
public:
    /// @throws FileError if a font cannot be read, InvalidInput if none is a text font or the height is out of range.
    explicit CaptchaRenderer(std::span<const std::filesystem::path> fonts, Index height = 60)
        : fonts_(fonts), height_(height) {
        require(height >= 8 && height <= 1024, "a captcha is from 8 to 1024 pixels high, got ", height);
    }

    /// An RGB picture of glyphs that are turned, resized and crowded, in one colour with dots and a curve. It is two
    /// thirds of its height wide for each character. The same fonts and key give the same picture.
    /// @throws InvalidInput as `LineRenderer` does.
    Image operator()(std::string_view text, RandomKey key) {
        const std::u32string characters = decode_utf8(text);
        Random random(key);
        Font& font = fonts_.pick(characters, random);
        Canvas ink(std::max<Index>(count_of(characters), 2) * height_ * 2 / 3, height_);
        draw_glyphs(characters, font, ink, random);
        add_clutter(ink, random);
        Image image = Image::filled(ink.width, ink.height, PixelFormat::rgb);
        for (std::size_t channel = 0; channel < 3; ++channel) {
            const float paper = random.uniform(225, 255);
            const float colour = random.uniform(10, 170);
            for (std::size_t pixel = 0; pixel < ink.values.size(); ++pixel) {
                image.pixels[3 * pixel + channel] = to_pixel(paper + (colour - paper) * ink.values[pixel]);
            }
        }
        return image;
    }

private:
    /// The glyphs of each letter with its marks, from left to right, for an em of `height_` pixels.
    std::vector<std::vector<ShapedGlyph>> shaped_letters(const std::u32string& characters, Font& font) const {
        font.set_shape({.size = static_cast<float>(height_)});
        std::vector<std::vector<ShapedGlyph>> letters;
        for (const ShapedGlyph& glyph : font.shaped_exactly(characters)) {
            if (letters.empty() || letters.back().back().cluster != glyph.cluster) {
                letters.emplace_back();
            }
            letters.back().push_back(glyph);
        }
        return letters;
    }

    static void draw_letter(const std::vector<ShapedGlyph>& letter, float scale, Font& font, float x, float y,
                            Canvas& ink) {
        float pen = 0;
        for (const ShapedGlyph& glyph : letter) {
            font.draw({.index = glyph.index, .x = (pen + glyph.x) * scale, .y = glyph.y * scale}, x, y, ink);
            pen += glyph.advance;
        }
    }

    /// Each letter has a cell, narrower than its share of the picture, and strays from its middle.
    void draw_glyphs(const std::u32string& characters, Font& font, Canvas& ink, Random& random) const {
        const auto letters =
            needs_shaping(characters) ? shaped_letters(characters, font) : std::vector<std::vector<ShapedGlyph>>();
        const std::size_t cells = letters.empty() ? characters.size() : letters.size();
        const auto height = static_cast<float>(height_);
        const float characters_per_cell = static_cast<float>(characters.size()) / static_cast<float>(cells);
        const float cell = height * random.uniform(0.44F, 0.58F) * characters_per_cell;
        const float spare = static_cast<float>(ink.width) - cell * static_cast<float>(cells);
        float centre = spare * random.uniform(0.35F, 0.65F) + cell / 2;
        for (std::size_t place = 0; place < cells; ++place) {
            GlyphShape shape;
            shape.size = height * random.uniform(0.6F, 0.78F);
            shape.stretch = random.uniform(0.85F, 1.1F);
            shape.slant = random.uniform(-0.15F, 0.15F);
            shape.turn = random.uniform(-0.4F, 0.4F);
            font.set_shape(shape);
            // The glyph turns about its origin, so the origin goes where that leaves its middle in place.
            const float scale = shape.size / height;
            const float half = (letters.empty() ? font.advance(characters[place])
                                                : advance_of(letters[place]) * scale * shape.stretch) /
                               2;
            const float rise = 0.33F * shape.size;
            const float x =
                centre + cell * random.uniform(-0.1F, 0.1F) - half * std::cos(shape.turn) + rise * std::sin(shape.turn);
            const float y =
                height * random.uniform(0.4F, 0.55F) + half * std::sin(shape.turn) + rise * std::cos(shape.turn);
            if (letters.empty()) {
                font.draw(characters[place], x, y, ink);
            } else {
                draw_letter(letters[place], scale, font, x, y, ink);
            }
            centre += cell;
        }
    }

    FontSet fonts_;
    Index height_;
};

}  // namespace runeline::detail
