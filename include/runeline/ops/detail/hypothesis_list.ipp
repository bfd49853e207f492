// Merges the hypotheses that spell one text, and sizes their storage.
#pragma once

#include <algorithm>
#include <cmath>
#include <string>
#include <utility>
#include <vector>

#include "runeline/ops/detail/hypothesis_list.hpp"

namespace runeline::detail {

RUNELINE_API void SpellingMerger::merge(std::vector<Hypothesis>& hypotheses, const Alphabet& alphabet) {
    if (hypotheses.size() < 2 || !alphabet.has_several_spellings()) {
        return;
    }
    keys_.resize((std::max)(keys_.size(), hypotheses.size()));
    order_.clear();
    for (const Hypothesis& hypothesis : hypotheses) {
        std::string& key = keys_[order_.size()];
        alphabet.write_text_key(hypothesis.labels, key);
        order_.emplace_back(key, order_.size());
    }
    std::sort(order_.begin(), order_.end());
    texts_.clear();
    for (std::size_t index = 0; index < order_.size(); ++index) {
        const std::size_t rank = order_[index].second;
        if (index > 0 && order_[index].first == order_[index - 1].first) {
            absorb(texts_.back().hypothesis, hypotheses[rank]);
        } else {
            texts_.push_back({hypotheses[rank], rank});
        }
    }
    if (texts_.size() < hypotheses.size()) {
        write_best_first(hypotheses);
    }
}

RUNELINE_API double SpellingMerger::log_add(double one, double other) {
    return (std::max)(one, other) + std::log1p(std::exp(-std::abs(one - other)));
}

RUNELINE_API void SpellingMerger::absorb(Hypothesis& text, const Hypothesis& spelling) {
    const double log_prob = log_add(text.log_prob, spelling.log_prob);
    if (text.scorer_score != spelling.scorer_score) {
        text.scorer_score = log_add(text.score(), spelling.score()) - log_prob;
    }
    text.log_prob = (std::min)(log_prob, 0.0);
}

RUNELINE_API void SpellingMerger::write_best_first(std::vector<Hypothesis>& hypotheses) {
    std::sort(texts_.begin(), texts_.end(), [](const Text& one, const Text& other) {
        return std::pair(-one.hypothesis.score(), one.rank) < std::pair(-other.hypothesis.score(), other.rank);
    });
    hypotheses.resize(texts_.size());
    std::transform(texts_.begin(), texts_.end(), hypotheses.begin(), [](const Text& text) { return text.hypothesis; });
}

RUNELINE_API void HypothesisList::restart(std::size_t label_count, bool timed) {
    hypotheses_.clear();
    labels_.resize((std::max)(labels_.size(), label_count));
    tokens_.resize(timed ? labels_.size() : 0);
    used_ = 0;
}

}  // namespace runeline::detail
