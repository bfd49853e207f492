// Asks Linux and Windows about memory.
#pragma once

#include <algorithm>
#include <cstdint>
#include <new>

#include "runeline/core/detail/kernel32.hpp"
#include "runeline/core/detail/memory_ceilings.hpp"
#include "runeline/core/detail/platform.hpp"
#include "runeline/core/detail/system_memory.hpp"
#include "runeline/core/error.hpp"

namespace runeline::detail {

#if defined(_WIN32)

RUNELINE_API ProcessMemory process_memory() {
    const kernel32::ProcessCounters counters = kernel32::process_counters();
    return {counters.working_set, counters.committed};
}

RUNELINE_API std::optional<MemoryState> host_memory_state(int /*ordinal*/) {
    const std::optional<kernel32::MachineStatus> status = kernel32::machine_status();
    if (!status) {
        return std::nullopt;
    }
    const auto addressable = [](std::uint64_t bytes) {
        return static_cast<std::size_t>((std::min<std::uint64_t>)(bytes, SIZE_MAX));
    };
    return MemoryState{addressable(status->available), addressable(status->total)};
}

#else

RUNELINE_API ProcessMemory process_memory() {
    const SystemFile status("/proc/self/status");
    const std::size_t resident = status.kibibytes_as_bytes("VmRSS:");
    return {resident, resident - status.kibibytes_as_bytes("RssFile:") + status.kibibytes_as_bytes("VmSwap:")};
}

RUNELINE_COLD RUNELINE_API std::optional<MemoryState> host_memory_state(int /*ordinal*/) {
    const SystemFile machine("/proc/meminfo");
    if (!machine.number("MemAvailable:")) {
        return std::nullopt;
    }
    MemoryState state{machine.kibibytes_as_bytes("MemAvailable:"), machine.kibibytes_as_bytes("MemTotal:")};
    apply_control_groups(state);
    if (const std::optional<std::size_t> limit = SystemFile("/proc/self/limits").number("Max address space")) {
        apply_ceiling(state, *limit, SystemFile("/proc/self/status").kibibytes_as_bytes("VmSize:"));
    }
    return state;
}

#endif

RUNELINE_API void* allocate_host_memory(std::size_t bytes, std::size_t alignment) {
    void* data = ::operator new(bytes, std::align_val_t(alignment), std::nothrow);
    if (data == nullptr) {
        throw OutOfMemory("the system refused " + bytes_text(bytes) + " of host memory", bytes);
    }
    ask_for_huge_pages(data, bytes);
    return data;
}

RUNELINE_API void discard_host_memory(void* data, std::size_t bytes) noexcept {
    discard_pages(data, bytes);
}

}  // namespace runeline::detail
