// Every way in which an alphabet can spell a text.
#pragma once

#include <algorithm>
#include <map>
#include <vector>

#include "runeline/ctc/detail/transcript/spelt_text.hpp"

namespace runeline::detail {

/// A place lies between two of the text's symbols, and a piece is a label that joins two places. Any space may be
/// repeated if the alphabet is one of tokens.
class SpellingLattice {
public:
    /// The label of a wildcard's pieces.
    static constexpr Label any_label = -1;

    struct Piece {
        Label label;
        std::size_t from;
        std::size_t to;
    };

    SpellingLattice(const SpeltText& text, const Characters& characters, Index class_count) : margin(text.margin) {
        const SpellingTable table = characters.spellings({});
        for (Label label = 0; label < class_count; ++label) {
            labels_.emplace(Spelling(table.of(label).begin(), table.of(label).end()), label);
        }
        const Spelling space = characters.spell(U' ').value_or(Spelling{SpeltText::wildcard});
        first_pieces.assign(2, 0);
        for (std::size_t to = 1; to <= text.symbols.size(); ++to) {
            if (text.symbols[to - 1] == SpeltText::wildcard) {
                add_wildcard(to, space);
            }
            for (std::size_t from = to - (std::min)(to, table.longest); from < to; ++from) {
                add_pieces(text.symbols.substr(from, to - from), to, space[0]);
            }
            first_pieces.push_back(pieces.size());
        }
    }

    /// The one way through known labels.
    explicit SpellingLattice(std::span<const Label> labels) : first_pieces(2, 0), margin(0) {
        for (const Label label : labels) {
            pieces.push_back({label, pieces.size(), pieces.size() + 1});
            first_pieces.push_back(pieces.size());
        }
    }

    [[nodiscard]] std::size_t places() const { return first_pieces.size() - 1; }

    /// The pieces, in order of the place where they end.
    std::vector<Piece> pieces;
    /// For each place, the first of the pieces that end there.
    std::vector<std::size_t> first_pieces;
    /// The symbols at each end that may be left out.
    std::size_t margin;

private:
    /// A piece that starts with a space may also follow one.
    void add_pieces(const Spelling& spelling, std::size_t to, char32_t space) {
        for (auto [entry, end] = labels_.equal_range(spelling); entry != end; ++entry) {
            pieces.push_back({entry->second, to - spelling.size(), to});
            if (margin > 0 && spelling[0] == space) {
                pieces.push_back({entry->second, to - spelling.size() + 1, to});
            }
        }
    }

    /// Adds a wildcard: one label, and then any number more, with spaces too, since "21" is two words.
    void add_wildcard(std::size_t to, const Spelling& space) {
        pieces.insert(pieces.end(), {{any_label, to - 1, to}, {any_label, to, to}});
        if (const auto found = labels_.find(space); found != labels_.end()) {
            pieces.push_back({found->second, to, to});
        }
    }

    std::multimap<Spelling, Label> labels_;
};

}  // namespace runeline::detail
