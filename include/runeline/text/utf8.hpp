// UTF-8 decoding and encoding.
#pragma once

#include <array>
#include <cstdio>
#include <string>
#include <string_view>

#include "runeline/core/error.hpp"
#include "runeline/text/detail/code_point.hpp"

namespace runeline {

/// The code points of `text`.
/// @throws InvalidInput naming the first byte that is not UTF-8.
inline std::u32string decode_utf8(std::string_view text) {
    std::u32string decoded;
    for (std::size_t offset = 0; offset < text.size();) {
        const detail::CodePoint next = detail::first_code_point(text.substr(offset));
        require(next.bytes != 0, "byte ", offset + 1, " of the text is not UTF-8");
        decoded += next.value;
        offset += next.bytes;
    }
    return decoded;
}

/// `text` as UTF-8. Its code points must be Unicode scalar values.
inline std::string encode_utf8(std::u32string_view text) {
    std::string encoded;
    for (const char32_t value : text) {
        detail::append_utf8(encoded, value);
    }
    return encoded;
}

/// A character as messages show it, such as "'：' (U+FF1A)". A control character gives its number alone.
inline std::string describe_code_point(char32_t value) {
    std::array<char, 16> number{};
    std::snprintf(number.data(), number.size(), "U+%04X", static_cast<unsigned>(value));
    if (value < 0x20) {
        return number.data();
    }
    return message("'", encode_utf8({&value, 1}), "' (", number.data(), ")");
}

}  // namespace runeline
