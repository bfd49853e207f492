// Which calls a device repeats as graphs, and how widths are rounded so that a few graphs serve them all.
#pragma once

#include <bit>

#include "runeline/program/detail/runtime/call_planner.hpp"

namespace runeline::detail {

/// The executable must outlive it.
class ReplayRule {
public:
    RUNELINE_COLD ReplayRule(const Executable& executable, const AnyDevice& device, bool has_fixed_addresses,
                             std::size_t limit)
        : program_(executable.program),
          limit_(limit),
          budget_(has_fixed_addresses && is_recordable(executable) ? device.graph_budget() : GraphBudget{}),
          rounds_widths_(budget_.graphs > 0 && limit == no_memory_limit && takes_padding(program_)) {}

    /// The graphs that calls under `plan` may keep.
    [[nodiscard]] GraphBudget budget_for(const Plan& plan) const {
        return plan.parts() == 1 && plan.peak_bytes() + budget_.bytes <= limit_ ? budget_ : GraphBudget{};
    }

    /// Only a lone sample is padded: a batch is bound less by its launches, and its result would not stay dense.
    [[nodiscard]] bool pads(const Call& call) const { return rounds_widths_ && call.may_pad && call.input.n == 1; }

    /// The call as it is run. A width that is padded keeps four significant bits, so it grows by an eighth at most.
    Call as_run(const Call& call) {
        if (!pads(call) || call.input.w <= 0 || call.input.w > max_extent) {
            return call;
        }
        Call padded = call;
        const auto step = static_cast<Index>(std::bit_floor(to_size(call.input.w)) / 8);
        padded.input.w = round_up(call.input.w, std::max<Index>(step, 1));
        try {
            shapes_.set_shapes(program_, padded.input);
        } catch (const InvalidInput&) {
            return call;
        }
        return padded;
    }

private:
    /// A user's layer may do what cannot be recorded, as a gather does that checks its indices on the host. Bands are
    /// for when memory is short.
    static bool is_recordable(const Executable& executable) {
        for (const Operation& operation : executable.program.operations) {
            const auto* resample = std::get_if<Resample>(&operation.descriptor);
            if (std::holds_alternative<UserOperation>(operation.descriptor) || operation.banded ||
                (resample != nullptr && resample->checks_indices())) {
                return false;
            }
        }
        return !executable.schedule.training;
    }

    /// Whether a padded sample's output starts with the dense output of the sample itself.
    static bool takes_padding(const Program& program) {
        return !program.strided && program.inputs.size() == 1 && program.input().kind != Kind::vector &&
               program.input().width == 0 && program.outputs.size() == 1 && !program.output().is_view &&
               program.output().kind != Kind::image;
    }

    const Program& program_;
    std::size_t limit_;
    GraphBudget budget_;
    bool rounds_widths_;
    CallShapes shapes_;
};

/// The plan of a call as it would be run: padded, with its graphs, and in row bands if the limit asks for them.
RUNELINE_COLD inline Plan plan_of_call(const Executable& executable, const AnyDevice& device, bool has_fixed_addresses,
                                       const Call& call, const Room& room) {
    ReplayRule rule(executable, device, has_fixed_addresses, room.limit);
    try {
        Plan plan = CallPlanner(executable, device).plan_within_limit(rule.as_run(call), room);
        plan.set_graphs(rule.budget_for(plan));
        return plan;
    } catch (const OutOfMemory&) {
        if (executable.in_bands == nullptr) {
            throw;
        }
    }
    return CallPlanner(*executable.in_bands, device).plan_within_limit(call, room);
}

}  // namespace runeline::detail
