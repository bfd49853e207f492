// A network marks a line's symbols from left to right. This takes labels from that order to the text's, and back.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "runeline/io/detail/text/bidi.hpp"
#include "runeline/text/alphabet.hpp"

namespace runeline::detail {

/// In visual order a bracket is the one that the picture shows, and a combining mark follows its letter. A symbol of
/// several characters moves as a whole. Labels with nothing that runs from the right stay as they are, at no cost.
/// Without FriBidi, any others throw `Error`. Threads may share it.
class LabelOrder {
public:
    explicit LabelOrder(const Alphabet& alphabet);

    [[nodiscard]] bool reorders(std::span<const Label> labels) const;

    /// The label itself, unless the alphabet has its mirror image.
    [[nodiscard]] Label mirror(Label label) const { return symbols_.empty() ? label : symbol(label).mirror; }

    [[nodiscard]] Labels visual(Labels logical) const;

    [[nodiscard]] Labels logical(std::span<const Label> visual) const;

    [[nodiscard]] BidiOrder visual_order(std::span<const Label> logical) const;

    /// The orders of texts that are drawn as these labels, the likeliest first; at least one.
    [[nodiscard]] std::vector<BidiOrder> logical_orders(std::span<const Label> visual) const;

    [[nodiscard]] Labels arranged(std::span<const Label> labels, const BidiOrder& order) const;

private:
    struct Symbol {
        /// Stands for it in the algorithm: its first letter, or else its last character.
        char32_t character = U'\u200B';
        Label mirror = 0;
        bool is_mark = false;
        bool reorders = false;
    };

    /// Letters with their marks.
    struct Clusters {
        [[nodiscard]] BidiOrder expanded(const BidiOrder& order) const {
            BidiOrder labels;
            for (const BidiPlace& place : order) {
                for (const std::size_t member : members[place.source]) {
                    labels.push_back({member, place.backwards});
                }
            }
            return labels;
        }

        std::u32string characters;
        /// Places among the labels, with the letter's first.
        std::vector<std::vector<std::size_t>> members;
    };

    static Symbol symbol_of(std::string_view text, Label label);

    void pair_mirrors(const Alphabet& alphabet);

    [[nodiscard]] const Symbol& symbol(Label label) const { return symbols_[to_size(label)]; }

    /// Some models were taught plainly reversed text, with each mark before its letter. A word that starts with a mark
    /// and does not end with one shows that.
    [[nodiscard]] bool has_marks_first(std::span<const Label> rest) const;

    [[nodiscard]] Clusters clusters_of(std::span<const Label> labels, bool are_visual) const;

    /// Empty if no symbol runs from the right.
    std::vector<Symbol> symbols_;
};

}  // namespace runeline::detail

#ifndef RUNELINE_COMPILED
#include "runeline/io/detail/text/label_order.ipp"
#endif
