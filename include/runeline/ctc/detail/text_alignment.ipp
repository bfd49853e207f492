// Aligns a text with scores, over all of its spellings.
#pragma once

#include <string_view>
#include <utility>

#include "runeline/ctc/detail/transcript/alignment_writer.hpp"
#include "runeline/ctc/text_alignment.hpp"
#include "runeline/ops/detail/score_survey.hpp"

namespace runeline::detail {

template <class T>
Alignment align_text(const View<const T>& given, std::string_view text, const Alphabet& alphabet, ScoreKind input) {
    const View<const T> scores = with_classes_last(given, alphabet.classes());
    require(scores.rank() == 2 && scores.extent(1) == alphabet.classes(), "alignment takes one item's [frames, ",
            alphabet.classes(), "] scores for this alphabet, got ", extents_text(scores.extents()));
    const SurveyedItem<T> item(scores, alphabet.blank(), input);
    const Characters characters(alphabet);
    const SpeltText spelt(text, alphabet, characters);
    const SpellingLattice lattice(spelt, characters, alphabet.classes());
    const SpellingTable spellings = characters.spellings({});
    const auto spell = [&](Label label, std::u32string& symbols) {
        for (const Symbol symbol : spellings.of(label)) {
            const bool repeats_space = symbols.ends_with(symbol) && is_space(characters.value(symbol));
            symbols.append(repeats_space ? 0 : 1, symbol);
        }
    };
    Transcript transcript{lattice, spelt.symbols, alphabet.blank(), spell};
    const bool has_wildcards = spelt.symbols.find(SpeltText::wildcard) != Spelling::npos;
    for (Label label = 0; has_wildcards && label < alphabet.classes(); ++label) {
        transcript.wild_labels.insert(transcript.wild_labels.end(), split_words(alphabet.text(label)).empty() ? 0 : 1,
                                      label);
    }
    if (std::optional<AlignedPieces> found = align_pieces(item, transcript)) {
        return AlignmentWriter(spelt, std::move(*found)).finish();
    }
    throw_invalid("no path of ", item.frames, " frames spells the transcript; is it too long?");
}

}  // namespace runeline::detail
