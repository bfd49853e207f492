// Splits a row of CSV or its kin into fields.
#pragma once

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

namespace runeline::detail {

inline std::string_view trimmed(std::string_view text) {
    const std::size_t first = text.find_first_not_of(" \t");
    return first == std::string_view::npos ? std::string_view()
                                           : text.substr(first, text.find_last_not_of(" \t") + 1 - first);
}

/// One past the quote that closes the field at the start of `text`, or 0 if no quoted field is there.
inline std::size_t end_of_quoted(std::string_view text) {
    std::size_t quote = text.starts_with('"') ? text.find('"', 1) : std::string_view::npos;
    while (quote != std::string_view::npos && text.substr(quote).starts_with("\"\"")) {
        quote = text.find('"', quote + 2);
    }
    return quote == std::string_view::npos ? 0 : quote + 1;
}

/// The fields keep their quotes. Past `most`, the last one takes the rest of the row. Spaces part fields in runs.
inline void split_fields(std::string_view row, char delimiter, std::vector<std::string_view>& fields,
                         std::size_t most = SIZE_MAX) {
    fields.clear();
    while (true) {
        row.remove_prefix((std::min)(row.find_first_not_of(' '), row.size()));
        const std::size_t end =
            fields.size() + 1 == most ? std::string_view::npos : row.find(delimiter, end_of_quoted(row));
        fields.push_back(trimmed(row.substr(0, end)));
        if (end == std::string_view::npos) {
            return;
        }
        row.remove_prefix(end + 1);
    }
}

inline bool is_quoted(std::string_view field) {
    return !field.empty() && end_of_quoted(field) == field.size();
}

/// A field that is not quoted from end to end stays as it is.
inline std::string unquoted(std::string_view field) {
    if (!is_quoted(field)) {
        return std::string(field);
    }
    std::string text;
    for (std::size_t index = 1; index + 1 < field.size(); index += field[index] == '"' ? 2U : 1U) {
        text += field[index];
    }
    return text;
}

/// Whether a row holds only separators, as the ",,," that a spreadsheet writes for an empty row.
inline bool is_blank_row(std::string_view row) {
    return row.find_first_not_of(" \t,;\"\x1A") == std::string_view::npos;
}

}  // namespace runeline::detail
