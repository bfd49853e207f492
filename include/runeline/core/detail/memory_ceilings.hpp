// The limits that control groups put on the memory that a process can have.
#pragma once

#include <algorithm>
#include <optional>

#include "runeline/core/attributes.hpp"
#include "runeline/core/detail/control_group.hpp"
#include "runeline/core/memory_state.hpp"

namespace runeline::detail {

inline void apply_ceiling(MemoryState& state, std::size_t ceiling, std::size_t used) {
    state.free = (std::min)(state.free, ceiling - (std::min)(used, ceiling));
    state.total = (std::min)(state.total, ceiling);
}

/// What a hierarchy of control groups calls its files and their lines.
struct MemoryController {
    const char* name;
    const char* limit;
    const char* usage;
    const char* active_cache;
    const char* inactive_cache;
};

/// A group's usage includes the page cache, which the kernel gives up on demand.
RUNELINE_COLD inline void apply_control_group(MemoryState& state, const ControlGroup& group,
                                              const MemoryController& controller) {
    if (const std::optional<std::size_t> limit = group.file(controller.limit).number()) {
        const SystemFile statistics = group.file("memory.stat");
        const std::size_t cache = statistics.number(controller.active_cache).value_or(0) +
                                  statistics.number(controller.inactive_cache).value_or(0);
        const std::size_t usage = group.file(controller.usage).number().value_or(0);
        // Version 1 also tells the limit of parents that a container cannot see.
        const std::size_t inherited = statistics.number("hierarchical_memory_limit").value_or(*limit);
        apply_ceiling(state, (std::min)(*limit, inherited), usage - (std::min)(cache, usage));
    }
}

/// The limits of the process's group and of all its parents, in both versions.
RUNELINE_COLD inline void apply_control_groups(MemoryState& state, const ControlGroupPlaces& places = {}) {
    constexpr MemoryController version_1{"memory", "memory.limit_in_bytes", "memory.usage_in_bytes",
                                         "total_active_file", "total_inactive_file"};
    constexpr MemoryController version_2{"", "memory.max", "memory.current", "active_file", "inactive_file"};
    for (const MemoryController& controller : {version_1, version_2}) {
        ControlGroup group(places, controller.name);
        do {
            apply_control_group(state, group, controller);
        } while (group.go_to_parent());
    }
}

}  // namespace runeline::detail
