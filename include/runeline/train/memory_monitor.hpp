// What a trainer tells its user about memory.
#pragma once

#include <algorithm>
#include <cstdio>
#include <functional>

#include "runeline/core/detail/system_memory.hpp"
#include "runeline/memory/detail/growth_watch.hpp"
#include "runeline/program/detail/program.hpp"

namespace runeline {

/// Receives the text of a warning.
using WarningSink = std::function<void(const std::string& text)>;

/// Prints a warning to standard error.
inline void print_warning(const std::string& text) {
    std::fprintf(stderr, "runeline: warning: %s\n", text.c_str());
}

namespace detail {

class MemoryMonitor {
public:
    void after_passes(const Program& program, Index batch, Index parts, const WarningSink& warn) {
        if (parts > 1 && warn && !std::exchange(told_of_parts_, true)) {
            warn(split_text(program, batch, parts));
        }
    }

    /// Asking the system takes as long as a tiny network's step, so not every step does.
    void after_step(Index steps, std::size_t library_bytes, const WarningSink& warn) {
        constexpr Index steps_per_look = 8;
        if (steps % steps_per_look != 0 || !warn) {
            return;
        }
        if (const std::optional<std::string> text = watch_.observe(steps, process_memory().own, library_bytes)) {
            warn(*text);
        }
    }

private:
    RUNELINE_COLD static std::string split_text(const Program& program, Index batch, Index parts) {
        const bool normalises =
            std::any_of(program.operations.begin(), program.operations.end(),
                        [](const Operation& each) { return std::holds_alternative<Normalization>(each.descriptor); });
        return message("to keep to the memory limit, a batch of ", batch, " runs in ", parts, " parts of at most ",
                       divide_up(batch, parts), ", and their gradients are added up. ",
                       normalises ? "Batch-norm takes its statistics from each part alone, so the result differs from "
                                    "that of a whole batch"
                                  : "The result is a whole batch's, to rounding");
    }

    bool told_of_parts_ = false;
    GrowthWatch watch_;
};

}  // namespace detail
}  // namespace runeline
