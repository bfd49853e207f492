// Finds the symbols, and any numbers beside them, in the lines of an alphabet as people and programs save it.
#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "runeline/io/detail/alphabet/list.hpp"
#include "runeline/io/detail/table/delimited.hpp"
#include "runeline/text/detail/token_text.hpp"

namespace runeline::detail {

inline bool is_one_character(std::string_view text) {
    return !text.empty() && first_code_point(text).bytes == text.size();
}

inline bool is_empty_line(const std::string& line) {
    return line.find_first_not_of(" \t") == std::string::npos;
}

/// A line as a symbol and the number after the last of `separators`. A symbol of nothing but blanks is the space.
inline std::optional<NumberedSymbol> numbered_line(const std::string& whole, std::string_view separators) {
    const std::string line = whole.substr(0, whole.find_last_not_of(" \t") + 1);
    const std::size_t gap = line.find_last_of(separators);
    const std::optional<double> number =
        gap == std::string::npos ? std::nullopt : parse_decimal(unquoted(trimmed(line.substr(gap + 1))));
    if (!number) {
        return std::nullopt;
    }
    const std::size_t last = gap == 0 ? std::string::npos : line.find_last_not_of(" \t", gap - 1);
    const std::string symbol = last == std::string::npos ? " " : line.substr(0, last + 1);
    const bool may_be_quoted = separators.size() == 1 || line.ends_with('"') || symbol == R"("""")";
    return NumberedSymbol{static_cast<std::int64_t>(std::clamp(*number, -1.0, 1e15)),
                          may_be_quoted && symbol != R"("")" ? unquoted(symbol) : symbol};
}

/// Splits a line of a number and then a symbol.
inline std::optional<NumberedSymbol> line_with_number_first(const std::string& line, std::string_view separators) {
    const std::size_t gap = line.find_first_of(separators);
    const std::optional<std::int64_t> number = parse_integer(line.substr(0, gap));
    if (!number || gap == std::string::npos || gap + 1 == line.size()) {
        return std::nullopt;
    }
    const std::string_view symbol = trimmed(std::string_view(line).substr(gap + 1));
    return NumberedSymbol{*number, symbol.empty() ? " " : unquoted(symbol)};
}

struct NumberedLines {
    std::vector<NumberedSymbol> entries;
    /// After a space, which is how fairseq and Kaldi write them.
    bool follow_spaces = false;
};

/// Empty unless `split` finds a number in every line that is not blank.
template <class Split>
std::vector<NumberedSymbol> split_every_line(const Symbols& lines, const Split& split) {
    std::vector<NumberedSymbol> entries;
    for (const std::string& line : lines) {
        if (const std::optional<NumberedSymbol> entry = split(line)) {
            entries.push_back(*entry);
        } else if (line.find_first_not_of(" \t,;") != std::string::npos) {
            return {};
        }
    }
    return entries;
}

inline NumberedLines numbered_lines(const Symbols& lines) {
    const auto has_tab = [](const std::string& line) { return line.find('\t') != std::string::npos; };
    for (const auto split : {numbered_line, line_with_number_first}) {
        for (const std::string_view separators : {",", ";", ":", "=", "|", " \t"}) {
            auto entries = split_every_line(lines, [&](const std::string& line) { return split(line, separators); });
            if (entries.size() > 1 ||
                (entries.size() == 1 && separators.size() > 1 && is_one_character(entries[0].symbol))) {
                return {std::move(entries), separators.size() > 1 && std::none_of(lines.begin(), lines.end(), has_tab)};
            }
        }
    }
    return {};
}

/// In a table of three columns or more, only the first two are the symbol and its number.
inline void drop_further_columns(Symbols& lines) {
    for (const char separator : {'\t', ',', ';'}) {
        const auto end_of_second = [&](const std::string& line) {
            const std::size_t first = line.find(separator, std::max<std::size_t>(end_of_quoted(line), 1));
            return first == std::string::npos ? first : line.find(separator, first + 1);
        };
        const auto wide = std::count_if(lines.begin(), lines.end(),
                                        [&](const std::string& line) { return end_of_second(line) != line.npos; });
        for (std::string& line : lines) {
            line.resize(wide > 1 && 2 * wide > count_of(lines) ? (std::min)(end_of_second(line), line.size())
                                                               : line.size());
        }
    }
}

/// For lines that `numbered_lines` did not take: if many have a number, all must.
inline void reject_some_numbered(const Symbols& lines, std::size_t lines_above) {
    for (const std::string_view separators : {"\t", " ", ",", ";"}) {
        const auto has_number = [&](const std::string& line) {
            return line.find_first_of(separators, 1) != std::string::npos && numbered_line(line, separators);
        };
        const auto count = std::count_if(lines.begin(), lines.end(), has_number);
        const auto odd = std::find_if(lines.begin(), lines.end(), [&](const std::string& line) {
            return !has_number(line) && !is_empty_line(line);
        });
        if (odd != lines.end() && (separators == "\t" ? count > 0 : count > 1 && 2 * count > count_of(lines))) {
            throw_invalid("line ", lines_above + to_size(odd - lines.begin()) + 1, ", ", in_quotes(*odd),
                          ", is not a symbol and a number, as other lines are");
        }
    }
}

/// A comment, a title of several words, or a column's usual name.
inline bool is_heading(std::string_view line) {
    constexpr std::string_view names =
        " symbol symbols char chars character characters alphabet token tokens label labels letter letters piece"
        " dictionary vocabulary vocab charset keys id index class number count ";
    const std::string_view text = trimmed(line.substr(0, line.find_last_not_of(" \t,;") + 1));
    std::string first = " " + unquoted(text.substr(0, text.find_first_of(" \t,;:=|"))) + " ";
    std::transform(first.begin(), first.end(), first.begin(),
                   [](unsigned char byte) { return static_cast<char>(byte < 0x80 ? lower_case(byte) : byte); });
    const bool has_words = text.size() > 5 && text.find(' ') != std::string_view::npos && !is_special_token(text);
    return text.starts_with("sep=") || has_words || (first.size() > 2 && names.find(first) != std::string_view::npos);
}

/// One word and a number, such as "token 17", which a heading's name may well be.
inline bool is_numbered_symbol(const std::string& line) {
    constexpr std::string_view separators = " \t,;:=|";
    const std::optional<NumberedSymbol> entry = numbered_line(line, separators);
    const bool starts_with_number = line_with_number_first(line, separators).has_value();
    return starts_with_number || (entry && entry->symbol.find(' ', 1) == std::string::npos);
}

/// How many of the first lines are headings, and the blank lines about them. A heading could be a sub-word, so it
/// counts only above single characters or numbered lines.
inline std::size_t count_headings(const Symbols& lines) {
    constexpr std::size_t most_headings = 20;
    std::size_t count = 0;
    for (std::size_t line = 0; line < (std::min)(lines.size(), most_headings); ++line) {
        const std::string& text = lines[line];
        const bool is_spacer = text.empty() || (text.size() > 1 && is_blank_row(text) && !text.starts_with(" ,"));
        if (!is_spacer && (text.size() < 4 || is_special_token(text) || is_numbered_symbol(text))) {
            break;
        }
        count = (is_spacer ? count > 0 : is_heading(text)) ? line + 1 : count;
    }
    const Symbols rest(lines.begin() + static_cast<std::ptrdiff_t>(count), lines.end());
    const auto is_short = [](const std::string& line) {
        return line.size() <= 2 || is_one_character(unquoted(line)) || is_special_token(line) || line.starts_with("# ");
    };
    const bool are_characters = 10 * std::count_if(rest.begin(), rest.end(), is_short) >= 9 * count_of(rest);
    return count > 0 && !rest.empty() && (are_characters || !numbered_lines(rest).entries.empty()) ? count : 0;
}

/// Undoes what editors and spreadsheets add: blanks or a delimiter after every symbol, lines of blanks, comments and
/// their escape, and quotes round a quote, a delimiter or everything.
inline void clean_symbols(Symbols& lines) {
    std::erase_if(lines, [](const std::string& line) { return line.size() > 3 && line.starts_with("# "); });
    for (const std::string_view padding : {" \t", ",", ";"}) {
        const auto is_padded = [&](const std::string& line) {
            return !line.empty() && padding.find(line.back()) != padding.npos;
        };
        if (lines.size() > 1 && std::all_of(lines.begin(), lines.end(), is_padded)) {
            for (std::string& line : lines) {
                line.resize(std::max<std::size_t>(line.find_last_not_of(padding) + 1, 1));
            }
        }
    }
    std::erase_if(lines, [](const std::string& line) { return line.size() > 1 && trimmed(line).empty(); });
    std::replace(lines.begin(), lines.end(), std::string("\\#"), std::string("#"));
    const bool quotes_all = std::all_of(lines.begin(), lines.end(), is_quoted);
    if (!lists(lines, "\"")) {
        for (std::string& line : lines) {
            const std::string inside = unquoted(line);
            line = quotes_all || (inside.size() == 1 && inside.find_first_of("\",; ") == 0) ? inside : line;
        }
    }
}

/// A file of one line lists characters, side by side or with the same sign between every two.
inline Symbols characters_of(std::string_view line) {
    const std::u32string text = decode_utf8(line);
    std::size_t step = 1;
    for (const std::u32string_view separator : {U", ", U",", U";", U"\t", U" "}) {
        bool parts_all = text.size() > 2 * separator.size() + 2;
        for (std::size_t place = 1; parts_all && place < text.size(); place += separator.size() + 1) {
            parts_all = std::u32string_view(text).substr(place).starts_with(separator);
        }
        step = step == 1 && parts_all ? separator.size() + 1 : step;
    }
    Symbols symbols;
    for (std::size_t place = 0; place < text.size(); place += step) {
        append_utf8(symbols.emplace_back(), text[place]);
    }
    return symbols;
}

}  // namespace runeline::detail
