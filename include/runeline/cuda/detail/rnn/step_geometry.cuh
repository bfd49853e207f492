// Where the cells of a recurrent layer lie in its arrays.
#pragma once

#include "runeline/cuda/detail/simt/launch.cuh"
#include "runeline/ops/recurrence.hpp"

namespace runeline::detail::gpu {

struct ResidentPolicy {
    /// Up to this size, one direction's hidden weights stay on one multiprocessor, and one launch runs all frames.
    static constexpr int most_hidden = 128;
    /// Of a row of float weights, those that a thread keeps in registers. The rest come from the first-level cache.
    static constexpr int held_forward = 80;
    static constexpr int held_backward = 64;
};

inline bool is_resident(const Recurrence& recurrence) {
    return recurrence.hidden <= ResidentPolicy::most_hidden;
}

/// One cell of one frame.
struct CellPlace {
    int direction;
    int sample;
    int unit;
};

/// A layer's extents, and the frame that is being worked on.
struct StepGeometry {
    StepGeometry(const Recurrence& recurrence, const InTensor& sequence)
        : is_lstm(recurrence.cell == Cell::lstm),
          hidden(narrow(recurrence.hidden)),
          gate_width(narrow(recurrence.gate_width())),
          directions(narrow(recurrence.directions())),
          samples(narrow(sequence.shape.n)),
          frames(narrow(sequence.shape.w)),
          widths(sequence.widths) {}

    /// The reverse direction starts in a short sample's padding, whose zeros are the state that it should start from.
    [[nodiscard]] RUNELINE_DEVICE int frame(int direction, int steps_later = 0) const {
        return direction == 0 ? step + steps_later : frames - 1 - step - steps_later;
    }

    [[nodiscard]] RUNELINE_DEVICE bool is_padding(const CellPlace& cell) const {
        return widths != nullptr && frame(cell.direction) >= widths[cell.sample];
    }

    /// The cell's index in an array of [sample][frame][direction][width].
    [[nodiscard]] RUNELINE_DEVICE Index offset(const CellPlace& cell, int width, int steps_later = 0) const {
        const Index pixel = Index{cell.sample} * frames + frame(cell.direction, steps_later);
        return (pixel * directions + cell.direction) * width + cell.unit;
    }

    /// The cell's index in an array of [sample][direction][hidden].
    [[nodiscard]] RUNELINE_DEVICE Index state_offset(const CellPlace& cell) const {
        return (Index{cell.sample} * directions + cell.direction) * hidden + cell.unit;
    }

    bool is_lstm;
    int hidden;
    int gate_width;
    int directions;
    int samples;
    int frames;
    const std::int32_t* widths;
    /// Counts the frames in each direction's own order.
    int step = 0;
};

}  // namespace runeline::detail::gpu
