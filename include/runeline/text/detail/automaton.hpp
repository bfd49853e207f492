// The flat weighted automaton that n-gram models, hot words, lexicons and patterns all compile to.
//
// It is deterministic. A state that has no arc for a symbol pays its fallback's weight and asks that state, which is an
// n-gram model's back-off and a keyword matcher's failure link alike.
#pragma once

#include <cstdint>
#include <limits>
#include <span>
#include <vector>

#include "runeline/core/attributes.hpp"
#include "runeline/core/error.hpp"
#include "runeline/core/index.hpp"

namespace runeline::detail {

using StateId = std::uint32_t;
using Symbol = std::uint32_t;

inline constexpr StateId no_state = UINT32_MAX;
inline constexpr double forbidden = -std::numeric_limits<double>::infinity();

struct Arc {
    Symbol symbol = 0;
    StateId next = 0;
    float weight = 0;
};

/// A state's arcs are sorted by symbol, and end where the next state's begin.
struct AutomatonState {
    std::uint32_t first_arc = 0;
    StateId fallback = no_state;
    float fallback_weight = 0;
};

/// Into the host's memory or a GPU's.
struct AutomatonView {
    const AutomatonState* states = nullptr;
    const Arc* arcs = nullptr;

    /// The state's own arc for a symbol, or null. A state with an arc for every symbol needs no search.
    [[nodiscard]] RUNELINE_HOST_DEVICE const Arc* find(StateId state, Symbol symbol) const {
        const Arc* first = arcs + states[state].first_arc;
        std::uint32_t count = states[state + 1].first_arc - states[state].first_arc;
        if (symbol < count && first[symbol].symbol == symbol) {
            return first + symbol;
        }
        for (; count > 1; count -= count / 2) {
            first += first[count / 2].symbol <= symbol ? count / 2 : 0;
        }
        return count == 1 && first->symbol == symbol ? first : nullptr;
    }

    /// Moves `state` on and returns the weight. If that is `forbidden`, the state is of no more use.
    RUNELINE_HOST_DEVICE double step(StateId& state, Symbol symbol) const {
        double weight = 0;
        for (StateId asked = state; asked != no_state; asked = states[asked].fallback) {
            if (const Arc* arc = find(asked, symbol)) {
                state = arc->next;
                return weight + arc->weight;
            }
            weight += states[asked].fallback_weight;
        }
        return forbidden;
    }
};

struct Automaton {
    /// The states, and a sentinel that only ends the last one's arcs.
    std::vector<AutomatonState> states{AutomatonState{}};
    std::vector<Arc> arcs;

    [[nodiscard]] AutomatonView view() const { return {states.data(), arcs.data()}; }
    [[nodiscard]] StateId size() const { return static_cast<StateId>(states.size() - 1); }

    [[nodiscard]] std::span<const Arc> arcs_of(StateId state) const {
        return {arcs.data() + states[state].first_arc, arcs.data() + states[state + 1].first_arc};
    }

    /// Calls `visit(arc)` for each arc that a step from the state can take: its own, and those of its fallbacks that no
    /// earlier one hides.
    template <class Visit>
    void for_each_way_on(StateId state, const Visit& visit) const {
        for (const Arc& arc : arcs_of(state)) {
            visit(arc);
        }
        for (StateId asked = states[state].fallback; asked != no_state; asked = states[asked].fallback) {
            for (const Arc& arc : arcs_of(asked)) {
                StateId earlier = state;
                while (earlier != asked && view().find(earlier, arc.symbol) == nullptr) {
                    earlier = states[earlier].fallback;
                }
                if (earlier == asked) {
                    visit(arc);
                }
            }
        }
    }

    /// Makes a state of the arcs that were added since the last one.
    void close_state(StateId fallback = no_state) {
        require(arcs.size() < no_state && states.size() < no_state, "an automaton has at most 2^32 states and arcs");
        states.back().fallback = fallback;
        states.push_back({static_cast<std::uint32_t>(arcs.size())});
    }
};

/// For each state, at least the most that one to `steps` symbols can weigh. Fallbacks must lead to earlier states.
inline std::vector<float> weight_bounds(const Automaton& automaton, std::size_t steps) {
    constexpr float none = -std::numeric_limits<float>::infinity();
    std::vector<float> bounds(automaton.size(), none);
    std::vector<float> shorter = bounds;
    for (std::size_t step = 0; step < steps && (step == 0 || bounds != shorter); ++step) {
        shorter = bounds;
        for (StateId state = 0; state < automaton.size(); ++state) {
            const AutomatonState& entry = automaton.states[state];
            float best = entry.fallback == no_state ? none : entry.fallback_weight + bounds[entry.fallback];
            for (const Arc& arc : automaton.arcs_of(state)) {
                best = greater(best, arc.weight + greater(shorter[arc.next], 0.0F));
            }
            bounds[state] = best;
        }
    }
    return bounds;
}

}  // namespace runeline::detail
