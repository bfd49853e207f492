// Places a reading's characters and words between the marks of their neighbours.
#pragma once

#include <algorithm>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

#include "runeline/models/detail/text_positions.hpp"

namespace runeline::detail {

RUNELINE_API std::vector<PlacedText> placed_characters(std::span<const AlignedToken> tokens, const Alphabet& alphabet,
                                                       double frames, Index width) {
    std::vector<std::size_t> from_left(tokens.size());
    std::iota(from_left.begin(), from_left.end(), std::size_t{0});
    std::sort(from_left.begin(), from_left.end(), [&](std::size_t one, std::size_t other) {
        return std::pair(tokens[one].start, one) < std::pair(tokens[other].start, other);
    });
    const auto columns = static_cast<double>(width);
    const auto centre = [&](std::size_t index) {
        const AlignedToken& token = tokens[from_left[index]];
        return (std::min)(static_cast<double>(token.start + token.end) / 2, frames) * columns / frames;
    };
    std::vector<PlacedText> characters(tokens.size());
    for (std::size_t index = 0; index < tokens.size(); ++index) {
        const std::size_t last = tokens.size() - 1;
        const double before =
            last == 0 ? 2 * columns
                      : centre(std::max<std::size_t>(index, 1)) - centre(std::max<std::size_t>(index, 1) - 1);
        const double after = index == last ? before : centre(index + 1) - centre(index);
        const AlignedToken& token = tokens[from_left[index]];
        characters[from_left[index]] = {alphabet.text(token.label), (std::max)(centre(index) - before / 2, 0.0),
                                        (std::min)(centre(index) + after / 2, columns), token.confidence};
    }
    return characters;
}

RUNELINE_API void place_words(std::span<const AlignedWord> words, Reading& reading) {
    reading.words.clear();
    for (const AlignedWord& word : words) {
        const double last_edge = reading.words.empty() ? 0 : reading.words.back().right;
        PlacedText placed{word.text, last_edge, last_edge, word.confidence};
        for (Index index = word.start; index < word.end; ++index) {
            const PlacedText& character = reading.characters[to_size(index)];
            placed.left = index == word.start ? character.left : (std::min)(placed.left, character.left);
            placed.right = index == word.start ? character.right : (std::max)(placed.right, character.right);
        }
        reading.words.push_back(std::move(placed));
    }
}

RUNELINE_API void place_tokens(std::span<const AlignedToken> tokens, const Alphabet& alphabet, double frames,
                               Index width, Reading& reading) {
    reading.characters = placed_characters(tokens, alphabet, frames, width);
    std::vector<AlignedToken> numbered(tokens.begin(), tokens.end());
    for (std::size_t index = 0; index < tokens.size(); ++index) {
        numbered[index].start = static_cast<Index>(index);
        numbered[index].end = static_cast<Index>(index) + 1;
    }
    place_words(words_of(numbered, alphabet), reading);
}

}  // namespace runeline::detail
