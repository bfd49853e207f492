// What one step of a recogniser's training reports.
#pragma once

#include "runeline/train/step_result.hpp"

namespace runeline {

/// What one step of a `LineTrainer` reports. The counts are over all ranks, and the times are this rank's.
struct LineStep : StepResult {
    Index lines = 0;
    /// The characters of the labels and of what the network read, and the edits between the two, as `ErrorRates` counts
    /// them.
    Index symbols = 0;
    Index symbols_read = 0;
    Index edits = 0;
    /// The time spent waiting for the loader, in the passes and the update, and in decoding.
    double data_seconds = 0;
    double compute_seconds = 0;
    double decoding_seconds = 0;
};

}  // namespace runeline
