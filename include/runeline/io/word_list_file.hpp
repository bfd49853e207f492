// Reads lexicons and hot words.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "runeline/core/error.hpp"
#include "runeline/ctc/scorers/hot_words.hpp"

namespace runeline {

/// Reads words parted by white space, commas or semicolons. A count after a word is passed over, and so is whatever
/// follows a tab on a line, such as a spelling.
/// @throws FileError
std::vector<std::string> read_lexicon(const std::filesystem::path& path);

/// Reads a word or phrase a line, perhaps followed by its own weight after a tab, a space or a sign such as ":" or ",".
/// Those without weights may also stand between commas. A spreadsheet's last row of totals is left out.
/// @param weight is given to the words that have none.
/// @throws FileError
std::vector<HotWord> read_hot_words(const std::filesystem::path& path, std::optional<double> weight = {});

}  // namespace runeline

#ifndef RUNELINE_COMPILED
#include "runeline/io/detail/word_list_file.ipp"
#endif
