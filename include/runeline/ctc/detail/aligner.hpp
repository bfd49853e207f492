// The Viterbi search that gives a GPU's hypotheses their timings. It keeps its whole table, and allocates nothing once
// warm.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <span>
#include <vector>

#include "runeline/ops/decoding.hpp"

namespace runeline::detail {

inline constexpr Index max_alignment_bytes = Index{1} << 32U;

/// The Viterbi search over the states blank, label, blank and so on. It keeps its storage from call to call.
class Aligner {
public:
    /// `select(frame)` gives a function from a label to its log-probability in that frame. Returns the path's.
    template <class Select>
    double align(std::span<const Label> labels, Label blank, Index frames, const Select& select, AlignedToken* tokens) {
        const Index states = 2 * count_of(labels) + 1;
        require(frames <= max_alignment_bytes / states, "aligning ", labels.size(), " labels with ", frames,
                " frames takes more than the limit of 4 GiB; align it in pieces");
        labels_ = labels;
        blank_ = blank;
        scores_.assign(to_size(states), forbidden);
        scores_[0] = 0;
        steps_.resize(to_size(frames * states));
        for (Index frame = 0; frame < frames; ++frame) {
            advance(select(frame), steps_.data() + frame * states);
        }
        const double log_prob = trace_back(tokens);
        for (AlignedToken& token : std::span(tokens, labels.size())) {
            for (Index frame = token.start, end = token.end; frame < end; ++frame) {
                prolong(token, frame, std::exp(select(frame)(token.label)));
            }
        }
        return log_prob;
    }

private:
    [[nodiscard]] Label label_of(std::size_t state) const { return state % 2 == 0 ? blank_ : labels_[state / 2]; }

    /// Goes down the states, so that each still sees the last frame's scores below it.
    template <class LogProbability>
    void advance(const LogProbability& log_probability, std::uint8_t* steps) {
        for (std::size_t state = scores_.size(); state-- > 0;) {
            const bool skips = state >= 3 && label_of(state) != label_of(state - 2);
            std::size_t best = 0;
            for (std::size_t step = 1; step <= std::min<std::size_t>(state, skips ? 2 : 1); ++step) {
                best = scores_[state - step] > scores_[state - best] ? step : best;
            }
            scores_[state] = scores_[state - best] + log_probability(label_of(state));
            steps[state] = static_cast<std::uint8_t>(best);
        }
    }

    /// Writes the tokens without their peaks.
    double trace_back(AlignedToken* tokens) const;

    std::span<const Label> labels_;
    Label blank_ = 0;
    std::vector<double> scores_;
    /// [frame][state]: how many states back the best path came from.
    std::vector<std::uint8_t> steps_;
};

/// Aligns with scores that are on a GPU.
class ColumnAligner {
public:
    /// The classes whose scores are needed to align `labels`. They last until the next call.
    std::span<const Label> columns_for(std::span<const Label> labels, Label blank);

    /// `table` holds [frame][column] log-probabilities of the classes that `columns_for` gave, in the host's memory.
    void align(std::span<const Label> labels, Label blank, std::span<const float> table, AlignedToken* tokens);

private:
    Labels columns_;
    Labels renamed_;
    Aligner aligner_;
};

}  // namespace runeline::detail

#ifndef RUNELINE_COMPILED
#include "runeline/ctc/detail/aligner.ipp"
#endif
