// Unicode's bidirectional algorithm and its inverse for one line, through FriBidi.
#pragma once

#include <string_view>
#include <vector>

#include "runeline/core/index.hpp"

namespace runeline::detail {

/// Whether a character's script runs from the right. Arabic's digits and their separators do not.
constexpr bool is_right_to_left(char32_t value) {
    const bool is_numeral = (value >= 0x660 && value <= 0x66C) || (value >= 0x6F0 && value <= 0x6F9);
    return (value >= 0x590 && value <= 0x8FF && !is_numeral) || (value >= 0xFB1D && value <= 0xFDFF) ||
           (value >= 0xFE70 && value <= 0xFEFC) || (value >= 0x10800 && value <= 0x10FFF) ||
           (value >= 0x1E800 && value <= 0x1EFFF);
}

/// Where an element of a reordered line comes from, and whether it lies in a run that goes from right to left.
struct BidiPlace {
    std::size_t source = 0;
    bool backwards = false;

    friend bool operator==(const BidiPlace&, const BidiPlace&) = default;
};

using BidiOrder = std::vector<BidiPlace>;

/// An odd level runs from right to left.
using BidiLevels = std::vector<signed char>;

enum class BidiKind { other, mark, left_to_right, right_to_left, arabic_number };

BidiKind bidi_kind_of(char32_t character);

/// The mirror image of a character, such as ")" for "(". Most characters are their own.
char32_t mirror_of(char32_t character);

/// The directions of a line's words.
struct WordDirections {
    explicit WordDirections(std::u32string_view text);

    /// Whether the words at the ends run from the right.
    bool first = false;
    bool last = false;
    Index from_left = 0;
    Index from_right = 0;
};

/// A line runs as its first letter does, as in Unicode. But a line is often cut from a paragraph, so one that goes on
/// and ends mostly in right-to-left words runs from the right even if it starts with a Latin one.
bool runs_from_right(std::u32string_view logical);

/// A line's characters from left to right, as it is drawn.
BidiOrder visual_order_of(std::u32string_view logical);

/// The orders of texts that are drawn as this line, the likeliest first; at least one. There may be several, since a
/// number beside a Latin word, for one, looks the same before it and after it.
std::vector<BidiOrder> logical_orders_of(std::u32string_view visual);

}  // namespace runeline::detail

#ifndef RUNELINE_COMPILED
#include "runeline/io/detail/text/bidi.ipp"
#endif
