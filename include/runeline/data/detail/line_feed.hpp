// Makes the batches of a recogniser's training. Each follows from the seed and its number alone.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "runeline/cpu/detail/image/line_image.hpp"
#include "runeline/data/detail/line_survey.hpp"
#include "runeline/data/fixed_frame.hpp"
#include "runeline/data/line_options.hpp"
#include "runeline/train/batch_order.hpp"

namespace runeline::detail {

/// One rank's share of a batch.
struct FedLines {
    LineBatch<Host> input;
    std::vector<Labels> targets;
    /// Each line's place in the set, or -1 if it is synthetic.
    std::vector<Index> samples;
    std::vector<Image> images;
    /// The batch has fewer lines than there are ranks, so each takes all of it, which leaves the mean gradient as it
    /// is.
    bool is_on_every_rank = false;
};

/// Makes any batch of a run from its number. Threads may share it.
class LineFeed {
public:
    /// @throws InvalidInput if there is nothing to train on.
    LineFeed(LabelledSet set, LineRules rules, const LineTrainingOptions& options, const Cpu& cpu);

    [[nodiscard]] const LabelledSet& set() const { return set_; }
    [[nodiscard]] const LineSurvey& survey() const { return survey_; }
    [[nodiscard]] const LineRules& rules() const { return rules_; }
    [[nodiscard]] const LineFormat& format() const { return rules_.format; }
    [[nodiscard]] Index batch() const { return batch_; }
    /// No line is wider, even once distorted.
    [[nodiscard]] Index widest() const { return widest_; }

    [[nodiscard]] Index steps_per_epoch() const;

    /// The size of the smallest batch, but for those of very wide lines.
    [[nodiscard]] Index smallest_batch() const;

    [[nodiscard]] Index epochs() const;

    /// `generator` is the calling thread's own, and is made when it is first needed.
    void fill(Index number, int rank, int ranks, LineGenerator& generator, FedLines& lines) const;

private:
    /// Returns the place in the whole batch of this rank's first line. No synthetic line joins very wide ones, to whose
    /// width it would be padded.
    Index choose_samples(Index number, int rank, int ranks, FedLines& lines) const;

    [[nodiscard]] std::string first_problem() const;

    /// Shows an alphabet file that was not read as its author meant.
    [[nodiscard]] std::string alphabet_summary() const;

    /// The batch size that makes about 4,000 columns.
    [[nodiscard]] Index usual_batch() const;

    /// A large set has variety of its own, and distorting all of it only slows the learning. Shifts do not.
    [[nodiscard]] bool is_distorted(RandomKey key) const;

    /// A distortion that would leave too few frames for the label, or too wide a line, is not applied.
    [[nodiscard]] Image load(Index sample, RandomKey key, Index most_width, Labels& labels) const;

    /// Colour that the network ignores is dropped early, to spare the distortions.
    static void make_grey(Image& image);

    [[nodiscard]] Image draw(LineGenerator& generator, RandomKey key, Labels& labels) const;

    LabelledSet set_;
    LineRules rules_;
    LineTrainingOptions options_;
    Augmentation augmentation_;
    LineSurvey survey_;
    Index batch_ = 0;
    Index synthetic_per_batch_ = 0;
    Index widest_ = 0;
    /// The greatest width, but for the very wide lines that are kept apart.
    Index widest_usual_ = 0;
    std::optional<BatchOrder> order_;
    Cpu one_thread_{{.threads = 1}};
};

}  // namespace runeline::detail

#ifndef RUNELINE_COMPILED
#include "runeline/data/detail/line_feed.ipp"
#endif
