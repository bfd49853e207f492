// How much memory a device has.
#pragma once

#include <cstddef>

namespace runeline {

/// One device's memory, in bytes.
struct MemoryState {
    /// What this process can still allocate.
    std::size_t free = 0;
    /// The device's size, or a container's limit if that is less.
    std::size_t total = 0;
};

}  // namespace runeline
