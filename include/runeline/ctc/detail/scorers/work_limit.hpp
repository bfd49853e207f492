// Bounds the work of compiling a constraint.
#pragma once

#include <cstddef>

#include "runeline/core/error.hpp"

namespace runeline::detail {

/// Counts the steps of a construction that can grow exponentially, so that it is refused within a second or so.
class WorkLimit {
public:
    void spend(std::size_t steps) {
        spent_ += steps;
        require(spent_ <= 20'000'000,
                "the constraint is too intricate to compile within the limit of 20 million steps; "
                "lower its counts, or give long lists of words as a lexicon");
    }

private:
    std::size_t spent_ = 0;
};

}  // namespace runeline::detail
