// Keeps a name within one field of one row.
#pragma once

#include <algorithm>
#include <array>
#include <string>
#include <string_view>
#include <utility>

#include "runeline/core/message.hpp"

namespace runeline {
namespace detail {

/// The escape of the control character or line separator that `text` starts with, and that character's length. The
/// length is 0 for any other character.
RUNELINE_COLD inline std::pair<std::string, std::size_t> escape_at_start(std::string_view text) {
    constexpr std::array<std::pair<std::string_view, const char*>, 6> named{{{"\t", "\\t"},
                                                                             {"\n", "\\n"},
                                                                             {"\r", "\\r"},
                                                                             {"\xC2\x85", "\\u0085"},
                                                                             {"\xE2\x80\xA8", "\\u2028"},
                                                                             {"\xE2\x80\xA9", "\\u2029"}}};
    for (const auto& [character, escape] : named) {
        if (text.starts_with(character)) {
            return {escape, character.size()};
        }
    }
    const std::size_t byte = static_cast<unsigned char>(text[0]);
    if (byte >= 0x20) {
        return {"", 0};
    }
    return {message("\\u00", byte / 16, std::string_view("0123456789abcdef").substr(byte % 16, 1)), 1};
}

}  // namespace detail

/// `name` as one field of a row of tab-separated text. A name with a tab, a line break or another control character
/// becomes a JSON string. So does one that starts with a quote, which keeps different names different. Any other stays
/// as it is.
RUNELINE_COLD inline std::string as_field(std::string_view name) {
    bool needs_quotes = name.starts_with('"');
    std::string escaped;
    for (std::string_view rest = name; !rest.empty();) {
        const auto [escape, length] = detail::escape_at_start(rest);
        needs_quotes = needs_quotes || length != 0;
        escaped += length != 0 ? escape : message(rest[0] == '"' || rest[0] == '\\' ? "\\" : "", rest[0]);
        rest.remove_prefix(std::max<std::size_t>(length, 1));
    }
    return needs_quotes ? in_quotes(escaped) : std::string(name);
}

}  // namespace runeline
