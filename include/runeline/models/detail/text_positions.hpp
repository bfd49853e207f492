// Turns the frames of a line's tokens into the columns of its characters and words.
#pragma once

#include <span>
#include <vector>

#include "runeline/models/reading.hpp"

namespace runeline::detail {

/// A network marks a character in a frame or two, so its columns reach halfway to its neighbours' marks.
std::vector<PlacedText> placed_characters(std::span<const AlignedToken> tokens, const Alphabet& alphabet, double frames,
                                          Index width);

/// `words` start and end at characters of the reading, not at frames. One with none lies where the last one ends.
void place_words(std::span<const AlignedWord> words, Reading& reading);

/// Sets the reading's characters and words from tokens in logical order. `frames` cover `width` columns.
void place_tokens(std::span<const AlignedToken> tokens, const Alphabet& alphabet, double frames, Index width,
                  Reading& reading);

}  // namespace runeline::detail

#ifndef RUNELINE_COMPILED
#include "runeline/models/detail/text_positions.ipp"
#endif
