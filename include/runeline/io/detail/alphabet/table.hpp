// Reads an alphabet from a table whose header names its columns.
#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "runeline/io/detail/alphabet/list.hpp"
#include "runeline/io/detail/table/delimited.hpp"
#include "runeline/text/detail/token_text.hpp"

namespace runeline::detail {

class AlphabetTable {
public:
    /// None unless one of the first lines names a column of symbols, among others and with no number.
    static std::optional<AlphabetTable> find(const Symbols& lines) {
        constexpr std::size_t most_title_lines = 6;
        for (std::size_t line = 0; line < (std::min)(lines.size(), most_title_lines); ++line) {
            for (const char separator : {'\t', ',', ';', '|'}) {
                const AlphabetTable table(lines[line], line, separator);
                if (table.is_header_) {
                    return table;
                }
            }
        }
        return std::nullopt;
    }

    /// Without a column of classes, the symbols are in the order of the rows.
    [[nodiscard]] Alphabet read(const Symbols& lines, Index class_count, std::optional<Label> blank) const {
        std::vector<NumberedSymbol> entries;
        Symbols symbols;
        for (std::size_t line = header_line_ + 1; line < lines.size(); ++line) {
            if (lines[line].find_first_not_of(" \t,;|\"") != std::string::npos) {
                entries.push_back(entry_of(lines[line], line));
                symbols.push_back(entries.back().symbol);
            }
        }
        require(!symbols.empty(), "it lists no symbols below its header");
        return class_column_ < columns_ ? alphabet_of_numbers(std::move(entries), class_count, blank, false)
                                        : alphabet_of_list(std::move(symbols), class_count, blank);
    }

private:
    AlphabetTable(std::string_view header, std::size_t line, char separator)
        : header_line_(line), separator_(separator) {
        std::vector<std::string_view> fields;
        split_fields(header, separator, fields);
        const auto column_of = [&](std::initializer_list<std::string_view> names) {
            const auto is_named = [&](std::string_view field) {
                return std::any_of(names.begin(), names.end(),
                                   [&](auto name) { return has_name(unquoted(field), name); });
            };
            return to_size(std::find_if(fields.begin(), fields.end(), is_named) - fields.begin());
        };
        columns_ = fields.size();
        symbol_column_ = column_of({"symbol", "char", "character", "token", "letter", "piece"});
        symbol_column_ = symbol_column_ < columns_ ? symbol_column_ : column_of({"label"});
        class_column_ = column_of({"id", "index", "idx", "class", "number"});
        const auto is_number = [](std::string_view field) { return parse_decimal(unquoted(field)).has_value(); };
        const auto named = std::count_if(fields.begin(), fields.end(), [](auto field) { return !field.empty(); });
        is_header_ = named > 1 && symbol_column_ < columns_ && std::none_of(fields.begin(), fields.end(), is_number);
    }

    /// A separator that is itself the symbol, and has no quotes, leaves two empty fields. One empty field is the space.
    [[nodiscard]] NumberedSymbol entry_of(std::string_view row, std::size_t line) const {
        std::vector<std::string_view> fields;
        split_fields(row, separator_, fields);
        const bool is_separator_itself =
            fields.size() > columns_ && fields[symbol_column_].empty() && fields[symbol_column_ + 1].empty();
        if (is_separator_itself) {
            fields.erase(fields.begin() + static_cast<std::ptrdiff_t>(symbol_column_));
        }
        fields.resize((std::max)(fields.size(), columns_));
        const std::optional<std::int64_t> number =
            class_column_ < columns_ ? parse_integer(unquoted(fields[class_column_])) : 0;
        require(number.has_value(), "line ", line + 1, ", ", in_quotes(row), ", has no class number in column ",
                class_column_ + 1);
        const std::string symbol = is_separator_itself ? std::string(1, separator_) : unquoted(fields[symbol_column_]);
        return {*number, symbol.empty() ? " " : symbol};
    }

    std::size_t header_line_;
    char separator_;
    bool is_header_ = false;
    /// A column that the header lacks has this number.
    std::size_t columns_ = 0;
    std::size_t symbol_column_ = 0;
    std::size_t class_column_ = 0;
};

}  // namespace runeline::detail
