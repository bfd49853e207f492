// Reads the pieces of a SentencePiece model, a protocol buffer whose field 1 lists them in the order of their numbers.
#pragma once

#include <string>
#include <vector>

#include "runeline/import/detail/protobuf.hpp"

namespace runeline::detail {

/// @throws InvalidInput if the file is damaged.
inline std::vector<std::string> pieces_of_model(const ByteSource& source) {
    constexpr std::uint64_t piece_field = 1;
    constexpr std::uint64_t text_field = 1;
    std::vector<std::string> pieces;
    for (ProtobufFields model(source, {0, source.size()}); model.next();) {
        if (model.number() != piece_field) {
            continue;
        }
        std::string& text = pieces.emplace_back();
        for (ProtobufFields piece = model.fields(); piece.next();) {
            text = piece.number() == text_field ? piece.text() : text;
        }
    }
    return pieces;
}

}  // namespace runeline::detail
