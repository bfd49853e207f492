// A tree of spellings, as an automaton.
#pragma once

#include <algorithm>
#include <span>
#include <string>
#include <vector>

#include "runeline/text/detail/automaton.hpp"

namespace runeline::detail {

/// Symbols, kept in a string for its comparisons and its room for short ones.
using Spelling = std::u32string;

struct TrieEntry {
    Spelling spelling;
    /// The caller's number for it.
    std::uint32_t id = 0;
};

/// State 0 is the root, and states come in order of depth.
class Trie {
public:
    explicit Trie(std::vector<TrieEntry> entries) : entries_(std::move(entries)), nodes_{{0, entries_.size(), 0}} {
        std::sort(entries_.begin(), entries_.end(),
                  [](const TrieEntry& one, const TrieEntry& other) { return one.spelling < other.spelling; });
        for (StateId state = 0; state < nodes_.size(); ++state) {
            add_children(state);
        }
    }

    /// The entries that end at a state.
    [[nodiscard]] std::span<const TrieEntry> ending_at(StateId state) const {
        const Node& node = nodes_[state];
        std::size_t end = node.first;
        while (end < node.end && entries_[end].spelling.size() == node.depth) {
            ++end;
        }
        return {entries_.data() + node.first, entries_.data() + end};
    }

    /// The entries that pass through a state or end there.
    [[nodiscard]] std::span<const TrieEntry> reaching(StateId state) const {
        return {entries_.data() + nodes_[state].first, entries_.data() + nodes_[state].end};
    }

    [[nodiscard]] std::size_t depth(StateId state) const { return nodes_[state].depth; }

    Automaton automaton;

private:
    struct Node {
        std::size_t first;
        std::size_t end;
        std::size_t depth;
    };

    void add_children(StateId state) {
        const Node node = nodes_[state];
        for (std::size_t first = node.first + ending_at(state).size(); first < node.end;) {
            const char32_t symbol = entries_[first].spelling[node.depth];
            std::size_t end = first;
            while (end < node.end && entries_[end].spelling[node.depth] == symbol) {
                ++end;
            }
            automaton.arcs.push_back({symbol, static_cast<StateId>(nodes_.size())});
            nodes_.push_back({first, end, node.depth + 1});
            first = end;
        }
        automaton.close_state();
    }

    std::vector<TrieEntry> entries_;
    std::vector<Node> nodes_;
};

}  // namespace runeline::detail
