// Makes any text safe inside HTML and SVG.
#pragma once

#include <string>
#include <string_view>

#include "runeline/core/message.hpp"
#include "runeline/text/detail/code_point.hpp"

namespace runeline {

/// Escapes `text` for an HTML or XML element or quoted attribute. What XML cannot hold, such as a control character or
/// a byte that is not UTF-8, becomes U+FFFD.
RUNELINE_COLD inline std::string escape_markup(std::string_view text) {
    std::string escaped;
    while (!text.empty()) {
        const auto [value, bytes] = detail::first_code_point(text);
        if (bytes == 0 || (value < ' ' && value != '\t' && value != '\n') || value == 0xFFFE || value == 0xFFFF) {
            detail::append_utf8(escaped, 0xFFFD);
        } else if (value == '&' || value == '<' || value == '>' || value == '"' || value == '\'') {
            escaped += message("&#", static_cast<int>(value), ";");
        } else {
            detail::append_utf8(escaped, value);
        }
        text.remove_prefix(bytes == 0 ? 1 : bytes);
    }
    return escaped;
}

}  // namespace runeline
