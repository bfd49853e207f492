// Aligns labels with scores, and groups aligned tokens into words.
#pragma once

#include <algorithm>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "runeline/ctc/alignment.hpp"
#include "runeline/ctc/detail/transcript/path_tokens.hpp"
#include "runeline/ops/detail/score_survey.hpp"
#include "runeline/text/detail/normal_form.hpp"
#include "runeline/text/detail/token_text.hpp"
#include "runeline/text/words.hpp"

namespace runeline {

RUNELINE_API std::vector<AlignedWord> words_of(std::span<const AlignedToken> tokens, const Alphabet& alphabet) {
    std::vector<AlignedWord> words;
    bool inside = false;
    for (const AlignedToken& token : tokens) {
        for (std::string_view rest = alphabet.bytes(token.label); !rest.empty();) {
            const detail::CodePoint next = detail::first_code_point(rest);
            const std::size_t bytes = std::max<std::size_t>(next.bytes, 1);
            if (!std::exchange(inside, !detail::is_space(next.value)) && inside) {
                words.push_back({{}, token.start});
            }
            if (inside) {
                words.back().text += rest.substr(0, bytes);
                words.back().end = token.end;
                words.back().confidence = (std::min)(words.back().confidence, token.confidence);
            }
            rest.remove_prefix(bytes);
        }
    }
    for (AlignedWord& word : words) {
        word.text = detail::composed(detail::as_whole_characters(std::move(word.text)));
    }
    return words;
}

namespace detail {

template <class T>
Alignment align_labels(const View<const T>& scores, std::span<const Label> labels, Label blank, ScoreKind input) {
    require(scores.rank() == 2, "alignment takes one item's [frames, classes] scores, got ", scores.rank(), " axes");
    const SurveyedItem<T> item(scores, blank, input);
    check_target(labels, 0, blank, scores.extent(1));
    require(frames_needed(labels) <= item.frames, "the transcript needs ", frames_needed(labels),
            " frames, but the scores have ", item.frames);
    if (std::optional<AlignedPieces> found = align_pieces(item, labels, blank)) {
        return std::move(found->alignment);
    }
    throw_invalid("every path that spells the transcript has a probability of 0");
}

}  // namespace detail
}  // namespace runeline
