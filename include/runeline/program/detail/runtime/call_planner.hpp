// Fits a call into the memory that there is: whole, in parts, or not at all and with the reason.
#pragma once

#include "runeline/memory/detail/shortage.hpp"
#include "runeline/program/detail/runtime/call_sizes.hpp"

namespace runeline::detail {

/// The largest value from 1 to `most` that `fits`, which must hold for all below some bound. 0 if there is none.
template <class Fits>
Index largest_fitting(Index most, const Fits& fits) {
    Index least = 0;
    while (least < most) {
        const Index middle = most - (most - least) / 2;
        if (fits(middle)) {
            least = middle;
        } else {
            most = middle - 1;
        }
    }
    return least;
}

/// Chooses the parts of a call. Each function leaves the sizes measured for what it chose.
class CallPlanner : public CallSizes {
public:
    using CallSizes::CallSizes;

    /// Whether the number of the call's parts may be chosen.
    [[nodiscard]] bool may_divide(const Call& call) const {
        return (call.loss == nullptr || call.loss->is_divisible()) && !mixes_samples() && call.lone_widths.empty();
    }

    /// Chooses the fewest parts whose lower bound is within the limit, or else the most. It allocates nothing.
    RUNELINE_NOINLINE void divide(const Call& call, std::size_t limit) {
        measure(call, 1);
        if (limit == no_memory_limit || least_peak() <= limit) {
            return;
        }
        const Index most = most_parts(call);
        const Index too_few = largest_fitting(most - 1, [&](Index count) {
            measure(call, count);
            return count == 1 || least_peak() > limit;
        });
        measure(call, too_few + 1);
    }

    /// The most samples of the call that fit, whole or in parts, with a little to spare for placement; at least 1.
    Index largest_batch(Call call, std::size_t limit) {
        const std::size_t bound = limit - limit / 50;
        const auto fits = [&](Index samples) {
            call.input.n = samples;
            divide(call, bound);
            return least_peak() <= bound;
        };
        const Index batch = call.input.n;
        if (fixed_batch() != 0) {
            return fixed_batch();
        }
        return std::max<Index>(limit == no_memory_limit || fits(batch) ? batch : largest_fitting(batch, fits), 1);
    }

    /// The call's plan under the room's limit, however much memory is free.
    /// @throws OutOfMemory
    RUNELINE_COLD Plan plan_within_limit(const Call& call, const Room& room) {
        Plan closest = closest_plan(call, room.limit);
        if (closest.peak_bytes() > room.limit) {
            throw_out_of_memory(call, closest, room, {});
        }
        return closest;
    }

    /// The plan for a call that `divide` has just measured. If there is room, each buffer keeps the largest size that
    /// it has had: a tall batch of short lines and then one long line cost the larger of the two, not their product.
    /// @throws OutOfMemory
    RUNELINE_COLD Plan plan_to_run(const Call& call, const Plan& earlier, const Room& room) {
        Plan chosen = plan(earlier);
        if (chosen.peak_bytes() > room.bytes()) {
            chosen = closest_plan(call, room.limit);
        }
        if (chosen.peak_bytes() > room.bytes()) {
            throw_out_of_memory(call, chosen, room, {});
        }
        return chosen;
    }

    /// Says what the call needs, what there is, and which batch would fit.
    /// @param cause what an allocation that failed said; empty if none was tried.
    [[noreturn]] RUNELINE_COLD void throw_out_of_memory(const Call& call, const Plan& needed, const Room& room,
                                                        std::string_view cause) {
        require_room(weights_text(training()), needed.weights_bytes(), room);
        const Index fitting = needed.peak_bytes() > room.bytes() && fixed_batch() == 0 && call.other_inputs.empty()
                                  ? fitting_batch(call, room)
                                  : 0;
        throw OutOfMemory(message(training() ? "cannot train on" : "cannot run", " a batch of ", to_string(call.input),
                                  " on ", room.device, ": ", need_text(needed), ", ", room.text(),
                                  ". The largest buffers are ", largest_consumers_text(needed), ". ",
                                  cause.empty() ? advice(call, fitting, needed.peak_bytes() > room.limit)
                                                : message("The allocation failed: ", cause)),
                          needed.peak_bytes(), fitting);
    }

private:
    [[nodiscard]] Index fixed_batch() const { return program().inputs[0].batch; }
    [[nodiscard]] bool mixes_samples() const { return !program().divisible || fixed_batch() != 0; }

    /// For a call that has been measured.
    [[nodiscard]] Index most_parts(const Call& call) const {
        return may_divide(call) ? std::max<Index>(call.input.n / (needs_pairs() ? 2 : 1), 1) : 1;
    }

    /// Placement can miss the lower bound by a little, and then the parts shrink until it fits.
    RUNELINE_COLD Plan closest_plan(const Call& call, std::size_t limit) {
        divide(call, limit);
        Plan closest = plan();
        while (closest.peak_bytes() > limit && parts() < most_parts(call)) {
            const Index smaller = output().n - divide_up(output().n, 100);
            measure(call, (std::min)(divide_up(call.input.n, std::max<Index>(smaller, 1)), most_parts(call)));
            closest = plan();
        }
        return closest;
    }

    /// What is free changes from moment to moment, so a little of it is left over.
    RUNELINE_COLD Index fitting_batch(Call call, const Room& room) {
        const std::size_t bytes = (std::min)(room.limit, room.on_device() - room.on_device() / 64);
        call.input.n = largest_fitting(call.input.n - 1, [&](Index samples) {
            call.input.n = samples;
            divide(call, room.limit);
            return least_peak() <= bytes;
        });
        while (call.input.n > 0 && closest_plan(call, room.limit).peak_bytes() > bytes) {
            call.input.n -= divide_up(call.input.n, 100);
        }
        return call.input.n;
    }

    [[nodiscard]] RUNELINE_COLD std::string advice(const Call& call, Index fitting, bool past_limit) const {
        if (!call.other_inputs.empty()) {
            return "A model of several inputs cannot be split; feed smaller ones, or make more room.";
        }
        if (fitting == 0) {
            return message("No batch fits; ", past_limit ? "raise the limit" : "free some memory",
                           program().input().width == 0 ? " or use narrower inputs." : ".");
        }
        if (mixes_samples()) {
            return message("A batch of ", fitting, " fits; it cannot be split, since the graph may mix its samples.");
        }
        const char* other_way =
            past_limit ? "or raise the limit." : "or set a memory limit below what is free, and the batch is split.";
        return message("A batch of ", fitting, " fits; ",
                       call.loss == nullptr || call.loss->is_divisible()
                           ? other_way
                           : "the batch cannot be split, since the loss has no part(first, count).");
    }
};

}  // namespace runeline::detail
