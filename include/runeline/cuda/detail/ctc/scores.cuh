// What the decoding kernels read and hand to one another.
#pragma once

#include "runeline/core/half.hpp"
#include "runeline/cuda/detail/simt/launch.cuh"
#include "runeline/ops/detail/score_survey.hpp"

namespace runeline::detail::gpu {

/// [item][frame][class], with any strides.
template <class T>
struct Scores {
    Scores(const CudaView<const T>& view, const std::int32_t* device_lengths, ScoreKind score_kind)
        : data(view.data()),
          item_stride(view.stride(0)),
          frame_stride(view.stride(1)),
          class_stride(view.stride(2)),
          frames(narrow(view.extent(1))),
          classes(narrow(view.extent(2))),
          lengths(device_lengths),
          kind(score_kind == ScoreKind::automatic ? ScoreKind::logits : score_kind),
          is_kind_declared(score_kind != ScoreKind::automatic),
          look_of(view) {}

    /// Whether the item may be padded, or be probabilities, without the caller having said so.
    [[nodiscard]] RUNELINE_DEVICE bool needs_survey(int item) const {
        return frames_of(item) > 0 && ((lengths == nullptr && look_of.is_filler(item, frames - 1)) ||
                                       (!is_kind_declared && look_of(item, 0) != FrameLook::other));
    }

    [[nodiscard]] RUNELINE_DEVICE int frames_of(int item) const { return lengths == nullptr ? frames : lengths[item]; }

    [[nodiscard]] RUNELINE_HOST_DEVICE const T* row(Index item, Index frame) const {
        return data + item * item_stride + frame * frame_stride;
    }

    /// The score of a class that cannot occur.
    [[nodiscard]] RUNELINE_DEVICE float impossible() const { return kind == ScoreKind::probabilities ? 0 : -infinity; }

    /// A score's probability over that of the frame's largest.
    [[nodiscard]] RUNELINE_DEVICE double weight(double score, float largest) const {
        return kind == ScoreKind::probabilities ? score / largest : exp(score - largest);
    }

    const T* data;
    Index item_stride;
    Index frame_stride;
    Index class_stride;
    int frames;
    int classes;
    /// Null if every item has all the frames.
    const std::int32_t* lengths;
    ScoreKind kind;
    bool is_kind_declared;
    FrameLooks<T> look_of;
};

struct alignas(8) FrameSummary {
    float largest;
    /// The log-probability of the best class. NaN if the frame is not of the declared kind.
    float log_scale;
};

struct alignas(8) RankedClass {
    float score;
    /// Negative past the last class that can occur.
    Label label;
};

/// What the scan leaves for the search: for each item and frame, a summary and the `keep` best classes in order.
struct ScannedFrames {
    FrameSummary* summaries;
    RankedClass* classes;
    int keep;
};

struct alignas(8) ItemOutcome {
    std::int16_t hypotheses;
    bool needs_survey;
    /// The first frame that is not of the declared kind, or -1.
    std::int32_t faulty_frame;
};

struct FoundHypothesis {
    double log_prob;
    Index length;
    double scorer_score = 0;
};

/// All that returns to the host. Each item has room for `n_best` hypotheses of as many labels as there are frames.
struct DecodedItems {
    ItemOutcome* outcomes;
    FoundHypothesis* hypotheses;
    Label* labels;
    int n_best;
};

}  // namespace runeline::detail::gpu
