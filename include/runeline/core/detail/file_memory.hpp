// Takes the memory for a file's contents, or says which file needed how much.
#pragma once

#include <cstdint>
#include <new>
#include <string>

#include "runeline/core/detail/system_memory.hpp"
#include "runeline/core/error.hpp"

namespace runeline::detail {

[[noreturn]] RUNELINE_COLD inline void reject_for_memory(const std::string& file, const std::string& what,
                                                         std::size_t bytes) {
    const std::optional<MemoryState> state = host_memory_state(0);
    const std::string cause = state && state->free < bytes
                                  ? message(bytes_text(state->free), " of ", bytes_text(state->total), " is free")
                                  : "the system refused that much";
    throw OutOfMemory(message(file, ": out of memory: ", what, " needs ", bytes_text(bytes), ", and ", cause,
                              ". Free some memory, or use a smaller file"),
                      bytes);
}

/// Resizes a vector or a string. A large size is first held against what is free, because a container grants any
/// allocation and then kills the process that fills it.
/// @param what such as "reading it".
/// @throws OutOfMemory
template <class Container>
void resize_for_file(Container& container, std::size_t count, const std::string& file, const std::string& what) {
    constexpr std::size_t large = std::size_t{16} << 20U;
    const std::size_t bytes = count * sizeof(typename Container::value_type);
    if (bytes >= large && count > container.capacity() &&
        bytes > host_memory_state(0).value_or(MemoryState{SIZE_MAX, SIZE_MAX}).free) {
        reject_for_memory(file, what, bytes);
    }
    try {
        container.resize(count);
    } catch (const std::bad_alloc&) {
        reject_for_memory(file, what, bytes);
    }
}

}  // namespace runeline::detail
