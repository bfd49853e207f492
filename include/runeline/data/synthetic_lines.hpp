// What an endless source of labelled lines is.
#pragma once

#include <functional>
#include <string>

#include "runeline/core/image.hpp"
#include "runeline/core/random.hpp"

namespace runeline {

/// The picture of a line, and its text.
struct LabelledLine {
    Image image;
    std::string text;
};

/// Draws one line. The same key must give the same line. One thread uses it at a time.
using LineGenerator = std::function<LabelledLine(RandomKey)>;

/// An endless source of labelled lines. `synthesize` makes one, and your own generator fits too.
struct SyntheticLines {
    /// Makes a generator, once for each thread.
    std::function<LineGenerator()> make_generator;
    /// All the characters that its labels can hold.
    std::string characters;
    /// The characters of its text that no font has.
    std::string undrawable = {};
};

namespace detail {

/// Calls `make(key)`, and with other keys for as long as that throws `InvalidInput`.
/// @throws Error with the last cause, after 200 failures.
template <class Make>
auto first_that_works(RandomKey key, const Make& make) {
    constexpr Index most_attempts = 200;
    for (Index attempt = 1;; ++attempt) {
        try {
            return make(attempt == 1 ? key : key.child(-attempt));
        } catch (const InvalidInput& error) {
            if (attempt == most_attempts) {
                throw Error(
                    message("none of ", most_attempts, " synthetic lines in a row could be used: ", error.what()));
            }
        }
    }
}

}  // namespace detail
}  // namespace runeline
