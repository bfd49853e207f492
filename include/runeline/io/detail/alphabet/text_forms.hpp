// Tells the forms of an alphabet's file apart, and parses those that are plain text.
#pragma once

#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "runeline/io/detail/alphabet/rows.hpp"
#include "runeline/io/detail/alphabet/table.hpp"
#include "runeline/io/text_file.hpp"
#include "runeline/text/detail/normal_form.hpp"
#include "runeline/text/detail/token_text.hpp"

namespace runeline::detail {

inline constexpr std::size_t max_alphabet_bytes = std::size_t{64} << 20U;

/// Numbers are classes if they are all different and run from 0, or from 1 without falling. After a space they are also
/// classes unless they fall as counts do, so that a mistake in them gets its own message.
inline bool are_class_numbers(const NumberedLines& lines) {
    std::vector<std::int64_t> numbers(lines.entries.size());
    std::transform(lines.entries.begin(), lines.entries.end(), numbers.begin(),
                   [](const NumberedSymbol& entry) { return entry.number; });
    const bool falling = numbers.size() > 1 && std::is_sorted(numbers.rbegin(), numbers.rend());
    const bool are_counts = falling && numbers[0] > count_of(numbers);
    std::sort(numbers.begin(), numbers.end());
    const bool consecutive = std::adjacent_find(numbers.begin(), numbers.end(),
                                                [](auto one, auto next) { return next != one + 1; }) == numbers.end();
    return (lines.follow_spaces && !are_counts) || (consecutive && (numbers[0] == 0 || (!falling && numbers[0] == 1)));
}

/// fairseq's dictionaries leave out four special tokens, of which the first is the blank. SentencePiece's have scores.
inline Alphabet alphabet_of_numbered(NumberedLines lines, Index class_count, std::optional<Label> blank) {
    Symbols symbols(lines.entries.size());
    std::transform(lines.entries.begin(), lines.entries.end(), symbols.begin(),
                   [](const NumberedSymbol& entry) { return entry.symbol; });
    for (const std::string& symbol : symbols) {
        require(symbol.find('\t') == std::string::npos, in_quotes(symbol), " is not a symbol and a number");
    }
    const auto is_numbered_zero = [](const NumberedSymbol& entry) { return entry.number == 0; };
    const bool is_numbered_from_zero = std::count_if(lines.entries.begin(), lines.entries.end(), is_numbered_zero) == 1;
    if (lines.follow_spaces && class_count == count_of(symbols) + 4 && !is_numbered_from_zero) {
        symbols.insert(symbols.begin(), {"<s>", "<pad>", "</s>", "<unk>"});
        return alphabet_of_list(std::move(symbols), class_count, blank.value_or(0), true);
    }
    if (are_class_numbers(lines)) {
        return alphabet_of_numbers(std::move(lines.entries), class_count, blank, false);
    }
    if (lines.entries.back().number < 0 && has_marks(symbols)) {
        return alphabet_of_pieces(std::move(symbols), class_count, blank);
    }
    clean_symbols(symbols);
    return alphabet_of_list(std::move(symbols), class_count, blank);
}

/// Two symbols short of the classes is PaddleOCR's form, whose space comes last. It is also what is left when an editor
/// trims the line that held the space, and every later letter would then be its neighbour.
inline void reject_trimmed_space(const Symbols& lines, std::size_t lines_above, const Symbols& symbols,
                                 Index class_count) {
    const auto gap = std::find(lines.begin(), lines.end(), "");
    const auto is_filled = [](const std::string& line) { return !line.empty(); };
    const auto end = std::find_if(lines.rbegin(), lines.rend(), is_filled).base();
    const bool has_one_gap = std::count(lines.begin(), end, "") == 1;
    if (class_count == count_of(symbols) + 2 && has_one_gap && !lists(symbols, " ")) {
        throw_invalid(
            "line ", lines_above + to_size(gap - lines.begin()) + 1,
            " is empty, and the file is one symbol short. If that line held the space, put it back; if the space "
            "comes last, as in PaddleOCR, delete the line");
    }
}

/// A long first line above single characters may be a title, or a symbol. Only as the blank does it not matter which.
inline void reject_unknown_heading(const Symbols& symbols, Index class_count, std::optional<Label> blank) {
    const bool is_the_blank = count_of(symbols) == class_count && blank.value_or(0) == 0 && !lists_blank(symbols);
    const bool stands_out = symbols.size() > 5 && symbols[0].size() > 3 && !is_one_character(composed(symbols[0])) &&
                            !is_special_token(symbols[0]) &&
                            std::all_of(symbols.begin() + 1, symbols.end(), is_one_character);
    require(!stands_out || is_the_blank, "its first line, ", in_quotes(symbols[0]),
            ", may be a title or a symbol. Delete a title, write a blank or a space as <blank> or <space>, or give "
            "the symbols as a JSON list");
}

inline Alphabet parse_alphabet(std::string_view text, Index class_count, std::optional<Label> blank) {
    Symbols lines = split_lines(text);
    if (const std::optional<AlphabetTable> table = AlphabetTable::find(lines)) {
        return table->read(lines, class_count, blank);
    }
    drop_further_columns(lines);
    const std::size_t headings = count_headings(lines);
    lines.erase(lines.begin(), lines.begin() + static_cast<std::ptrdiff_t>(headings));
    if (NumberedLines numbered = numbered_lines(lines); !numbered.entries.empty()) {
        return alphabet_of_numbered(std::move(numbered), class_count, blank);
    }
    reject_some_numbered(lines, headings);
    Symbols symbols = lines;
    std::erase(symbols, std::string());
    if (symbols.size() == 1 && class_count != 2) {
        symbols = characters_of(symbols[0]);
    }
    clean_symbols(symbols);
    require(!symbols.empty(), "it lists no symbols");
    reject_trimmed_space(lines, headings, symbols, class_count);
    reject_unknown_heading(symbols, class_count, blank);
    return alphabet_of_list(std::move(symbols), class_count, blank);
}

/// A key and a colon that end a line, with a list or further keys below.
inline bool looks_like_yaml(std::string_view text) {
    bool follows_key = false;
    while (!text.empty()) {
        const std::string_view line = take_line(text);
        if (follows_key && (line.starts_with("- ") || (line.starts_with("  ") && !trimmed(line).empty()))) {
            return true;
        }
        const std::size_t colon = line.find(':');
        const bool is_key = colon != std::string_view::npos && colon > 2;
        if (is_key && line.substr(colon).starts_with(": [")) {
            return true;
        }
        follows_key = is_key && trimmed(line.substr(colon)) == ":";
    }
    return false;
}

/// A SentencePiece model starts with a piece, as field 1, whose text is its own field 1 and is followed by its score.
inline bool looks_like_sentencepiece(std::string_view bytes) {
    const std::size_t score = bytes.size() < 4 ? bytes.size() : 4U + static_cast<unsigned char>(bytes[3]);
    return score < bytes.size() && bytes[0] == '\x0A' && bytes[2] == '\x0A' && bytes[score] == '\x15';
}

/// "{" or "[" alone on the first line is JSON only if a quoted string follows.
inline bool looks_like_json(std::string_view text) {
    const std::size_t first = text.find_first_not_of(" \t\r\n");
    const std::size_t second = first == std::string_view::npos ? first : text.find_first_not_of(" \t\r\n", first + 1);
    return second != std::string_view::npos && (text[first] == '{' || text[first] == '[') && text[second] == '"' &&
           text.find('"', second + 1) < text.find_first_of("\r\n", second);
}

inline std::string read_alphabet_text(const std::filesystem::path& path, const TextEncoding& encoding = {}) {
    return decode_text(read_file(path, max_alphabet_bytes), path_text(path), encoding);
}

}  // namespace runeline::detail
