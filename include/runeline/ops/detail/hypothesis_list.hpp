// The storage behind a decoder's results, which every device's search fills.
#pragma once

#include <algorithm>
#include <cmath>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "runeline/ops/hypotheses.hpp"
#include "runeline/ops/scorer.hpp"

namespace runeline::detail {

/// Lets a token go on through one more frame.
inline void prolong(AlignedToken& token, Index frame, double probability) {
    token.end = frame + 1;
    if (probability > token.confidence) {
        token.peak = frame;
        token.confidence = probability;
    }
}

/// Makes one hypothesis of those that spell one text. It keeps its storage from call to call.
class SpellingMerger {
public:
    /// Takes them best first, and leaves them so.
    void merge(std::vector<Hypothesis>& hypotheses, const Alphabet& alphabet);

private:
    struct Text {
        Hypothesis hypothesis;
        /// The rank of the text's best spelling, which breaks ties.
        std::size_t rank;
    };

    static double log_add(double one, double other);

    static void absorb(Hypothesis& text, const Hypothesis& spelling);

    void write_best_first(std::vector<Hypothesis>& hypotheses);

    std::vector<std::string> keys_;
    std::vector<std::pair<std::string_view, std::size_t>> order_;
    std::vector<Text> texts_;
};

/// One item's hypotheses. It keeps its storage from call to call.
class HypothesisList {
public:
    /// No more than `label_count` labels may follow, so that the spans given out stay valid.
    void restart(std::size_t label_count, bool timed);

    /// Where the next hypothesis's labels and tokens go.
    [[nodiscard]] Label* next_labels() { return labels_.data() + used_; }
    [[nodiscard]] AlignedToken* next_tokens() { return tokens_.data() + used_; }

    void add(std::size_t label_count, double log_prob, double scorer_score = 0) {
        const auto tokens = tokens_.empty() ? std::span<AlignedToken>() : std::span(next_tokens(), label_count);
        hypotheses_.push_back({{next_labels(), label_count}, (std::min)(log_prob, 0.0), scorer_score, tokens});
        used_ += label_count;
    }

    /// Where a hypothesis's tokens go, for a device that finds the timings afterwards.
    [[nodiscard]] AlignedToken* tokens_of(const Hypothesis& hypothesis) {
        return tokens_.data() + (hypothesis.labels.data() - labels_.data());
    }

    template <class Test>
    void drop_if(const Test& test) {
        std::erase_if(hypotheses_, test);
    }

    void keep_first(int most) { hypotheses_.resize((std::min)(hypotheses_.size(), to_size(most))); }

    void add_up_spellings(SpellingMerger& merger, const Alphabet& alphabet) { merger.merge(hypotheses_, alphabet); }

    [[nodiscard]] std::span<const Hypothesis> hypotheses() const { return hypotheses_; }

private:
    std::vector<Hypothesis> hypotheses_;
    Labels labels_;
    std::vector<AlignedToken> tokens_;
    std::size_t used_ = 0;
};

struct ItemResults {
    HypothesisList best;
    /// Filled only under a constraint.
    HypothesisList unconstrained;

    void add_up_spellings(SpellingMerger& merger, const Alphabet* alphabet) {
        if (alphabet != nullptr) {
            best.add_up_spellings(merger, *alphabet);
            unconstrained.add_up_spellings(merger, *alphabet);
        }
    }

    /// A constraint that the unconstrained best meets has cost nothing, so nothing is dropped for it.
    template <class Scorer>
    Hypotheses matching(const Scorer& scorer, int n_best) {
        const std::optional<double> min_match = min_match_of(scorer);
        if (!min_match) {
            best.keep_first(n_best);
            return {best.hypotheses()};
        }
        const Hypothesis& free = unconstrained.hypotheses()[0];
        const bool drops = *min_match > 0 && !accepts(scorer, free.labels);
        const double least = drops ? free.log_prob + std::log(*min_match) : forbidden;
        best.drop_if([&](const Hypothesis& match) {
            return match.log_prob < least || !keeps(scorer, match.labels, free.labels);
        });
        best.keep_first(n_best);
        return {best.hypotheses(), free};
    }
};

}  // namespace runeline::detail

#ifndef RUNELINE_COMPILED
#include "runeline/ops/detail/hypothesis_list.ipp"
#endif
