// An alphabet as one string, for a checkpoint's notes or a program's own files.
#pragma once

#include <string>
#include <string_view>

#include "runeline/text/alphabet.hpp"

namespace runeline {

/// The JSON in which model files hold an alphabet: its symbols, its blank, and whether the symbols are tokens. Equal
/// alphabets give equal text.
std::string serialize_alphabet(const Alphabet& alphabet);

/// The alphabet that `serialize_alphabet` turned into `text`.
/// @throws InvalidInput if `text` is damaged.
Alphabet deserialize_alphabet(std::string_view text);

}  // namespace runeline

#ifndef RUNELINE_COMPILED
#include "runeline/io/detail/model/alphabet_text.ipp"
#endif
