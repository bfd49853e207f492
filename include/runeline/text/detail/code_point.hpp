// Reads and writes one UTF-8 code point at a time.
#pragma once

#include <array>
#include <string>
#include <string_view>

namespace runeline::detail {

struct CodePoint {
    char32_t value = 0;
    /// 0 if the bytes are not UTF-8.
    std::size_t bytes = 0;
};

constexpr bool is_scalar_value(char32_t value) {
    return value <= 0x10FFFF && (value < 0xD800 || value > 0xDFFF);
}

/// The first code point of `text`, which must not be empty.
inline CodePoint first_code_point(std::string_view text) {
    const auto lead = static_cast<unsigned char>(text[0]);
    if (lead < 0x80) {
        return {lead, 1};
    }
    const std::size_t bytes = 2U + (lead >= 0xE0 ? 1U : 0U) + (lead >= 0xF0 ? 1U : 0U);
    if (lead < 0xC0 || lead > 0xF4 || text.size() < bytes) {
        return {};
    }
    char32_t value = lead & (0x7FU >> bytes);
    for (const char character : text.substr(1, bytes - 1)) {
        const auto continuation = static_cast<unsigned char>(character);
        if ((continuation & 0xC0U) != 0x80U) {
            return {};
        }
        value = (value << 6U) | (continuation & 0x3FU);
    }
    constexpr std::array<char32_t, 5> smallest{0, 0, 0x80, 0x800, 0x10000};
    return value >= smallest[bytes] && is_scalar_value(value) ? CodePoint{value, bytes} : CodePoint{};
}

/// The offset of the first byte that is not UTF-8, or `npos`.
inline std::size_t find_invalid_utf8(std::string_view text) {
    for (std::size_t offset = 0; offset < text.size();) {
        const std::size_t bytes = first_code_point(text.substr(offset)).bytes;
        if (bytes == 0) {
            return offset;
        }
        offset += bytes;
    }
    return std::string_view::npos;
}

inline void append_utf8(std::string& text, char32_t value) {
    if (value < 0x80) {
        text += static_cast<char>(value);
        return;
    }
    unsigned continuations = 1U + (value >= 0x800 ? 1U : 0U) + (value >= 0x10000 ? 1U : 0U);
    text += static_cast<char>((0xFF80U >> continuations) | (value >> (6 * continuations)));
    while (continuations-- > 0) {
        text += static_cast<char>(0x80U | ((value >> (6 * continuations)) & 0x3FU));
    }
}

}  // namespace runeline::detail
