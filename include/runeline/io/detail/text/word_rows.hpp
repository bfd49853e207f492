// Splits the rows of a list of words from the counts or weights that may stand beside them.
#pragma once

#include <algorithm>
#include <cmath>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "runeline/io/detail/table/delimited.hpp"
#include "runeline/text/detail/letters.hpp"
#include "runeline/text/number.hpp"

namespace runeline::detail {

/// Parses a number with a decimal point or comma, and perhaps in a spreadsheet's quotes.
inline std::optional<double> number_of_field(std::string_view field) {
    std::string text = single_spaced(unquoted(trimmed(field)));
    std::replace(text.begin(), text.end(), ',', '.');
    return parse_decimal(text);
}

struct WordRow {
    /// The row's line in the file, from 1.
    std::size_t line = 0;
    std::string whole;
    /// All of the row unless it has a separator.
    std::string text;
    /// What follows the separator.
    std::string rest = {};
    /// 0 if there is none. A space is one only before a number.
    char separator = 0;

    [[nodiscard]] std::optional<double> number() const { return number_of_field(rest); }

    void join() { *this = {line, whole, whole}; }
};

/// A third column, such as one of remarks, is cut off.
inline std::string_view first_two_columns(std::string_view row) {
    std::vector<std::string_view> fields;
    for (const char separator : {'\t', ';', ','}) {
        split_fields(row, separator, fields);
        if (fields.size() > 2 && number_of_field(fields[1]) && !number_of_field(fields[2])) {
            return {row.data(), fields[1].data() + fields[1].size()};
        }
    }
    return row;
}

/// Splits a row at the first tab, or at the sign before a number that ends the row.
inline WordRow split_word_row(std::size_t line, std::string_view row) {
    const auto parted = [&](std::size_t place) {
        return WordRow{line, std::string(row), std::string(row.substr(0, place)), std::string(row.substr(place + 1)),
                       row[place]};
    };
    if (const std::size_t tab = row.find('\t'); tab != std::string_view::npos) {
        return parted(tab);
    }
    for (const char separator : {';', ':', '|', '=', ',', ' '}) {
        const std::size_t place = row.rfind(separator, row.ends_with('"') ? row.rfind('"', row.size() - 2) : row.npos);
        if (place != std::string_view::npos && place > 0 && number_of_field(row.substr(place + 1))) {
            return parted(place);
        }
    }
    return {line, std::string(row), std::string(row)};
}

/// Whether it starts with two words for what columns hold.
inline bool is_word_list_header(std::string_view row) {
    constexpr std::string_view names =
        " word words hot hotword hotwords keyword keywords phrase phrases term text entry weight weights boost bonus"
        " score count counts freq frequency ";
    std::string plain(row);
    std::transform(plain.begin(), plain.end(), plain.begin(), [](unsigned char byte) {
        return byte >= 0x80 ? '?' : (is_separator(byte) ? ' ' : static_cast<char>(lower_case(byte)));
    });
    const std::vector<std::string_view> words = split_words(plain);
    return words.size() > 1 && row.find_first_of("\t,;:|") != std::string_view::npos &&
           std::all_of(words.begin(), words.begin() + 2,
                       [&](std::string_view word) { return names.find(message(" ", word, " ")) != names.npos; });
}

/// A header goes, and so does the title above it.
inline void drop_header(std::vector<WordRow>& rows) {
    constexpr std::ptrdiff_t most_rows = 5;
    const auto end = std::find_if(rows.begin(), rows.begin() + (std::min)(most_rows, std::ssize(rows)),
                                  [](const WordRow& row) { return row.number().has_value(); });
    const auto header =
        std::find_if(rows.begin(), end, [](const WordRow& row) { return is_word_list_header(row.whole); });
    rows.erase(rows.begin(), header == end ? rows.begin() : header + 1);
}

/// A number may belong to its phrase, as in "route 66" or "12:30". So after a space or between digits it is a column
/// only if most rows have one there.
inline void join_stray_numbers(std::vector<WordRow>& rows) {
    for (const char separator : {';', ':', '|', '=', ',', ' '}) {
        const auto is_doubtful = [&](const WordRow& row) {
            return row.separator == separator &&
                   (separator == ' ' || is_digit(static_cast<unsigned char>(row.text.back())));
        };
        const auto plain = std::count_if(rows.begin(), rows.end(), [&](const WordRow& row) {
            const std::string_view last_word = std::string_view(row.text).substr(row.text.rfind(' ') + 1);
            return row.separator == separator && !number_of_field(last_word);
        });
        for (WordRow& row : rows) {
            if (2 * plain <= std::ssize(rows) && is_doubtful(row)) {
                row.join();
            }
        }
    }
}

/// Where most rows start with a number and a sign, it is their weight, or their index if another number follows.
inline void put_numbers_last(std::vector<WordRow>& rows) {
    const auto turned = [](const WordRow& row) {
        const std::size_t gap = row.whole.find_first_of("\t,; ");
        const std::string rest(gap == std::string::npos ? "" : trimmed(std::string_view(row.whole).substr(gap + 1)));
        if (rest.empty() || is_digit(static_cast<unsigned char>(rest[0])) ||
            !number_of_field(row.whole.substr(0, gap))) {
            return std::optional<WordRow>();
        }
        const WordRow indexed = split_word_row(row.line, rest);
        return std::optional(
            indexed.number() ? indexed : WordRow{row.line, row.whole, rest, row.whole.substr(0, gap), row.whole[gap]});
    };
    const auto count =
        std::count_if(rows.begin(), rows.end(), [&](const WordRow& row) { return turned(row).has_value(); });
    for (WordRow& row : rows) {
        row = count > 1 && 2 * count > std::ssize(rows) ? turned(row).value_or(row) : row;
    }
}

/// Chinese and Japanese keyboards type a comma, a semicolon and a colon of their own.
inline std::string with_plain_separators(std::string_view line) {
    std::u32string text = decode_utf8(line);
    for (const std::u32string_view forms : {U"\uFF0C,", U"\u3001,", U"\uFF1B;", U"\uFF1A:"}) {
        std::replace(text.begin(), text.end(), forms[0], forms[1]);
    }
    return encode_utf8(text);
}

inline bool is_named_total(const WordRow& row) {
    std::u32string name = decode_utf8(row.text);
    std::erase_if(name, is_separator);
    std::transform(name.begin(), name.end(), name.begin(), lower_case);
    return name == U"total";
}

/// Drops a last row that is named "total" and holds the sum of the other rows' numbers, as a spreadsheet adds one.
/// @throws InvalidInput if there is only one other number, which a word's own may well equal.
inline void drop_total(std::vector<WordRow>& rows) {
    constexpr double rounding_per_row = 0.005;
    if (rows.empty() || !rows.back().number() || !is_named_total(rows.back())) {
        return;
    }
    double sum = 0;
    int terms = 0;
    for (std::size_t index = 0; index + 1 < rows.size(); ++index) {
        const std::optional<double> number = rows[index].number();
        sum += number.value_or(0);
        terms += number ? 1 : 0;
    }
    if (terms > 0 && std::abs(rows.back().number().value_or(0) - sum) <= rounding_per_row * (terms + 1)) {
        require(terms > 1, "line ", rows.back().line, ", ", in_quotes(rows.back().text),
                ", may be a spreadsheet's total or a word. Delete a total, or move the word to another row");
        rows.pop_back();
    }
}

/// The rows of a word list, without blank rows, comments, a header and a spreadsheet's quotes, empty columns and total.
/// @throws InvalidInput if the lines are JSON, or the last one may be a total or a word.
inline std::vector<WordRow> word_rows_of(const std::vector<std::string>& lines) {
    std::vector<WordRow> rows;
    for (std::size_t index = 0; index < lines.size(); ++index) {
        const std::string line = with_plain_separators(trimmed(lines[index]));
        if (!is_blank_row(line) && !line.starts_with("# ") && !line.starts_with("sep=")) {
            const std::string_view filled = std::string_view(line).substr(0, line.find_last_not_of(" \t,;") + 1);
            rows.push_back(split_word_row(index + 1, first_two_columns(filled)));
        }
    }
    const bool is_json = !rows.empty() && (rows[0].whole[0] == '[' || rows[0].whole[0] == '{') &&
                         (rows[0].whole.size() == 1 || rows[0].whole[1] == '"' || rows[0].whole[1] == '\'');
    require(!is_json, "it is JSON, or a list from a program; write one word a line, without brackets and quotes");
    drop_header(rows);
    put_numbers_last(rows);
    join_stray_numbers(rows);
    for (WordRow& row : rows) {
        row.text = single_spaced(unquoted(trimmed(row.text)));
    }
    std::erase_if(rows, [](const WordRow& row) { return row.text.empty(); });
    drop_total(rows);
    return rows;
}

/// Splits a row such as "red, green; blue|white". A comma between digits stays.
inline std::vector<std::string> items_of_list(std::string_view row) {
    std::vector<std::string> items;
    for (std::size_t first = 0, end = 0; end <= row.size(); ++end) {
        const auto has_digit = [&](std::size_t place) {
            return place < row.size() && is_digit(static_cast<unsigned char>(row[place]));
        };
        if (end == row.size() || row[end] == ';' || row[end] == '|' ||
            (row[end] == ',' && !(has_digit(end - 1) && has_digit(end + 1)))) {
            items.push_back(single_spaced(unquoted(trimmed(row.substr(first, end - first)))));
            first = end + 1;
        }
    }
    std::erase(items, std::string());
    return items;
}

}  // namespace runeline::detail
