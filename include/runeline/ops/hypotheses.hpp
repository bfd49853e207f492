// What CTC decoding gives, on any device.
#pragma once

#include <optional>
#include <span>

#include "runeline/text/alphabet.hpp"

namespace runeline {

/// One label's frames, from `start` up to but not including `end`.
struct AlignedToken {
    Label label = 0;
    Index start = 0;
    Index end = 0;
    /// The first of those frames at which the label is most probable, and its probability there.
    Index peak = 0;
    double confidence = 0;
};

/// One reading of an item. Its spans point into the decoder that gave it.
struct Hypothesis {
    std::span<const Label> labels;
    /// The natural logarithm of the probability that the scores give it: of the one best path when greedy, else of all
    /// paths that the beam kept. A decoder that has the alphabet counts those of every spelling of the text, and
    /// `labels` is then the best spelling.
    double log_prob = 0;
    /// What the scorer adds.
    double scorer_score = 0;
    /// One for each label, on the best of those paths. Empty unless `DecoderOptions::timings` is set.
    std::span<const AlignedToken> tokens = {};

    /// What hypotheses are ranked by.
    [[nodiscard]] double score() const { return log_prob + scorer_score; }
};

/// One item's hypotheses, best first. Without a scorer there is always at least one.
///
/// Under a constraint that the unconstrained best does not meet, those less than `min_match` times as probable as it
/// are left out. An empty list then means "no match".
struct Hypotheses : std::span<const Hypothesis> {
    /// Under a constraint, the best hypothesis without any scorer.
    std::optional<Hypothesis> unconstrained = {};
};

}  // namespace runeline
