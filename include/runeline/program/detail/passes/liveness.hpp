// Finds the steps during which each buffer is live, and lets steps that can work in place share buffers.
#pragma once

#include <algorithm>

#include "runeline/program/detail/runtime/schedule.hpp"

namespace runeline::detail {

/// A buffer that no step uses is left with `first_step > last_step`.
RUNELINE_COLD inline void set_live_ranges(Schedule& schedule) {
    const auto touch = [&](BufferId id, std::size_t step) {
        if (id != no_buffer) {
            schedule.buffers[id].first_step = (std::min)(schedule.buffers[id].first_step, step);
            schedule.buffers[id].last_step = (std::max)(schedule.buffers[id].last_step, step);
        }
    };
    for (std::size_t step = 0; step < schedule.steps.size(); ++step) {
        for (const BufferId id : schedule.steps[step].buffers) {
            touch(id, step);
            touch(schedule.steps[step].action == Action::follow_bands ? id : no_buffer, step - 1);
        }
        touch(schedule.widths, step);
    }
    touch(schedule.overflow, 0);
    touch(schedule.overflow, schedule.steps.size());
    for (const Result& result : schedule.results) {
        touch(result.gathered, 0);
        touch(result.gathered, schedule.steps.size());
        touch(result.buffer, schedule.steps.size());
    }
}

/// From `step` on, `kept` stands in for `dropped`.
RUNELINE_COLD inline void merge_buffers(Schedule& schedule, std::size_t step, BufferId kept, BufferId dropped) {
    for (; step < schedule.steps.size() && step <= schedule.buffers[dropped].last_step; ++step) {
        std::replace(schedule.steps[step].buffers.begin(), schedule.steps[step].buffers.end(), dropped, kept);
    }
    for (Result& result : schedule.results) {
        result.buffer = result.buffer == dropped ? kept : result.buffer;
    }
    schedule.buffers[kept].last_step = schedule.buffers[dropped].last_step;
    schedule.buffers[dropped].first_step = (std::numeric_limits<std::size_t>::max)();
}

/// The buffer that step `index` may overwrite with what it writes, or `no_buffer`.
RUNELINE_COLD inline BufferId overwritable(const Program& program, const Schedule& schedule, std::size_t index) {
    const Step& step = schedule.steps[index];
    const auto dies_here = [&](BufferId id) { return id != no_buffer && schedule.buffers[id].last_step == index; };
    const auto element = [&](BufferId id) { return program.values[schedule.buffers[id].owner].element; };
    const Traits traits = step.action == Action::backward || step.action == Action::forward
                              ? program.operations[step.subject].traits()
                              : Traits{.in_place = step.action == Action::accumulate, .commutes = true};
    if (!traits.in_place) {
        return no_buffer;
    }
    if (step.action == Action::backward) {
        return dies_here(step.buffers[output_gradient_slot]) ? step.buffers[output_gradient_slot] : no_buffer;
    }
    for (std::size_t input = 0; input < (traits.commutes ? step.input_count() : 1); ++input) {
        if (dies_here(step.input(input)) && step.buffers[output_slot] != no_buffer &&
            element(step.input(input)) == element(step.buffers[output_slot])) {
            return step.input(input);
        }
    }
    return no_buffer;
}

RUNELINE_COLD inline void share_in_place(const Program& program, Schedule& schedule) {
    for (std::size_t index = 0; index < schedule.steps.size(); ++index) {
        const Step& step = schedule.steps[index];
        if (const BufferId read = overwritable(program, schedule, index); read != no_buffer) {
            const BufferId written =
                step.action == Action::backward ? step.input_gradient(0) : step.buffers[output_slot];
            if (written != no_buffer) {
                merge_buffers(schedule, index, read, written);
            }
        }
    }
}

RUNELINE_COLD inline void remove_unused_buffers(Schedule& schedule) {
    std::vector<BufferId> renumbered;
    std::vector<ScheduledBuffer> kept;
    for (ScheduledBuffer& buffer : schedule.buffers) {
        renumbered.push_back(kept.size());
        if (buffer.first_step <= buffer.last_step) {
            kept.push_back(std::move(buffer));
        }
    }
    const auto renumber = [&](BufferId& id) { id = id == no_buffer ? id : renumbered[id]; };
    for (Step& step : schedule.steps) {
        std::for_each(step.buffers.begin(), step.buffers.end(), renumber);
    }
    for (Result& result : schedule.results) {
        renumber(result.buffer);
        renumber(result.gathered);
    }
    renumber(schedule.widths);
    renumber(schedule.overflow);
    schedule.buffers = std::move(kept);
}

/// Completes a schedule that has all its steps.
RUNELINE_COLD inline void analyse_liveness(const Program& program, Schedule& schedule) {
    set_live_ranges(schedule);
    share_in_place(program, schedule);
    remove_unused_buffers(schedule);
}

}  // namespace runeline::detail
