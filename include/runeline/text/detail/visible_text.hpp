// Reduces a text to what a picture can show of it.
#pragma once

#include <string>
#include <string_view>

#include "runeline/text/detail/normal_form.hpp"
#include "runeline/text/words.hpp"

namespace runeline::detail {

/// Whether a character leaves no ink, such as a soft hyphen, a zero-width space, a mark of direction or a variation
/// selector. The two joiners change the shapes of Arabic, Indic and like letters, so after one of those they can be
/// seen.
constexpr bool is_invisible(char32_t value, char32_t previous) {
    if (value == 0x200C || value == 0x200D) {
        return (previous < 0x600 || previous >= 0x1D00) && previous < 0x10000;
    }
    constexpr std::u32string_view others = U"\u00AD\u034F\u061C\u200B\u200E\u200F\uFEFF";
    return (value < 0x20 && !is_space(value)) || value == 0x7F || others.find(value) != others.npos ||
           (value >= 0x202A && value <= 0x202E) || (value >= 0x2060 && value <= 0x206F) ||
           (value >= 0xFE00 && value <= 0xFE0F);
}

/// What a picture can show of a text: in NFC, with every kind of space a plain one, none at the ends, and no invisible
/// marks.
inline std::string visible_text(std::string_view text) {
    std::u32string kept;
    for (const char32_t character : decode_utf8(text)) {
        if (is_space(character)) {
            kept.append(kept.empty() ? 0 : 1, U' ');
        } else if (!is_invisible(character, kept.empty() ? U' ' : kept.back())) {
            kept += character;
        }
    }
    kept.resize(kept.find_last_not_of(U' ') + 1);
    return composed(encode_utf8(kept));
}

}  // namespace runeline::detail
