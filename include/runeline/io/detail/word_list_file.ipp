// Turns the rows of a word list into a lexicon or hot words.
#pragma once

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "runeline/io/detail/text/word_rows.hpp"
#include "runeline/io/text_file.hpp"
#include "runeline/io/word_list_file.hpp"

namespace runeline {
namespace detail {

inline bool is_hot_word_weight(std::optional<double> number) {
    return number && std::abs(*number) <= max_weight;
}

inline std::vector<WordRow> read_word_rows(const std::filesystem::path& path) {
    const std::vector<std::string> lines = read_lines(path);
    return with_file_name(path_text(path), [&] { return word_rows_of(lines); });
}

/// A number after a space may end a name, as in "Apollo 11" or "route 66". It is a weight only if it is of a usual size
/// and either has a sign or a fraction, or follows a word of one case.
inline bool is_plainly_a_weight(const WordRow& row) {
    constexpr double most_usual_weight = 20;
    CaseCensus census;
    for (const char32_t character : decode_utf8(row.text)) {
        census.add(character);
    }
    return std::abs(row.number().value_or(0)) <= most_usual_weight &&
           (row.rest.find_first_of("+-.") != std::string::npos || !census.is_mixed());
}

/// A file of one such row is a phrase.
inline void settle_numbers_after_spaces(std::vector<WordRow>& rows, const std::string& name) {
    for (WordRow& row : rows) {
        if (row.separator != ' ' || is_plainly_a_weight(row)) {
            continue;
        }
        if (rows.size() > 1) {
            throw_file_error(
                message(name, ":", row.line), "the number in ", in_quotes(row.whole),
                " may be a weight or part of the phrase. Put a tab, a colon or a comma before each weight; a "
                "phrase that ends in a number then needs a weight of its own");
        }
        row.join();
        row.text = single_spaced(row.text);
    }
}

/// A comma and a space may belong to a phrase, as in "Smith, John", unless the file has only this row.
inline bool lists_several_phrases(const WordRow& row, std::size_t rows) {
    return row.whole[0] != '"' && (rows == 1 || row.text.find(", ") == std::string::npos);
}

/// Whether a row is a word and its letters, such as "dog d o g |", as flashlight's lexicons have it.
inline bool is_word_and_spelling(const std::vector<std::string_view>& parts) {
    std::string joined;
    std::for_each(parts.begin() + (parts.empty() ? 0 : 1), parts.end(), [&](std::string_view part) { joined += part; });
    return parts.size() > 1 && joined == parts[0];
}

}  // namespace detail

RUNELINE_API std::vector<std::string> read_lexicon(const std::filesystem::path& path) {
    std::vector<std::string> words;
    for (const detail::WordRow& row : detail::read_word_rows(path)) {
        for (const std::string& item : detail::items_of_list(row.text)) {
            const std::vector<std::string_view> parts = split_words(item);
            words.insert(words.end(), parts.begin(),
                         detail::is_word_and_spelling(parts) ? parts.begin() + 1 : parts.end());
        }
    }
    if (words.empty()) {
        throw_file_error(path_text(path), "it holds no word");
    }
    return words;
}

RUNELINE_API std::vector<HotWord> read_hot_words(const std::filesystem::path& path, std::optional<double> weight) {
    std::vector<detail::WordRow> rows = detail::read_word_rows(path);
    detail::settle_numbers_after_spaces(rows, path_text(path));
    std::vector<HotWord> words;
    for (const detail::WordRow& row : rows) {
        if (row.separator != 0 && !detail::is_hot_word_weight(row.number())) {
            throw_file_error(message(path_text(path), ":", row.line), "expected a weight from -100 to 100 after ",
                             in_quotes(row.text), ", got ", in_quotes(row.rest));
        }
        const std::vector<std::string> phrases =
            detail::lists_several_phrases(row, rows.size()) ? detail::items_of_list(row.text) : std::vector{row.text};
        if (row.separator != 0 && row.separator != '\t' && phrases.size() > 1) {
            throw_file_error(message(path_text(path), ":", row.line),
                             "this row has several words and a weight; give each word a line of its own");
        }
        for (const std::string& text : row.separator == 0 ? phrases : std::vector{row.text}) {
            words.push_back({text, row.separator == 0 ? weight : row.number()});
        }
    }
    return words;
}

}  // namespace runeline
