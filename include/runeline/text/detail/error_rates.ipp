// Counts the edits between texts.
#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "runeline/text/detail/edits.hpp"
#include "runeline/text/detail/letters.hpp"
#include "runeline/text/detail/visible_text.hpp"
#include "runeline/text/error_rates.hpp"

namespace runeline {

namespace detail {

inline std::vector<CharacterPair> pairs_of(const std::vector<Edit>& edits, std::u32string_view truth,
                                           std::u32string_view prediction) {
    std::vector<CharacterPair> pairs;
    for (const Edit edit : edits) {
        const std::size_t expected = edit == Edit::insertion ? 0 : 1;
        const std::size_t found = edit == Edit::deletion ? 0 : 1;
        pairs.push_back({encode_utf8(truth.substr(0, expected)), encode_utf8(prediction.substr(0, found))});
        truth.remove_prefix(expected);
        prediction.remove_prefix(found);
    }
    return pairs;
}

inline void count_edits(const std::vector<Edit>& edits, double weight, EditRates& sums) {
    for (const Edit edit : edits) {
        sums.insertions += edit == Edit::insertion ? weight : 0;
        sums.deletions += edit == Edit::deletion ? weight : 0;
        sums.substitutions += edit == Edit::substitution ? weight : 0;
    }
}

}  // namespace detail

RUNELINE_API std::string comparable_text(std::string_view text) {
    std::string shown = detail::visible_text(text);
    const auto are_spaces = [](char one, char next) { return one == ' ' && next == ' '; };
    shown.erase(std::unique(shown.begin(), shown.end(), are_spaces), shown.end());
    return shown;
}

RUNELINE_API std::string in_lower_case(std::string_view text) {
    std::u32string characters = decode_utf8(text);
    std::transform(characters.begin(), characters.end(), characters.begin(), detail::lower_case);
    return encode_utf8(characters);
}

RUNELINE_API std::vector<CharacterPair> align_characters(std::string_view truth, std::string_view prediction) {
    const std::u32string expected = decode_utf8(truth);
    const std::u32string found = decode_utf8(prediction);
    return detail::pairs_of(detail::edits_between(expected, found), expected, found);
}

RUNELINE_API Index character_distance(std::string_view truth, std::string_view prediction) {
    return detail::edit_distance(decode_utf8(truth), decode_utf8(prediction));
}

RUNELINE_API void ErrorRates::add(std::string_view given_truth, std::string_view given_prediction) {
    const std::string truth = comparable_text(given_truth);
    const std::string prediction = comparable_text(given_prediction);
    const std::u32string expected = decode_utf8(truth);
    const std::u32string found = decode_utf8(prediction);
    const std::vector<detail::Edit> edits = detail::edits_between(expected, found);
    const std::vector<std::string_view> words = split_words(truth);
    const std::size_t longer = std::max<std::size_t>({expected.size(), found.size(), 1});
    detail::count_edits(edits, 1, characters_.sums);
    detail::count_edits(edits, 1 / static_cast<double>(longer), per_sample_.sums);
    detail::count_edits(detail::edits_between(words, split_words(prediction)), 1, words_.sums);
    characters_.length += expected.size();
    per_sample_.length += 1;
    words_.length += words.size();
    for (const CharacterPair& pair : detail::pairs_of(edits, expected, found)) {
        if (pair.truth != pair.prediction) {
            ++confusions_[{pair.truth, pair.prediction}];
        }
    }
    wrong_ += truth == prediction ? 0 : 1;
}

RUNELINE_API std::vector<Confusion> ErrorRates::confusions(std::size_t most) const {
    std::vector<Confusion> all;
    for (const auto& [pair, count] : confusions_) {
        all.push_back({pair.first, pair.second, count});
    }
    std::stable_sort(all.begin(), all.end(),
                     [](const Confusion& one, const Confusion& other) { return one.count > other.count; });
    all.resize((std::min)(all.size(), most));
    return all;
}

}  // namespace runeline
