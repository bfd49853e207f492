// What a training has done so far: its reports, and the steps since the last. A checkpoint holds all of it.
#pragma once

#include "runeline/data/line_trainer.hpp"
#include "runeline/io/checkpoint.hpp"
#include "runeline/train/advice.hpp"

namespace cli {

/// Sums over some steps.
struct Totals {
    double steps = 0;
    double loss = 0;
    double lines = 0;
    double symbols = 0;
    double symbols_read = 0;
    double edits = 0;
    double data_seconds = 0;
    double compute_seconds = 0;
    double decoding_seconds = 0;
    double evaluation_seconds = 0;

    void add(const runeline::LineStep& step);
    [[nodiscard]] double seconds() const {
        return data_seconds + compute_seconds + decoding_seconds + evaluation_seconds;
    }
    [[nodiscard]] double share(double part) const { return seconds() > 0 ? part / seconds() : 0; }
    /// "950 lines/s (data 1%, compute 97%, decoding 1%, evaluation 1%)"
    [[nodiscard]] std::string speed_text() const;
};

class RunRecord {
public:
    RunRecord() = default;
    /// @throws runeline::InvalidInput if the notes are not those of this tool.
    explicit RunRecord(const runeline::CheckpointNotes& notes);
    void save_into(runeline::CheckpointNotes& notes) const;

    /// Takes a report's JSON, and starts the next one's totals.
    void add_report(const std::string& json);
    [[nodiscard]] const std::vector<runeline::TrainingReport>& reports() const { return reports_; }
    /// The report with the least validation error; of equals, the latest. Null before the first validation.
    [[nodiscard]] const runeline::TrainingReport* best() const;

    /// The reports as JSON Lines.
    [[nodiscard]] const std::string& log() const { return log_; }
    /// An SVG of the loss and the errors.
    [[nodiscard]] std::string curves(runeline::Index total_steps) const;

    Totals since_report;

private:
    std::string log_;
    std::vector<runeline::TrainingReport> reports_;
};

}  // namespace cli
