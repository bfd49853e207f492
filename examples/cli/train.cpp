// runeline train: trains a recogniser, from scratch or from another, and saves it.
#include <cstdlib>
#include <map>
#include <set>

#include "encoding_flag.hpp"
#include "import_flags.hpp"
#include "model_argument.hpp"
#include "runeline/data/fixed_frame.hpp"
#include "runeline/data/set_reader.hpp"
#include "runeline/io/alphabet_text.hpp"
#include "runeline/io/json_alphabet.hpp"
#include "stop_signals.hpp"
#include "stored_arguments.hpp"
#include "synthesis_flags.hpp"
#include "training_run.hpp"

namespace cli {
namespace {

namespace rl = runeline;
using rl::message;

/// Says which classes the network will hardly see.
void warn_of_rare_symbols(const TrainingOutline& outline) {
    constexpr rl::Index enough = 5;
    constexpr int most_shown = 30;
    std::string symbols;
    int count = 0;
    for (rl::Label label = 0; label < outline.alphabet.classes(); ++label) {
        if (label != outline.alphabet.blank() && outline.class_counts[static_cast<std::size_t>(label)] < enough &&
            ++count <= most_shown) {
            symbols += message(" ", rl::in_quotes(outline.alphabet.symbol(label)));
        }
    }
    if (count > 0) {
        print_warning(message(count, " of the ", outline.alphabet.classes() - 1, " symbols are in fewer than ", enough,
                              " lines, which is too few to learn them from:", symbols,
                              count > most_shown ? " and more" : "",
                              ". Add lines that hold them, or synthetic ones with --corpus or --pattern"));
    }
}

/// Changes with the labels and their order.
std::string fingerprint_of(const rl::LabelledSet& set) {
    rl::RandomKey key;
    for (rl::Index sample = 0; sample < set.size(); ++sample) {
        for (const char byte : set.text(sample)) {
            key = key.child(static_cast<unsigned char>(byte));
        }
        key = key.child(-1);
    }
    return message(key.bits(0));
}

class Train final : public Command {
public:
    void declare(Arguments& arguments) override {
        arguments.text("DATA", data_,
                       "A labelled set: a folder, a list or an LMDB database. None for synthetic lines alone",
                       Presence::optional);
        arguments.text("--out", settings_.names.model, "The model file to write, or an ONNX file if it ends in .onnx",
                       Presence::required);
        arguments.choice("--net", job_.net, "Start this network from random weights", {"small", "crnn", "scene-gru"});
        arguments.text("--from", from_, "Fine-tune this model file or ONNX recogniser, or `builtin`",
                       Presence::optional);
        imported_.declare_preprocessing(arguments);
        arguments.repeated("--freeze", options().frozen,
                           "A layer, or a group such as cnn, that keeps its weights; ..NAME for all up to NAME");
        arguments.text("--alphabet", alphabet_file_,
                       "The symbols; by default those of the labels, and of a model to start from", Presence::optional);
        declare_encoding(arguments, encoding_);
        declare_learning(arguments);
        synthesis_.declare(arguments);
        arguments.optional_number("--synthetic-share", synthetic_share_, "Of each batch beside DATA; 0.5 by default",
                                  {0, 1});
        arguments.integer("--lines", options().synthetic_epoch, "Synthetic lines in an epoch without DATA",
                          {1, 1000000000000});
        arguments.positive("--rank-timeout", rank_timeout_,
                           "Under mpirun, the seconds that a rank waits for the others");
        declare_watching(arguments);
    }

    [[nodiscard]] std::vector<GivenArgument> remembered(const Common& common) const override {
        if (!settings_.has_checkpoint_to_resume()) {
            return {};
        }
        const std::string path = settings_.names.checkpoint();
        return rl::with_file_name(
            path, [&] { return StoredArguments(rl::Checkpoint(path).notes(), path).missing_from(common.given); });
    }

    int run(const Common& common) override {
        survive_failed_writes();
        check_flags();
        const Ranks ranks = is_one_of_several_ranks() ? join_ranks(patience()) : Ranks();
        silence_notes(ranks.rank() != 0);
        Common own = common;
        own.gpu += common.device == "cpu" ? 0 : ranks.local_rank;
        const std::unique_ptr<Backend> backend = open_backend(own);
        settings_.json = common.json;
        settings_.given = common.given;
        const std::unique_ptr<RunFiles> files = ranks.rank() == 0 ? claim_files() : nullptr;
        leads_ = ranks.rank() == 0;
        const rl::TextEncoding encoding = encoding_of_flag(encoding_);
        const std::optional<rl::LabelledSet> validation =
            validation_data_.empty() ? std::nullopt : std::optional(rl::read_labelled_set(validation_data_, encoding));
        read_set_and_start(encoding, *backend);
        describe_job(encoding);
        const std::unique_ptr<Training> training = start(*backend, ranks);
        settings_.fixed["validation set"] = validation ? fingerprint_of(*validation) : "none";
        return TrainingRun(settings_, files.get(), *training, validation ? &*validation : nullptr, backend->host())
            .run();
    }

private:
    rl::LineTrainingOptions& options() { return job_.options; }

    void declare_learning(Arguments& arguments) {
        arguments.integer("--epochs", options().epochs, "Passes over the set; 0 chooses by its size", {0, 1000000});
        arguments.integer("--batch", options().batch, "Lines per step, over all ranks; 0 chooses by their width",
                          {0, 65536});
        arguments.choice("--optimizer", optimizer_, "SGD has a momentum of 0.9", {"adamw", "sgd", "adadelta"});
        arguments.positive("--learning-rate", learning_rate_,
                           "The peak rate; by default it suits the optimiser and the network");
        arguments.choice("--schedule", schedule_, "How the rate falls after its warm-up",
                         {"cosine", "step", "constant"});
        arguments.optional_number("--start-share", start_share_,
                                  "The most of a trained start that the last step blends in; 0.3 by default", {0, 1});
        arguments.choice("--augment", augmentation_, "How the set's images are distorted; auto chooses by the pictures",
                         {"auto", "scan", "photo", "shift", "none"});
        arguments.choice("--margins", margins_, "Above and below the text; auto keeps them in pictures of one size",
                         {"auto", "trim", "keep"});
        arguments.integer("--seed", seed_, "Seeds the weights, the order and the distortions", {0, INT64_MAX});
        arguments.integer("--loader-threads", loader_threads_, "Threads that prepare batches; 0 chooses", {0, 1024});
    }

    void declare_watching(Arguments& arguments) {
        arguments.text("--validate", validation_data_, "A labelled set to score on; the best model is kept",
                       Presence::optional);
        arguments.integer("--validate-every", settings_.steps_per_validation, "In steps; 0 for about ten in all",
                          {0, INT64_MAX});
        arguments.integer("--beam", settings_.validation_beam, "Of the validation; 0 is greedy", {0, 4096});
        arguments.integer("--training-beam", training_beam_, "Of the decoding that measures each batch's error",
                          {0, 4096});
        arguments.flag("--resume", settings_.resumes, "Go on from the checkpoint beside --out, with its settings");
        arguments.positive("--checkpoint-every", settings_.checkpoint_seconds, "In seconds");
        arguments.text("--log", settings_.names.log, "The JSON Lines log; by default beside --out", Presence::optional);
        arguments.text("--plot", settings_.names.plot, "The SVG of the curves; by default beside --out",
                       Presence::optional);
    }

    /// A resumed run takes its weights from the checkpoint, so `--out` is by then no input even if `--from` names it.
    [[nodiscard]] std::unique_ptr<RunFiles> claim_files() const {
        std::vector<GivenArgument> given = settings_.given;
        std::erase_if(given, [&](const GivenArgument& argument) {
            return argument.name == "--from" && (from_ == "builtin" || settings_.has_checkpoint_to_resume());
        });
        return std::make_unique<RunFiles>(settings_.names, given);
    }

    /// mpirun answers a rank's death by signalling the others, and kills them a second later. A rank that can save the
    /// checkpoint then stops waiting: rank 0, or any other once rank 0 has let go of the files.
    [[nodiscard]] rl::Patience patience() const {
        rl::Patience patience = std::chrono::duration<double>(rank_timeout_);
        patience.gives_up = [this] {
            return stop_was_signalled() && (leads_ || FileLock(settings_.names.checkpoint()).is_held());
        };
        return patience;
    }

    /// Why `--resume` has not supplied the settings, or an empty text without that flag.
    [[nodiscard]] std::string resume_hint() const {
        if (!settings_.resumes) {
            return "";
        }
        const std::string path = settings_.names.checkpoint();
        return settings_.has_checkpoint_to_resume() ? path + " does not hold its run's arguments, so "
                                                    : message("there is no ", path, " to resume from, so ");
    }

    void check_flags() const {
        if (data_.empty() && !synthesis_.asks_for_lines() && alphabet_file_.empty()) {
            throw UsageError(
                resume_hint() +
                "give a labelled set, or --corpus, --pattern, --alphabet, --photo or --captcha for synthetic lines");
        }
        if (!job_.net.empty() && !from_.empty()) {
            throw UsageError("--from takes the network from its file, so it does not go with --net");
        }
        if (margins_ != "auto" && !from_.empty()) {
            throw UsageError("--from takes the preprocessing from its file, so it does not go with --margins");
        }
        if (synthetic_share_ &&
            (data_.empty() || !synthesis_.asks_for_lines() || *synthetic_share_ == 0 || *synthetic_share_ == 1)) {
            throw UsageError(
                "--synthetic-share lies between 0 and 1, and needs both a labelled set and --corpus or --pattern");
        }
    }

    /// What a run that is resumed started with. It keeps that in place of a default.
    [[nodiscard]] std::optional<std::string> stored_setting(const std::string& name) const {
        if (!settings_.has_checkpoint_to_resume()) {
            return std::nullopt;
        }
        const rl::Checkpoint checkpoint(settings_.names.checkpoint());
        const auto stored = checkpoint.notes().find("setting " + name);
        return stored == checkpoint.notes().end() ? std::nullopt : std::optional(stored->second);
    }

    [[nodiscard]] double usual_rate() const {
        if (const std::optional<std::string> stored = stored_setting("--learning-rate")) {
            return std::strtod(stored->c_str(), nullptr);
        }
        double rate = job_.net == "crnn" || !from_.empty() ? 1e-3 : rl::usual_learning_rate;
        rate = job_.takes_weights_alone ? 2e-3 : rate;
        rate = is_imported_ ? rl::imported_learning_rate : rate;
        return optimizer_ == "adadelta" ? 1 : (optimizer_ == "sgd" ? 10 * rate : rate);
    }

    /// With no flag, a small set starts from the built-in model's weights.
    void read_set_and_start(const rl::TextEncoding& encoding, Backend& backend) {
        constexpr rl::Index small_set = 20000;
        job_.set = data_.empty() ? rl::LabelledSet() : rl::read_labelled_set(data_, encoding);
        job_.takes_weights_alone = from_.empty() && job_.net.empty() && !data_.empty() && job_.set.size() <= small_set;
        if (from_.empty() && !job_.takes_weights_alone) {
            imported_.require_none();
            return;
        }
        const rl::NetworkFile file = open_model_argument(from_.empty() ? "builtin" : from_);
        if (const auto* own = std::get_if<rl::ModelFile>(&file)) {
            imported_.require_none();
            job_.from = *own;
            is_imported_ = own->blueprint().is_imported();
            line_height_ = own->options().input.height;
            return;
        }
        imported_.set_alphabet(std::exchange(alphabet_file_, {}), encoding_);
        const rl::ImportedRecognizer imported = imported_.import(std::get<rl::OnnxFile>(file));
        job_.from = rl::ImportedRecognizer{imported.graph, backend.recognition(imported, {})->line_format()};
        is_imported_ = true;
        line_height_ = imported.lines.preprocessing.height;
    }

    void describe_job(const rl::TextEncoding& encoding) {
        job_.net = job_.net.empty() && from_.empty() ? "small" : job_.net;
        learning_rate_ = learning_rate_ > 0 ? learning_rate_ : usual_rate();
        std::get<rl::AdamW>(options().optimizer).learning_rate = learning_rate_;
        if (optimizer_ != "adamw") {
            options().optimizer =
                optimizer_ == "sgd" ? rl::AnyOptimizer(rl::Sgd{learning_rate_, 0.9}) : rl::Adadelta{learning_rate_};
        }
        options().schedule = schedule_ == "cosine"
                                 ? rl::LineSchedule::cosine
                                 : (schedule_ == "step" ? rl::LineSchedule::step : rl::LineSchedule::constant);
        options().start_share = start_share_.value_or(options().start_share);
        options().seed = static_cast<std::uint64_t>(seed_);
        options().training_beam = static_cast<int>(training_beam_);
        options().loader_threads = static_cast<int>(loader_threads_);
        options().on_warning = [](const std::string& text) { print_warning(text); };
        if (!alphabet_file_.empty()) {
            options().alphabet = with_space_if_needed(
                rl::read_any_alphabet(alphabet_file_, rl::classes_as_listed, {}, encoding).with_composed_accents());
        }
        if (data_.empty() || synthesis_.asks_for_lines()) {
            options().synthetic = synthesis_.lines(options().alphabet, encoding);
            options().synthetic_share = synthetic_share_.value_or(0.5);
            options().synthetic_width = synthesis_.widest(job_.net == "scene-gru" ? 46 : line_height_);
        } else if (settings_.has_checkpoint_to_resume()) {
            take_alphabet_of_checkpoint();
        }
    }

    /// The weights are those of the checkpoint's classes, whatever symbols the labels would give now.
    void take_alphabet_of_checkpoint() {
        const rl::Checkpoint checkpoint(settings_.names.checkpoint());
        const auto stored = checkpoint.notes().find("setting alphabet");
        if (stored != checkpoint.notes().end() && (alphabet_file_.empty() || !checkpoint.notes().contains("command"))) {
            options().alphabet = rl::with_file_name(settings_.names.checkpoint(),
                                                    [&] { return rl::deserialize_alphabet(stored->second); });
        }
    }

    [[nodiscard]] std::string usual_augmentation(const std::map<std::string, rl::Augmentation>& kinds) const {
        if (const std::optional<std::string> stored = stored_setting("--augment"); stored && kinds.contains(*stored)) {
            return *stored;
        }
        const rl::Augmentation suited = rl::augmentation_for(job_.set);
        return std::find_if(kinds.begin(), kinds.end(), [&](const auto& kind) { return kind.second == suited; })->first;
    }

    void suit_the_frame() {
        const std::map<std::string, rl::Augmentation> kinds{{"scan", rl::Augmentation::scan},
                                                            {"photo", rl::Augmentation::photo},
                                                            {"shift", rl::Augmentation::shift},
                                                            {"none", rl::Augmentation::none}};
        job_.trims_margins = margins_ != "keep";
        if (margins_ == "auto" && from_.empty() && (synthesis_.draws_captchas() || rl::is_in_fixed_frame(job_.set))) {
            job_.trims_margins = false;
            print_note("The pictures have a fixed frame, so the model keeps their margins; see --margins.");
        }
        if (augmentation_ == "auto") {
            augmentation_ = usual_augmentation(kinds);
        }
        options().augmentation = kinds.at(augmentation_);
    }

    /// Alphabet files often leave the space out, as PaddleOCR's do.
    [[nodiscard]] rl::Alphabet with_space_if_needed(const rl::Alphabet& alphabet) const {
        bool needed = synthesis_.has_own_text();
        for (rl::Index sample = 0; sample < job_.set.size() && !needed; ++sample) {
            needed = job_.set.text(sample).find(' ') != std::string_view::npos;
        }
        return needed ? rl::alphabet_covering({}, alphabet, " ") : alphabet;
    }

    std::unique_ptr<Training> start(Backend& backend, const Ranks& ranks) {
        if (!data_.empty()) {
            print_note(message("Read ", data_, " as ", job_.set.form(), "."));
        }
        suit_the_frame();
        Progress progress("checking", job_.set.size());
        options().on_checked = [&](rl::Index done) { progress.update(done); };
        const bool has_synthetic = options().synthetic.has_value();
        const std::string subject =
            from_.empty() ? job_.net + (job_.takes_weights_alone ? ", from the built-in model's weights," : "") : from_;
        fix_settings();
        std::unique_ptr<Training> training = backend.training(std::move(job_), ranks);
        progress.clear();
        const TrainingOutline outline = training->outline();
        settings_.fixed["--batch"] = message(outline.batch);
        settings_.fixed["set of usable lines"] = message(outline.fingerprint);
        settings_.fixed["alphabet"] = rl::serialize_alphabet(outline.alphabet);
        print_left_out("Left out as unreadable", outline.left_out.unreadable);
        print_left_out("Left out for symbols that the alphabet lacks", outline.left_out.unknown_symbols);
        print_left_out("Left out for labels that are too long for their images", outline.left_out.too_long);
        if (!has_synthetic && !settings_.fixed.contains("--from")) {
            warn_of_rare_symbols(outline);
        }
        settings_.announcement = message(
            "Training ", subject, " on ",
            data_.empty() ? "" : message(outline.samples, has_synthetic ? " lines and " : " lines"),
            has_synthetic ? "synthetic lines" : "", " of ", outline.alphabet.classes() - 1, " symbols, for ",
            outline.epochs, outline.epochs == 1 ? " epoch of " : " epochs of ", outline.steps_per_epoch, " batches of ",
            outline.batch, outline.ranks == 1 ? "." : message(", on ", outline.ranks, " ranks."));
        return training;
    }

    void fix_settings() {
        settings_.fixed = {{"--optimizer", optimizer_},
                           {"--learning-rate", message(learning_rate_)},
                           {"--schedule", schedule_},
                           {"--augment", augmentation_},
                           {"--margins", job_.trims_margins ? "trim" : "keep"},
                           {"--seed", message(seed_)}};
        // A file's name need not be UTF-8, as a note must.
        const std::string synthesis = message(synthesis_.description(), " ", options().synthetic_share);
        settings_.fixed["kind of synthetic lines"] = JsonObject().text("flags", synthesis).finish();
        if (!from_.empty()) {
            settings_.fixed["--from"] = "given";
        }
    }

    TrainingJob job_;
    RunSettings settings_;
    SynthesisFlags synthesis_;
    ImportFlags imported_;
    std::string from_;
    std::string data_;
    std::string validation_data_;
    std::string alphabet_file_;
    std::string encoding_;
    std::string optimizer_ = "adamw";
    std::string schedule_ = "cosine";
    std::string augmentation_ = "auto";
    std::string margins_ = "auto";
    std::optional<double> synthetic_share_;
    std::optional<double> start_share_;
    double learning_rate_ = 0;
    double rank_timeout_ = 1800;
    bool leads_ = false;
    bool is_imported_ = false;
    rl::Index line_height_ = 32;
    std::int64_t seed_ = 0;
    std::int64_t loader_threads_ = 0;
    std::int64_t training_beam_ = 0;
};

}  // namespace

std::unique_ptr<Command> make_train() {
    return std::make_unique<Train>();
}

}  // namespace cli
