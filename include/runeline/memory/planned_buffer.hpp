// A buffer with a size and a lifetime, and the least memory that a set of them can need.
#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "runeline/memory/source.hpp"

namespace runeline {

/// An activation, gradient or workspace. It is live from `first_step` to `last_step`, both included.
struct PlannedBuffer {
    std::string name;
    std::size_t bytes = 0;
    std::size_t first_step = 0;
    std::size_t last_step = 0;
    /// From the start of the arena, in bytes.
    std::size_t offset = 0;
};

namespace detail {

inline bool live_together(const PlannedBuffer& one, const PlannedBuffer& other) {
    return one.first_step <= other.last_step && other.first_step <= one.last_step;
}

/// What a step holds, with each buffer rounded up to the alignment.
RUNELINE_COLD inline std::size_t live_bytes(const std::vector<PlannedBuffer>& buffers, std::size_t step) {
    std::size_t sum = 0;
    for (const PlannedBuffer& buffer : buffers) {
        sum += buffer.first_step <= step && step <= buffer.last_step ? aligned_size(buffer.bytes) : 0;
    }
    return sum;
}

/// The first step that holds the most. The sum can only peak where a buffer begins.
RUNELINE_COLD inline std::size_t fullest_step(const std::vector<PlannedBuffer>& buffers) {
    std::size_t fullest = 0;
    std::size_t most = 0;
    for (const PlannedBuffer& newcomer : buffers) {
        if (const std::size_t bytes = live_bytes(buffers, newcomer.first_step); bytes > most) {
            most = bytes;
            fullest = newcomer.first_step;
        }
    }
    return fullest;
}

}  // namespace detail
}  // namespace runeline
