// Line ends and UTF-16, as text files have them.
#pragma once

#include <algorithm>
#include <string>
#include <string_view>

#include "runeline/core/error.hpp"
#include "runeline/text/detail/code_point.hpp"

namespace runeline::detail {

inline constexpr std::size_t max_text_bytes = std::size_t{1} << 30U;

/// Takes the first line off `text`. Lines end in LF, CRLF or CR.
inline std::string_view take_line(std::string_view& text) {
    const std::string_view line = text.substr(0, text.find_first_of("\r\n"));
    text.remove_prefix(line.size());
    // A CRLF file that has been through text mode twice has CR CR LF.
    const std::size_t returns = (std::min)(text.substr(0, 8).find_first_not_of('\r'), text.size());
    text.remove_prefix(text.substr(returns).starts_with('\n') ? returns + 1 : std::min<std::size_t>(text.size(), 1));
    return line;
}

inline std::size_t line_number_at(std::string_view text, std::size_t offset) {
    std::string_view before = text.substr(0, offset);
    std::size_t number = 1;
    for (; before.find_first_of("\r\n") != std::string_view::npos; ++number) {
        take_line(before);
    }
    return number;
}

inline std::string utf16_to_utf8(std::string_view bytes, bool big_endian, const std::string& name) {
    const auto unit = [&](std::size_t offset) -> char32_t {
        const auto byte = [&](std::size_t index) {
            return char32_t{static_cast<unsigned char>(bytes[offset + index])};
        };
        return offset + 1 >= bytes.size() ? 0xD800 : (byte(big_endian ? 0 : 1) << 8U) | byte(big_endian ? 1 : 0);
    };
    std::string text;
    for (std::size_t offset = 0; offset < bytes.size(); offset += 2) {
        char32_t value = unit(offset);
        if ((value & 0xFC00U) == 0xD800U && (unit(offset + 2) & 0xFC00U) == 0xDC00U) {
            offset += 2;
            value = 0x10000U + ((value & 0x3FFU) << 10U) + (unit(offset) & 0x3FFU);
        }
        if (!is_scalar_value(value)) {
            throw_file_error(message(name, ":", line_number_at(text, text.size())),
                             "the UTF-16 text is broken or cut short");
        }
        append_utf8(text, value);
    }
    return text;
}

}  // namespace runeline::detail
