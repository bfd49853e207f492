// How much memory a training takes.
#pragma once

#include <cstddef>

namespace runeline {

/// The memory that a trainer holds, beside that of its whole process.
struct MemoryUse {
    /// Weights, gradients, optimiser state and activations, in the device's memory.
    std::size_t library_bytes = 0;
    /// The whole process's resident host memory. 0 where the system does not say.
    std::size_t process_bytes = 0;
};

}  // namespace runeline
