// What an optimiser must provide.
#pragma once

#include <string_view>

#include "runeline/ops/device.hpp"

namespace runeline {

/// Where one trainable tensor lies in the arrays of an `OptimizerContext`.
struct TrainedTensor {
    std::string name;
    Extents extents;
    /// The position of its first element.
    Index offset = 0;
};

/// What an optimiser is handed for one update. Its arrays are in the device's memory, and hold `count` floats each: all
/// trainable tensors in a row, each padded to a multiple of 16 with zeros that nothing reads.
template <class Device>
struct OptimizerContext {
    Device* device = nullptr;
    /// The number of updates before this one.
    Index step = 0;
    /// The optimiser's own rate times the schedule's factor.
    double learning_rate = 0;
    Index count = 0;
    /// Update these.
    float* weights = nullptr;
    /// Multiply each by `clipping` to get the gradient.
    const float* unclipped_gradients = nullptr;
    /// 1, unless `TrainerOptions::max_gradient_norm` scales this step's gradients down.
    float clipping = 1;
    /// The optimiser's slots, one after another. They start at zero, and checkpoints keep them.
    float* state = nullptr;
    /// For rules that treat tensors apart, such as no decay on biases.
    std::span<const TrainedTensor> tensors = {};

    /// One of the optimiser's arrays of state.
    [[nodiscard]] float* slot(Index number) const { return state + number * count; }

    /// The clipped gradient of one weight, for code that runs where the device's memory is.
    [[nodiscard]] RUNELINE_HOST_DEVICE float gradient(Index index) const {
        return unclipped_gradients[index] * clipping;
    }
};

/// A copyable value with an optimiser's settings. All that changes from step to step belongs in its slots.
///
/// - `name`, a constant string that checkpoints record.
/// - `slots`, the floats of state that it keeps for each weight.
/// - `learning_rate`, before the schedule.
/// - `update(context)` changes the weights and the slots.
/// - `check()`, if it is there, throws `InvalidInput` for settings that are out of range.
///
/// A `std::variant` of optimisers chooses among them at run time.
template <class Candidate, class Device>
concept OptimizerPolicy = std::copy_constructible<Candidate> &&
    requires(const Candidate optimizer, const OptimizerContext<Device>& context) {
    { optimizer.name } -> std::convertible_to<std::string_view>;
    { optimizer.slots } -> std::convertible_to<Index>;
    { optimizer.learning_rate } -> std::convertible_to<double>;
    optimizer.update(context);
};

}  // namespace runeline
