// Reads one frame of CTC scores once, and answers a decoder's questions about it without reading it again.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <type_traits>
#include <vector>

#include "runeline/cpu/detail/ctc/frame_row.hpp"
#include "runeline/cpu/detail/ctc/ranking.hpp"
#include "runeline/cpu/detail/ctc/scalar_math.hpp"
#include "runeline/ops/decoding.hpp"

namespace runeline::detail {

/// Holds one frame at a time. Its weights are probabilities divided by the largest, so they lie in [0, 1] whatever the
/// kind of score.
class FrameReader {
public:
    void restart(InstructionSet set, ScoreKind kind, Index classes, RowOrder order = best_row_order());

    /// Reads a frame of `float`, `Half` or `BFloat16` scores. `item` and `frame` name it in an error.
    /// @throws InvalidInput if the frame is not of the declared kind.
    template <class T>
    void read(const T* scores, Index stride, Index item, Index frame);

    template <class T>
    void read(const View<const T>& scores, Index item, Index frame) {
        read(scores.data() + item * scores.stride(0) + frame * scores.stride(1), scores.stride(2), item, frame);
    }

    /// Names the row that follows the next `read`, or null. Only dense floats are prefetched.
    template <class T>
    void expect(const T* next_row, Index stride) {
        if constexpr (std::is_same_v<T, float>) {
            row_.next = stride == 1 ? next_row : nullptr;
        }
    }

    /// Prefetches more of the expected row. A search calls it as it goes, so that memory is not idle meanwhile.
    RUNELINE_ALWAYS_INLINE void prefetch(Index lines = PrefetchPolicy::streams) const { next_.prefetch(lines); }

    [[nodiscard]] InstructionSet instruction_set() const { return set_; }
    [[nodiscard]] Index classes() const { return row_.classes; }

    /// The most probable class; of equal ones, the lowest label.
    [[nodiscard]] Label best_class() const { return summary_.best; }

    /// The log-probability of the frame's best class.
    [[nodiscard]] double log_scale() const {
        if (kind_ == ScoreKind::logits) {
            return -std::log(summary_.normalizer);
        }
        return kind_ == ScoreKind::probabilities ? std::log(double{summary_.largest}) : summary_.largest;
    }

    [[nodiscard]] RUNELINE_ALWAYS_INLINE double weight(Label label) const {
        const double value = row_.scores[label];
        return kind_ == ScoreKind::probabilities ? value / summary_.largest
                                                 : quick_exponential(value - summary_.largest);
    }

    [[nodiscard]] double log_probability(Label label) const { return log_probability(label, log_scale()); }

    /// For a caller that keeps `log_scale()`.
    [[nodiscard]] double log_probability(Label label, double scale) const {
        const double value = row_.scores[label];
        return kind_ == ScoreKind::probabilities ? std::log(value) : value - summary_.largest + scale;
    }

    /// The entry that `select` would list for a class.
    [[nodiscard]] Ranked entry_of(Label label) const {
        return {key_of_score(row_.scores[label]), static_cast<std::uint64_t>(label)};
    }

    /// Lists in order the `most` best classes other than the blank and the frame's best, each with its label as the
    /// tie. It may leave out only those lighter than `least_weight`.
    void select(double least_weight, Label blank, std::size_t most, Ranking& list) const;

    /// The same among `labels` alone, which are in ascending order.
    void select_among(std::span<const Label> labels, double least_weight, Label blank, std::size_t most,
                      Ranking& list) const;

    [[nodiscard]] float score(Label label) const { return row_.scores[label]; }

    /// A finite score a little under that of `weight`, whichever way the arithmetic rounds.
    [[nodiscard]] float score_below(double weight) const {
        const bool linear = kind_ == ScoreKind::probabilities;
        const double exact = linear ? weight * summary_.largest : logarithm_from_below(weight) + summary_.largest;
        const double lowered = exact - 1e-6 * (std::abs(exact) + (linear ? 0 : 1));
        return static_cast<float>(std::max<double>(lowered, std::numeric_limits<float>::lowest()));
    }

private:
    /// Points the row at the scores, or at a dense copy of them as floats. Since a call of it depends on `T`, the
    /// kernel that takes its result is instantiated only in files that read frames.
    template <class T>
    const BlockedRow& row_of(const T* scores, Index stride);

    template <class T>
    const float* as_floats(const T* scores, Index stride);

    InstructionSet set_ = InstructionSet::baseline;
    ScoreKind kind_ = ScoreKind::logits;
    BlockedRow row_;
    RowSummary summary_;
    mutable RowPrefetcher next_;
    std::vector<float> maxima_;
    std::vector<float> converted_;
    mutable std::vector<float> gathered_;
};

}  // namespace runeline::detail

#ifndef RUNELINE_COMPILED
#include "runeline/cpu/detail/ctc/frame_reader.ipp"
#endif
