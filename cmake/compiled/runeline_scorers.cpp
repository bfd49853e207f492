// What fits text to an alphabet: the built-in scorers' builders, and the alignment of a transcript.
#include "runeline/ctc/detail/scorers/fitted_words.ipp"
#include "runeline/ctc/detail/scorers/word_model.ipp"
#include "runeline/ctc/detail/scorers/word_trie.ipp"
#include "runeline/ctc/detail/text_alignment.ipp"
#include "runeline/ctc/detail/text_scorer.ipp"
#include "runeline/ops/detail/token_automaton.ipp"

namespace runeline::detail {

template Alignment align_text(const View<const float>&, std::string_view, const Alphabet&, ScoreKind);
template Alignment align_text(const View<const Half>&, std::string_view, const Alphabet&, ScoreKind);
template Alignment align_text(const View<const BFloat16>&, std::string_view, const Alphabet&, ScoreKind);

}  // namespace runeline::detail
