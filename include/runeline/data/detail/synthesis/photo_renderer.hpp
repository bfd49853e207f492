// Draws text as a photograph of a sign.
#pragma once

#include "runeline/data/detail/synthesis/line_renderer.hpp"
#include "runeline/data/detail/synthesis/photo_effects.hpp"
#include "runeline/data/detail/unicode.hpp"

namespace runeline::detail {

/// How letters follow each other on a sign that is seen at an angle. Distances are in ems, and angles in radians.
struct Lettering {
    GlyphShape shape;
    float tracking = 0;
    float slope = 0;
    /// How far the baseline turns from its start to its end.
    float bend = 0;
    /// How much larger the last letter looks than the middle one.
    float recession = 0;
    /// The size of the first letter, beside that of the others.
    float initial = 1;
    float jitter = 0;

    /// A long line leans and bends less, so that its letters still fill its picture's height.
    static Lettering random(std::size_t letters, Random& random) {
        const float room = 4 / (std::max)(static_cast<float>(letters), 4.0F);
        Lettering type;
        type.shape.size = random.uniform(27, 33);
        type.shape.stretch = std::exp(0.21F * std::clamp(random.normal(), -2.6F, 2.6F) - 0.03F);
        type.shape.boldness =
            random.chance(0.45F) ? type.shape.size * 0.1F * random.uniform() * random.uniform(0.3F, 1) : 0;
        type.tracking =
            random.chance(0.2F) ? 0.6F * random.uniform() * random.uniform() : random.uniform(-0.06F, 0.06F);
        type.slope = room * (random.chance(0.3F) ? random.uniform(-0.3F, 0.3F) : random.uniform(-0.05F, 0.05F));
        type.shape.slant =
            (random.chance(0.5F) ? -type.slope : 0) + (random.chance(0.25F) ? 0.13F * random.normal() : 0);
        type.bend = random.chance(0.1F) ? random.uniform(-0.9F, 1.2F) * std::sqrt(room) : 0;
        type.recession = random.chance(0.3F) ? random.uniform(-0.17F, 0.17F) : 0;
        type.initial = random.chance(0.08F) ? random.uniform(1.1F, 1.45F) : 1;
        type.jitter = random.chance(0.05F) ? random.uniform(0, 0.05F) : 0;
        return type;
    }
};

/// Draws photographed signs from text in logical order. Use one per thread.
class PhotoRenderer {
public:
    /// @throws FileError if a font cannot be read, InvalidInput if none is a text font.
    explicit PhotoRenderer(std::span<const std::filesystem::path> fonts) : fonts_(fonts) {}

    /// The same fonts and key give the same grey picture.
    /// @throws InvalidInput as `LineRenderer` does, and if the font that is drawn has no small letters for the text's.
    Image operator()(std::string_view text, RandomKey key) {
        const std::u32string characters = decode_utf8(text);
        Random random(key);
        Font& font = fonts_.pick(characters, random);
        const Lettering type = Lettering::random(characters.size(), random);
        font.set_shape(type.shape);
        require(!has_capitals_alone(font) || std::none_of(characters.begin(), characters.end(), is_lower_case),
                "the font has capitals alone");
        return develop_photo(draw(characters, font, type, random), type.shape.size, type.slope, random);
    }

private:
    static bool has_capitals_alone(Font& font) {
        return !font.is_monospaced() && font.has(U'a') && font.advance(U'a') == font.advance(U'A') &&
               font.advance(U'e') == font.advance(U'E');
    }

    /// Returns where the line ends.
    static std::pair<float, float> set(std::u32string_view text, Font& font, const Lettering& type, float x, float y,
                                       Canvas& ink, Random& random) {
        if (needs_shaping(text)) {
            const std::vector<ShapedGlyph> glyphs = font.shaped_exactly(text);
            const float skew = type.slope / 2;
            set_shaped_line(text, glyphs, font, {.shape = type.shape, .skew = skew}, y, ink, random);
            return {static_cast<float>(ink.width), y};
        }
        for (std::size_t index = 0; index < text.size(); ++index) {
            const float along = (static_cast<float>(index) + 0.5F) / static_cast<float>(text.size()) - 0.5F;
            const float slope = type.slope + type.bend * along;
            GlyphShape shape = type.shape;
            shape.size *= (1 + 2 * type.recession * along) * (index == 0 ? type.initial : 1);
            shape.turn = -slope + (type.jitter > 0 ? 2 * type.jitter * random.normal() : 0);
            font.set_shape(shape);
            const float lift = shape.size * (type.jitter > 0 ? type.jitter * random.normal() : 0);
            const float kerning = index + 1 < text.size() ? font.kerning(text[index], text[index + 1]) : 0;
            const float spacing = shape.size * type.tracking * (text[index] == U' ' ? 2.0F : 1.0F) + shape.boldness;
            const float advance = font.draw(text[index], x, y + lift, ink) + kerning + spacing;
            x += advance * std::cos(slope);
            y += advance * std::sin(slope);
        }
        return {x, y};
    }

    /// Parts of the words around it reach into a loose crop.
    static Canvas draw(std::u32string text, Font& font, const Lettering& type, Random& random) {
        const float em = type.shape.size;
        float length = 0;
        for (const char32_t character : text) {
            length += 1.1F * font.advance(character) + 2 * em * std::abs(type.tracking) + type.shape.boldness;
        }
        const float reach = em + length * (std::abs(type.slope) + std::abs(type.bend) / 7);
        Canvas ink(static_cast<Index>(length + 3.5F * em), static_cast<Index>(2 * reach + em));
        const float baseline = reach + 0.8F * em;
        const auto [end, last_baseline] = set(text, font, type, em, baseline, ink, random);
        const Bounds box = with_photo_margins(ink_box(ink), em, random);
        if (!needs_shaping(text)) {
            random.shuffle(text);
            for (const float side : {-1.0F, 1.0F}) {
                if (random.chance(0.15F)) {
                    set(text, font, type, em * random.uniform(0, 1.5F),
                        baseline + side * em * random.uniform(0.95F, 1.2F), ink, random);
                }
            }
            if (const float gap = em * (0.2F + type.tracking); random.chance(0.15F)) {
                set(text.substr(0, 1), font, {type.shape}, end + gap, last_baseline, ink, random);
            }
            if (const float gap = em * (0.2F + type.tracking); random.chance(0.15F)) {
                font.set_shape(type.shape);
                font.draw(text.back(), em - gap - font.advance(text.back()), baseline, ink);
            }
        }
        return cropped(ink, box);
    }

    static Bounds with_photo_margins(const Bounds& box, float em, Random& random) {
        const float most = random.chance(0.55F) ? 0.1F : 0.36F;
        const auto margin = [&] { return Index{std::lround(em * random.uniform(-0.035F, most))}; };
        const Index least = std::max<Index>(0, static_cast<Index>(0.5F * em) - (box.bottom - box.top)) / 2;
        Bounds wider{box.left - margin(), box.top - least - margin(), box.right + margin(),
                     box.bottom + least + margin()};
        wider.right = (std::max)(wider.right, wider.left + 1);
        return wider;
    }

    FontSet fonts_;
};

}  // namespace runeline::detail
