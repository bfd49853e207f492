// Reads from CTC scores what their caller has not said: where the padding starts, and whether they are probabilities.
#pragma once

#include <cmath>
#include <cstdint>
#include <vector>

#include "runeline/core/half.hpp"
#include "runeline/ops/decoding.hpp"

namespace runeline::detail {

enum class FrameLook : std::uint8_t {
    /// Every class has the same score, which no network gives and every kind of padding does.
    filler,
    /// No score is negative, and their sum is about 1.
    distribution,
    other
};

/// The kind is judged on this many scores, or on one frame if that is more. Logits do not pass for so long.
inline constexpr Index scores_that_tell_the_kind = 256;

/// Looks at frames of [N, T, classes] scores in the memory of whoever calls it.
template <class T>
class FrameLooks {
public:
    template <class Space>
    explicit FrameLooks(const View<const T, Space>& scores)
        : data_(scores.data()),
          item_stride_(scores.stride(0)),
          frame_stride_(scores.stride(1)),
          class_stride_(scores.stride(2)),
          classes_(scores.extent(2)) {}

    /// Classifies a frame. Only the frames that tell the kind are tried as distributions.
    RUNELINE_HOST_DEVICE FrameLook operator()(Index item, Index frame) const {
        if (is_filler(item, frame)) {
            return FrameLook::filler;
        }
        const bool tells = frame * classes_ < scores_that_tell_the_kind || is_filler(item, frame - 1);
        return tells && is_distribution(item, frame) ? FrameLook::distribution : FrameLook::other;
    }

    /// Whether all classes have one score. Plus infinity is an overflow, and NaN equals nothing, so neither is taken
    /// for padding.
    [[nodiscard]] RUNELINE_HOST_DEVICE bool is_filler(Index item, Index frame) const {
        const T* row = row_of(item, frame);
        const float first = to_float(row[0]);
        Index label = 1;
        while (label < classes_ && to_float(row[label * class_stride_]) == first) {
            ++label;
        }
        return label == classes_ && first <= 3.4e38F;
    }

    /// Whether a frame holds probabilities, or with `are_logarithms` their logarithms. The sum may fall short of 1
    /// where small ones have been rounded or cut off.
    [[nodiscard]] RUNELINE_HOST_DEVICE bool is_distribution(Index item, Index frame,
                                                            bool are_logarithms = false) const {
        const T* row = row_of(item, frame);
        float sum = 0;
        for (Index label = 0; label < classes_; ++label) {
            const float score = to_float(row[label * class_stride_]);
            const float probability = are_logarithms ? expf(score) : score;
            if (probability < 0 || probability > 1 + score_tolerance) {
                return false;
            }
            sum += probability;
        }
        return sum >= 0.9F && sum <= 1.05F;
    }

private:
    [[nodiscard]] RUNELINE_HOST_DEVICE const T* row_of(Index item, Index frame) const {
        return data_ + item * item_stride_ + frame * frame_stride_;
    }

    const T* data_;
    Index item_stride_;
    Index frame_stride_;
    Index class_stride_;
    Index classes_;
};

/// Probabilities if the first frames are all distributions, else logits. `look_of(item, frame)` gives a `FrameLook`.
template <class T, class Space, class LookOf>
ScoreKind kind_of(const Ragged<T, Space>& scores, const LookOf& look_of) {
    const Index class_count = scores.values.extent(2);
    Index seen = 0;
    for (Index item = 0; item < scores.values.extent(0) && seen < scores_that_tell_the_kind; ++item) {
        const Index before = seen;
        for (Index frame = 0; frame < frames_of(scores, item); ++frame) {
            if (seen > before && frame * class_count >= scores_that_tell_the_kind) {
                break;
            }
            const FrameLook look = look_of(item, frame);
            if (look == FrameLook::other) {
                return ScoreKind::logits;
            }
            seen += look == FrameLook::distribution ? class_count : 0;
        }
    }
    return seen > 0 ? ScoreKind::probabilities : ScoreKind::logits;
}

/// Finds the lengths and the kind that a decoder's caller has left open. It keeps its storage from call to call.
class ScoreSurvey {
public:
    /// Gives lengths to scores that have none, and settles an automatic kind. The lengths last until the next call.
    template <class T, class Space, class LookOf>
    void complete(Ragged<T, Space>& scores, ScoreKind& kind, const LookOf& look_of) {
        if (scores.lengths.empty() && find_lengths(scores.values.extents(), look_of)) {
            scores.lengths = lengths_;
        }
        kind = kind == ScoreKind::automatic ? kind_of(scores, look_of) : kind;
    }

    /// Gives lengths and a kind to scores in the host's memory, which it reads itself.
    template <class T>
    void complete(Ragged<const T>& scores, ScoreKind& kind) {
        complete(scores, kind, FrameLooks<T>(scores.values));
    }

private:
    /// Ends each item before its last filler. Returns false if there is nothing but filler, which then pads nothing.
    template <class LookOf>
    bool find_lengths(const Extents& extents, const LookOf& look_of) {
        lengths_.assign(to_size(extents[0]), static_cast<std::int32_t>(extents[1]));
        bool has_frames = false;
        for (Index item = 0; item < extents[0]; ++item) {
            std::int32_t& length = lengths_[to_size(item)];
            while (length > 0 && look_of(item, length - 1) == FrameLook::filler) {
                --length;
            }
            has_frames = has_frames || length > 0;
        }
        return has_frames;
    }

    std::vector<std::int32_t> lengths_;
};

/// One item's scores as [1, T, classes], without their padding and with their kind known.
template <class T>
struct SurveyedItem {
    SurveyedItem(const View<const T>& given, Label blank, ScoreKind declared) : kind(declared) {
        ScoreSurvey survey;
        Ragged<const T> item = checked_scores(Ragged<const T>{given, {}}, blank);
        survey.complete(item, kind);
        scores = item.values;
        frames = frames_of(item, 0);
    }

    View<const T> scores;
    Index frames;
    ScoreKind kind;
};

}  // namespace runeline::detail
