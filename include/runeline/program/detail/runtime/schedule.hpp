// A program as steps over buffers: what the executor runs and the planner places.
#pragma once

#include <limits>
#include <string>
#include <vector>

#include "runeline/program/detail/program.hpp"

namespace runeline::detail {

using BufferId = std::size_t;
inline constexpr BufferId no_buffer = (std::numeric_limits<BufferId>::max)();

/// What decides a buffer's size.
enum class Role {
    value,
    packed,
    saved,
    forward_workspace,
    backward_workspace,
    loss_workspace,
    losses,
    widths,
    overflow,
    band,
    gathered
};

struct ScheduledBuffer {
    Role role = Role::value;
    /// The value whose shape it has, the operation that it serves, or the result that it gathers.
    std::size_t owner = 0;
    std::string name;
    /// The steps during which it is live.
    std::size_t first_step = (std::numeric_limits<std::size_t>::max)();
    std::size_t last_step = 0;
};

/// The step that leads bands does the work of the next one, which follows them, too.
enum class Action { import, forward, lead_bands, follow_bands, loss, backward, accumulate };

/// The parts that a buffer may play in any step. The inputs and their gradients follow them.
enum Slot : std::size_t { output_slot, output_gradient_slot, packed_slot, saved_slot, workspace_slot, slot_count };

struct Step {
    RUNELINE_COLD Step(Action what, std::size_t of, std::size_t inputs)
        : action(what), subject(of), buffers(slot_count + 2 * inputs, no_buffer) {}

    [[nodiscard]] bool is_of_operation() const {
        return action != Action::import && action != Action::loss && action != Action::accumulate;
    }

    [[nodiscard]] std::size_t input_count() const { return (buffers.size() - slot_count) / 2; }
    [[nodiscard]] BufferId input(std::size_t index) const { return buffers[slot_count + 2 * index]; }
    [[nodiscard]] BufferId input_gradient(std::size_t index) const { return buffers[slot_count + 2 * index + 1]; }
    BufferId& input(std::size_t index) { return buffers[slot_count + 2 * index]; }
    BufferId& input_gradient(std::size_t index) { return buffers[slot_count + 2 * index + 1]; }

    Action action;
    /// The operation of a step that `is_of_operation`, and the value of any other.
    std::size_t subject;
    std::vector<BufferId> buffers;
};

/// A buffer that outlives the last step: an output in inference, and the samples' losses in training.
struct Result {
    BufferId buffer = no_buffer;
    /// Collects it from all the parts of a batch that is split.
    BufferId gathered = no_buffer;
};

struct Schedule {
    bool training = false;
    std::vector<Step> steps;
    std::vector<ScheduledBuffer> buffers;
    /// Every value's per-sample widths.
    BufferId widths = no_buffer;
    /// The mark of the first operation that overflowed, if any may.
    BufferId overflow = no_buffer;
    std::vector<Result> results;

    RUNELINE_COLD Step& add_step(Action action, std::size_t subject, std::size_t inputs) {
        return steps.emplace_back(action, subject, inputs);
    }

    RUNELINE_COLD BufferId add_buffer(Role role, std::size_t owner, std::string_view name,
                                      std::string_view suffix = {}) {
        buffers.push_back({role, owner, message(name, suffix)});
        return buffers.size() - 1;
    }
};

}  // namespace runeline::detail
