// The settings of a trainer.
#pragma once

#include "runeline/train/memory_monitor.hpp"
#include "runeline/train/optimizers.hpp"
#include "runeline/train/schedule.hpp"

namespace runeline {

/// How a trainer updates its weights. `Optimizer` is an `OptimizerPolicy`, or a `std::variant` of them.
template <class Optimizer = AdamW>
struct TrainerOptions {
    Optimizer optimizer = {};
    /// None keeps the learning rate constant.
    RateSchedule schedule = {};
    /// Gradients with a larger Euclidean norm, all taken together, are scaled down to it. 0 for no clipping.
    float max_gradient_norm = 0;
    /// Layers, or groups of them such as "cnn", that keep their weights. A frozen batch-norm uses its running
    /// statistics.
    std::vector<std::string> frozen = {};
    /// Is told when a memory limit first splits a batch, and when the process keeps growing. None for silence.
    WarningSink on_warning = print_warning;
};

}  // namespace runeline
