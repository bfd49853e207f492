// Forced alignment of a text as people write it, which an alphabet may spell in many ways, or only in part.
#pragma once

#include <string_view>
#include <type_traits>

#include "runeline/ctc/alignment.hpp"

namespace runeline {
namespace detail {

/// Aligns a text with scores of `float`, `Half` or `BFloat16`.
template <class T>
Alignment align_text(const View<const T>& given, std::string_view text, const Alphabet& alphabet, ScoreKind input);

}  // namespace detail

/// Aligns a text with [T, classes] scores on the host, in whichever of the alphabet's spellings fits them best. Every
/// word gets a time, whatever its case, digits and punctuation; a number that the alphabet cannot spell takes the
/// labels that are heard in its place. Time and memory grow in step with the frames. The path is the best of all
/// while frames times characters are at most 2^29, and past that the best that keeps near to where the scores plainly
/// spell the text.
/// @throws InvalidInput if a score is invalid, the alphabet lacks most of the letters, or the text is too long.
template <class T>
Alignment align(const View<T>& scores, std::string_view text, const Alphabet& alphabet,
                ScoreKind input = ScoreKind::automatic) {
    return detail::align_text<std::remove_const_t<T>>(scores, text, alphabet, input);
}

}  // namespace runeline

#ifndef RUNELINE_COMPILED
#include "runeline/ctc/detail/text_alignment.ipp"
#endif
