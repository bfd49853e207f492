// Compiles a pattern to a deterministic automaton over an alphabet's characters.
#pragma once

#include <algorithm>
#include <map>
#include <vector>

#include "runeline/ctc/detail/scorers/characters.hpp"
#include "runeline/ctc/detail/scorers/work_limit.hpp"
#include "runeline/text/detail/pattern.hpp"

namespace runeline::detail {

/// Thompson's automaton. State 0 accepts.
class PatternStates {
public:
    static constexpr std::size_t no_class = SIZE_MAX;

    /// It takes a character of its class to `next`, or with no class goes freely to `next` and `other`.
    struct State {
        std::size_t character_class = no_class;
        StateId next = 0;
        StateId other = 0;
    };

    PatternStates(const PatternNode& root, WorkLimit& limit)
        : limit_(limit), start_(add(root, 0)), visits_(states_.size()) {}

    [[nodiscard]] StateId start() const { return start_; }
    const State& operator[](StateId state) const { return states_[state]; }

    /// The states that take a character or accept, among those that `pending` leads to freely. Sorted.
    std::vector<StateId> closure(std::vector<StateId> pending) {
        std::vector<StateId> found;
        ++visit_;
        while (!pending.empty()) {
            const StateId state = pending.back();
            pending.pop_back();
            limit_.spend(1);
            if (std::exchange(visits_[state], visit_) == visit_) {
                continue;
            }
            if (state == 0 || states_[state].character_class != no_class) {
                found.push_back(state);
            } else {
                pending.insert(pending.end(), {states_[state].next, states_[state].other});
            }
        }
        std::sort(found.begin(), found.end());
        return found;
    }

private:
    StateId push(const State& state) {
        states_.push_back(state);
        return static_cast<StateId>(states_.size() - 1);
    }

    /// Returns the state at which the node starts, given the one that follows it.
    StateId add(const PatternNode& node, StateId next) {
        limit_.spend(20);
        if (node.kind == PatternNode::Kind::character) {
            return push({node.character_class, next});
        }
        if (node.kind == PatternNode::Kind::repeat) {
            return add_repeat(node, next);
        }
        StateId start = node.kind == PatternNode::Kind::choice ? no_state : next;
        for (std::size_t index = node.parts.size(); index-- > 0;) {
            const bool follows = node.kind == PatternNode::Kind::sequence;
            const StateId part = add(node.parts[index], follows ? start : next);
            start = follows || start == no_state ? part : push({no_class, part, start});
        }
        return start;
    }

    StateId add_repeat(const PatternNode& node, StateId next) {
        StateId start = next;
        if (node.most == PatternNode::unbounded) {
            start = push({no_class, 0, next});
            const StateId body = add(node.parts[0], start);
            states_[start].next = body;
        }
        for (int copy = node.least; copy < node.most; ++copy) {
            start = push({no_class, add(node.parts[0], start), next});
        }
        for (int copy = 0; copy < node.least; ++copy) {
            start = add(node.parts[0], start);
        }
        return start;
    }

    WorkLimit& limit_;
    std::vector<State> states_{State{}};
    StateId start_;
    std::vector<std::size_t> visits_;
    std::size_t visit_ = 0;
};

/// The subset construction, done once for each group of characters that no class tells apart.
class PatternCompiler {
public:
    /// Only `usable` characters get arcs. A state that accepts has an arc for the symbol `characters.size()`.
    static Automaton compile(const Pattern& pattern, const Characters& characters, const std::vector<bool>& usable,
                             WorkLimit& limit) {
        PatternCompiler compiler(pattern, limit);
        compiler.group(pattern, characters, usable);
        compiler.state_of({compiler.states_.start()});
        while (compiler.result_.size() < compiler.subsets_.size()) {
            compiler.add_state(*compiler.subsets_[compiler.result_.size()]);
        }
        return std::move(compiler.result_);
    }

private:
    PatternCompiler(const Pattern& pattern, WorkLimit& limit) : limit_(limit), states_(pattern.root, limit) {}

    /// Where case is ignored, a class lists a character if it lists either of its forms.
    void group(const Pattern& pattern, const Characters& characters, const std::vector<bool>& usable) {
        std::vector<std::u32string> forms(characters.size());
        for (char32_t form = 0; characters.ignores_case() && form < 0x1F00; ++form) {
            if (const std::optional<Symbol> symbol = lower_case(form) == form ? std::nullopt : characters.find(form)) {
                forms[*symbol] += form;
            }
        }
        std::map<std::vector<bool>, std::size_t> numbers;
        for (Symbol symbol = 0; symbol < characters.size(); ++symbol) {
            limit_.spend(pattern.classes.size());
            forms[symbol] += characters.value(symbol);
            std::vector<bool> members;
            for (const CharacterClass& each : pattern.classes) {
                const bool listed = std::any_of(forms[symbol].begin(), forms[symbol].end(),
                                                [&](char32_t form) { return each.lists(form); });
                members.push_back(usable[symbol] && listed != each.negated);
            }
            const auto [entry, is_new] = numbers.emplace(members, numbers.size());
            group_of_.push_back(entry->second);
            if (is_new) {
                groups_.push_back(std::move(members));
            }
        }
    }

    StateId state_of(std::vector<StateId> reached) {
        if (reached.empty()) {
            return no_state;
        }
        const auto [entry, is_new] =
            numbers_.emplace(states_.closure(std::move(reached)), static_cast<StateId>(numbers_.size()));
        limit_.spend(entry->first.size() + 20);
        if (is_new) {
            subsets_.push_back(&entry->first);
        }
        return entry->second;
    }

    void add_state(const std::vector<StateId>& subset) {
        limit_.spend(group_of_.size() + groups_.size() * subset.size());
        std::vector<StateId> targets;
        for (const std::vector<bool>& members : groups_) {
            std::vector<StateId> reached;
            for (const StateId state : subset) {
                if (state != 0 && members[states_[state].character_class]) {
                    reached.push_back(states_[state].next);
                }
            }
            targets.push_back(state_of(std::move(reached)));
        }
        for (Symbol symbol = 0; symbol < group_of_.size(); ++symbol) {
            if (targets[group_of_[symbol]] != no_state) {
                result_.arcs.push_back({symbol, targets[group_of_[symbol]]});
            }
        }
        if (!subset.empty() && subset[0] == 0) {
            result_.arcs.push_back({static_cast<Symbol>(group_of_.size()), 0});
        }
        result_.close_state();
    }

    WorkLimit& limit_;
    PatternStates states_;
    std::vector<std::size_t> group_of_;
    /// For each group, the classes that hold it.
    std::vector<std::vector<bool>> groups_;
    std::map<std::vector<StateId>, StateId> numbers_;
    std::vector<const std::vector<StateId>*> subsets_;
    Automaton result_;
};

}  // namespace runeline::detail
