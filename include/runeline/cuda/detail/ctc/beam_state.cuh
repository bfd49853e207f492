// What a block keeps of one beam search: the live beam in shared memory, and the prefixes' back-pointers in workspace.
#pragma once

#include "runeline/core/random.hpp"
#include "runeline/cuda/detail/ctc/scores.cuh"

namespace runeline {

/// The widest beam on a GPU, where it has to fit in one block's shared memory.
inline constexpr int max_cuda_beam = 256;

namespace detail::gpu {

/// The prefixes that a search has met, as a hash table of (parent, label) in which a prefix is named by its slot.
/// A prefix that leaves the beam and comes back gets its old slot, so its surviving extensions still find it.
class PrefixTable {
public:
    using Entry = unsigned long long;
    static constexpr int root = -1;

    /// At most `beam` prefixes are new in a frame, so the table is never more than two thirds full.
    RUNELINE_HOST_DEVICE static constexpr Index slots_for(Index frames, Index beam) {
        return frames * beam * 3 / 2 + 1;
    }

    /// The whole block clears the table. A barrier must follow.
    RUNELINE_DEVICE PrefixTable(Entry* entries, int slots) : entries_(entries), slots_(slots) {
        for (int slot = thread_index(); slot < slots; slot += block_size()) {
            entries_[slot] = empty;
        }
    }

    [[nodiscard]] RUNELINE_DEVICE int child(int parent, Label label) const {
        const Entry entry = Entry{static_cast<unsigned>(parent)} << 32U | static_cast<unsigned>(label);
        const auto hash = static_cast<unsigned>(RandomKey(entry).bits(0) >> 32U);
        auto slot = static_cast<int>(__umulhi(hash, static_cast<unsigned>(slots_)));
        for (;; slot = slot + 1 == slots_ ? 0 : slot + 1) {
            if (const Entry found = atomicCAS(entries_ + slot, empty, entry); found == empty || found == entry) {
                return slot;
            }
        }
    }

    /// Writes the labels backwards from `end`.
    RUNELINE_DEVICE void spell(int node, Label* end) const {
        while (node != root) {
            const Entry entry = entries_[node];
            *--end = static_cast<Label>(entry);
            node = static_cast<int>(entry >> 32U);
        }
    }

private:
    static constexpr Entry empty = ~Entry{0};

    Entry* entries_;
    int slots_;
};

/// A prefix in the beam. Its probabilities are relative to the best prefix's.
struct BeamPrefix {
    double ending_in_blank = 1;
    double ending_in_label = 0;
    int node = PrefixTable::root;
    /// The root's parent matches no node.
    int parent = PrefixTable::root - 1;
    Label label = -1;
    int length = 0;
};

/// A prefix that stays, or a prefix's extension by a label.
struct Candidate {
    static constexpr unsigned label_bits = 23;

    /// The bits of its probability, which order as the number does and compare faster.
    long long total;
    /// A prefix's rank, or 1 + its parent's rank above the bits of its label.
    unsigned origin;

    static RUNELINE_DEVICE unsigned extending(int parent, Label label) {
        return static_cast<unsigned>(1 + parent) << label_bits | static_cast<unsigned>(label);
    }

    [[nodiscard]] RUNELINE_DEVICE double probability() const { return __longlong_as_double(total); }
    [[nodiscard]] RUNELINE_DEVICE bool is_extension() const { return origin >> label_bits != 0; }
    /// The rank of the prefix that stays, or of the extension's parent.
    [[nodiscard]] RUNELINE_DEVICE int rank() const {
        return static_cast<int>(is_extension() ? (origin >> label_bits) - 1 : origin);
    }
    [[nodiscard]] RUNELINE_DEVICE Label label() const { return static_cast<Label>(origin % (1U << label_bits)); }
};

/// The beam in shared memory, with an array per field, so that neighbouring threads use neighbouring banks.
template <int Capacity>
struct BeamState {
    using Entry = Candidate;
    static constexpr int max_candidates = Capacity;

    template <class T>
    using PerPrefix = Array<T, max_cuda_beam>;

    PerPrefix<double> ending_in_blank;
    PerPrefix<double> ending_in_label;
    /// The probabilities of ending in a blank and in a label, once the frame is taken in.
    PerPrefix<double> staying_by_blank;
    PerPrefix<double> staying_by_label;
    PerPrefix<int> nodes;
    PerPrefix<int> parents;
    PerPrefix<Label> labels;
    PerPrefix<int> lengths;
    /// Link the prefixes that extend another prefix, by rank.
    PerPrefix<int> first_children;
    PerPrefix<int> next_siblings;

    /// The frame's best classes but the blank. A weight is a probability over the frame's largest.
    Array<double, max_cuda_beam + 1> class_weights;
    Array<Label, max_cuda_beam + 1> class_labels;

    Array<long long, max_candidates> totals;
    Array<unsigned, max_candidates> origins;
    int candidates;

    RUNELINE_DEVICE void publish(int rank, const BeamPrefix& prefix) {
        ending_in_blank[rank] = prefix.ending_in_blank;
        ending_in_label[rank] = prefix.ending_in_label;
        nodes[rank] = prefix.node;
        parents[rank] = prefix.parent;
        labels[rank] = prefix.label;
        lengths[rank] = prefix.length;
        first_children[rank] = -1;
    }

    [[nodiscard]] RUNELINE_DEVICE double total(int rank) const { return ending_in_blank[rank] + ending_in_label[rank]; }

    /// What a new `next` label can follow. A repeat needs a blank in between.
    [[nodiscard]] RUNELINE_DEVICE double open_to(int rank, Label next) const {
        return next == labels[rank] ? ending_in_blank[rank] : total(rank);
    }

    [[nodiscard]] RUNELINE_DEVICE bool has_child(int rank, Label label) const {
        int child = first_children[rank];
        while (child >= 0 && labels[child] != label) {
            child = next_siblings[child];
        }
        return child >= 0;
    }

    RUNELINE_DEVICE void push(double probability, unsigned origin) {
        set(atomicAdd(&candidates, 1), {__double_as_longlong(probability), origin});
    }

    [[nodiscard]] RUNELINE_DEVICE Candidate get(int index) const { return {totals[index], origins[index]}; }

    RUNELINE_DEVICE void set(int index, const Candidate& candidate) {
        totals[index] = candidate.total;
        origins[index] = candidate.origin;
    }

    /// Of equal probabilities, a prefix that stays comes first, then the better parent, then the lower label.
    static RUNELINE_DEVICE bool precedes(const Candidate& one, const Candidate& other) {
        return one.total != other.total ? one.total > other.total : one.origin < other.origin;
    }
};

}  // namespace detail::gpu
}  // namespace runeline
