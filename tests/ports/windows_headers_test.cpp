// The library beside Windows' own headers, macros and declarations.
#include <windows.h>
// Only after <windows.h>:
#include <doctest/doctest.h>
#include <psapi.h>

#include "runeline/runeline.hpp"

namespace kernel32 = runeline::detail::kernel32;

static_assert(sizeof(kernel32::MachineStatus) == sizeof(MEMORYSTATUSEX));
static_assert(offsetof(kernel32::MachineStatus, available) == offsetof(MEMORYSTATUSEX, ullAvailPhys));
static_assert(sizeof(kernel32::ProcessCounters) == sizeof(PROCESS_MEMORY_COUNTERS));
static_assert(offsetof(kernel32::ProcessCounters, working_set) == offsetof(PROCESS_MEMORY_COUNTERS, WorkingSetSize));
static_assert(offsetof(kernel32::ProcessCounters, committed) == offsetof(PROCESS_MEMORY_COUNTERS, PagefileUsage));

TEST_CASE("the machine's memory is what Windows reports") {
    MEMORYSTATUSEX status{};
    status.dwLength = sizeof(status);
    REQUIRE(GlobalMemoryStatusEx(&status) != 0);
    const auto state = runeline::detail::host_memory_state(0);
    REQUIRE(state.has_value());
    CHECK(state->total == status.ullTotalPhys);
    CHECK((state->free > 0 && state->free < state->total));
}

TEST_CASE("memory that the process fills shows in its size") {
    constexpr std::size_t bytes = std::size_t{64} << 20U;
    const runeline::detail::ProcessMemory before = runeline::detail::process_memory();
    const std::vector<char> kept(bytes, 1);
    const runeline::detail::ProcessMemory after = runeline::detail::process_memory();
    CHECK(std::ranges::count(kept, 1) == bytes);
    CHECK(after.resident > before.resident + bytes / 2);
    CHECK(after.own > before.own + bytes / 2);
}
