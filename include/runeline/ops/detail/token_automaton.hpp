// The built-in scorers that work a token at a time, as flat arrays that the CPU and a GPU walk with the same code.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "runeline/text/alphabet.hpp"
#include "runeline/text/detail/automaton.hpp"

namespace runeline::detail {

/// The symbols that each label feeds to an automaton. The blank's are those that end a text.
struct SpellingTable {
    std::vector<std::uint32_t> starts{0};
    std::vector<Symbol> symbols;
    std::size_t longest = 1;

    void add(const std::u32string& spelling);

    [[nodiscard]] std::span<const Symbol> of(Label label) const {
        return {symbols.data() + starts[to_size(label)], symbols.data() + starts[to_size(label) + 1]};
    }
};

/// One automaton, fitted to one alphabet.
struct TrackTables {
    std::shared_ptr<const Automaton> automaton;
    StateId start = 0;
    SpellingTable spellings;
    /// For each state, at least what any one label's symbols weigh. Empty if that is always 0.
    std::vector<float> bounds;
};

/// What may change from call to call.
struct TrackWeights {
    double scale = 1;
    /// Added for each label that has symbols.
    double bonus = 0;
    /// A label whose first symbol is this one gets `unknown_score` besides the bonus.
    Symbol unknown = UINT32_MAX;
    double unknown_score = 0;
    /// Whether it gets that symbol's own weight too. If so, `unknown_score` is at most 0.
    bool weighs_unknown = true;
};

/// A view of one automaton and its weights. With null tables it adds nothing.
struct Track {
    AutomatonView automaton = {};
    const std::uint32_t* starts = nullptr;
    const Symbol* symbols = nullptr;
    const float* bounds = nullptr;
    StateId start = 0;
    TrackWeights weights = {};

    RUNELINE_HOST_DEVICE double walk(StateId& state, Label label) const {
        double sum = 0;
        for (std::uint32_t index = starts[label]; index < starts[label + 1] && sum > forbidden; ++index) {
            sum += automaton.step(state, symbols[index]);
        }
        return weights.scale * sum;
    }

    RUNELINE_HOST_DEVICE double extend(StateId& state, Label label) const {
        if (starts == nullptr || starts[label] == starts[label + 1]) {
            return 0;
        }
        const double weight = walk(state, label);
        if (symbols[starts[label]] == weights.unknown) {
            return (weights.weighs_unknown ? weight : 0) + weights.unknown_score + weights.bonus;
        }
        return weight + weights.bonus;
    }

    [[nodiscard]] RUNELINE_HOST_DEVICE double finish(StateId state, Label blank) const {
        return starts == nullptr ? 0 : walk(state, blank);
    }

    /// The margin covers the rounding of the bounds to float.
    [[nodiscard]] RUNELINE_HOST_DEVICE double upper_bound(StateId state) const {
        if (bounds == nullptr) {
            return 0;
        }
        const double known = weights.scale * (bounds[state] + 1e-2);
        return greater((weights.weighs_unknown ? known : greater(known, weights.unknown_score)) + weights.bonus, 0.0);
    }
};

/// The constraint, the n-gram model and the hot words are walked side by side and not multiplied out, so that either of
/// the last two can change without anything else being compiled again.
struct TokenAutomaton {
    /// It has no initialisers, so that it can lie in shared memory.
    struct State {
        StateId constraint;
        StateId ngrams;
        StateId hot_words;
    };

    Track constraint;
    Track ngrams;
    Track hot_words;
    Label blank = 0;

    [[nodiscard]] RUNELINE_HOST_DEVICE State start() const { return {constraint.start, ngrams.start, hot_words.start}; }

    RUNELINE_HOST_DEVICE double extend(State& state, Label label) const {
        if (constraint.extend(state.constraint, label) < 0) {
            return forbidden;
        }
        return ngrams.extend(state.ngrams, label) + hot_words.extend(state.hot_words, label);
    }

    [[nodiscard]] RUNELINE_HOST_DEVICE double upper_bound(const State& state) const {
        return ngrams.upper_bound(state.ngrams) + hot_words.upper_bound(state.hot_words);
    }

    [[nodiscard]] RUNELINE_HOST_DEVICE double finish(const State& state) const {
        return constraint.finish(state.constraint, blank) + ngrams.finish(state.ngrams, blank) +
               hot_words.finish(state.hot_words, blank);
    }
};

/// A token automaton and the tables that it points into.
class OwnedTokenAutomaton {
public:
    enum Part : std::size_t { constraint, ngrams, hot_words };
    static constexpr std::size_t parts = 3;

    static Track& track_of(TokenAutomaton& automaton, std::size_t part) {
        return *std::array{&automaton.constraint, &automaton.ngrams, &automaton.hot_words}[part];
    }

    explicit OwnedTokenAutomaton(Label blank = 0) { view_.blank = blank; }

    /// Replaces a part's tables. Null takes the part out.
    void set(Part part, std::shared_ptr<const TrackTables> tables);

    void set_weights(Part part, const TrackWeights& weights) { track_of(view_, part).weights = weights; }

    [[nodiscard]] const TokenAutomaton& view() const { return view_; }
    [[nodiscard]] const std::shared_ptr<const TrackTables>& tables(std::size_t part) const { return tables_[part]; }
    [[nodiscard]] bool empty() const { return tables_ == decltype(tables_){}; }

private:
    TokenAutomaton view_;
    std::array<std::shared_ptr<const TrackTables>, parts> tables_;
};

}  // namespace runeline::detail

#ifndef RUNELINE_COMPILED
#include "runeline/ops/detail/token_automaton.ipp"
#endif
