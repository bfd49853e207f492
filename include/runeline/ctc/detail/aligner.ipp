// Traces an alignment's best path back, and aligns with a few columns of a GPU's scores.
#pragma once

#include <algorithm>
#include <cmath>
#include <span>

#include "runeline/ctc/detail/aligner.hpp"

namespace runeline::detail {

RUNELINE_API double Aligner::trace_back(AlignedToken* tokens) const {
    std::size_t state = scores_.size() - 1;
    state -= state > 0 && scores_[state - 1] > scores_[state] ? 1U : 0U;
    const double log_prob = scores_[state];
    require(std::isfinite(log_prob), "every path that spells the transcript has a probability of 0");
    std::fill_n(tokens, labels_.size(), AlignedToken{});
    for (std::size_t frame = steps_.size() / scores_.size(); frame-- > 0;) {
        if (state % 2 == 1) {
            const auto start = static_cast<Index>(frame);
            tokens[state / 2] = {label_of(state), start, (std::max)(tokens[state / 2].end, start + 1), start};
        }
        state -= steps_[frame * scores_.size() + state];
    }
    return log_prob;
}

RUNELINE_API std::span<const Label> ColumnAligner::columns_for(std::span<const Label> labels, Label blank) {
    columns_.assign(labels.begin(), labels.end());
    columns_.push_back(blank);
    std::sort(columns_.begin(), columns_.end());
    columns_.erase(std::unique(columns_.begin(), columns_.end()), columns_.end());
    return columns_;
}

RUNELINE_API void ColumnAligner::align(std::span<const Label> labels, Label blank, std::span<const float> table,
                                       AlignedToken* tokens) {
    const auto column_of = [&](Label label) {
        return static_cast<Label>(std::lower_bound(columns_.begin(), columns_.end(), label) - columns_.begin());
    };
    renamed_.resize(labels.size());
    std::transform(labels.begin(), labels.end(), renamed_.begin(), column_of);
    const auto select = [&](Index frame) {
        return [row = table.data() + frame * count_of(columns_)](Label column) { return double{row[column]}; };
    };
    aligner_.align(renamed_, column_of(blank), count_of(table) / count_of(columns_), select, tokens);
    for (std::size_t index = 0; index < labels.size(); ++index) {
        tokens[index].label = labels[index];
    }
}

}  // namespace runeline::detail
