// Trains a recogniser on a labelled set, on synthetic lines or on both, step by step.
#pragma once

#include <algorithm>
#include <array>
#include <concepts>
#include <cstdint>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "runeline/data/detail/decoding_loss.hpp"
#include "runeline/data/detail/line_feed.hpp"
#include "runeline/data/line_network.hpp"
#include "runeline/data/line_step.hpp"
#include "runeline/data/missing_symbols.hpp"
#include "runeline/train/loader.hpp"
#include "runeline/train/trainer.hpp"

namespace runeline {

/// Trains a recogniser on a labelled set, on synthetic lines or on both. Batches are read and distorted ahead of time,
/// so the set may be larger than memory. The same set, options and seed give the same weights on any number of threads.
/// The position in the data follows from the trainer's step count, so restoring a `Checkpoint` into `trainer()` resumes
/// the run.
template <class Device = Cpu, AllocatorStrategy Allocator = Arena>
class LineTrainer {
public:
    using Core = Trainer<AnyNet, Device, Allocator, AnyOptimizer>;

    /// Opens every image once, and leaves out those that cannot be used. `set` may be empty beside synthetic lines.
    /// With a communicator, every rank is given the whole set, and takes its share of each batch.
    /// @throws InvalidInput if an option is out of range or no sample can be used.
    /// @throws OutOfMemory if the allocator has a limit that the widest line cannot keep to.
    LineTrainer(const LineNetwork<Device>& network, LabelledSet set, const LineTrainingOptions& options = {},
                Allocator allocator = Allocator(), Device device = {}, Communicator<Device> communicator = {})
        : options_(detail::checked_line_options(options)),
          lines_{alphabet_for_run(network, set), preprocessing_for_run(network, set)},
          blueprint_(network.blueprint(lines_, options.seed)),
          feed_(std::make_shared<const detail::LineFeed>(std::move(set), checked_rules(), options,
                                                         detail::host_threads(device))),
          trainer_(blueprint_, trainer_options(network), std::move(allocator), device, std::move(communicator)),
          decoder_({options.training_beam, 1, lines_.alphabet.blank(), ScoreKind::logits}, device) {
        require(feed_->smallest_batch() >= ranks(), "a batch has as few as ", feed_->smallest_batch(),
                " lines, which is less than one for each of the ", ranks(), " ranks; use a larger batch");
        check_ranks_agree();
        check_widest_fits();
        set_first_weights(network);
    }

    /// The samples that cannot be used, and why.
    [[nodiscard]] const LeftOut& left_out() const { return feed_->survey().left_out; }
    /// How many of the set's usable lines hold each class.
    [[nodiscard]] const std::vector<Index>& class_counts() const { return feed_->survey().class_counts; }
    /// A hash that changes with the usable lines' labels, widths and order.
    [[nodiscard]] std::uint64_t fingerprint() const { return feed_->survey().fingerprint.bits(0); }
    /// The alphabet and the preprocessing of this run.
    [[nodiscard]] const LineFormat& line_format() const { return lines_; }
    /// The trainer that holds the weights and the optimiser.
    [[nodiscard]] Core& trainer() { return trainer_; }
    /// The trainer, for reading.
    [[nodiscard]] const Core& trainer() const { return trainer_; }

    /// The number of the set's usable lines.
    [[nodiscard]] Index samples() const { return detail::count_of(feed_->survey().samples); }
    /// The lines in a batch, over all ranks.
    [[nodiscard]] Index batch() const { return feed_->batch(); }
    /// The number of epochs in the run.
    [[nodiscard]] Index epochs() const { return epochs_; }
    /// The number of batches in an epoch.
    [[nodiscard]] Index steps_per_epoch() const { return feed_->steps_per_epoch(); }
    /// The number of batches in the run.
    [[nodiscard]] Index total_steps() const { return epochs() * steps_per_epoch(); }
    /// Whether the run has taken all its steps.
    [[nodiscard]] bool done() const { return trainer_.steps() >= total_steps(); }

    /// Trains on the next batch.
    /// @throws FileError if an image has become unreadable, Divergence naming the lines if the loss is not finite.
    LineStep step() {
        LineStep step;
        detail::Stopwatch watch;
        const detail::FedLines& fed = next_batch();
        step.lines = detail::count_of(fed.targets);
        step.data_seconds = watch.lap();
        try {
            const detail::DecodingLoss<Device> loss{
                {fed.targets, lines_.alphabet.blank()}, &decoder_, &feed_->rules(), &step};
            static_cast<StepResult&>(step) = trainer_.step(fed.input.values(), fed.input.widths(), loss);
        } catch (const Divergence& error) {
            throw Divergence(error.what() + suspects_text(fed, error.samples()), error.samples());
        }
        add_other_ranks(step, !fed.is_on_every_rank || trainer_.communicator().rank() == 0);
        if (trainer_.steps() == total_steps() && !start_.empty()) {
            blend_with_start();
        }
        step.compute_seconds = watch.lap() - step.decoding_seconds;
        return step;
    }

private:
    [[nodiscard]] int ranks() const { return trainer_.communicator().ranks(); }

    [[nodiscard]] Alphabet alphabet_for_run(const LineNetwork<Device>& network, const LabelledSet& set) const {
        return options_.alphabet
                   ? *options_.alphabet
                   : alphabet_covering(set, network.alphabet, options_.synthetic ? options_.synthetic->characters : "");
    }

    static Preprocessing preprocessing_for_run(const LineNetwork<Device>& network, const LabelledSet& set) {
        Preprocessing preprocessing = network.preprocessing;
        preprocessing.trims_margins = preprocessing.trims_margins && !(network.suits_frame && is_in_fixed_frame(set));
        return preprocessing;
    }

    [[nodiscard]] detail::LineRules checked_rules() const {
        detail::LineRules rules{lines_, detail::Access::program_of_blueprint(blueprint_)};
        detail::check_line_format(rules.program, lines_);
        return rules;
    }

    [[nodiscard]] TrainerOptions<AnyOptimizer> trainer_options(const LineNetwork<Device>& network) const {
        AnyOptimizer optimizer = options_.optimizer;
        std::visit(
            [&](auto& chosen) {
                chosen.learning_rate = chosen.learning_rate == 0 ? network.learning_rate : chosen.learning_rate;
            },
            optimizer);
        return {optimizer, detail::schedule_of(options_.schedule, total_steps()), 5, options_.frozen,
                options_.on_warning};
    }

    void set_first_weights(const LineNetwork<Device>& network) {
        Weights weights = trainer_.weights();
        if (network.adopt_weights) {
            network.adopt_weights(lines_.alphabet, weights);
            start_ = options_.start_share > 0 ? weights : Weights();
        } else {
            detail::favour_blank(detail::Access::program_of_blueprint(blueprint_), lines_.alphabet, weights);
        }
        trainer_.set_weights(weights);
    }

    /// The mean loss of those weights on the first batches of the run. It leaves the trainer with about those weights.
    [[nodiscard]] double loss_of(const Weights& weights, Index batches) {
        trainer_.set_weights(weights);
        LineGenerator generator;
        detail::FedLines fed;
        double sum = 0;
        for (Index number = 0; number < batches; ++number) {
            feed_->fill(number, trainer_.communicator().rank(), ranks(), generator, fed);
            const CtcLoss loss{fed.targets, lines_.alphabet.blank()};
            sum += trainer_.compute_gradients(fed.input.values(), fed.input.widths(), loss).loss;
        }
        return sum / static_cast<double>(batches);
    }

    /// A blend is taken unless it raises the loss by more than a half, as where the set is far from what the start
    /// knew.
    void blend_with_start() {
        const Index batches = std::min<Index>(total_steps() / 32, 16);
        if (batches == 0) {
            return;
        }
        const detail::Program& program = detail::Access::program_of_blueprint(blueprint_);
        const Weights tuned = trainer_.weights();
        const double most_loss = 1.5 * loss_of(tuned, batches);
        for (const double share : {options_.start_share, options_.start_share / 2}) {
            const Weights blend = detail::blend_features(program, tuned, start_, share);
            if (loss_of(blend, batches) <= most_loss) {
                trainer_.set_weights(blend);
                return;
            }
        }
        trainer_.set_weights(tuned);
    }

    void check_ranks_agree() const {
        const RandomKey run = feed_->survey().fingerprint.child(batch()).child(total_steps());
        const auto own = static_cast<double>(run.bits(lines_.alphabet.classes()) >> 32U);
        require(trainer_.sum_over_ranks(std::array{own})[0] == own * ranks(),
                "the ranks differ in their lines, alphabet, batch or epochs. Rank ", trainer_.communicator().rank(),
                " can use ", samples(), " lines and left out ", left_out().size(),
                "; give every rank the same set and settings");
    }

    void add_other_ranks(LineStep& step, bool counts_own) const {
        const std::array counts{&step.lines, &step.symbols, &step.symbols_read, &step.edits};
        std::array<double, 4> sums{};
        for (std::size_t index = 0; index < counts.size(); ++index) {
            sums[index] = counts_own ? static_cast<double>(*counts[index]) : 0;
        }
        sums = trainer_.sum_over_ranks(sums);
        for (std::size_t index = 0; index < counts.size(); ++index) {
            *counts[index] = static_cast<Index>(sums[index]);
        }
    }

    void check_widest_fits() const {
        const detail::LineSurvey& survey = feed_->survey();
        const Shape shape{detail::divide_up(batch(), ranks()), lines_.input().channels, lines_.input().height,
                          feed_->widest()};
        try {
            static_cast<void>(trainer_.plan(shape, CtcLoss{{&survey.longest_label, options_.synthetic ? 0U : 1U}}));
        } catch (const OutOfMemory& error) {
            const auto widest = std::max_element(survey.widths.begin(), survey.widths.end()) - survey.widths.begin();
            const std::string name = samples() == 0 ? "" : feed_->set().name(survey.samples[detail::to_size(widest)]);
            throw OutOfMemory(message(error.what(), name.empty() ? "" : " The set's widest line is ", name),
                              error.requested_bytes(), error.fitting_batch());
        }
    }

    /// The loader starts afresh wherever the trainer is, as after a checkpoint was restored or a step failed.
    const detail::FedLines& next_batch() {
        if (loader_ == nullptr || next_number_ != trainer_.steps()) {
            const int cores = detail::host_threads(trainer_.device()).threads();
            const int usual = std::derived_from<Device, Cpu> ? (std::max)(cores / 4, 1) : cores;
            const int threads = options_.loader_threads != 0 ? options_.loader_threads : usual;
            auto fill = [feed = feed_, rank = trainer_.communicator().rank(), count = ranks(),
                         generator = LineGenerator()](Index number, detail::FedLines& lines) mutable {
                feed->fill(number, rank, count, generator, lines);
            };
            loader_.reset();
            loader_ =
                std::make_unique<Loader<detail::FedLines>>(fill, LoaderOptions{threads, threads + 3, trainer_.steps()});
        }
        next_number_ = trainer_.steps() + 1;
        return loader_->next();
    }

    /// Names the lines whose loss is not finite, or the whole batch if none stands out.
    [[nodiscard]] std::string suspects_text(const detail::FedLines& fed, const std::vector<Index>& broken) const {
        std::string text = broken.empty() ? ". The batch held:" : ". The lines are:";
        for (std::size_t line = 0; line < fed.samples.size(); ++line) {
            if (broken.empty() || std::count(broken.begin(), broken.end(), static_cast<Index>(line)) == 1) {
                text +=
                    message("\n  ", fed.samples[line] < 0 ? "a synthetic line" : feed_->set().name(fed.samples[line]),
                            ": ", feed_->rules().text_of(fed.targets[line]));
            }
        }
        return text;
    }

    LineTrainingOptions options_;
    LineFormat lines_;
    Blueprint<Device> blueprint_;
    std::shared_ptr<const detail::LineFeed> feed_;
    Index epochs_ = feed_->epochs();
    Core trainer_;
    Decoder<Device> decoder_;
    /// The trained weights that the run began with, if its last step blends them in.
    Weights start_;
    std::unique_ptr<Loader<detail::FedLines>> loader_;
    Index next_number_ = 0;
};

}  // namespace runeline
