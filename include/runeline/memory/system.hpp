// What the operating system says of the machine's memory and the process's. Linux and Windows are asked.
#pragma once

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdint>
#include <optional>
#include <string_view>

#include "runeline/core/attributes.hpp"
#include "runeline/core/kernel32.hpp"
#include "runeline/core/platform.hpp"

namespace runeline::detail {

/// Of one device, in bytes.
struct MemoryState {
    std::size_t free = 0;
    std::size_t total = 0;
};

/// One of the kernel's small text files. Reading it allocates nothing.
class SystemFile {
public:
    explicit SystemFile(const char* path) : length_(read_system_file(path, text_.data(), text_.size())) {}

    /// The number after `key` at the start of a line. With no key, the number that the file starts with.
    [[nodiscard]] std::optional<std::size_t> number(std::string_view key = {}) const {
        const std::string_view text(text_.data(), length_);
        std::size_t start = text.find(key);
        while (start != std::string_view::npos && start != 0 && text[start - 1] != '\n') {
            start = text.find(key, start + 1);
        }
        if (start == std::string_view::npos) {
            return std::nullopt;
        }
        start = (std::min)(text.find_first_not_of(" \t", start + key.size()), length_);
        std::size_t value = 0;
        const bool parsed = std::from_chars(text.data() + start, text.data() + length_, value).ec == std::errc();
        return parsed ? std::optional(value) : std::nullopt;
    }

    /// 0 if the key is missing.
    [[nodiscard]] std::size_t kibibytes_as_bytes(std::string_view key) const { return number(key).value_or(0) * 1024; }

private:
    std::array<char, 8192> text_;
    std::size_t length_;
};

struct ProcessMemory {
    /// What `top` shows as RES.
    std::size_t resident = 0;
    /// Without mapped files, and with what was swapped out: the part in which a leak shows.
    std::size_t own = 0;
};

#if defined(_WIN32)

inline ProcessMemory process_memory() {
    const kernel32::ProcessCounters counters = kernel32::process_counters();
    return {counters.working_set, counters.committed};
}

/// What can be had without swapping.
inline std::optional<MemoryState> host_memory_state(int /*ordinal*/) {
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

/// Zeros where the system does not say.
inline ProcessMemory process_memory() {
    const SystemFile status("/proc/self/status");
    const std::size_t resident = status.kibibytes_as_bytes("VmRSS:");
    return {resident, resident - status.kibibytes_as_bytes("RssFile:") + status.kibibytes_as_bytes("VmSwap:")};
}

inline void apply_ceiling(MemoryState& state, std::size_t ceiling, std::size_t used) {
    state.free = (std::min)(state.free, ceiling - (std::min)(used, ceiling));
    state.total = (std::min)(state.total, ceiling);
}

/// A container's limit. Its usage includes the page cache, which the kernel gives up on demand.
RUNELINE_COLD inline void apply_control_group(MemoryState& state, const char* limit_file, const char* usage_file,
                                              const char* statistics_file) {
    if (const std::optional<std::size_t> limit = SystemFile(limit_file).number()) {
        const SystemFile statistics(statistics_file);
        const auto cached = [&](const char* version_1, const char* version_2) {
            return statistics.number(version_1).value_or(statistics.number(version_2).value_or(0));
        };
        const std::size_t cache =
            cached("total_active_file", "active_file") + cached("total_inactive_file", "inactive_file");
        const std::size_t usage = SystemFile(usage_file).number().value_or(0);
        apply_ceiling(state, *limit, usage - (std::min)(cache, usage));
    }
}

/// What can be had without swapping, within the container's limit and `ulimit -v`.
RUNELINE_COLD inline std::optional<MemoryState> host_memory_state(int /*ordinal*/) {
    const SystemFile machine("/proc/meminfo");
    if (!machine.number("MemAvailable:")) {
        return std::nullopt;
    }
    MemoryState state{machine.kibibytes_as_bytes("MemAvailable:"), machine.kibibytes_as_bytes("MemTotal:")};
    apply_control_group(state, "/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory.current",
                        "/sys/fs/cgroup/memory.stat");
    apply_control_group(state, "/sys/fs/cgroup/memory/memory.limit_in_bytes",
                        "/sys/fs/cgroup/memory/memory.usage_in_bytes", "/sys/fs/cgroup/memory/memory.stat");
    if (const std::optional<std::size_t> limit = SystemFile("/proc/self/limits").number("Max address space")) {
        apply_ceiling(state, *limit, SystemFile("/proc/self/status").kibibytes_as_bytes("VmSize:"));
    }
    return state;
}

#endif

}  // namespace runeline::detail
