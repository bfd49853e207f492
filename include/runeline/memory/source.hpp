// Where allocator strategies get raw memory from.
#pragma once

#include <cstddef>
#include <memory>
#include <new>

#include "runeline/core/detail/system_memory.hpp"
#include "runeline/core/error.hpp"

namespace runeline {

/// Every buffer starts at a multiple of this many bytes, which suits cache lines and CUDA's widest loads alike.
inline constexpr std::size_t buffer_alignment = 256;

/// As a limit in bytes: none.
inline constexpr std::size_t no_memory_limit = SIZE_MAX;

/// Allocates `bytes` at `buffer_alignment` on device number `ordinal`, or throws `OutOfMemory`.
using RawAllocate = void* (*)(std::size_t bytes, int ordinal);
/// Frees what a `RawAllocate` gave for the same `ordinal`.
using RawDeallocate = void (*)(void* data, int ordinal) noexcept;
/// The free and total memory of device number `ordinal`, if the system says.
using MemorySurvey = std::optional<MemoryState> (*)(int ordinal);

namespace detail {

constexpr std::size_t aligned_size(std::size_t bytes, std::size_t alignment = buffer_alignment) {
    return (bytes + alignment - 1) / alignment * alignment;
}

inline void* allocate_host(std::size_t bytes, int /*ordinal*/) {
    return allocate_host_memory(bytes, buffer_alignment);
}

inline void deallocate_host(void* data, int /*ordinal*/) noexcept {
    ::operator delete(data, std::align_val_t(buffer_alignment));
}

/// What the blocks of one limited strategy may take together.
struct Budget {
    std::size_t limit = no_memory_limit;
    std::size_t held = 0;
};

struct BlockDeleter {
    RawDeallocate deallocate = nullptr;
    int ordinal = 0;
    /// Whether the block is from `allocate_host`.
    bool is_from_heap = false;
    std::shared_ptr<Budget> budget = {};
    std::size_t bytes = 0;

    void operator()(std::byte* data) const noexcept {
        if (is_from_heap) {
            discard_host_memory(data, bytes);
        }
        deallocate(data, ordinal);
        if (budget != nullptr) {
            budget->held -= bytes;
        }
    }
};

class BudgetKeeper;

}  // namespace detail

/// Owns one allocation in a device's memory.
using Block = std::unique_ptr<std::byte, detail::BlockDeleter>;

/// One device's memory. Blocks may outlive it, and the device object that handed it out.
class MemorySource {
public:
    /// Host memory.
    MemorySource() = default;

    /// A device's memory, through its own functions.
    /// @param allocate_raw is never asked for 0 bytes.
    /// @param deallocate_raw frees a block.
    /// @param ordinal the device's number, which is passed to the three functions.
    /// @param survey may be null, and then only a failed allocation shows that memory is short.
    /// @param kind with the ordinal, it names the device in errors, as in "cuda:0". It must outlive the source.
    MemorySource(RawAllocate allocate_raw, RawDeallocate deallocate_raw, int ordinal = 0, MemorySurvey survey = nullptr,
                 const char* kind = "device")
        : allocate_(allocate_raw), survey_(survey), kind_(kind), deleter_{deallocate_raw, ordinal} {}

    /// Uninitialised memory at `buffer_alignment`; null for 0 bytes.
    /// @throws OutOfMemory
    [[nodiscard]] Block allocate(std::size_t bytes) const {
        detail::Budget* const budget = deleter_.budget.get();
        if (budget != nullptr && (bytes > budget->limit || budget->held > budget->limit - bytes)) {
            reject_past_budget(bytes);
        }
        Block block(bytes == 0 ? nullptr : static_cast<std::byte*>(allocate_(bytes, deleter_.ordinal)), deleter_);
        block.get_deleter().bytes = bytes;
        if (budget != nullptr) {
            budget->held += bytes;
        }
        return block;
    }

    /// The device's number; 0 for the host.
    [[nodiscard]] int ordinal() const { return deleter_.ordinal; }
    /// The device as errors name it: "the CPU" or "cuda:0".
    [[nodiscard]] std::string name() const { return kind_ == nullptr ? "the CPU" : message(kind_, ":", ordinal()); }
    /// The device's free and total memory now; none where the system does not say.
    [[nodiscard]] std::optional<MemoryState> state() const {
        return survey_ == nullptr ? std::nullopt : survey_(ordinal());
    }
    /// Inside `Limited`, the most that this source's blocks may take together. Past it, `allocate` throws.
    [[nodiscard]] std::size_t limit_bytes() const {
        return deleter_.budget == nullptr ? no_memory_limit : deleter_.budget->limit;
    }

private:
    friend class detail::BudgetKeeper;

    [[noreturn]] RUNELINE_COLD void reject_past_budget(std::size_t bytes) const {
        throw OutOfMemory(message("the allocator strategy holds ", bytes_text(deleter_.budget->held), " and asked for ",
                                  bytes_text(bytes), " more, but the limit leaves it ", bytes_text(limit_bytes()),
                                  " beside the weights"),
                          bytes);
    }

    RawAllocate allocate_ = detail::allocate_host;
    MemorySurvey survey_ = detail::host_memory_state;
    const char* kind_ = nullptr;
    detail::BlockDeleter deleter_{detail::deallocate_host, 0, true};
};

namespace detail {

inline float* floats_of(const Block& block) {
    return reinterpret_cast<float*>(block.get());
}

}  // namespace detail
}  // namespace runeline
