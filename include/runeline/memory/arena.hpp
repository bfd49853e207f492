// The default allocator strategy.
#pragma once

#include "runeline/memory/allocator.hpp"

namespace runeline {

/// One block of exactly `Plan::arena_bytes()`, with every buffer at its planned offset. A warm call allocates nothing.
class Arena {
public:
    /// Allocates the arena of `plan`. The old one is freed first, so that the two never exist together.
    /// @throws OutOfMemory
    void reserve(const Plan& plan, const MemorySource& source) {
        block_.reset();
        bytes_ = 0;
        block_ = source.allocate(plan.arena_bytes());
        bytes_ = plan.arena_bytes();
    }

    /// The buffer's planned place in the arena.
    void* acquire(const BufferRequest& request) { return block_.get() + request.offset; }
    /// Does nothing, since the plan has already given the place to a later buffer.
    void release(const BufferRequest& /*request*/, void* /*data*/) noexcept {}
    /// The size of the arena.
    [[nodiscard]] std::size_t held_bytes() const { return bytes_; }

private:
    Block block_;
    std::size_t bytes_ = 0;
};

template <>
inline constexpr bool detail::keeps_addresses<Arena> = true;

}  // namespace runeline
