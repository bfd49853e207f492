// Draws text as a picture of a printed line.
#pragma once

#include <algorithm>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "runeline/data/detail/synthesis/font_set.hpp"
#include "runeline/data/detail/synthesis/print_effects.hpp"
#include "runeline/text/utf8.hpp"

namespace runeline::detail {

/// Distances are in ems.
struct Typesetting {
    static constexpr float most_for_tabs = 8;

    GlyphShape shape;
    float tracking = 0;
    float word_space = 1;
    /// The chance that a space is the gap between two columns.
    float tabs = 0;
    float jitter = 0;
    /// How far the baseline falls per unit of length.
    float skew = 0;

    static Typesetting random(Medium medium, Random& random) {
        const bool scanned = medium != Medium::screen;
        Typesetting type;
        const bool receipt = medium == Medium::receipt;
        const float smallest = medium == Medium::screen ? 10.5F : (receipt ? 15.0F : 13.0F);
        type.shape.size = medium == Medium::binary_scan ? random.uniform(26, 48)
                                                        : smallest * std::pow(38 / smallest, random.uniform(0, 1));
        type.shape.stretch = std::exp(random.uniform(receipt ? -0.36F : -0.14F, receipt ? 0.2F : 0.14F));
        if (receipt && type.shape.size > 26 && random.chance(0.35F)) {
            type.shape.stretch = random.uniform(0.42F, 0.7F);
        }
        type.shape.slant = random.chance(0.1F) ? random.uniform(-0.05F, 0.22F) : 0;
        type.shape.boldness = random.chance(0.3F) ? type.shape.size * random.uniform(0, 0.025F) : 0;
        type.tracking = random.chance(0.1F) ? random.uniform(0, 0.1F) : random.uniform(-0.025F, 0.03F);
        type.word_space = random.chance(0.7F) ? random.uniform(0.85F, 1.5F) : random.uniform(1.3F, 2.8F);
        type.tabs = receipt || random.chance(0.04F) ? 0.2F : 0;
        type.jitter = scanned ? random.uniform(0, 0.012F) : 0;
        type.skew = scanned && random.chance(0.5F) ? random.uniform(-0.008F, 0.008F) : 0;
        return type;
    }
};

inline Medium random_medium(Random& random) {
    constexpr std::array media{Medium::screen,      Medium::screen,      Medium::grey_scan,   Medium::grey_scan,
                               Medium::binary_scan, Medium::binary_scan, Medium::binary_scan, Medium::binary_scan,
                               Medium::receipt,     Medium::receipt,     Medium::receipt};
    return random.pick(media);
}

/// The glyphs that a typesetter would use for plain text: ligatures, curly quotes and dashes.
inline std::u32string typographic(std::u32string_view text, const Font& font, Random& random) {
    const bool ligatures = !font.is_monospaced() && random.chance(0.6F);
    const bool curly = random.chance(0.6F);
    const bool dashes = random.chance(0.2F);
    std::u32string glyphs;
    for (std::size_t index = 0; index < text.size(); ++index) {
        const std::u32string_view pair = text.substr(index, 2);
        const bool opens = index == 0 || text[index - 1] == U' ' || text[index - 1] == U'(';
        char32_t glyph = text[index];
        if (ligatures && (pair == U"fi" || pair == U"fl")) {
            glyph = pair == U"fi" ? U'\uFB01' : U'\uFB02';
        } else if (curly && (glyph == U'"' || glyph == U'\'')) {
            glyph = (glyph == U'"' ? U'\u201C' : U'\u2018') + (opens ? 0U : 1U);
        } else if (dashes && glyph == U'-') {
            glyph = U'\u2013';
        }
        const bool replaced = glyph != text[index] && font.has(glyph);
        glyphs += replaced ? glyph : text[index];
        index += replaced && pair[0] == U'f' ? 1U : 0U;
    }
    return glyphs;
}

/// Letters that join cannot be spaced out or shaken, so only the gaps between words vary.
inline void set_shaped_line(std::u32string_view text, std::span<const ShapedGlyph> glyphs, Font& font,
                            const Typesetting& type, float baseline, Canvas& ink, Random& random) {
    float x = type.shape.size;
    float room_for_tabs = type.shape.size * Typesetting::most_for_tabs;
    for (const ShapedGlyph& glyph : glyphs) {
        font.draw(glyph, x, baseline + type.skew * x, ink);
        const bool is_gap = text[glyph.cluster] == U' ';
        const float tab = is_gap && random.chance(type.tabs) ? room_for_tabs * random.uniform(0, 0.7F) : 0;
        x += glyph.advance * type.shape.stretch * (is_gap ? type.word_space : 1) + tab;
        room_for_tabs -= tab;
    }
}

inline void set_line(std::u32string_view glyphs, Font& font, const Typesetting& type, float baseline, Canvas& ink,
                     Random& random) {
    const float em = type.shape.size;
    float x = em;
    char32_t previous = U' ';
    float room_for_tabs = em * Typesetting::most_for_tabs;
    for (const char32_t glyph : glyphs) {
        x += font.kerning(previous, glyph) + em * type.jitter * random.normal();
        const float advance = font.draw(glyph, x, baseline + type.skew * x + em * type.jitter * random.normal(), ink);
        x += em * type.tracking + type.shape.boldness;
        x += glyph == U' ' ? advance * type.word_space * (random.chance(0.05F) ? 2.0F : 1.0F) + em * type.tracking
                           : advance;
        if (glyph == U' ' && random.chance(type.tabs)) {
            const float tab = room_for_tabs * random.uniform(0, 0.7F);
            x += tab;
            room_for_tabs -= tab;
        }
        previous = glyph;
    }
}

/// Mostly tight, as a layout analyser cuts, or even into the ink; sometimes loose, as a person does.
inline Bounds with_margins(const Bounds& box, float em, Random& random) {
    const bool loose = random.chance(0.2F);
    const float nearest = !loose && random.chance(0.15F) ? -0.04F : 0.02F;
    const auto margin = [&](float most) {
        return Index{std::lround(em * random.uniform(nearest, nearest < 0 ? 0.02F : most))};
    };
    const float vertical = loose ? 0.55F : 0.16F;
    const float horizontal = loose ? random.uniform(0.5F, 3) : 0.25F;
    const Index least = std::max<Index>(0, static_cast<Index>(0.6F * em) - (box.bottom - box.top)) / 2;
    Bounds wider{box.left - margin(horizontal), box.top - least - margin(vertical), box.right + margin(horizontal),
                 box.bottom + least + margin(vertical)};
    wider.right = (std::max)(wider.right, wider.left + 1);
    return wider;
}

/// A detector's box has about the font's own height, whatever the letters are. It never cuts the ink.
inline Bounds as_detected(const Bounds& ink, float baseline, float em, Random& random) {
    const auto at = [&](float from, float low, float high) {
        return Index{std::lround(from + em * random.uniform(low, high))};
    };
    return {ink.left - at(0, 0, 0.6F), (std::min)(ink.top, at(baseline, -1.08F, -0.78F)), ink.right + at(0, 0, 0.6F),
            (std::max)(ink.bottom, at(baseline, 0.18F, 0.48F))};
}

/// A solid, dashed or dotted line across the box, as forms and receipts have.
inline void draw_ruling(Canvas& ink, const Bounds& box, float top, float em, Random& random) {
    const float period = em * random.uniform(0.15F, 0.7F);
    const float share = random.chance(0.5F) ? 1 : random.uniform(0.35F, 0.85F);
    const float thickness = (std::max)(em * random.uniform(0.03F, 0.07F), 0.8F);
    const float slope = em * random.uniform(-0.08F, 0.08F) / static_cast<float>(box.right - box.left);
    for (Index x = box.left; x < box.right; ++x) {
        const auto along = static_cast<float>(x - box.left);
        for (Index y = box.top; y < box.bottom && std::fmod(along / period, 1.0F) < share; ++y) {
            const float depth = thickness / 2 + 0.5F - std::abs(static_cast<float>(y) - top - slope * along);
            if (ink.contains(x, y)) {
                ink.at(x, y) = std::clamp(depth, ink.at(x, y), 1.0F);
            }
        }
    }
}

/// Draws printed lines from text in logical order. Use one per thread.
class LineRenderer {
public:
    /// Symbol fonts, whose letters are not letters, are passed over.
    /// @throws FileError if a font cannot be read, InvalidInput if none is left.
    explicit LineRenderer(std::span<const std::filesystem::path> fonts) : fonts_(fonts) {}

    /// A grey picture in a random font that has all the characters, as a screenshot, a scan or a receipt.
    /// The same fonts and key give the same picture.
    /// @throws InvalidInput if the text is empty or longer than 1,000 characters, no one font covers it, or one of its
    /// marks has no letter.
    Image operator()(std::string_view text, RandomKey key) {
        const std::u32string characters = decode_utf8(text);
        Random random(key);
        const Medium medium = random_medium(random);
        Font& font = fonts_.pick(characters, random, medium == Medium::receipt && random.chance(0.6F));
        const Typesetting type = Typesetting::random(medium, random);
        const Canvas ink = draw(typographic(characters, font, random), font, type, random);
        return develop(ink, medium, type.shape.size, key.child(0));
    }

private:
    /// Now and then a ruling or the tips of the lines above and below reach into the crop.
    static Canvas draw(std::u32string glyphs, Font& font, const Typesetting& type, Random& random) {
        const float em = type.shape.size;
        font.set_shape(type.shape);
        const bool shapes = needs_shaping(glyphs);
        const float shaped_length = shapes ? advance_of(font.shaped_exactly(glyphs)) : 0;
        const float length =
            em * (4 + Typesetting::most_for_tabs + 2.2F * static_cast<float>(glyphs.size())) + shaped_length;
        const float baseline = 2 * em + std::abs(type.skew) * length;
        Canvas ink(static_cast<Index>(length), static_cast<Index>(2 * baseline - 0.6F * em));
        const auto set_at = [&](float height) {
            if (shapes) {
                set_shaped_line(glyphs, font.shaped(glyphs), font, type, height, ink, random);
            } else {
                set_line(glyphs, font, type, height, ink, random);
            }
        };
        set_at(baseline);
        const bool is_detected = random.chance(0.3F);
        const Bounds box =
            is_detected ? as_detected(ink_box(ink), baseline, em, random) : with_margins(ink_box(ink), em, random);
        for (const float side : {-1.0F, 1.0F}) {
            if (random.chance(is_detected ? 0.25F : 0.04F)) {
                random.shuffle(glyphs);
                set_at(baseline + side * em * random.uniform(is_detected ? 1.0F : 1.1F, 1.3F));
            } else if (random.chance(is_detected ? 0.12F : 0.03F)) {
                const float distance = side < 0 ? -random.uniform(0.8F, 1) : random.uniform(0.08F, 0.35F);
                draw_ruling(ink, box, baseline + em * distance, em, random);
            }
        }
        return cropped(ink, box);
    }

    FontSet fonts_;
};

}  // namespace runeline::detail
