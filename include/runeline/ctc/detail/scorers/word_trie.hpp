// The words of a language model by their spellings.
#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "runeline/text/detail/automaton.hpp"

namespace runeline::detail {

struct TrieEntry;

/// Node 0 is the empty spelling, and `no_state` one that starts no word.
class WordTrie {
public:
    static constexpr Symbol no_word = UINT32_MAX;

    /// Of words with one spelling, the likeliest stands for all.
    /// @param log10_of gives the probability of an entry's word.
    /// @param spells_back also keeps what `spell` needs.
    WordTrie(std::vector<TrieEntry> entries, const std::function<float(Symbol)>& log10_of, bool spells_back);

    [[nodiscard]] RUNELINE_ALWAYS_INLINE StateId child(StateId node, Symbol letter) const {
        if (node == no_state) {
            return no_state;
        }
        const Node& parent = nodes_[node];
        if (letter >= letters_in_a_mask) {
            return search_children(parent, letter);
        }
        const std::uint64_t bit = std::uint64_t{1} << letter;
        return (parent.child_letters & bit) == 0 ? no_state
                                                 : parent.first_child + count_bits(parent.child_letters & (bit - 1));
    }

    /// The word that ends at the node.
    [[nodiscard]] Symbol word(StateId node) const { return node == no_state ? no_word : nodes_[node].word; }

    /// The log10 probability of the likeliest word from the node on.
    [[nodiscard]] float best_log10(StateId node) const { return nodes_[node].best_log10; }

    /// Writes the letters that lead to a node, as many as its depth.
    void spell(StateId node, std::span<Symbol> letters) const {
        for (std::size_t index = letters.size(); index-- > 0; node = origins_[node]) {
            letters[index] = nodes_[node].letter;
        }
    }

private:
    static constexpr Symbol letters_in_a_mask = 64;

    /// A node's children follow one another in the order of their letters. A step through one of the first 64 letters
    /// therefore reads no other node, and most steps leave the trie without a cache miss.
    struct alignas(32) Node {
        float best_log10 = -1e9F;
        Symbol word = no_word;
        Symbol letter = 0;
        StateId first_child = 0;
        std::uint32_t children = 0;
        std::uint64_t child_letters = 0;
    };

    /// `std::popcount` is a call into the compiler's library unless the build names a processor.
    static StateId count_bits(std::uint64_t bits) {
        bits -= (bits >> 1U) & 0x5555555555555555U;
        bits = (bits & 0x3333333333333333U) + ((bits >> 2U) & 0x3333333333333333U);
        return static_cast<StateId>((((bits + (bits >> 4U)) & 0x0F0F0F0F0F0F0F0FU) * 0x0101010101010101U) >> 56U);
    }

    [[nodiscard]] StateId search_children(const Node& parent, Symbol letter) const {
        const std::span<const Node> children(nodes_.data() + parent.first_child, parent.children);
        const auto found = std::partition_point(children.begin(), children.end(),
                                                [&](const Node& next) { return next.letter < letter; });
        const auto place = static_cast<StateId>(found - children.begin());
        return found != children.end() && found->letter == letter ? parent.first_child + place : no_state;
    }

    void link_children(StateId node, std::span<const Arc> arcs);

    std::vector<Node> nodes_;
    /// Each node's parent.
    std::vector<StateId> origins_;
};

}  // namespace runeline::detail

#ifndef RUNELINE_COMPILED
#include "runeline/ctc/detail/scorers/word_trie.ipp"
#endif
