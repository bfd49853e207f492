// How a list of symbols is fitted to a number of classes.
#pragma once

#include <functional>
#include <optional>
#include "runeline/core/index.hpp"
#include "runeline/text/alphabet.hpp"

namespace runeline {

/// The class count that stands for as many classes as a file lists, and a blank if it names none.
inline constexpr Index classes_as_listed = 0;

/// Gives the alphabet for so many classes, with that blank or its own, as `alphabet_for` does. It throws an `Error` if
/// its symbols do not fit.
using AlphabetFitter = std::function<Alphabet(Index class_count, std::optional<Label> blank)>;

}  // namespace runeline
