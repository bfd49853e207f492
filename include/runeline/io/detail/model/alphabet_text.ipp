// Turns an alphabet into JSON text and back.
#pragma once

#include "runeline/io/alphabet_text.hpp"
#include "runeline/io/detail/model/metadata.hpp"

namespace runeline {

RUNELINE_API std::string serialize_alphabet(const Alphabet& alphabet) {
    return detail::alphabet_to_json(alphabet).dump();
}

RUNELINE_API Alphabet deserialize_alphabet(std::string_view text) {
    return detail::alphabet_from_json(detail::parse_json(text, "its alphabet"));
}

}  // namespace runeline
