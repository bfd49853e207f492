// What a network type leaves open.
#pragma once

#include "runeline/core/shape.hpp"
#include "runeline/program/weight_storage.hpp"

namespace runeline {

/// The sizes that a network type leaves open.
struct ModelOptions {
    Input input = {};
    /// The size of layers declared with `runeline::classes`; for CTC, the blank included.
    Index classes = 0;
    /// The seed of the initial weights, and of dropout.
    std::uint64_t seed = 0;
    /// How a model, or a trainer's snapshot, keeps its weights. Training itself is always in float.
    WeightStorage storage = WeightStorage::full;
};

/// In place of a network type: whichever network a file or a blueprint holds. Any `Model` converts to a model of it.
struct AnyNet {};

}  // namespace runeline
