// What CTC decoding takes, on any device.
#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <span>
#include <type_traits>
#include <utility>

#include "runeline/core/half.hpp"
#include "runeline/core/view.hpp"
#include "runeline/ops/ctc.hpp"
#include "runeline/ops/detail/hypothesis_list.hpp"
#include "runeline/ops/hypotheses.hpp"
#include "runeline/ops/scorer.hpp"

namespace runeline {

/// The widest beam on the CPU.
inline constexpr int max_beam = 4096;

/// Lossy shortcuts for a beam search. All are off by default.
struct Pruning {
    /// A class less probable than this starts no new prefix, unless it is the frame's best.
    double token_cutoff = 0;
    /// No new prefix starts in a frame whose blank is more probable than this, which is at least 0.5.
    double blank_skip = 1;
    /// A prefix whose score is this far below the best one's is dropped.
    double margin = std::numeric_limits<double>::infinity();
};

/// The settings of a `Decoder` or a `DecoderStream`.
struct DecoderOptions {
    /// The prefixes kept from frame to frame, up to `max_beam`. 0 is greedy decoding: the best class of each frame.
    int beam = 0;
    /// The most hypotheses per item; at most `beam`, and 1 for greedy decoding.
    int n_best = 1;
    /// The class of the CTC blank.
    Label blank = 0;
    ScoreKind input = ScoreKind::automatic;
    /// Whether each token's frames and confidence are found too.
    bool timings = false;
    Pruning pruning = {};
};

namespace detail {

RUNELINE_HOST_DEVICE inline bool limits_extensions(const Pruning& pruning) {
    return pruning.token_cutoff > 0 || pruning.blank_skip < 1;
}

/// As a share of the best class's probability, what a class needs to start a prefix. Above 1 if none may.
RUNELINE_HOST_DEVICE inline double least_weight_of(const Pruning& pruning, double best_log_prob, double blank_weight) {
    const double best = std::exp(best_log_prob);
    if (pruning.blank_skip < 1 && blank_weight * best > pruning.blank_skip) {
        return 2;
    }
    return pruning.token_cutoff < best ? pruning.token_cutoff / best : 1;
}

/// A device's CTC search. Each device specialises it, with a constructor from the device and the options, and
///
///     void decode(DecoderOptions&, const Scorer&, Ragged<const T, Space>&, std::span<ItemResults>)
///
/// for scores of [N, T, classes] whose extents and lengths have been checked. It leaves in its arguments the kind and
/// the lengths that a `ScoreSurvey` finds. Unless its `finds_timings` is true, it also has
/// `log_probabilities(options, scores, item, columns)`, which fetches some classes of the scores just decoded.
template <class Device, class Scorer>
class DecodeEngine;

DecoderOptions checked_options(const DecoderOptions& options);

/// Where a constraint may drop hypotheses, or several may spell one text, a search hands over its whole beam, and the
/// list is cut afterwards.
template <class Scorer>
DecoderOptions search_options(DecoderOptions options, const Scorer& scorer, const Alphabet* alphabet) {
    const bool drops = min_match_of(scorer).value_or(0) > 0 || reviews_matches(scorer);
    if (drops || (alphabet != nullptr && alphabet->has_several_spellings())) {
        options.n_best = (std::max)(options.beam, 1);
    }
    return options;
}

template <class Scorer>
void check_beam_for(const Scorer& scorer, const DecoderOptions& options) {
    require(options.beam > 0 || is_empty(scorer),
            "a scorer needs a beam, since greedy decoding has no choices to weigh; try 32");
}

void check_alphabet_blank(const Alphabet& alphabet, const DecoderOptions& options);

void check_alphabet_size(const Alphabet* alphabet, Index class_count);

/// Items without frames take no room in a file, but each gets a result.
inline constexpr Index max_items = Index{1} << 22U;

template <class T, class Space>
Index frames_of(const Ragged<T, Space>& scores, Index item) {
    return scores.lengths.empty() ? scores.values.extent(1) : scores.lengths[to_size(item)];
}

/// Swaps the last two axes if only the one before the last has the alphabet's size, as in [N, classes, T].
template <class T, class Space>
View<T, Space> with_classes_last(const View<T, Space>& scores, Index class_count) {
    const int last = scores.rank() - 1;
    if (last < 1 || scores.extent(last) == class_count || scores.extent(last - 1) != class_count) {
        return scores;
    }
    return transposed(scores, last - 1, last);
}

/// The scores as [N, T, classes], after checking their extents, lengths and blank.
template <class T, class Space>
Ragged<T, Space> checked_scores(Ragged<T, Space> scores, Label blank) {
    using Score = std::remove_const_t<T>;
    static_assert(std::is_same_v<Score, float> || std::is_same_v<Score, Half> || std::is_same_v<Score, BFloat16>,
                  "CTC scores must be float, Half or BFloat16");
    const View<T, Space> view = scores.values;
    if (view.rank() == 2) {
        scores.values = {
            view.data(), {1, view.extent(0), view.extent(1)}, {0, view.stride(0), view.stride(1)}, view.space()};
    } else if (view.rank() != 3) {
        throw_invalid("scores must be [frames, classes] or [items, frames, classes], got ",
                      extents_text(view.extents()));
    }
    const Extents& extents = scores.values.extents();
    require(extents[0] <= max_items, "a batch has at most ", max_items, " items, got ", extents[0]);
    require(extents[1] <= INT32_MAX && extents[2] <= INT32_MAX, "scores have at most ", INT32_MAX,
            " frames and classes");
    check_blank(blank, extents[2]);
    require(scores.lengths.empty() || count_of(scores.lengths) == extents[0], "got ", scores.lengths.size(),
            " lengths for ", extents[0], " items");
    for (std::size_t item = 0; item < scores.lengths.size(); ++item) {
        require(scores.lengths[item] >= 0 && scores.lengths[item] <= extents[1], "item ", item, " has a length of ",
                scores.lengths[item], ", but the scores have ", extents[1], " frames");
    }
    return scores;
}

/// Log-probabilities and probabilities may pass their bound by this much, for rounding to half precision.
inline constexpr float score_tolerance = 0.01F;

/// Why a score cannot be of its declared kind, or null if it can.
inline const char* fault_of(float score, ScoreKind kind) {
    if (std::isnan(score)) {
        return "the network has diverged, or a logarithm was taken of negative logits";
    }
    if (std::isinf(score) && score > 0) {
        return "the network has overflowed, or the scores are negated log-probabilities";
    }
    if (kind == ScoreKind::probabilities && score < 0) {
        return "probabilities are never negative; these look like logits or log-probabilities";
    }
    if (kind == ScoreKind::probabilities && score > 1 + score_tolerance) {
        return "probabilities are at most 1; these look like logits";
    }
    if (kind == ScoreKind::log_probabilities && score > score_tolerance) {
        return "log-probabilities are at most 0; these look like logits or probabilities";
    }
    return nullptr;
}

/// Throws if a frame holds a score that its kind rules out, or leaves no class possible. A stream's item is -1.
void check_frame(std::span<const float> scores, ScoreKind kind, Index item, Index frame);

}  // namespace detail
}  // namespace runeline

#ifndef RUNELINE_COMPILED
#include "runeline/ops/detail/decoding.ipp"
#endif
