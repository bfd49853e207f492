// The flags that say how a .npy file of CTC scores is read, and the texts that go with its items.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "command.hpp"
#include "runeline/io/score_file.hpp"

namespace cli {

struct ScoreFlags {
    std::string alphabet;
    std::string encoding;
    std::string lengths;
    std::string input = "auto";
    std::optional<std::int64_t> blank;
    bool time_major = false;

    void declare(Arguments& arguments);

    /// All but --alphabet, --encoding and --blank, for a command that has those for a model too.
    void declare_layout(Arguments& arguments);

    /// Reads the files, and prints what was concluded from them.
    [[nodiscard]] runeline::ScoreFile open(const std::string& path) const;
};

/// Whether `path` is a .npy array, by its content.
bool is_array_file(const std::string& path);

/// Reads a line for each item. A lone item takes all the lines.
std::vector<std::string> read_transcripts(const std::string& path, const std::string& encoding, runeline::Index items);

}  // namespace cli
