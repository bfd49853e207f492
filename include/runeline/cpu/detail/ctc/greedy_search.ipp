// The bodies of `GreedySearch`.
#pragma once

#include <algorithm>
#include <cmath>
#include <utility>

#include "runeline/cpu/detail/ctc/greedy_search.hpp"
#include "runeline/cpu/detail/ctc/narrow_rows.hpp"

namespace runeline::detail {

RUNELINE_API void GreedySearch::restart(const DecoderOptions& options) {
    blank_ = options.blank;
    previous_ = options.blank;
    timed_ = options.timings;
    kind_ = options.input;
    log_prob_ = 0;
    product_ = 1;
    labels_.clear();
    tokens_.clear();
}

RUNELINE_API void GreedySearch::advance(const FrameReader& frame, Index position) {
    const Label label = frame.best_class();
    const bool is_new = label != std::exchange(previous_, label) && label != blank_;
    log_prob_ += frame.log_scale();
    if (is_new) {
        labels_.push_back(label);
    }
    if (timed_ && label != blank_) {
        prolong(is_new ? tokens_.emplace_back(AlignedToken{label, position}) : tokens_.back(), position,
                std::exp(frame.log_scale()));
    }
}

RUNELINE_API Index GreedySearch::advance_narrow(InstructionSet set, const float* scores, Index frame_stride,
                                                Index frames, Index classes) {
    NarrowSummaries found;
    Index done = 0;
    for (Index count = 0; done < frames && !timed_ && classes <= NarrowRowPolicy::most_classes; done += count) {
        count = (std::min)(frames - done, NarrowRowPolicy::frames);
        if (!run_kernel<SummarizeNarrowRows>(
                set,
                SummarizeNarrowRows{scores + done * frame_stride, frame_stride, count, frames - done, classes, kind_},
                &found)) {
            break;
        }
        add_frames(found, to_size(count));
    }
    return done;
}

/// The order of the operations is that of the frames, however those come in chunks. One loop does both jobs, since each
/// waits for its own last step.
RUNELINE_API void GreedySearch::add_frames(NarrowSummaries& found, std::size_t count) {
    const bool adds = kind_ == ScoreKind::log_probabilities;
    const Label blank = blank_;
    Label previous = previous_;
    double total = adds ? log_prob_ : product_;
    std::size_t kept = 0;
    for (std::size_t frame = 0; frame < count; ++frame) {
        const Label label = found.best[kept] = found.best[frame];
        kept += static_cast<std::size_t>(label != std::exchange(previous, label)) &
                static_cast<std::size_t>(label != blank);
        if (adds) {
            total += found.scale[frame];
        } else if (total *= found.scale[frame]; total > 0x1p800 || total < 0x1p-800) {
            log_prob_ += (kind_ == ScoreKind::logits ? -1 : 1) * std::log(std::exchange(total, 1));
        }
    }
    (adds ? log_prob_ : product_) = total;
    previous_ = previous;
    labels_.insert(labels_.end(), found.best.data(), found.best.data() + kept);
}

RUNELINE_API void GreedySearch::write(HypothesisList& results) const {
    results.restart(labels_.size(), timed_);
    std::copy(labels_.begin(), labels_.end(), results.next_labels());
    std::copy(tokens_.begin(), tokens_.end(), results.next_tokens());
    results.add(labels_.size(), log_prob_ + (kind_ == ScoreKind::logits ? -1 : 1) * std::log(product_));
}

}  // namespace runeline::detail
