// Checks and places the buffers of a plan.
#pragma once

#include "runeline/memory/detail/placement.hpp"
#include "runeline/memory/plan.hpp"

namespace runeline {

RUNELINE_COLD RUNELINE_API Plan::Plan(std::vector<PlannedBuffer> buffers, std::size_t weights_bytes,
                                      std::vector<PlannedStep> steps, Index parts)
    : buffers_(std::move(buffers)), steps_(std::move(steps)), parts_(parts), weights_bytes_(weights_bytes) {
    double total = 0;
    for (const PlannedBuffer& buffer : buffers_) {
        require(buffer.first_step <= buffer.last_step, "the buffer \"", buffer.name, "\" ends at step ",
                buffer.last_step, ", before it begins at step ", buffer.first_step);
        total += static_cast<double>(buffer.bytes);
    }
    require(total <= 0x1p62, "the buffers together are past the limit of 2^62 bytes");
    lower_bound_bytes_ = detail::live_bytes(buffers_, detail::fullest_step(buffers_));
    arena_bytes_ = detail::place_buffers(buffers_, lower_bound_bytes_);
}

}  // namespace runeline
