// What a recogniser makes of one line.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "runeline/ctc/alignment.hpp"

namespace runeline {

/// A character or a word, and the columns of the line's image that it is read from.
struct PlacedText {
    std::string text;
    double left = 0;
    double right = 0;
    /// Its probability at its best frame. A word has its least certain character's.
    double confidence = 0;
};

/// A hypothesis as text, with the log-probability of its paths and what a scorer added.
struct ScoredText {
    std::string text;
    double log_prob = 0;
    double scorer_score = 0;

    /// What hypotheses are ranked by.
    [[nodiscard]] double score() const { return log_prob + scorer_score; }
};

/// The text that a line would have without any scorer.
struct UnconstrainedReading {
    std::string text;
    double confidence = 0;
};

/// What a recogniser makes of one line. Its texts, characters and words are in logical order, in which a right-to-left
/// line starts at the right.
struct Reading {
    std::string text;
    /// The probability that the model gives this whole text, over all of its alignments.
    double confidence = 0;
    /// False if no text met the constraint. The text is then empty, and the confidence 0.
    bool matched = true;
    /// Under a constraint, the best reading without any scorer.
    std::optional<UnconstrainedReading> unconstrained = {};
    /// Up to `RecognizerOptions::n_best` hypotheses, this reading first.
    std::vector<ScoredText> hypotheses = {};
    /// Empty unless `RecognizerOptions::positions` is set. There is a character for each label.
    std::vector<PlacedText> characters = {};
    std::vector<PlacedText> words = {};
};

}  // namespace runeline
