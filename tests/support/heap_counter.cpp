#include "support/heap_counter.hpp"

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <new>

namespace {

std::atomic<std::size_t> allocations{0};
std::atomic<std::size_t> allocated_bytes{0};
std::atomic<std::size_t> live_blocks{0};
std::atomic<std::size_t> failing_allocation{0};

/// The size is passed on exactly, so that sanitizers still see an overrun of one byte.
void* allocate(std::size_t bytes, std::align_val_t alignment = std::align_val_t{alignof(std::max_align_t)}) noexcept {
    if (++allocations == failing_allocation) {
        return nullptr;
    }
    allocated_bytes += bytes;
    ++live_blocks;
    const std::size_t multiple = std::max(static_cast<std::size_t>(alignment), sizeof(void*));
#if defined(_WIN32)
    return _aligned_malloc(bytes, multiple);
#else
    void* data = nullptr;
    return posix_memalign(&data, multiple, bytes) == 0 ? data : nullptr;
#endif
}

void release(void* data) noexcept {
    live_blocks -= data != nullptr ? 1 : 0;
#if defined(_WIN32)
    _aligned_free(data);
#else
    std::free(data);
#endif
}

void* or_throw(void* data) {
    return data != nullptr ? data : throw std::bad_alloc();
}

}  // namespace

std::size_t support::heap_allocations() {
    return allocations;
}

void support::fail_heap_allocation(std::size_t position) {
    failing_allocation = position == 0 ? 0 : allocations + position;
}

std::size_t support::heap_bytes() {
    return allocated_bytes;
}

std::size_t support::live_heap_blocks() {
    return live_blocks;
}

void* operator new(std::size_t bytes) {
    return or_throw(allocate(bytes));
}

void* operator new(std::size_t bytes, std::align_val_t alignment) {
    return or_throw(allocate(bytes, alignment));
}

void* operator new(std::size_t bytes, const std::nothrow_t& /*tag*/) noexcept {
    return allocate(bytes);
}

void* operator new(std::size_t bytes, std::align_val_t alignment, const std::nothrow_t& /*tag*/) noexcept {
    return allocate(bytes, alignment);
}

void operator delete(void* data) noexcept {
    release(data);
}

void operator delete(void* data, std::size_t /*bytes*/) noexcept {
    release(data);
}

void operator delete(void* data, std::align_val_t /*alignment*/) noexcept {
    release(data);
}

void operator delete(void* data, std::size_t /*bytes*/, std::align_val_t /*alignment*/) noexcept {
    release(data);
}
