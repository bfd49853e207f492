// What the operating system says of the machine's memory and the process's. Linux and Windows are asked.
#pragma once

#include <cstddef>
#include <optional>

#include "runeline/core/attributes.hpp"
#include "runeline/core/memory_state.hpp"

namespace runeline::detail {

struct ProcessMemory {
    /// What `top` shows as RES.
    std::size_t resident = 0;
    /// Without mapped files, and with what was swapped out: the part in which a leak shows.
    std::size_t own = 0;
};

/// This process's memory; zeros where the system does not say.
ProcessMemory process_memory();

/// The host memory that can be had without swapping, within the container's limit and `ulimit -v`.
std::optional<MemoryState> host_memory_state(int ordinal);

/// Memory from the aligned `operator new`, in huge pages where the system grants them.
/// @throws OutOfMemory
void* allocate_host_memory(std::size_t bytes, std::size_t alignment);

/// Comes just before such memory is freed, so that the process shrinks by it.
void discard_host_memory(void* data, std::size_t bytes) noexcept;

}  // namespace runeline::detail

#ifndef RUNELINE_COMPILED
#include "runeline/core/detail/system_memory.ipp"
#endif
