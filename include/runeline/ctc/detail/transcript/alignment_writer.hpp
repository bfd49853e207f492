// Gives each word of a text the frames of its aligned tokens.
#pragma once

#include <algorithm>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "runeline/ctc/alignment.hpp"
#include "runeline/ctc/detail/transcript/path_tokens.hpp"

namespace runeline::detail {

class AlignmentWriter {
public:
    AlignmentWriter(const SpeltText& text, AlignedPieces found)
        : text_(text), alignment_(std::move(found.alignment)), pieces_(std::move(found.pieces)) {
        for (const std::string_view word : text.words) {
            alignment_.words.push_back({std::string(word)});
        }
    }

    /// A word of which nothing is spelt, such as a dash, starts and ends where the word before it ends.
    Alignment finish() && {
        for (std::size_t token = 0; token < pieces_.size(); ++token) {
            const SpellingLattice::Piece& piece = pieces_[token];
            for (std::size_t symbol = piece.label < 0 ? piece.to - 1 : piece.from; symbol < piece.to; ++symbol) {
                add_to_word(text_.word_of[symbol], alignment_.tokens[token]);
            }
        }
        Index last_end = 0;
        for (AlignedWord& word : alignment_.words) {
            word.start = word.end == 0 ? last_end : word.start;
            last_end = word.end = (std::max)(word.start, word.end);
        }
        return std::move(alignment_);
    }

private:
    void add_to_word(std::size_t index, const AlignedToken& token) {
        if (index != SpeltText::no_word) {
            AlignedWord& word = alignment_.words[index];
            word.start = word.end == 0 ? token.start : word.start;
            word.end = token.end;
            word.confidence = (std::min)(word.confidence, token.confidence);
        }
    }

    const SpeltText& text_;
    Alignment alignment_;
    /// One for each token.
    std::vector<SpellingLattice::Piece> pieces_;
};

}  // namespace runeline::detail
