// Splits text at white space.
#pragma once

#include <algorithm>
#include <string_view>
#include <vector>

#include "runeline/text/utf8.hpp"

namespace runeline {
namespace detail {

/// Unicode's White_Space property.
constexpr bool is_space(char32_t value) {
    constexpr std::u32string_view others = U" \u0085\u00A0\u1680\u2028\u2029\u202F\u205F\u3000";
    return (value >= U'\t' && value <= U'\r') || (value >= 0x2000 && value <= 0x200A) ||
           others.find(value) != others.npos;
}

}  // namespace detail

/// The parts of `text` between Unicode white space, as views into it. Bytes that are not UTF-8 count as part of a word.
inline std::vector<std::string_view> split_words(std::string_view text) {
    std::vector<std::string_view> words;
    std::size_t start = 0;
    for (std::size_t offset = 0; offset <= text.size();) {
        const auto next =
            offset < text.size() ? detail::first_code_point(text.substr(offset)) : detail::CodePoint{U' ', 1};
        if (detail::is_space(next.value) && offset > start) {
            words.push_back(text.substr(start, offset - start));
        }
        offset += std::max<std::size_t>(next.bytes, 1);
        start = detail::is_space(next.value) ? offset : start;
    }
    return words;
}

/// The words of `text` with one plain space between them, and none at the ends.
inline std::string single_spaced(std::string_view text) {
    std::string joined;
    for (const std::string_view word : split_words(text)) {
        joined.append(joined.empty() ? "" : " ").append(word);
    }
    return joined;
}

}  // namespace runeline
