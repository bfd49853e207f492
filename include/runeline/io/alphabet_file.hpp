// Reads alphabets in their text forms. `json_alphabet.hpp` adds the others.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "runeline/io/alphabet_list.hpp"
#include "runeline/io/text_file.hpp"
#include "runeline/text/alphabet.hpp"

namespace runeline {

/// Fits a list of symbols to scores of `class_count` classes, as `read_alphabet` does. An empty one is the blank.
/// @throws InvalidInput if its size does not fit.
Alphabet alphabet_for(std::vector<std::string> symbols, Index class_count, std::optional<Label> blank = {});

/// Reads the symbols for scores of `class_count` classes, from lines of "symbol", "symbol<TAB>count" or "symbol
/// number".
/// @param blank none for the class that the file names, such as "<blk>", or leaves out of its numbers; else 0.
/// @throws FileError if it cannot be read or its size does not fit the scores.
Alphabet read_alphabet(const std::filesystem::path& path, Index class_count = classes_as_listed,
                       std::optional<Label> blank = {}, const TextEncoding& encoding = {});

}  // namespace runeline

#ifndef RUNELINE_COMPILED
#include "runeline/io/detail/alphabet_file.ipp"
#endif
