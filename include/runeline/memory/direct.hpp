// The allocator strategy for sanitizers.
#pragma once

#include <vector>

#include "runeline/memory/allocator.hpp"

namespace runeline {

/// One allocation of the exact size per buffer, freed when its life ends, so that memory checkers see every overrun.
class Direct {
public:
    /// Prepares for the buffers of `plan`, and takes no memory from `source` yet.
    void reserve(const Plan& plan, const MemorySource& source) {
        source_ = source;
        blocks_.resize(plan.buffers().size());
    }

    /// Allocates exactly `request.bytes`.
    /// @throws OutOfMemory
    void* acquire(const BufferRequest& request) {
        blocks_[request.index] = source_.allocate(request.bytes);
        held_ += request.bytes;
        return blocks_[request.index].get();
    }

    /// Frees the buffer's allocation.
    void release(const BufferRequest& request, void* /*data*/) noexcept {
        blocks_[request.index].reset();
        held_ -= request.bytes;
    }

    /// The bytes of the buffers that are live.
    [[nodiscard]] std::size_t held_bytes() const { return held_; }

private:
    MemorySource source_;
    std::vector<Block> blocks_;
    std::size_t held_ = 0;
};

}  // namespace runeline
