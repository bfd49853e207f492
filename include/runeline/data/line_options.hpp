// The settings of a recogniser's training.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "runeline/data/augmentation.hpp"
#include "runeline/data/synthetic_lines.hpp"
#include "runeline/text/alphabet.hpp"
#include "runeline/train/trainer_options.hpp"

namespace runeline {

/// How the learning rate changes over a run. Each starts with a warm-up. `step` divides the rate by 10 after 40% and
/// after 80% of the run.
enum class LineSchedule { cosine, step, constant };

/// AdamW's peak rate for a network of layers.
inline constexpr double usual_learning_rate = 3e-3;
/// The same for an imported graph, whose batch-norm is folded into its weights and so evens out no step.
inline constexpr double imported_learning_rate = 2e-4;

/// The settings of a `LineTrainer`.
struct LineTrainingOptions {
    /// 0 chooses by the set's size and the network, as docs/training.md says. With no set, 1.
    Index epochs = 0;
    /// The lines in a batch, over all ranks. 0 for 8 to 32, by their usual width.
    Index batch = 0;
    /// Its learning rate is the schedule's peak. 0 stands for the `LineNetwork`'s.
    AnyOptimizer optimizer = AdamW{.learning_rate = 0, .beta2 = 0.98, .weight_decay = 0.05};
    LineSchedule schedule = LineSchedule::cosine;
    /// How the set's lines are distorted; by default as `augmentation_for` says. Synthetic lines vary enough as they
    /// are.
    std::optional<Augmentation> augmentation = {};
    std::uint64_t seed = 0;
    /// By default the network's own symbols, and any others that the labels hold.
    std::optional<Alphabet> alphabet = {};
    /// The names of the layers or weights that are not trained, as in `TrainerOptions`.
    std::vector<std::string> frozen = {};
    /// The last step of a fine-tuning moves the weights back towards the start by this share, or by half of it or not
    /// at all where the training lines would suffer. That keeps what the start knew of text that the set lacks.
    double start_share = 0.3;

    std::optional<SyntheticLines> synthetic = {};
    /// The share of synthetic lines in each batch, beside a set.
    double synthetic_share = 0.5;
    /// How many synthetic lines make an epoch when there is no set.
    Index synthetic_epoch = 100000;
    /// A synthetic line that is wider, in columns after scaling, is replaced.
    Index synthetic_width = 2048;

    /// Each batch's output is decoded, to measure the error as it goes. 0 is greedy.
    int training_beam = 0;
    /// 0 for a quarter of the cores when the CPU trains, and all of them for a GPU.
    int loader_threads = 0;
    /// Is told now and then how many of the set's images have been checked.
    std::function<void(Index)> on_checked = {};
    /// Receives the trainer's warnings.
    WarningSink on_warning = print_warning;
};

namespace detail {

const LineTrainingOptions& checked_line_options(const LineTrainingOptions& options);

RateSchedule schedule_of(LineSchedule schedule, Index total_steps);

}  // namespace detail
}  // namespace runeline

#ifndef RUNELINE_COMPILED
#include "runeline/data/detail/line_options.ipp"
#endif
