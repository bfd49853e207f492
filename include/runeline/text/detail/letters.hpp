// The little that scorers need to know of Unicode: letter case, punctuation, and scripts that are written without
// spaces.
#pragma once

#include <algorithm>
#include <array>

#include "runeline/text/words.hpp"

namespace runeline::detail {

/// The lower case of Latin, Greek, Cyrillic and Armenian letters. Both small sigmas become one.
constexpr char32_t lower_case(char32_t value) {
    /// Every `step`-th code point from `first` to `last` is a capital, `distance` before its small letter.
    struct Capitals {
        char32_t first;
        char32_t last;
        char32_t step;
        char32_t distance;
    };
    constexpr std::array<Capitals, 23> runs{
        {{0xC0, 0xD6, 1, 32},   {0xD8, 0xDE, 1, 32},    {0x100, 0x12E, 2, 1},  {0x132, 0x136, 2, 1},
         {0x139, 0x147, 2, 1},  {0x14A, 0x176, 2, 1},   {0x179, 0x17D, 2, 1},  {0x1A0, 0x1A0, 1, 1},
         {0x1AF, 0x1AF, 1, 1},  {0x218, 0x21A, 2, 1},   {0x386, 0x386, 1, 38}, {0x388, 0x38A, 1, 37},
         {0x38C, 0x38C, 1, 64}, {0x38E, 0x38F, 1, 63},  {0x391, 0x3A1, 1, 32}, {0x3A3, 0x3AB, 1, 32},
         {0x400, 0x40F, 1, 80}, {0x410, 0x42F, 1, 32},  {0x48A, 0x4BE, 2, 1},  {0x4D0, 0x52E, 2, 1},
         {0x531, 0x556, 1, 48}, {0x1E00, 0x1E94, 2, 1}, {0x1EA0, 0x1EFE, 2, 1}}};
    if (value < 0x80) {
        return value >= 'A' && value <= 'Z' ? value + 32 : value;
    }
    constexpr char32_t final_sigma = 0x3C2;
    if (value == final_sigma) {
        return final_sigma + 1;
    }
    for (const Capitals& run : runs) {
        if (value < run.first) {
            break;
        }
        if (value <= run.last && (value - run.first) % run.step == 0) {
            return value + run.distance;
        }
    }
    return value;
}

constexpr bool lies_in(char32_t value, char32_t first, char32_t last) {
    return value >= first && value <= last;
}

/// Of the basic Latin, Greek and Cyrillic alphabets, which is enough to tell whether a text has small letters.
constexpr bool is_plain_small_letter(char32_t value) {
    return lies_in(value, 'a', 'z') || lies_in(value, 0x3B1, 0x3C9) || lies_in(value, 0x430, 0x44F);
}

/// Whether some letters are capitals and others are not.
class CaseCensus {
public:
    void add(char32_t character) {
        has_capitals_ |= lower_case(character) != character && !is_plain_small_letter(character);
        has_small_ |= is_plain_small_letter(character);
    }

    [[nodiscard]] bool is_mixed() const { return has_capitals_ && has_small_; }

private:
    bool has_capitals_ = false;
    bool has_small_ = false;
};

constexpr bool is_digit(char32_t value) {
    return lies_in(value, '0', '9') || lies_in(value, 0x660, 0x669) || lies_in(value, 0x6F0, 0x6F9) ||
           lies_in(value, 0x966, 0x96F) || lies_in(value, 0xFF10, 0xFF19);
}

/// White space, punctuation or a sign. U+2047 is none, since it stands for an unknown token.
constexpr bool is_separator(char32_t value) {
    if (value < 0x80) {
        return !lies_in(value, '0', '9') && !lies_in(lower_case(value), 'a', 'z');
    }
    constexpr std::u32string_view others = U"\u00D7\u00F7\u060C\u061B\u061F\u0964";
    const bool is_latin_sign = lies_in(value, 0xA1, 0xBF) && value != 0xAA && value != 0xB5 && value != 0xBA;
    return is_space(value) || is_latin_sign || others.find(value) != std::u32string_view::npos ||
           (lies_in(value, 0x2010, 0x205E) && value != 0x2047) || lies_in(value, 0x20A0, 0x20BF) ||
           lies_in(value, 0x3001, 0x3003) || lies_in(value, 0x3008, 0x3011) || lies_in(value, 0xFF01, 0xFF0F) ||
           lies_in(value, 0xFF1A, 0xFF20);
}

/// Of a script that puts no spaces between its words: Thai, Lao, Tibetan, Myanmar, Khmer, Chinese and Japanese.
constexpr bool is_unspaced(char32_t value) {
    return !is_separator(value) &&
           (lies_in(value, 0xE00, 0x109F) || lies_in(value, 0x1780, 0x17FF) || lies_in(value, 0x2E80, 0x312F) ||
            lies_in(value, 0x3190, 0x9FFF) || lies_in(value, 0xF900, 0xFAFF) || lies_in(value, 0xFF66, 0xFF9F) ||
            lies_in(value, 0x20000, 0x3FFFF));
}

/// How many letters a character tells as much as: three for Chinese, Japanese and Korean, and otherwise one.
constexpr int letters_in(char32_t value) {
    return (value >= 0x2E80 && is_unspaced(value)) || lies_in(value, 0xAC00, 0xD7AF) ? 3 : 1;
}

/// Whether a hot word goes on through this character. It may start or end anywhere in a script without spaces, and in
/// Korean, which joins particles to their words.
constexpr bool continues_word(char32_t value) {
    return !is_separator(value) && !is_unspaced(value) && !lies_in(value, 0x3130, 0x318F) &&
           !lies_in(value, 0xAC00, 0xD7AF) && value < 0x1F000;
}

}  // namespace runeline::detail
