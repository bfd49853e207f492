// Font files and their glyphs, through FreeType.
#pragma once

#include <ft2build.h>
#include FT_FREETYPE_H
#include FT_OUTLINE_H

#include <algorithm>
#include <array>
#include <cmath>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "runeline/core/file.hpp"
#include "runeline/data/detail/synthesis/canvas.hpp"
#include "runeline/data/detail/synthesis/shaping.hpp"

namespace runeline::detail {

struct GlyphShape {
    /// The em, in pixels.
    float size = 32;
    float stretch = 1;
    float slant = 0;
    /// Added to the width of every stroke, in pixels.
    float boldness = 0;
    /// The rotation in radians, anticlockwise about the origin.
    float turn = 0;
};

/// One font file. Use it from one thread at a time.
class Font {
public:
    /// @throws FileError
    explicit Font(const std::filesystem::path& path)
        : name_(path_text(path)), bytes_(read_file(path, std::size_t{1} << 28U)) {
        FT_Library library = nullptr;
        check(FT_Init_FreeType(&library), "FreeType did not start");
        library_.reset(library);
        check(FT_New_Memory_Face(library, reinterpret_cast<const FT_Byte*>(bytes_.data()),
                                 static_cast<FT_Long>(bytes_.size()), 0, &face_),
              "this is not a font, or it is damaged");
        if (!FT_IS_SCALABLE(face_)) {
            throw_file_error(name_, "this font has no outlines; use a TrueType or OpenType font");
        }
    }

    [[nodiscard]] bool has(char32_t character) const { return FT_Get_Char_Index(face_, character) != 0; }
    [[nodiscard]] bool is_monospaced() const { return FT_IS_FIXED_WIDTH(face_); }

    /// Symbol fonts put Greek or dingbats at the codes of Latin letters, which only the glyphs' names give away.
    [[nodiscard]] bool is_symbolic() const {
        std::array<char, 32> name{};
        const bool named = has(U'a') && FT_HAS_GLYPH_NAMES(face_) &&
                           FT_Get_Glyph_Name(face_, FT_Get_Char_Index(face_, U'a'), name.data(), name.size()) == 0;
        const std::string_view text(name.data());
        return named && (text == "alpha" || (text.size() > 1 && text[0] == 'a' && text[1] >= '0' && text[1] <= '9'));
    }

    void set_shape(const GlyphShape& shape) {
        shape_ = shape;
        check(FT_Set_Char_Size(face_, 0, to_fixed(shape.size, 64), 72, 72), "cannot set the font's size");
    }

    /// The kerning of a pair of characters, in pixels.
    [[nodiscard]] float kerning(char32_t left, char32_t right) const {
        FT_Vector distance{0, 0};
        FT_Get_Kerning(face_, FT_Get_Char_Index(face_, left), FT_Get_Char_Index(face_, right), FT_KERNING_UNFITTED,
                       &distance);
        return static_cast<float>(distance.x) / 64 * shape_.stretch;
    }

    /// Loads a character's glyph, and gives its advance.
    float advance(char32_t character) {
        check(FT_Load_Char(face_, character, FT_LOAD_NO_HINTING | FT_LOAD_NO_BITMAP), "a glyph is damaged");
        return static_cast<float>(face_->glyph->linearHoriAdvance) / 65536 * shape_.stretch;
    }

    /// Adds the glyph's coverage with its origin at (x, baseline), and returns its advance.
    float draw(char32_t character, float x, float baseline, Canvas& canvas) {
        const float width = advance(character);
        draw_loaded(x, baseline, canvas);
        return width;
    }

    /// A text's glyphs from left to right, at the present size, but not stretched, slanted or turned.
    [[nodiscard]] std::vector<ShapedGlyph> shaped(std::u32string_view text) const { return shaped_glyphs(text, face_); }

    /// The glyphs of a text that a label is to match, from left to right.
    /// @throws InvalidInput if a mark has no letter to stand on, for which the font would add a dotted circle.
    [[nodiscard]] std::vector<ShapedGlyph> shaped_exactly(std::u32string_view text) const {
        constexpr char32_t dotted_circle = U'\u25CC';
        const FT_UInt circle = text.find(dotted_circle) == text.npos ? FT_Get_Char_Index(face_, dotted_circle) : 0;
        std::vector<ShapedGlyph> glyphs = shaped(text);
        require(
            std::none_of(glyphs.begin(), glyphs.end(), [&](const ShapedGlyph& glyph) { return glyph.index == circle; }),
            "a mark of \"", encode_utf8(text), "\" has no letter to stand on");
        return glyphs;
    }

    /// Adds the coverage of a glyph whose offsets count from (x, baseline).
    void draw(const ShapedGlyph& glyph, float x, float baseline, Canvas& canvas) {
        check(FT_Load_Glyph(face_, glyph.index, FT_LOAD_NO_HINTING | FT_LOAD_NO_BITMAP), "a glyph is damaged");
        FT_Outline_Translate(&face_->glyph->outline, to_fixed(glyph.x, 64), to_fixed(glyph.y, 64));
        draw_loaded(x, baseline, canvas);
    }

private:
    struct LibraryCloser {
        void operator()(FT_Library library) const { FT_Done_FreeType(library); }
    };

    void draw_loaded(float x, float baseline, Canvas& canvas) {
        FT_GlyphSlot glyph = face_->glyph;
        const FT_Matrix matrix{to_fixed(shape_.stretch, 65536), to_fixed(shape_.slant, 65536), 0, 65536};
        FT_Outline_Embolden(&glyph->outline, to_fixed(shape_.boldness, 64));
        FT_Outline_Transform(&glyph->outline, &matrix);
        const FT_Long cosine = to_fixed(std::cos(shape_.turn), 65536);
        const FT_Long sine = to_fixed(std::sin(shape_.turn), 65536);
        const FT_Matrix rotation{cosine, -sine, sine, cosine};
        FT_Outline_Transform(&glyph->outline, &rotation);
        FT_Outline_Translate(&glyph->outline, to_fixed(x - std::floor(x), 64),
                             -to_fixed(baseline - std::floor(baseline), 64));
        check(FT_Render_Glyph(glyph, FT_RENDER_MODE_NORMAL), "a glyph is damaged");
        add_bitmap(glyph->bitmap, static_cast<Index>(std::floor(x)) + glyph->bitmap_left,
                   static_cast<Index>(std::floor(baseline)) - glyph->bitmap_top, canvas);
    }

    static FT_Long to_fixed(float value, float one) { return std::lround(value * one); }

    void check(FT_Error error, const char* cause) const {
        if (error != 0) {
            throw_file_error(name_, cause, " (FreeType error ", error, ")");
        }
    }

    static void add_bitmap(const FT_Bitmap& bitmap, Index left, Index top, Canvas& canvas) {
        for (Index y = 0; y < Index{bitmap.rows}; ++y) {
            for (Index x = 0; x < Index{bitmap.width}; ++x) {
                if (canvas.contains(left + x, top + y)) {
                    float& ink = canvas.at(left + x, top + y);
                    ink = (std::min)(1.0F, ink + static_cast<float>(bitmap.buffer[y * bitmap.pitch + x]) / 255);
                }
            }
        }
    }

    std::string name_;
    std::string bytes_;
    /// Owns the face too.
    std::unique_ptr<FT_LibraryRec_, LibraryCloser> library_;
    FT_Face face_ = nullptr;
    GlyphShape shape_;
};

}  // namespace runeline::detail
