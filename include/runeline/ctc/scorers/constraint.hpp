// Limits on what a decoded text may be: allowed characters, a pattern and a lexicon.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace runeline {

/// What a decoded text may be. It must meet every part that is given.
struct Constraint {
    /// The only characters that the text may hold.
    std::optional<std::string> allowed = {};
    /// A regular expression for the whole text.
    std::optional<std::string> pattern = {};
    /// The text is one or more of these words, parted by white space or signs. A word may be capitalised, and a list of
    /// one case ignores case. Numbers count as words, unless most of the words hold digits.
    std::optional<std::vector<std::string>> lexicon = {};
    /// A match less than this many times as probable as the unconstrained best is no match.
    /// By default 1e-4 with a pattern, and otherwise 0.
    std::optional<double> min_match = {};
};

}  // namespace runeline
