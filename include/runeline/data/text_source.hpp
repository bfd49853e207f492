// The texts that synthetic lines show: from a corpus, a pattern or an alphabet.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>

#include "runeline/core/random.hpp"
#include "runeline/data/text_generator.hpp"
#include "runeline/text/alphabet.hpp"

namespace runeline {

/// The texts that synthetic lines show.
struct TextSource {
    /// The same key gives the same text. Threads call it at once.
    std::function<std::string(RandomKey)> generate;
    /// All the characters that can occur, each once.
    std::string characters;
};

/// Makes lines of a corpus's words.
/// @param corpus UTF-8 passages, or single words. A line runs on from a random word, and from one passage to another.
/// @throws InvalidInput if it holds no word.
TextSource text_from_corpus(std::span<const std::string> corpus, const TextOptions& options = {});

/// Texts that match a pattern such as "[A-Z]{2}[0-9]{5}". An open repeat runs to 8 more than its least.
/// @throws InvalidInput with the place of a mistake.
TextSource text_from_pattern(std::string_view pattern);

/// From `shortest` to `longest` symbols, all equally likely, which is how a large alphabet such as Chinese is covered.
/// @throws InvalidInput if the lengths are out of range, or the alphabet spells nothing.
TextSource text_from_alphabet(const Alphabet& alphabet, Index shortest, Index longest);

}  // namespace runeline

#ifndef RUNELINE_COMPILED
#include "runeline/data/detail/text_source.ipp"
#endif
