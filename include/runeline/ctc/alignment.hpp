// Forced alignment: the most probable path that spells a known transcript.
#pragma once

#include <algorithm>
#include <span>
#include <string>
#include <type_traits>
#include <vector>

#include "runeline/ops/decoding.hpp"

namespace runeline {

/// A word's frames, from `start` up to but not including `end`.
struct AlignedWord {
    std::string text;
    Index start = 0;
    Index end = 0;
    /// The confidence of the word's least certain token.
    double confidence = 1;
};

/// The most probable path that spells a transcript.
struct Alignment {
    std::vector<AlignedToken> tokens;
    /// The natural logarithm of the path's probability.
    double log_prob = 0;
    /// Each of a text's words as it is written. Empty if labels were aligned.
    std::vector<AlignedWord> words = {};

    /// The tokens' labels, in order.
    [[nodiscard]] Labels labels() const {
        Labels all(tokens.size());
        std::transform(tokens.begin(), tokens.end(), all.begin(),
                       [](const AlignedToken& token) { return token.label; });
        return all;
    }
};

/// Groups tokens into the words that white space parts.
std::vector<AlignedWord> words_of(std::span<const AlignedToken> tokens, const Alphabet& alphabet);

namespace detail {

/// Aligns labels with scores of `float`, `Half` or `BFloat16`.
template <class T>
Alignment align_labels(const View<const T>& scores, std::span<const Label> labels, Label blank, ScoreKind input);

}  // namespace detail

/// Aligns `labels` with [T, classes] scores on the host, less their padding. Time and memory grow in step with the
/// frames. The path is the best of all while frames times labels are at most 2^31, and past that the best that keeps
/// near to where the scores plainly spell the labels.
/// @throws InvalidInput if a score or label is invalid, or the labels need more frames than there are.
template <class T>
Alignment align(const View<T>& scores, std::span<const Label> labels, Label blank = 0,
                ScoreKind input = ScoreKind::automatic) {
    return detail::align_labels<std::remove_const_t<T>>(scores, labels, blank, input);
}

}  // namespace runeline

#ifndef RUNELINE_COMPILED
#include "runeline/ctc/detail/alignment.ipp"
#endif
