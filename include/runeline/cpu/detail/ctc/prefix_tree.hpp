// The label sequences that a beam search has met, each stored once.
#pragma once

#include <cstdint>
#include <utility>

#include "runeline/cpu/detail/ctc/chain_pool.hpp"
#include "runeline/text/alphabet.hpp"

namespace runeline::detail {

/// A label's bit among 32. A set of labels is the union of theirs, which says at once that most labels are not in it.
constexpr std::uint32_t bit_of(Label label) {
    return 1U << (static_cast<std::uint32_t>(label) % 32);
}

/// A prefix that leaves the beam and comes back gets its old node, so its surviving extensions still find it.
class PrefixTree {
public:
    using Node = LinkId;
    static constexpr Node root = 1;

    void restart() {
        nodes_.restart();
        nodes_.add({});
    }

    RUNELINE_ALWAYS_INLINE Node child(Node parent, Label label) {
        Entry& entry = nodes_[parent];
        for (Node node = (entry.child_labels & bit_of(label)) != 0 ? entry.first_child : 0; node != 0;
             node = nodes_[node].next_sibling) {
            if (nodes_[node].label == label) {
                return node;
            }
        }
        entry.child_labels |= bit_of(label);
        return nodes_.add({parent, std::exchange(entry.first_child, nodes_.size()), label});
    }

    /// The prefix's place in the beam, counted from 1, or 0.
    std::uint32_t& rank(Node node) { return nodes_[node].rank; }
    [[nodiscard]] Node parent(Node node) const { return nodes_[node].parent; }

    /// The labels after `ancestor`.
    [[nodiscard]] std::size_t length(Node node, Node ancestor = root) const {
        std::size_t count = 0;
        for (; node != ancestor; node = parent(node)) {
            ++count;
        }
        return count;
    }

    /// Writes the labels after `ancestor`, backwards from `end`.
    void spell(Node node, Label* end, Node ancestor = root) const {
        for (; node != ancestor; node = parent(node)) {
            *--end = nodes_[node].label;
        }
    }

    [[nodiscard]] Node common_ancestor(Node one, Node other) const {
        while (one != other) {
            Node& later = one > other ? one : other;
            later = parent(later);
        }
        return one;
    }

    /// Now and then drops the prefixes that lead to no root. See `ChainPool::collect`.
    template <class ForEachRoot>
    void collect(const ForEachRoot& for_each_root) {
        if (!nodes_.is_due()) {
            return;
        }
        nodes_.collect(for_each_root);
        for (Node node = root; node < nodes_.size(); ++node) {
            Entry& entry = nodes_[node];
            entry.first_child = 0;
            entry.child_labels = 0;
            entry.next_sibling = std::exchange(nodes_[entry.parent].first_child, node);
            nodes_[entry.parent].child_labels |= bit_of(entry.label);
        }
    }

private:
    struct Entry {
        Node parent = 0;
        Node next_sibling = 0;
        Label label = 0;
        Node first_child = 0;
        std::uint32_t child_labels = 0;
        std::uint32_t rank = 0;
    };

    ChainPool<Entry> nodes_;
};

}  // namespace runeline::detail
