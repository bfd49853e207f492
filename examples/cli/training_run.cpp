#include "training_run.hpp"

#include "stop_signals.hpp"
#include "stored_arguments.hpp"

namespace cli {
namespace {

namespace rl = runeline;
namespace fs = std::filesystem;
using rl::message;

std::optional<rl::Index> planned_steps_of(const rl::Checkpoint& checkpoint) {
    const auto note = checkpoint.notes().find("total_steps");
    return note == checkpoint.notes().end() ? std::nullopt : rl::parse_integer(note->second);
}

}  // namespace

bool RunSettings::has_checkpoint_to_resume() const {
    std::error_code absent;
    return resumes && fs::exists(names.checkpoint(), absent);
}

TrainingRun::TrainingRun(RunSettings settings, RunFiles* files, Training& training, const rl::LabelledSet* validation,
                         rl::Cpu host)
    : settings_(std::move(settings)),
      files_(files),
      training_(training),
      outline_(training.outline()),
      validation_(validation),
      host_(std::move(host)) {}

int TrainingRun::run() {
    if (leads() && validation_ != nullptr) {
        check_validation();
    }
    if (settings_.resumes) {
        resume();
    } else if (leads()) {
        set_earlier_run_aside();
    }
    catch_stop_signals();
    print_note(settings_.announcement);
    train();
    const bool done = training_.steps() >= total_steps();
    if (!output_failure_.empty()) {
        print_error(output_failure_);
    }
    if (leads()) {
        conclude(done);
    }
    return done && output_failure_.empty() ? exit_done : exit_failure;
}

void TrainingRun::train() {
    Progress progress("training", total_steps(), training_.steps());
    bool stopping = training_.steps() >= total_steps();
    if (owes_record_) {
        after_step(progress, stopping);
    }
    while (!stopping) {
        const rl::Index steps_before = training_.steps();
        try {
            take_step(progress);
            stopping = training_.on_any_rank(stop_was_signalled() || !output_failure_.empty()) ||
                       training_.steps() == total_steps();
        } catch (const rl::RankLost& error) {
            owes_record_ = training_.steps() > steps_before;
            end_without_rank(error);
        }
        after_step(progress, stopping);
    }
}

/// About a tenth of the run, at the ends of epochs unless those are long.
rl::Index TrainingRun::usual_period() const {
    const rl::Index tenth = (total_steps() + 9) / 10;
    const rl::Index epoch = outline_.steps_per_epoch;
    return tenth < epoch && tenth >= 100 ? tenth : std::max<rl::Index>(tenth / epoch, 1) * epoch;
}

std::string TrainingRun::name_of_checkpoint() const {
    return checkpoint_step_ == 0 ? "No checkpoint has been saved yet."
                                 : message(settings_.names.checkpoint(), " holds step ", checkpoint_step_,
                                           ", from which --resume goes on.");
}

/// Fails now, and not at the first validation, if there is no memory for one or nothing to score.
void TrainingRun::check_validation() {
    static_cast<void>(training_.recognition({}));
    std::string first_problem;
    for (rl::Index sample = 0; sample < validation_->size(); ++sample) {
        try {
            static_cast<void>(validation_->image(sample));
            return;
        } catch (const rl::FileError& error) {
            first_problem = sample == 0 ? error.what() : first_problem;
        }
    }
    throw rl::Error("none of the validation set's images can be read. One of them:\n  " + first_problem);
}

void TrainingRun::resume() {
    const std::string path = settings_.names.checkpoint();
    if (!settings_.has_checkpoint_to_resume()) {
        print_note(message("There is no ", path, ", so the run starts from its first step."));
        return;
    }
    const rl::Checkpoint checkpoint(path);
    const rl::CheckpointNotes& notes = checkpoint.notes();
    const std::string changes = StoredArguments(notes, path).changes_in(settings_.given);
    restore(checkpoint, changes);
    checkpoint_step_ = checkpoint.steps();
    owes_record_ = notes.contains("owes_record");
    if (leads()) {
        files_->saved_model = notes.contains("saved_model") ? notes.at("saved_model") : "";
        if (planned_steps_of(checkpoint) == checkpoint_step_ && checkpoint_step_ < total_steps()) {
            files_->keep_model();
        }
    }
    print_note(message(
        "Resuming at step ", checkpoint_step_, " of ", total_steps(), changes.empty() ? "" : ", now with " + changes,
        planned_steps_of(checkpoint) == total_steps() ? "."
                                                      : ". The run's length has changed, and with it the schedule."));
}

/// @param changes the arguments that differ from the checkpoint's, which a refusal names.
void TrainingRun::restore(const rl::Checkpoint& checkpoint, const std::string& changes) {
    try {
        rl::with_file_name(settings_.names.checkpoint(), [&] {
            record_ = RunRecord(checkpoint.notes());
            check_same_settings(checkpoint.notes());
            rl::require(checkpoint.steps() <= total_steps(), "it holds step ", checkpoint.steps(),
                        ", and this run ends at step ", total_steps(), "; ask for more --epochs");
        });
        training_.restore(checkpoint);
    } catch (const rl::FileError& error) {
        throw rl::FileError(message(error.what(), changes.empty() ? "" : "\nThis run has " + changes + "."));
    }
}

/// A checkpoint without its command took its sets' fingerprints before odd spaces and invisible marks were tidied and
/// labels were put in visual order, so there a difference does not prove another set.
void TrainingRun::check_same_settings(const rl::CheckpointNotes& notes) const {
    for (const auto& [name, value] : settings_.fixed) {
        const auto saved = notes.find("setting " + name);
        const bool is_of_labels = name == "set of usable lines" || name == "validation set";
        if (is_of_labels && !notes.contains("command") && saved != notes.end() && saved->second != value) {
            print_warning(message("the checkpoint's ", name, " is another, or its labels are now read otherwise"));
            continue;
        }
        rl::require(
            saved != notes.end() && saved->second == value, "it is of a run with another ", name,
            name.starts_with("--") && saved != notes.end() ? message(" (", saved->second, ", not ", value, ")") : "",
            ". Give the same as then, or leave out --resume to start again");
    }
}

/// Forgetting --resume must not cost a long run its progress, or its best model.
void TrainingRun::set_earlier_run_aside() const {
    bool finished = false;
    if (std::error_code absent; !fs::exists(settings_.names.checkpoint(), absent)) {
        return;
    }
    try {
        const rl::Checkpoint earlier(settings_.names.checkpoint());
        finished = planned_steps_of(earlier) == earlier.steps();
    } catch (const rl::FileError&) {
        // It is kept like an unfinished one.
    }
    files_->set_earlier_run_aside(finished);
}

/// A file that cannot be read, or a batch that does not fit, fails before the step has changed anything.
void TrainingRun::take_step(Progress& progress) {
    try {
        const rl::LineStep step = training_.step();
        totals_.add(step);
        record_.since_report.add(step);
        progress.update(training_.steps(),
                        message(", loss ", rl::number_text(step.loss, 3), ", ", totals_.speed_text()));
    } catch (const rl::Divergence& error) {
        throw rl::Error(message(error.what(), "\n", leads() ? name_of_checkpoint() : ""));
    } catch (const rl::FileError& error) {
        save_and_fail(error);
    } catch (const rl::OutOfMemory& error) {
        save_and_fail(error);
    }
}

void TrainingRun::after_step(Progress& progress, bool stopping) {
    try {
        if (leads()) {
            record_step(progress, stopping);
        }
    } catch (const std::exception& error) {
        save_and_fail(error);
    }
}

/// The checkpoint follows the model, so that a run which is killed between them does the same again. Printing comes
/// last, because it may block.
void TrainingRun::record_step(Progress& progress, bool stopping) {
    const rl::Index step = training_.steps();
    const rl::Index period = usual_period();
    const rl::Index own_period = settings_.steps_per_validation;
    const bool ends = step == total_steps();
    const bool validates = validation_ != nullptr && (ends || step % (own_period == 0 ? period : own_period) == 0);
    const bool reports = ends || validates || step % period == 0 || step == std::max<rl::Index>(period / 8, 200);
    owes_record_ = true;
    std::string text;
    if (reports && record_.since_report.steps > 0) {
        progress.clear();
        text = report(validates);
    }
    const rl::TrainingReport* best = record_.best();
    const bool saves_model = best == nullptr ? reports || stopping : best->step == step;
    if (saves_model) {
        save_model();
    }
    owes_record_ = false;
    const std::chrono::duration<double> age = std::chrono::steady_clock::now() - last_checkpoint_;
    if (saves_model || stopping || age.count() >= settings_.checkpoint_seconds) {
        save_checkpoint();
    }
    if (!text.empty()) {
        print_report(text);
    }
}

std::string TrainingRun::report(bool validates) {
    const std::optional<Score> score = validates ? std::optional(validate()) : std::nullopt;
    const Totals& sums = record_.since_report;
    const rl::Index step = training_.steps();
    const rl::Index epoch = (step + outline_.steps_per_epoch - 1) / outline_.steps_per_epoch;
    const double error = sums.edits / std::max(sums.symbols, 1.0);
    const rl::MemoryUse memory = training_.memory();
    JsonObject object;
    object.integer("step", step)
        .integer("epoch", epoch)
        .number("loss", sums.loss / sums.steps)
        .number("training_error", error);
    object.number("read_share", sums.symbols > 0 ? sums.symbols_read / sums.symbols : 1)
        .number("lines_per_second", sums.share(sums.lines));
    object.number("data_share", sums.share(sums.data_seconds))
        .number("compute_share", sums.share(sums.compute_seconds));
    object.number("decoding_share", sums.share(sums.decoding_seconds))
        .number("evaluation_share", sums.share(sums.evaluation_seconds));
    object.bytes("library_bytes", memory.library_bytes).bytes("process_bytes", memory.process_bytes);
    if (score) {
        score->add_to(object);
    }
    std::string text =
        settings_.json
            ? object.finish()
            : message("epoch ", epoch, ", step ", step, ": loss ", rl::number_text(sums.loss / sums.steps, 4), ", ",
                      percent(error), " training error; ", sums.speed_text(), "; ",
                      rl::bytes_text(memory.library_bytes), " in the library, ", rl::bytes_text(memory.process_bytes),
                      " in the process", score ? "\n  validation on " + score->summary() : "");
    record_.add_report(object.finish());
    write_log_and_curves();
    return text;
}

/// A standard output that is closed or full stops the run as a signal does.
void TrainingRun::print_report(const std::string& text) {
    try {
        print_result(text);
    } catch (const rl::FileError& error) {
        output_failure_ = error.what();
    }
    advise();
}

/// Every report writes them whole, and a checkpoint holds the log, so a failure need not end the run.
void TrainingRun::write_log_and_curves() const {
    try {
        files_->log.write(record_.log());
        files_->plot.write(record_.curves(total_steps()));
    } catch (const rl::FileError& error) {
        print_warning(error.what());
    }
}

Score TrainingRun::validate() {
    const auto start = std::chrono::steady_clock::now();
    Score score =
        LineReader(training_.recognition({static_cast<int>(settings_.validation_beam)}), host_).score(*validation_);
    if (!std::exchange(validated_, true)) {
        print_left_out("Left out of the validation", score.problems);
    }
    rl::require(score.rates.samples() > 0, "none of the validation set's images could be read");
    const double seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    totals_.evaluation_seconds += seconds;
    record_.since_report.evaluation_seconds += seconds;
    return score;
}

void TrainingRun::advise() {
    for (const rl::Advice& advice : rl::advice_on(record_.reports(), total_steps())) {
        if (advised_.insert(advice.symptom).second) {
            print_warning(advice.text);
        }
    }
}

void TrainingRun::save_model() const {
    files_->save_model([&](const std::string& path) { training_.save_model(path); });
}

void TrainingRun::save_checkpoint() {
    rl::CheckpointNotes notes{{"total_steps", message(total_steps())}, {"saved_model", files_->saved_model}};
    if (owes_record_) {
        notes["owes_record"] = "true";
    }
    store_arguments(settings_.given, files_->checkpoint.path(), notes);
    for (const auto& [name, value] : settings_.fixed) {
        notes["setting " + name] = value;
    }
    record_.save_into(notes);
    training_.save_checkpoint(files_->checkpoint.path(), notes);
    checkpoint_step_ = training_.steps();
    last_checkpoint_ = std::chrono::steady_clock::now();
}

void TrainingRun::save_and_fail(const std::exception& cause) {
    try {
        if (files_ != nullptr && training_.steps() > checkpoint_step_) {
            save_checkpoint();
        }
    } catch (const std::exception&) {
        // The first cause is the one to report, and the message names the last checkpoint that was saved.
    }
    throw rl::Error(message(cause.what(), files_ != nullptr ? "\n" + name_of_checkpoint() : ""));
}

/// Every rank has the same weights, so any that is left can save them if rank 0 is the one that was lost.
void TrainingRun::end_without_rank(const rl::RankLost& cause) {
    try {
        if (!leads()) {
            take_over_files();
        }
    } catch (const std::exception&) {
        // Another rank still has the files, and saves the checkpoint itself.
    }
    save_and_fail(cause);
}

/// Only rank 0 kept the reports, so they come from its last checkpoint.
void TrainingRun::take_over_files() {
    inherited_files_ = std::make_unique<RunFiles>(settings_.names, std::vector<GivenArgument>());
    record_ = RunRecord();
    if (std::error_code absent; fs::exists(settings_.names.checkpoint(), absent)) {
        const rl::Checkpoint last(settings_.names.checkpoint());
        record_ = RunRecord(last.notes());
        checkpoint_step_ = last.steps();
        inherited_files_->saved_model = last.notes().contains("saved_model") ? last.notes().at("saved_model") : "";
    }
    files_ = inherited_files_.get();
}

void TrainingRun::conclude(bool done) {
    const rl::TrainingReport* best = record_.best();
    const std::string which = best == nullptr ? ""
                                              : message(", the best in validation: ", percent(*best->validation_error),
                                                        " character error at step ", best->step);
    const std::string& out = files_->model.path();
    if (std::error_code absent; totals_.steps > 0 ? files_->has_lost_model() : !fs::exists(out, absent)) {
        save_model();
        save_checkpoint();
        print_note(message("This run's model was missing, and ", out, " now holds the weights of the last step."));
        return;
    }
    print_note(done ? message("Saved ", out, which, ".")
                    : message("Stopped early; ", out, " holds the weights so far", which, ". ", name_of_checkpoint()));
}

}  // namespace cli
