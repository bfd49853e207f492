// What CTC scores, targets and the loss mean.
#pragma once

#include <algorithm>
#include <span>

#include "runeline/text/alphabet.hpp"

namespace runeline {

/// What the numbers in a frame of CTC scores are.
enum class ScoreKind {
    /// Unnormalised scores, to which the decoder applies a softmax.
    logits,
    /// Normalised logarithms, which saves the work of a softmax.
    log_probabilities,
    /// Numbers from 0 to 1.
    probabilities,
    /// Probabilities if the first frames are distributions. Else logits, which is right for log-probabilities too.
    automatic
};

/// The fewest frames that can spell `labels`: one each, and a blank between equal neighbours.
inline Index frames_needed(std::span<const Label> labels) {
    Index frames = detail::count_of(labels);
    for (std::size_t position = 1; position < labels.size(); ++position) {
        frames += labels[position] == labels[position - 1] ? 1 : 0;
    }
    return frames;
}

namespace detail {

inline void check_blank(Label blank, Index classes) {
    require(blank >= 0 && blank < classes, "the blank index ", blank, " is outside the ", classes,
            " classes of the scores");
}

inline void check_target(std::span<const Label> labels, Index item, Label blank, Index classes) {
    for (const Label label : labels) {
        require(label >= 0 && label < classes, "the target of item ", item, " holds class ", label,
                ", but the scores have ", classes, " classes");
        require(label != blank, "the target of item ", item, " holds the blank (class ", blank,
                "); number the symbols around the blank");
    }
}

/// What a CTC loss compares logits with. The loss of each item is minus the log-probability of its target, from logits.
/// A target that does not fit its frames gives an infinite loss and a zero gradient. Devices overload
/// `ctc_workspace_bytes` and `run_ctc_loss`.
struct CtcTargets {
    /// One target for each item, in the host's memory.
    std::span<const Labels> targets;
    Label blank = 0;

    /// The longest target that fits in `frames`. No targets stand for the longest that can.
    [[nodiscard]] Index longest_within(Index frames) const {
        Index longest = targets.empty() ? frames : 0;
        for (const Labels& target : targets) {
            longest = (std::max)(longest, count_of(target));
        }
        return (std::min)(longest, frames);
    }
};

}  // namespace detail
}  // namespace runeline
