// Reads a training's reports for the usual reasons that it does not learn, or is slow.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "runeline/core/index.hpp"

namespace runeline {

/// A training's measurements, as means over the steps since the report before.
struct TrainingReport {
    Index step = 0;
    double loss = 0;
    /// Edits over symbols, in what the network read of its batches.
    double training_error = 0;
    /// The symbols that it read, over those that were there.
    double read_share = 1;
    /// The share of the time in which the device waited for data.
    double data_share = 0;
    /// The character error, if a validation came with this report.
    std::optional<double> validation_error = {};
};

/// The kinds of trouble that `advice_on` recognises. Later releases may add kinds.
enum class Symptom { all_blank, plateau, overfitting, waiting_for_data };

/// One symptom of a training, in words for its user.
struct Advice {
    Symptom symptom = Symptom::all_blank;
    /// What was seen, and what to try.
    std::string text;
};

/// The advice that holds at the last report of `history`, for a run of `total_steps`.
std::vector<Advice> advice_on(std::span<const TrainingReport> history, Index total_steps);

}  // namespace runeline

#ifndef RUNELINE_COMPILED
#include "runeline/train/detail/advice.ipp"
#endif
