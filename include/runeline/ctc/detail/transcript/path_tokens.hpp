// Aligns one item's scores with a lattice, and gathers the best path's frames into tokens.
#pragma once

#include <cmath>
#include <optional>
#include <vector>

#include "runeline/ctc/alignment.hpp"
#include "runeline/ctc/detail/transcript/spelling_search.hpp"
#include "runeline/ops/detail/hypothesis_list.hpp"
#include "runeline/ops/detail/score_survey.hpp"

namespace runeline::detail {

struct AlignedPieces {
    Alignment alignment;
    /// One for each token.
    std::vector<SpellingLattice::Piece> pieces;
};

/// What a lattice spells, with what `AlignmentSource` needs of its alphabet.
struct Transcript {
    const SpellingLattice& lattice;
    std::u32string_view symbols;
    Label blank;
    FunctionRef<void(Label, std::u32string&)> spell;
    Labels wild_labels = {};
};

/// None if every path is impossible.
template <class T>
std::optional<AlignedPieces> align_pieces(const SurveyedItem<T>& item, const Transcript& transcript,
                                          const AlignmentPolicy& policy = {}) {
    FrameReader reader;
    reader.restart(best_instruction_set(), item.kind, item.scores.extent(2));
    const auto read = [&](Index frame) -> const FrameReader& {
        reader.read(item.scores, 0, frame);
        return reader;
    };
    const AlignmentSource source{item.frames, reader.classes(), transcript.blank,
                                 read,        transcript.spell, transcript.wild_labels};
    const auto path = SpellingSearch(transcript.lattice, source, policy).run(transcript.symbols);
    if (!path) {
        return std::nullopt;
    }
    AlignedPieces found;
    for (Index frame = 0; frame < item.frames; ++frame) {
        const PathStep& step = (*path)[to_size(frame)];
        const double log_prob = read(frame).log_probability(step.label);
        found.alignment.log_prob += log_prob;
        if (step.starts_token) {
            found.alignment.tokens.push_back({step.label, frame, frame + 1, frame});
            found.pieces.push_back(*step.piece);
        }
        if (step.piece != nullptr) {
            prolong(found.alignment.tokens.back(), frame, std::exp(log_prob));
        }
    }
    return found;
}

/// The same for known labels, each of which is its own symbol.
template <class T>
std::optional<AlignedPieces> align_pieces(const SurveyedItem<T>& item, std::span<const Label> labels, Label blank,
                                          const AlignmentPolicy& policy = {.most_exact = 0x1p32}) {
    const auto spell = [](Label label, std::u32string& symbols) { symbols += static_cast<char32_t>(label); };
    return align_pieces(item, {SpellingLattice(labels), std::u32string(labels.begin(), labels.end()), blank, spell},
                        policy);
}

}  // namespace runeline::detail
