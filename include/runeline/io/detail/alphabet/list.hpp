// Fits a list of symbols, plain or numbered, to the classes of some scores.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "runeline/io/alphabet_list.hpp"
#include "runeline/text/alphabet.hpp"
#include "runeline/text/detail/letters.hpp"
#include "runeline/text/detail/token_text.hpp"
#include "runeline/text/number.hpp"

namespace runeline::detail {

using Symbols = std::vector<std::string>;

struct NumberedSymbol {
    std::int64_t number = 0;
    std::string symbol;
};

inline bool lists(const Symbols& symbols, std::string_view symbol) {
    return std::find(symbols.begin(), symbols.end(), symbol) != symbols.end();
}

inline std::optional<Label> named_blank(const Symbols& symbols) {
    for (const std::string_view name : blank_names) {
        const auto found = std::find_if(symbols.begin(), symbols.end(),
                                        [&](const std::string& symbol) { return has_name(symbol, name); });
        if (found != symbols.end()) {
            return static_cast<Label>(found - symbols.begin());
        }
    }
    return std::nullopt;
}

inline bool lists_blank(const Symbols& symbols) {
    return named_blank(symbols) || std::count(symbols.begin(), symbols.end(), "") == 1;
}

/// Whether some symbols are plainly not what they spell.
inline bool has_marks(const Symbols& symbols) {
    const auto is_marked = [](const std::string& symbol) {
        return (symbol.size() > word_start_mark.size() && symbol.find(word_start_mark) != std::string::npos) ||
               names_space(symbol) || byte_of_token(symbol);
    };
    return std::any_of(symbols.begin(), symbols.end(), is_marked) || TokenConventions(symbols).marks_sub_words();
}

/// Whether a lone "|" or "▁" is the space, as it is among a speech model's letters. Beside a space, or in an alphabet
/// for print, it is itself.
inline bool has_word_delimiter(const Symbols& symbols) {
    const auto is_of_print = [](const std::string& symbol) {
        return symbol == " " || symbol == "\u2582" || symbol == "{" || symbol == "\\" || symbol == "~" || symbol == "@";
    };
    CaseCensus census;
    bool has_letters = false;
    for (const std::string& symbol : symbols) {
        const char32_t first = symbol.empty() || is_special_token(symbol) ? U' ' : first_code_point(symbol).value;
        census.add(first);
        has_letters = has_letters || (continues_word(first) && !is_digit(first));
    }
    const bool is_like_speech = has_letters && !census.is_mixed();
    return std::none_of(symbols.begin(), symbols.end(), is_of_print) &&
           (lists(symbols, word_start_mark) || (lists(symbols, "|") && is_like_speech));
}

[[noreturn]] inline void reject_size(std::size_t listed, Index class_count) {
    throw_invalid("it lists ", listed, " symbols, but the scores have ", class_count, " classes, which takes ",
                  class_count - 1, " symbols and the blank");
}

/// Fits a list of every class, of all but the blank, or in PaddleOCR's form, which always adds a space.
inline Alphabet alphabet_of_list(Symbols symbols, Index class_count, std::optional<Label> given_blank,
                                 bool are_tokens = false) {
    const Index listed = count_of(symbols);
    class_count = class_count == classes_as_listed ? listed + (lists_blank(symbols) ? 0 : 1) : class_count;
    const std::optional<Label> named = listed == class_count ? named_blank(symbols) : std::nullopt;
    const auto unnamed = static_cast<Label>(std::find(symbols.begin(), symbols.end(), "") - symbols.begin());
    const Label blank = given_blank.value_or(listed == class_count && unnamed < listed ? unnamed : named.value_or(0));
    require(blank >= 0 && blank < class_count, "the blank index ", blank, " is outside the ", class_count, " classes");
    are_tokens = are_tokens || named || has_marks(symbols);
    if (listed == class_count) {
        symbols.erase(symbols.begin() + blank);
    } else if (listed == class_count - 2 && blank == 0 && !are_tokens) {
        symbols.emplace_back(" ");
    } else if (listed != class_count - 1) {
        reject_size(symbols.size(), class_count);
    }
    are_tokens =
        are_tokens || has_word_delimiter(symbols) || std::any_of(symbols.begin(), symbols.end(), names_unknown);
    return are_tokens ? Alphabet::of_tokens(std::move(symbols), blank) : Alphabet(std::move(symbols), blank);
}

/// A tokeniser's pieces keep their numbers, so a blank that is not among them comes last.
inline Alphabet alphabet_of_pieces(Symbols pieces, Index class_count, std::optional<Label> blank) {
    const bool adds_blank = class_count == classes_as_listed ? !lists_blank(pieces) : class_count > count_of(pieces);
    blank = !blank && adds_blank ? static_cast<Label>(pieces.size()) : blank;
    return alphabet_of_list(std::move(pieces), class_count, blank, true);
}

/// The one class without a symbol is the blank. Special tokens and k2's "#0" may lie past the last class.
inline Alphabet alphabet_of_numbers(std::vector<NumberedSymbol> entries, Index class_count, std::optional<Label> blank,
                                    bool are_tokens) {
    if (class_count == classes_as_listed) {
        const auto is_blank = [](const NumberedSymbol& entry) { return lists_blank({entry.symbol}); };
        class_count = count_of(entries) + (std::any_of(entries.begin(), entries.end(), is_blank) ? 0 : 1);
    }
    std::erase_if(entries, [&](const NumberedSymbol& entry) {
        const bool disambiguates = entry.symbol.starts_with('#') && parse_integer(entry.symbol.substr(1));
        return entry.number >= class_count && (is_special_token(entry.symbol) || disambiguates);
    });
    if (count_of(entries) != class_count && count_of(entries) != class_count - 1) {
        reject_size(entries.size(), class_count);
    }
    Symbols symbols(to_size(class_count));
    for (NumberedSymbol& entry : entries) {
        require(entry.number >= 0 && entry.number < class_count, in_quotes(entry.symbol), " has the number ",
                entry.number, ", but the scores have ", class_count, " classes");
        std::string& place = symbols[to_size(entry.number)];
        require(place.empty(), in_quotes(place), " and ", in_quotes(entry.symbol), " both have the number ",
                entry.number);
        place = std::move(entry.symbol);
    }
    if (const auto gap = std::find(symbols.begin(), symbols.end(), ""); gap != symbols.end()) {
        const auto unnamed = static_cast<Label>(gap - symbols.begin());
        require(blank.value_or(unnamed) == unnamed, "class ", unnamed,
                " has no symbol, so it must be the blank, not class ", blank.value_or(0));
        blank = unnamed;
    }
    return alphabet_of_list(std::move(symbols), class_count, blank, are_tokens);
}

}  // namespace runeline::detail
