// Greedy decoding from the scanned frames: a warp per item drops blanks and repeats, 32 frames at a time.
#pragma once

#include "runeline/cuda/detail/ctc/scores.cuh"
#include "runeline/cuda/detail/simt/collectives.cuh"

namespace runeline::detail::gpu {

template <class T>
struct GreedySearch {
    static constexpr int threads = warp_size;

    Scores<T> scores;
    Label blank;
    ScannedFrames scanned;
    DecodedItems results;

    RUNELINE_DEVICE void operator()() const {
        const int frames = scores.frames_of(block_index());
        const Index start = Index{block_index()} * scores.frames;
        int length = 0;
        int faulty_frame = frames;
        double log_prob = 0;
        for (int first = 0; first < frames; first += threads) {
            const int frame = first + thread_index();
            Label label = blank;
            if (frame < frames) {
                const float log_scale = scanned.summaries[start + frame].log_scale;
                log_prob += log_scale;
                faulty_frame = isnan(log_scale) ? lesser(faulty_frame, frame) : faulty_frame;
                label = new_label(start, frame);
            }
            const unsigned emitting = __ballot_sync(all_lanes, label != blank ? 1 : 0);
            if (label != blank) {
                results.labels[start + length + __popc(emitting & ((1U << thread_index()) - 1))] = label;
            }
            length += __popc(emitting);
        }
        log_prob = reduce_in_warp<Sum>(log_prob);
        faulty_frame = reduce_in_warp<Minimum>(faulty_frame);
        if (thread_index() == 0) {
            results.outcomes[block_index()] = {1, scores.needs_survey(static_cast<int>(block_index())),
                                               faulty_frame < frames ? faulty_frame : -1};
            results.hypotheses[block_index()] = {log_prob, length};
        }
    }

    /// The frame's best class, or the blank if it repeats the frame before.
    [[nodiscard]] RUNELINE_DEVICE Label new_label(Index start, int frame) const {
        const RankedClass best = scanned.classes[start + frame];
        const RankedClass before = scanned.classes[start + greater(frame - 1, 0)];
        return frame > 0 && before.label == best.label ? blank : best.label;
    }
};

}  // namespace runeline::detail::gpu
