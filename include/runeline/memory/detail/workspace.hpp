// Cuts a kernel's workspace into arrays.
#pragma once

#include <cstddef>

#include "runeline/core/index.hpp"
#include "runeline/memory/source.hpp"

namespace runeline::detail {

/// Hands out consecutive arrays. Without a base it only measures, so one piece of code both sizes and lays out.
class BumpAllocator {
public:
    BumpAllocator() = default;
    explicit BumpAllocator(void* base) : base_(static_cast<std::byte*>(base)) {}

    template <class T = float>
    T* take(Index count) {
        constexpr std::size_t cache_line = 64;
        const std::size_t offset = bytes_;
        bytes_ += aligned_size(to_size(count) * sizeof(T), cache_line);
        return base_ == nullptr ? nullptr : reinterpret_cast<T*>(base_ + offset);
    }

    [[nodiscard]] std::size_t bytes() const { return bytes_; }

private:
    std::byte* base_ = nullptr;
    std::size_t bytes_ = 0;
};

/// The bytes that `Layout(allocator, arguments...)` takes.
template <class Layout, class... Arguments>
std::size_t workspace_bytes_of(const Arguments&... arguments) {
    BumpAllocator allocator;
    static_cast<void>(Layout(allocator, arguments...));
    return allocator.bytes();
}

template <class Layout, class... Arguments>
Layout lay_out(void* base, const Arguments&... arguments) {
    BumpAllocator allocator(base);
    return Layout(allocator, arguments...);
}

/// Scratch memory that is kept from call to call, and replaced only to grow.
class GrowingBlock {
public:
    template <class Layout, class... Arguments>
    Layout lay_out(const MemorySource& source, const Arguments&... arguments) {
        const std::size_t bytes = workspace_bytes_of<Layout>(arguments...);
        if (block_ == nullptr || bytes > capacity_) {
            block_.reset();
            block_ = source.allocate(bytes);
            capacity_ = bytes;
        }
        return detail::lay_out<Layout>(block_.get(), arguments...);
    }

private:
    Block block_;
    std::size_t capacity_ = 0;
};

/// Equal shares of a workspace, one per worker thread.
class WorkerShares {
public:
    WorkerShares(BumpAllocator& allocator, int workers, std::size_t share_bytes)
        : share_bytes_(share_bytes), base_(allocator.take<std::byte>(workers * static_cast<Index>(share_bytes))) {}

    void* operator[](int worker) const { return base_ + to_size(worker) * share_bytes_; }

private:
    std::size_t share_bytes_;
    std::byte* base_;
};

}  // namespace runeline::detail
