// Character, word and sequence error rates.
#pragma once

#include <algorithm>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "runeline/core/index.hpp"
#include "runeline/text/words.hpp"

namespace runeline {

/// The form in which labels and readings are compared: NFC, with one plain space for each gap between words, none at
/// the ends, and no invisible marks.
/// @throws InvalidInput if `text` is not UTF-8.
std::string comparable_text(std::string_view text);

/// The text with the capitals of the Latin, Greek, Cyrillic and Armenian alphabets made small, to compare it in either
/// case.
/// @throws InvalidInput if `text` is not UTF-8.
std::string in_lower_case(std::string_view text);

/// One step of an alignment of two texts, with a character of each in UTF-8. An empty side stands for an insertion
/// or a deletion, and equal sides for a match.
struct CharacterPair {
    std::string truth;
    std::string prediction;
};

/// Aligns the code points of two texts with the fewest edits. Of equal ways it prefers substitutions. The texts are
/// taken as they are; pass each one's `comparable_text` to get the edits that `ErrorRates` counts.
/// @throws InvalidInput if either is not UTF-8, or their lengths multiply to more than 2^30.
std::vector<CharacterPair> align_characters(std::string_view truth, std::string_view prediction);

/// The Levenshtein distance between the code points of two texts, taken as they are.
/// @throws InvalidInput if either is not UTF-8.
Index character_distance(std::string_view truth, std::string_view prediction);

/// Edits of each kind over the length of the truth, so they may exceed 1. An insertion is a symbol that only the
/// prediction has.
struct EditRates {
    double insertions = 0;
    double deletions = 0;
    double substitutions = 0;

    /// The error rate: the sum of the three kinds.
    [[nodiscard]] double total() const { return insertions + deletions + substitutions; }
};

/// How often one character was read as another. An empty side stands for an insertion or a deletion.
struct Confusion {
    std::string truth;
    std::string prediction;
    Index count = 0;
};

/// Adds up error rates over a set. Unless it says otherwise, a rate is all edits over all of the truth.
class ErrorRates {
public:
    /// Counts one sample. Characters are the code points of each side's `comparable_text`, and words are what its
    /// spaces part.
    /// @throws InvalidInput if either text is not UTF-8.
    void add(std::string_view given_truth, std::string_view given_prediction);

    /// The number of samples that were added.
    [[nodiscard]] Index samples() const { return static_cast<Index>(per_sample_.length); }
    /// The character error rate, by kind of edit.
    [[nodiscard]] EditRates characters() const { return characters_.rates(); }
    /// The word error rate, by kind of edit.
    [[nodiscard]] EditRates words() const { return words_.rates(); }
    /// The mean over the samples of each one's character edits over the longer of its truth and its prediction.
    [[nodiscard]] EditRates characters_per_sample() const { return per_sample_.rates(); }

    /// The character error rate (CER), as a fraction.
    [[nodiscard]] double character_error() const { return characters_.rate(characters_.sums.total()); }
    /// The word error rate (WER), as a fraction.
    [[nodiscard]] double word_error() const { return words_.rate(words_.sums.total()); }
    /// The fraction of the samples that have any error.
    [[nodiscard]] double sequence_error() const { return per_sample_.rate(static_cast<double>(wrong_)); }

    /// Up to `most` of the commonest edits of characters, most frequent first.
    [[nodiscard]] std::vector<Confusion> confusions(std::size_t most) const;

private:
    struct Tally {
        EditRates sums;
        std::size_t length = 0;

        [[nodiscard]] double rate(double sum) const {
            return sum / static_cast<double>(std::max<std::size_t>(length, 1));
        }
        [[nodiscard]] EditRates rates() const {
            return {rate(sums.insertions), rate(sums.deletions), rate(sums.substitutions)};
        }
    };

    Tally characters_;
    Tally per_sample_;
    Tally words_;
    Index wrong_ = 0;
    std::map<std::pair<std::string, std::string>, Index> confusions_;
};

}  // namespace runeline

#ifndef RUNELINE_COMPILED
#include "runeline/text/detail/error_rates.ipp"
#endif
