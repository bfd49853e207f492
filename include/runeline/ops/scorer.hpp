// What a beam search asks of a language model or a constraint.
#pragma once

#include <algorithm>
#include <concepts>
#include <optional>
#include <span>
#include <type_traits>

#include "runeline/text/alphabet.hpp"
#include "runeline/text/detail/automaton.hpp"

namespace runeline {

/// Adds to the log-probability of each prefix. Scores are natural logarithms, and minus infinity forbids.
///
///     State start()                       the empty prefix's
///     double extend(State&, Label)        moves the state on, and gives what the label adds, up to `max_step_score`
///     double upper_bound(const State&)    at least what `extend` can give; a tight one makes the search fast
///     double finish(const State&)         what ending here adds
///
/// These are optional:
///
///     std::optional<double> min_match()      with a value, the scorer is a constraint; see `Hypotheses`
///     bool for_each_allowed(const State&, visit)    calls `visit(Label)` once for each label that may be allowed,
///                                                   or returns false without any call
///     std::span<const Label> possible_labels()      all that any state may allow, ascending, or none if it is not
///     known bool reviews_matches()                 true if a constraint wants `keeps` to be asked of the last beam
///     bool keeps(labels, unconstrained labels)      false drops a match
///     bool empty()                           true if it adds nothing at present
///     const Alphabet* alphabet()             lets the decoder add up the spellings of one text; it may be null
///     void check(Index classes, Label blank) throws if it was made for other scores
///
/// All are const, and are called from several threads at once.
template <class Candidate>
concept CtcScorer = std::is_trivially_copyable_v<typename Candidate::State> &&
    requires(const Candidate scorer, typename Candidate::State state, Label label) {
    { scorer.start() } -> std::same_as<typename Candidate::State>;
    { scorer.extend(state, label) } -> std::convertible_to<double>;
    { scorer.upper_bound(state) } -> std::convertible_to<double>;
    { scorer.finish(state) } -> std::convertible_to<double>;
};

/// The most that a scorer can add for one label. A larger step counts as this.
inline constexpr double max_step_score = 300;

/// The `CtcScorer` that adds nothing, for which the search is compiled without any scoring.
struct NoScorer {
    struct State {};

    static State start() { return {}; }
    static double extend(State& /*state*/, Label /*label*/) { return 0; }
    static double upper_bound(const State& /*state*/) { return 0; }
    static double finish(const State& /*state*/) { return 0; }
    static bool empty() { return true; }
};

namespace detail {

template <class Scorer>
bool is_empty(const Scorer& scorer) {
    if constexpr (requires { scorer.empty(); }) {
        return scorer.empty();
    } else {
        return false;
    }
}

template <class Scorer>
std::optional<double> min_match_of(const Scorer& scorer) {
    if constexpr (requires { scorer.min_match(); }) {
        return scorer.min_match();
    } else {
        return std::nullopt;
    }
}

template <class Scorer>
std::span<const Label> possible_labels_of(const Scorer& scorer) {
    if constexpr (requires { scorer.possible_labels(); }) {
        return scorer.possible_labels();
    } else {
        return {};
    }
}

template <class Scorer>
bool reviews_matches(const Scorer& scorer) {
    if constexpr (requires { scorer.reviews_matches(); }) {
        return scorer.reviews_matches();
    } else {
        return false;
    }
}

template <class Scorer>
bool keeps(const Scorer& scorer, std::span<const Label> match, std::span<const Label> unconstrained) {
    if constexpr (requires { scorer.reviews_matches(); }) {
        return !scorer.reviews_matches() || scorer.keeps(match, unconstrained);
    } else {
        return true;
    }
}

template <class Scorer>
const Alphabet* alphabet_of(const Scorer& scorer) {
    if constexpr (requires {
                      { scorer.alphabet() } -> std::same_as<const Alphabet*>;
                  }) {
        return scorer.alphabet();
    } else {
        return nullptr;
    }
}

template <class Scorer, class Visit>
bool for_each_allowed(const Scorer& scorer, const typename Scorer::State& state, const Visit& visit) {
    if constexpr (requires { scorer.for_each_allowed(state, visit); }) {
        return scorer.for_each_allowed(state, visit);
    } else {
        return false;
    }
}

template <class Scorer>
bool accepts(const Scorer& scorer, std::span<const Label> labels) {
    typename Scorer::State state = scorer.start();
    return std::all_of(labels.begin(), labels.end(),
                       [&](Label label) { return scorer.extend(state, label) > forbidden; }) &&
           scorer.finish(state) > forbidden;
}

template <class Scorer>
void check_scorer(const Scorer& scorer, Index classes, Label blank) {
    if constexpr (requires { scorer.check(classes, blank); }) {
        scorer.check(classes, blank);
    }
}

}  // namespace detail
}  // namespace runeline
