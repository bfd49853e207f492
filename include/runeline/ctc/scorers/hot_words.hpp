// Words and phrases that a search is to favour or avoid.
#pragma once

#include <optional>
#include <string>

namespace runeline {

/// A word or phrase that a search favours, or avoids.
struct HotWord {
    /// A word or a phrase.
    std::string text;
    /// Added to a hypothesis's score for each occurrence. A negative one makes the word less likely. By default it
    /// follows the word's length and the list's, since short words and long lists are easily met by chance.
    std::optional<double> weight = {};
};

namespace detail {

/// The greatest size of a hot word's weight, or of a language model's.
inline constexpr double max_weight = 100;

}  // namespace detail
}  // namespace runeline
