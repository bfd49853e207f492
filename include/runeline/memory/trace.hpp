// A call's memory, step by step: as it was measured, or as its plan expects it.
#pragma once

#include "runeline/memory/plan.hpp"

namespace runeline {

/// A step of a call, with the memory and the time that it took.
struct TracedStep : PlannedStep {
    /// The bytes of the buffers that are live, each rounded up to the alignment.
    std::size_t live_bytes = 0;
    /// The bytes that the allocator strategy holds.
    std::size_t held_bytes = 0;
    /// The step's time; 0 unless the trace is timed.
    double seconds = 0;
};

/// One call's memory, step by step. Of a batch that ran in parts, it shows the first part, which is the largest.
struct Trace {
    Trace() = default;

    /// The trace that a `Traced<Arena>` will measure for `plan`.
    RUNELINE_COLD explicit Trace(const Plan& plan) : weights_bytes(plan.weights_bytes()), buffers(plan.buffers()) {
        for (const PlannedStep& step : plan.steps()) {
            steps.push_back({step, detail::live_bytes(buffers, steps.size()), plan.arena_bytes()});
        }
    }

    /// The most bytes that are live at any step.
    [[nodiscard]] std::size_t peak_live_bytes() const { return peak_of(&TracedStep::live_bytes); }
    /// The most bytes that the allocator strategy holds at any step.
    [[nodiscard]] std::size_t peak_held_bytes() const { return peak_of(&TracedStep::held_bytes); }

    std::size_t weights_bytes = 0;
    std::vector<TracedStep> steps;
    /// Every buffer with its planned offset, whichever strategy placed it.
    std::vector<PlannedBuffer> buffers;
    /// Whether the steps' seconds were measured.
    bool timed = false;

private:
    [[nodiscard]] std::size_t peak_of(std::size_t TracedStep::*bytes) const {
        std::size_t peak = 0;
        for (const TracedStep& step : steps) {
            peak = (std::max)(peak, step.*bytes);
        }
        return peak;
    }
};

}  // namespace runeline
