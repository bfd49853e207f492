// The loop of `runeline train`: steps, reports, validations and checkpoints.
#pragma once

#include <set>

#include "line_reader.hpp"
#include "run_files.hpp"
#include "run_record.hpp"
#include "runeline/train/patience.hpp"

namespace cli {

struct RunSettings {
    RunFileNames names;
    std::vector<GivenArgument> given;
    bool resumes = false;
    double checkpoint_seconds = 60;
    /// The steps between validations; 0 for about ten validations in all.
    std::int64_t steps_per_validation = 0;
    std::int64_t validation_beam = 0;
    bool json = false;
    /// Is printed once an interrupt would be caught.
    std::string announcement;
    /// What must not change when the run is resumed, by its name for the user.
    std::map<std::string, std::string> fixed;

    [[nodiscard]] bool has_checkpoint_to_resume() const;
};

/// Every rank steps, and only rank 0 validates, prints and writes.
class TrainingRun {
public:
    /// @param files null but on rank 0.
    TrainingRun(RunSettings settings, RunFiles* files, Training& training, const runeline::LabelledSet* validation,
                runeline::Cpu host);

    /// Returns the exit status.
    int run();

private:
    [[nodiscard]] bool leads() const { return outline_.rank == 0; }
    [[nodiscard]] runeline::Index total_steps() const { return outline_.epochs * outline_.steps_per_epoch; }
    [[nodiscard]] runeline::Index usual_period() const;
    [[nodiscard]] std::string name_of_checkpoint() const;

    void check_validation();
    void resume();
    void restore(const runeline::Checkpoint& checkpoint, const std::string& changes);
    void check_same_settings(const runeline::CheckpointNotes& notes) const;
    void set_earlier_run_aside() const;
    void train();
    void take_step(Progress& progress);
    void after_step(Progress& progress, bool stopping);
    void record_step(Progress& progress, bool stopping);
    /// Returns what to print.
    std::string report(bool validates);
    void print_report(const std::string& text);
    void write_log_and_curves() const;
    Score validate();
    void advise();
    void save_model() const;
    void save_checkpoint();
    [[noreturn]] void save_and_fail(const std::exception& cause);
    [[noreturn]] void end_without_rank(const runeline::RankLost& cause);
    void take_over_files();
    void conclude(bool done);

    RunSettings settings_;
    RunFiles* files_;
    /// The files, on a rank that has outlived rank 0.
    std::unique_ptr<RunFiles> inherited_files_;
    Training& training_;
    TrainingOutline outline_;
    const runeline::LabelledSet* validation_;
    runeline::Cpu host_;
    RunRecord record_;
    /// Since this process started.
    Totals totals_;
    runeline::Index checkpoint_step_ = 0;
    std::chrono::steady_clock::time_point last_checkpoint_ = std::chrono::steady_clock::now();
    std::set<runeline::Symptom> advised_;
    bool validated_ = false;
    /// The last step's report and model are yet to be written.
    bool owes_record_ = false;
    /// Why standard output could not be written, or empty.
    std::string output_failure_;
};

}  // namespace cli
