// The members of a beam, and the candidates for the next one.
#pragma once

#include <array>
#include <bit>
#include <cstdint>

#include "runeline/cpu/detail/ctc/prefix_tree.hpp"
#include "runeline/cpu/detail/ctc/ranking.hpp"
#include "runeline/ops/decoding.hpp"

namespace runeline::detail {

/// A member's place in the beam, counted from 1. Place 0 holds nobody, with a probability of 0.
using Rank = std::uint32_t;

/// Probabilities include the scorer's factors. They are relative to the best member, so merging paths is one addition.
struct alignas(64) BeamMember {
    /// The probability of all the prefix's paths, and of those that end in a blank.
    std::array<double, 2> open{};
    double ending_in_label = 0;
    /// The probabilities of ending in a blank and in the label after this frame, if the prefix stays.
    double staying_by_blank = 0;
    double staying_by_label = 0;
    PrefixTree::Node node = 0;
    /// The blank for the empty prefix.
    Label label = -1;
    /// These link the members that extend another member.
    Rank parent = 0;
    Rank first_child = 0;
    Rank next_sibling = 0;
    std::uint32_t child_labels = 0;

    [[nodiscard]] double total() const { return open[0]; }
    [[nodiscard]] double staying() const { return staying_by_blank + staying_by_label; }

    /// What a new `next` label can follow. A repeat needs a blank in between.
    [[nodiscard]] double open_to(Label next) const { return open[next == label ? 1 : 0]; }
};

/// A member that stays, or a member's extension by a label.
/// Of equal probabilities, a member comes first, then the better parent, then the lower label.
struct BeamCandidate : Ranked {
    static constexpr std::uint64_t extension_bit = std::uint64_t{1} << 62U;

    static Ranked staying(double probability, Rank rank) {
        return {std::bit_cast<std::uint64_t>(probability), std::uint64_t{rank} << 32U};
    }

    static Ranked extending(double probability, Rank parent, Label label) {
        return {std::bit_cast<std::uint64_t>(probability),
                extension_bit | std::uint64_t{parent} << 32U | static_cast<std::uint32_t>(label)};
    }

    [[nodiscard]] double probability() const { return std::bit_cast<double>(key); }
    [[nodiscard]] bool is_extension() const { return tie >= extension_bit; }
    /// The rank of the member, or of the extension's parent.
    [[nodiscard]] Rank rank() const { return static_cast<Rank>((tie & ~extension_bit) >> 32U); }
    [[nodiscard]] Label label() const { return static_cast<Label>(tie & UINT32_MAX); }
};

}  // namespace runeline::detail
