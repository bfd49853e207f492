// Works out from a table's first rows how its numbers are written.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "runeline/core/error.hpp"
#include "runeline/core/index.hpp"
#include "runeline/io/detail/table/delimited.hpp"
#include "runeline/text/number.hpp"

namespace runeline::detail {

/// Splits a row, without the empty fields at its end, and without quotes.
inline void split_numbers(std::string_view row, char delimiter, std::vector<std::string_view>& fields) {
    split_fields(row, delimiter, fields);
    for (std::string_view& field : fields) {
        field = is_quoted(field) ? trimmed(field.substr(1, field.size() - 2)) : field;
    }
    while (!fields.empty() && fields.back().empty()) {
        fields.pop_back();
    }
}

/// Parses a number, which may have the minus sign of typeset text.
inline std::optional<double> number_of_field(std::string_view field, char decimal_mark) {
    constexpr std::string_view minus_sign = "\xE2\x88\x92";
    return field.starts_with(minus_sign) ? parse_decimal(message('-', field.substr(minus_sign.size())), decimal_mark)
                                         : parse_decimal(field, decimal_mark);
}

inline bool is_number(std::string_view field) {
    return number_of_field(field, '.') || number_of_field(field, ',');
}

/// A number, or what was meant as one, such as "+-5", "(5)" or "5%".
inline bool resembles_number(std::string_view field) {
    constexpr std::string_view trimmings = "+-()$% ";
    field.remove_prefix((std::min)(field.find_first_not_of(trimmings), field.size()));
    return is_number(field.substr(0, field.find_last_not_of(trimmings) + 1));
}

/// Whether a row is at least half numbers or gaps, so that a mistake in the first is not skipped as a header.
inline bool is_data(std::span<const std::string_view> fields) {
    constexpr std::array<std::string_view, 10> gap_marks{"",    "NA",   "N/A",  "#N/A", "NaN",
                                                         "nan", "null", "NULL", "?",    "-"};
    const Index numbers = std::count_if(fields.begin(), fields.end(), resembles_number);
    const Index gaps = std::count_if(fields.begin(), fields.end(), [&](std::string_view field) {
        return std::count(gap_marks.begin(), gap_marks.end(), field) == 1;
    });
    return !fields.empty() && (numbers > 0 ? 2 * (numbers + gaps) >= count_of(fields) : gaps == count_of(fields));
}

/// Whether a row is the "0,1,2" that pandas writes for unnamed columns, perhaps after an empty field.
inline bool counts_columns(std::span<const std::string_view> fields) {
    const std::span<const std::string_view> names = fields.subspan(fields[0].empty() ? 1 : 0);
    Index column = 0;
    return names.size() >= 3 &&
           std::all_of(names.begin(), names.end(), [&](std::string_view name) { return name == message(column++); });
}

/// Whether each row starts with a whole number of its own. They are in any order once a table has been sorted.
inline bool starts_with_row_numbers(std::span<const std::string> rows, char delimiter) {
    std::set<std::int64_t> numbers;
    std::vector<std::string_view> fields;
    return std::all_of(rows.begin(), rows.end(), [&](const std::string& row) {
        split_numbers(row, delimiter, fields);
        const std::int64_t number = fields.empty() ? -1 : parse_integer(fields[0]).value_or(-1);
        return number >= 0 && numbers.insert(number).second;
    });
}

inline char find_delimiter(std::span<const std::string> rows) {
    std::vector<std::string_view> fields;
    char best = '\t';
    Index most = 0;
    for (const char delimiter : {'\t', ';', '|', ',', ' '}) {
        Index votes = 0;
        for (const std::string& row : rows) {
            split_numbers(row, delimiter, fields);
            const Index numbers = std::count_if(fields.begin(), fields.end(), is_number);
            votes += fields.size() >= 2 && 2 * numbers >= count_of(fields) ? (numbers == count_of(fields) ? 2 : 1) : 0;
        }
        best = votes > most ? delimiter : best;
        most = (std::max)(most, votes);
    }
    return best;
}

/// Whether a number's mark may part thousands, as in "12,345" or "12.345".
inline bool may_group_thousands(std::string_view number) {
    number.remove_prefix((std::min)(number.find_first_of("0123456789.,"), number.size()));
    const std::size_t mark = number.find_first_not_of("0123456789");
    return mark >= 1 && mark <= 3 && number.size() == mark + 4 && !number.starts_with('0') &&
           number.find_first_not_of("0123456789", mark + 1) == std::string_view::npos;
}

/// A point parts thousands where a comma marks decimals, so never between commas. Semicolons suggest such a place. With
/// another delimiter it takes whole numbers in the same column, as "760" beside "1.980".
inline bool is_mark_doubtful(std::string_view number, char delimiter, bool is_beside_whole_numbers) {
    return may_group_thousands(number) && (number.find(',') != std::string_view::npos || delimiter == ';' ||
                                           (delimiter != ',' && is_beside_whole_numbers));
}

inline std::string doubtful_mark_text(std::string_view number) {
    return message(
        "the ", number.find(',') == std::string_view::npos ? "point" : "comma", " in ", in_quotes(number),
        " may mark decimals or part thousands; set the decimal mark, or save the numbers without separators");
}

/// For each column, whether it holds a number without a mark, other than 0.
inline std::vector<bool> columns_with_whole_numbers(std::span<const std::string> rows, char delimiter) {
    std::vector<bool> found;
    std::vector<std::string_view> fields;
    for (const std::string& row : rows) {
        split_numbers(row, delimiter, fields);
        found.resize((std::max)(found.size(), fields.size()));
        for (std::size_t column = 0; column < fields.size(); ++column) {
            found[column] = found[column] || parse_integer(fields[column]).value_or(0) != 0;
        }
    }
    return found;
}

/// 0 if the rows hold only whole numbers.
/// @throws InvalidInput if a mark is doubtful, and no number settles it.
inline char find_decimal_mark(std::span<const std::string> rows, char delimiter) {
    const std::vector<bool> has_whole_numbers = columns_with_whole_numbers(rows, delimiter);
    std::vector<std::string_view> fields;
    std::string doubtful;
    char likely = 0;
    for (const std::string& row : rows) {
        split_numbers(row, delimiter, fields);
        for (std::size_t column = 0; column < fields.size(); ++column) {
            const std::string_view field = fields[column];
            const std::size_t mark = field.find_first_of(".,");
            if (mark == std::string_view::npos || !is_number(field)) {
                continue;
            }
            if (!may_group_thousands(field)) {
                return field[mark];
            }
            likely = field[mark];
            if (is_mark_doubtful(field, delimiter, has_whole_numbers[column])) {
                doubtful = field;
            }
        }
    }
    require(doubtful.empty(), doubtful_mark_text(doubtful));
    return likely;
}

}  // namespace runeline::detail
