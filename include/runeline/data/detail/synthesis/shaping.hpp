// Turns text into glyphs where a script joins, reorders or stacks its letters, through raqm.
#pragma once

#include <raqm.h>

#include <memory>
#include <span>

#include "runeline/io/detail/text/bidi.hpp"
#include "runeline/text/utf8.hpp"

namespace runeline::detail {

/// Of the scripts from Hebrew to those of South and South-East Asia. Latin, Greek, Cyrillic and Chinese are set side by
/// side.
constexpr bool is_shaped(char32_t value) {
    return is_right_to_left(value) || (value >= 0x590 && value < 0x1D00) || (value >= 0xA800 && value < 0xAC00) ||
           (value >= 0x11000 && value < 0x12000);
}

inline bool needs_shaping(std::u32string_view text) {
    return std::any_of(text.begin(), text.end(), is_shaped);
}

/// Distances are in pixels, to the right and upwards.
struct ShapedGlyph {
    /// The glyph's number in the font.
    unsigned index = 0;
    /// The place in the text of the first character that it shows.
    std::size_t cluster = 0;
    float advance = 0;
    float x = 0;
    float y = 0;
};

inline float advance_of(std::span<const ShapedGlyph> glyphs) {
    return std::accumulate(glyphs.begin(), glyphs.end(), 0.0F,
                           [](float sum, const ShapedGlyph& glyph) { return sum + glyph.advance; });
}

/// A text's glyphs from left to right, at the face's present size.
/// @throws InvalidInput if raqm fails.
inline std::vector<ShapedGlyph> shaped_glyphs(std::u32string_view text, FT_Face face) {
    const std::vector<std::uint32_t> characters(text.begin(), text.end());
    const std::unique_ptr<raqm_t, void (*)(raqm_t*)> layout(raqm_create(), raqm_destroy);
    require(raqm_set_text(layout.get(), characters.data(), characters.size()) &&
                raqm_set_freetype_face(layout.get(), face) &&
                raqm_set_freetype_load_flags(layout.get(), FT_LOAD_NO_HINTING | FT_LOAD_NO_BITMAP) &&
                raqm_set_par_direction(layout.get(), runs_from_right(text) ? RAQM_DIRECTION_RTL : RAQM_DIRECTION_LTR) &&
                raqm_layout(layout.get()),
            "raqm cannot lay out \"", encode_utf8(text), "\"");
    std::size_t count = 0;
    const raqm_glyph_t* first = raqm_get_glyphs(layout.get(), &count);
    const auto pixels = [](int sixty_fourths) { return static_cast<float>(sixty_fourths) / 64; };
    std::vector<ShapedGlyph> glyphs;
    for (const raqm_glyph_t& glyph : std::span(first, count)) {
        glyphs.push_back(
            {glyph.index, glyph.cluster, pixels(glyph.x_advance), pixels(glyph.x_offset), pixels(glyph.y_offset)});
    }
    return glyphs;
}

}  // namespace runeline::detail
