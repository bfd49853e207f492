// The caching allocator strategy.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "runeline/memory/allocator.hpp"

namespace runeline {

/// Allocates on demand and keeps released blocks for reuse, up to a bound.
class Pool {
public:
    /// @param cache_bytes the most that idle blocks may hold; past it the longest idle are freed.
    explicit Pool(std::size_t cache_bytes = std::size_t{256} << 20U) : cache_bytes_(cache_bytes) {}

    /// Prepares for the buffers of `plan`, and frees all blocks, since those of a smaller plan would only linger.
    void reserve(const Plan& plan, const MemorySource& source) {
        source_ = source;
        entries_.clear();
        planned_bytes_.clear();
        for (const PlannedBuffer& buffer : plan.buffers()) {
            planned_bytes_.push_back(buffer.bytes);
        }
    }

    /// An idle block that fits, or a new one. Blocks have planned sizes, so calls of any smaller shape ask for the same
    /// ones and the cache cannot creep.
    /// @throws OutOfMemory
    void* acquire(const BufferRequest& request) {
        const std::size_t bytes = planned_bytes_[request.index];
        Entry* entry = smallest_idle_fit(bytes);
        if (entry == nullptr) {
            while (idle_bytes() > 0 && held_bytes() + bytes > source_.limit_bytes()) {
                free_longest_idle();
            }
            entry = &entries_.emplace_back(Entry{source_.allocate(bytes), bytes});
        }
        entry->idle_since = in_use;
        return entry->block.get();
    }

    /// Marks the block at `data` as idle, and frees the longest idle ones past the bound.
    void release(const BufferRequest& /*request*/, void* data) noexcept {
        for (Entry& entry : entries_) {
            if (entry.block.get() == data) {
                entry.idle_since = releases_++;
            }
        }
        while (idle_bytes() > cache_bytes_) {
            free_longest_idle();
        }
    }

    /// The bytes of all blocks, in use or idle.
    [[nodiscard]] std::size_t held_bytes() const {
        std::size_t bytes = 0;
        for (const Entry& entry : entries_) {
            bytes += entry.bytes;
        }
        return bytes;
    }

private:
    static constexpr std::uint64_t in_use = UINT64_MAX;

    struct Entry {
        Block block;
        std::size_t bytes = 0;
        std::uint64_t idle_since = in_use;
    };

    static bool idle_for_longer(const Entry& one, const Entry& other) { return one.idle_since < other.idle_since; }

    void free_longest_idle() { entries_.erase(std::min_element(entries_.begin(), entries_.end(), idle_for_longer)); }

    /// Under a limit only an exact fit will do, so that the blocks in use never take more than the plan.
    Entry* smallest_idle_fit(std::size_t bytes) {
        const std::size_t most = source_.limit_bytes() == no_memory_limit ? 2 * bytes : bytes;
        Entry* best = nullptr;
        for (Entry& entry : entries_) {
            const bool fits = entry.idle_since != in_use && entry.bytes >= bytes && entry.bytes <= most;
            if (fits && (best == nullptr || entry.bytes < best->bytes)) {
                best = &entry;
            }
        }
        return best;
    }

    [[nodiscard]] std::size_t idle_bytes() const {
        std::size_t bytes = 0;
        for (const Entry& entry : entries_) {
            bytes += entry.idle_since == in_use ? 0 : entry.bytes;
        }
        return bytes;
    }

    std::size_t cache_bytes_;
    MemorySource source_;
    std::vector<std::size_t> planned_bytes_;
    std::vector<Entry> entries_;
    std::uint64_t releases_ = 0;
};

}  // namespace runeline
