// The samples that a training cannot use.
#pragma once

#include <string>
#include <vector>

namespace runeline {

/// The samples that a training cannot use, with one message each that starts with the sample's name.
struct LeftOut {
    /// Images that are missing, damaged or too large, and the set's own problems.
    std::vector<std::string> unreadable;
    std::vector<std::string> unknown_symbols;
    /// Labels that need more frames than their image gives.
    std::vector<std::string> too_long;

    /// The number of messages of all kinds.
    [[nodiscard]] std::size_t size() const { return unreadable.size() + unknown_symbols.size() + too_long.size(); }
};

}  // namespace runeline
