// What Windows says of memory. <windows.h> would bring its macros into every user's file, so the three functions are
// declared here, exactly as it declares them: a file may include both.
#pragma once

#if defined(_WIN32)
#include <cstddef>
#include <cstdint>
#include <optional>

struct _MEMORYSTATUSEX;
struct _PROCESS_MEMORY_COUNTERS;

extern "C" {
__declspec(dllimport) void* __stdcall GetCurrentProcess();
__declspec(dllimport) int __stdcall GlobalMemoryStatusEx(_MEMORYSTATUSEX*);
int __stdcall K32GetProcessMemoryInfo(void*, _PROCESS_MEMORY_COUNTERS*, unsigned long);
}

namespace runeline::detail::kernel32 {

/// Laid out as MEMORYSTATUSEX.
struct MachineStatus {
    std::uint32_t length = sizeof(MachineStatus);
    std::uint32_t percent_in_use = 0;
    std::uint64_t total = 0;
    /// What can be had without writing anything to disk.
    std::uint64_t available = 0;
    std::uint64_t unused[5] = {};
};

/// Laid out as PROCESS_MEMORY_COUNTERS. The longer form adds only a copy of `committed`, which Wine 8 leaves at 0.
struct ProcessCounters {
    std::uint32_t length = sizeof(ProcessCounters);
    std::uint32_t page_faults = 0;
    std::size_t peak_working_set = 0;
    std::size_t working_set = 0;
    std::size_t unused[4] = {};
    std::size_t committed = 0;
    std::size_t peak_committed = 0;
};

inline std::optional<MachineStatus> machine_status() {
    MachineStatus status;
    const bool known = GlobalMemoryStatusEx(reinterpret_cast<_MEMORYSTATUSEX*>(&status)) != 0;
    return known ? std::optional(status) : std::nullopt;
}

/// Zeros if Windows does not say.
inline ProcessCounters process_counters() {
    ProcessCounters counters;
    auto* const target = reinterpret_cast<_PROCESS_MEMORY_COUNTERS*>(&counters);
    const bool known = K32GetProcessMemoryInfo(GetCurrentProcess(), target, sizeof(counters)) != 0;
    return known ? counters : ProcessCounters();
}

}  // namespace runeline::detail::kernel32
#endif
