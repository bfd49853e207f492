// How much a language model counts beside the scores.
#pragma once

#include <optional>

namespace runeline {

/// How much a language model counts beside the CTC scores.
struct LanguageModelWeights {
    /// Multiplies the model's natural log-probabilities.
    double weight = 0.5;
    /// Added for each word, or each token of a model of tokens. It offsets the model's liking for short texts.
    double insertion_bonus = 1.5;
    /// Taken off for each word that the model does not know, on top of its "<unk>" probability. Without it, such a
    /// word's probability falls with its length, so that names and numbers are neither bent into words nor run
    /// together; and an unknown token is as probable as an average one.
    std::optional<double> unknown_penalty = {};
    /// Whether a model of words takes the text for a whole sentence, after "<s>" and before "</s>".
    bool sentence_marks = true;
};

}  // namespace runeline
