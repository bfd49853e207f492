// The error for work that does not fit in memory.
#pragma once

#include <utility>

#include "runeline/memory/plan.hpp"

namespace runeline::detail {

/// What work must fit into.
struct Room {
    /// `held_bytes` are the caller's own, which it will give back first.
    RUNELINE_COLD Room(const MemorySource& source, std::size_t limit_bytes, std::size_t held_bytes)
        : device(source.name()), limit(limit_bytes), state(source.state()), held(held_bytes) {}

    /// The most that the device can hold for the caller.
    [[nodiscard]] std::size_t on_device() const { return state ? state->free + held : no_memory_limit; }
    [[nodiscard]] std::size_t bytes() const { return (std::min)(limit, on_device()); }

    /// "the limit is 512 MiB, and 5.4 GiB of 12 GiB is free"
    [[nodiscard]] RUNELINE_COLD std::string text() const {
        return message(
            limit == no_memory_limit ? "no limit is set" : "the limit is " + bytes_text(limit),
            state ? message(", and ", bytes_text(state->free), " of ", bytes_text(state->total), " is free") : "");
    }

    std::string device;
    std::size_t limit;
    std::optional<MemoryState> state;
    std::size_t held;
};

/// The three largest of the buffers that are live at the peak.
RUNELINE_COLD inline std::string largest_consumers_text(const Plan& plan) {
    const std::size_t peak = fullest_step(plan.buffers());
    const std::vector<PlannedBuffer>& buffers = plan.buffers();
    std::vector<std::size_t> largest;
    for (std::size_t index = 0; index < buffers.size(); ++index) {
        const PlannedBuffer& buffer = buffers[index];
        if (buffer.first_step <= peak && peak <= buffer.last_step && buffer.bytes != 0) {
            const auto is_smaller = [&](std::size_t other) { return buffers[other].bytes < buffer.bytes; };
            largest.insert(std::find_if(largest.begin(), largest.end(), is_smaller), std::as_const(index));
        }
    }
    std::string text;
    for (std::size_t rank = 0; rank < std::min<std::size_t>(largest.size(), 3); ++rank) {
        text += message(rank == 0 ? "" : ", ", in_quotes(buffers[largest[rank]].name), " (",
                        bytes_text(buffers[largest[rank]].bytes), ")");
    }
    return text;
}

/// "it needs 7.4 GiB (weights 12 KiB, activations 7.4 GiB)"
RUNELINE_COLD inline std::string need_text(const Plan& plan) {
    return message(plan.parts() == 1 ? "it" : message("in ", plan.parts(), " parts it"), " needs ",
                   bytes_text(plan.peak_bytes()), " (weights ", bytes_text(plan.weights_bytes()), ", activations ",
                   bytes_text(plan.arena_bytes()), ")");
}

inline const char* weights_text(bool training) {
    return training ? "the weights, their gradients and the optimiser's state" : "the weights";
}

/// @param what such as "the weights".
RUNELINE_COLD inline void require_room(const char* what, std::size_t bytes, const Room& room) {
    if (bytes > room.bytes()) {
        throw OutOfMemory(
            message("cannot keep ", what, " on ", room.device, ": they need ", bytes_text(bytes), ", ", room.text(),
                    ". No batch fits; ", bytes > room.limit ? "raise the limit" : "free some memory",
                    " or use a smaller network."),
            bytes);
    }
}

}  // namespace runeline::detail
