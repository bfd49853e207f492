// Builds the trie of a language model's words.
#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <span>
#include <utility>
#include <vector>

#include "runeline/ctc/detail/scorers/word_trie.hpp"
#include "runeline/text/detail/trie.hpp"

namespace runeline::detail {

RUNELINE_API WordTrie::WordTrie(std::vector<TrieEntry> entries, const std::function<float(Symbol)>& log10_of,
                                bool spells_back) {
    Trie trie(std::move(entries));
    const auto is_rarer = [&](const TrieEntry& one, const TrieEntry& other) {
        return log10_of(one.id) < log10_of(other.id);
    };
    nodes_.resize(trie.automaton.size());
    origins_.resize(spells_back ? nodes_.size() : 0);
    for (StateId node = trie.automaton.size(); node-- > 0;) {
        const std::span<const TrieEntry> ending = trie.ending_at(node);
        if (!ending.empty()) {
            const Symbol word = std::max_element(ending.begin(), ending.end(), is_rarer)->id;
            nodes_[node] = {(std::min)(log10_of(word), 0.0F), word};
        }
        link_children(node, trie.automaton.arcs_of(node));
    }
}

RUNELINE_API void WordTrie::link_children(StateId node, std::span<const Arc> arcs) {
    Node& parent = nodes_[node];
    parent.first_child = arcs.empty() ? 0 : arcs[0].next;
    parent.children = static_cast<std::uint32_t>(arcs.size());
    for (const Arc& arc : arcs) {
        parent.child_letters |= arc.symbol < letters_in_a_mask ? std::uint64_t{1} << arc.symbol : 0;
        parent.best_log10 = (std::max)(parent.best_log10, nodes_[arc.next].best_log10);
        nodes_[arc.next].letter = arc.symbol;
        if (!origins_.empty()) {
            origins_[arc.next] = node;
        }
    }
}

}  // namespace runeline::detail
