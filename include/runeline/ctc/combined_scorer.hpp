// The sum of two scorers, such as a `TextScorer` and your own.
#pragma once

#include <algorithm>

#include "runeline/ops/scorer.hpp"

namespace runeline {

/// A `CtcScorer` that adds the scores of two others. It runs only on the CPU. Nest it for more than two.
template <CtcScorer First, CtcScorer Second>
struct CombinedScorer {
    /// Both scorers' states.
    struct State {
        typename First::State first;
        typename Second::State second;
    };

    First first;
    Second second;

    /// The state of the empty prefix.
    [[nodiscard]] State start() const { return {first.start(), second.start()}; }

    /// Moves `state` on by `label`, and gives what that adds to the score.
    double extend(State& state, Label label) const {
        const double score = first.extend(state.first, label);
        return score > detail::forbidden ? score + second.extend(state.second, label) : score;
    }

    /// At least what any label can add after `state`.
    [[nodiscard]] double upper_bound(const State& state) const {
        return first.upper_bound(state.first) + second.upper_bound(state.second);
    }
    /// What ending the text at `state` adds.
    [[nodiscard]] double finish(const State& state) const {
        return first.finish(state.first) + second.finish(state.second);
    }

    /// Under a constraint, calls `visit` for each label that may follow `state`. Otherwise returns false.
    template <class Visit>
    [[nodiscard]] bool for_each_allowed(const State& state, const Visit& visit) const {
        return detail::for_each_allowed(first, state.first, visit) ||
               detail::for_each_allowed(second, state.second, visit);
    }

    /// A constraint's least ratio to the unconstrained best, or none without a constraint.
    [[nodiscard]] std::optional<double> min_match() const {
        return (std::max)(detail::min_match_of(first), detail::min_match_of(second));
    }
    /// Whether `keeps` is to be asked about each final match.
    [[nodiscard]] bool reviews_matches() const {
        return detail::reviews_matches(first) || detail::reviews_matches(second);
    }
    /// Whether both scorers keep a final match.
    [[nodiscard]] bool keeps(std::span<const Label> match, std::span<const Label> unconstrained) const {
        return detail::keeps(first, match, unconstrained) && detail::keeps(second, match, unconstrained);
    }
    /// Whether it adds nothing at present.
    [[nodiscard]] bool empty() const { return detail::is_empty(first) && detail::is_empty(second); }

    /// The alphabet that it was made for, or null.
    [[nodiscard]] const Alphabet* alphabet() const {
        return detail::alphabet_of(first) != nullptr ? detail::alphabet_of(first) : detail::alphabet_of(second);
    }

    /// Checks that it fits scores with these classes and this blank.
    /// @throws InvalidInput if it does not.
    void check(Index classes, Label blank) const {
        detail::check_scorer(first, classes, blank);
        detail::check_scorer(second, classes, blank);
    }
};

}  // namespace runeline
