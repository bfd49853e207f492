// What batch-norm's forward pass keeps for its backward pass, on every device.
#pragma once

#include "runeline/memory/detail/workspace.hpp"
#include "runeline/ops/normalization.hpp"

namespace runeline::detail {

/// The statistics that a training step normalised by.
struct SavedStatistics {
    SavedStatistics(BumpAllocator& allocator, Index channels)
        : mean(allocator.take(channels)),
          inverse_deviation(allocator.take(channels)),
          pixels(allocator.take<double>(1)) {}

    float* mean;
    float* inverse_deviation;
    /// The count over all processes. Below 2, the statistics are the running ones.
    double* pixels;
};

}  // namespace runeline::detail
