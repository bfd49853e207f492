// The settings of the text that is made up from a corpus.
#pragma once

#include "runeline/core/index.hpp"

namespace runeline {

/// The settings of `text_from_corpus`.
struct TextOptions {
    /// The longest line, in characters.
    Index max_length = 60;
    /// Mixes in capitals, numbers, punctuation and broken words, which between them cover printable ASCII.
    bool decorates = true;
};

}  // namespace runeline
