// One update of the weights, as a device sees it.
#pragma once

#include "runeline/ops/rules.hpp"

namespace runeline::ops {

/// What a device's `write_norm(device, norm)` takes. Every pointer is into the device's memory.
struct GradientNorm {
    static constexpr Index max_partial_sums = 256;

    const float* gradients = nullptr;
    Index count = 0;
    /// Receives the gradients' Euclidean norm.
    float* result = nullptr;
    /// Scratch memory for `max_partial_sums` numbers.
    double* partial_sums = nullptr;
};

/// The flat arrays that a device's `apply_update(device, update, arrays)` sweeps, in its memory.
struct OptimizerArrays {
    float* values = nullptr;
    const float* gradients = nullptr;
    /// The optimiser's slots, one after another, each of `count` floats.
    float* state = nullptr;
    /// A multiple of 16.
    Index count = 0;
    /// What the gradients are multiplied by first.
    float clipping = 1;
};

/// The built-in optimisers.
enum class UpdateRule { adamw, sgd, adadelta };

/// The settings of one update by a built-in optimiser.
struct Update {
    UpdateRule rule = UpdateRule::adamw;
    /// The decays of the first slot and the second: AdamW's betas, SGD's momentum, and Adadelta's rho twice.
    float first_decay = 0;
    float second_decay = 0;
    float epsilon = 0;
    /// AdamW takes this share off each weight. The others add this multiple of the weight to its gradient.
    float weight_decay = 0;
    /// The learning rate, which for AdamW is over the first moment's bias correction.
    float step_size = 0;
    /// One over the second moment's bias correction.
    float second_correction = 1;
};

}  // namespace runeline::ops
