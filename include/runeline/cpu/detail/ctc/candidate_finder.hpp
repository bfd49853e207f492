// Finds a frame's best candidates while trying only the extensions that can be among them.
//
// `bound_` is always a probability that a beam's worth of candidates reach, so whatever falls short of it is passed
// over.
#pragma once

#include <algorithm>
#include <limits>
#include <span>
#include <vector>

#include "runeline/cpu/detail/ctc/beam_scoring.hpp"
#include "runeline/cpu/detail/ctc/frame_reader.hpp"

namespace runeline::detail {

struct CandidatePolicy {
    /// A constraint that allows at most one class in so many has the best chosen among those alone.
    static constexpr Index classes_per_gathered = 2;

    /// The candidates that may gather before the bound is raised. A scorer's extensions cost more than sorting does, so
    /// its bound is kept tighter.
    static constexpr std::size_t most_unsorted(std::size_t width, bool is_scored) {
        return is_scored ? width + width / 2 : 3 * width + 16;
    }
};

/// The finder's workspace, which lasts from frame to frame, so that it allocates nothing.
struct CandidateLists {
    Ranking candidates;
    Ranking classes;
    Ranking lesser_classes;
    /// By rank: the probability of the member's extension by the frame's best class.
    std::vector<double> by_best_class;
};

template <class Scoring>
class CandidateFinder {
public:
    /// `beam` starts with rank 0, and its members know their probabilities of staying.
    CandidateFinder(const DecoderOptions& options, const FrameReader& frame, std::span<const BeamMember> beam,
                    const Scoring& scoring, CandidateLists& lists)
        : frame_(frame),
          beam_(beam.data()),
          size_(static_cast<Rank>(beam.size() - 1)),
          width_(to_size(options.beam)),
          blank_(options.blank),
          least_weight_(limits_extensions(options.pruning)
                            ? least_weight_of(options.pruning, frame.log_scale(), frame.weight(blank_))
                            : 0),
          scoring_(scoring),
          lists_(lists) {}

    /// Leaves the best candidates in `lists.candidates`, best first.
    RUNELINE_ALWAYS_INLINE void find() {
        lists_.candidates.clear();
        if (frame_.best_class() == blank_ || least_weight_ > 1) {
            offer_members();
        } else {
            offer_members_and_best_class(frame_.best_class());
        }
        frame_.prefetch();
        offer_other_classes();
        frame_.prefetch();
        lists_.candidates.keep_best(width_, frame_.instruction_set());
    }

private:
    static constexpr double smallest = (std::numeric_limits<double>::min)();

    /// At least the probability of any extension of the member, before the class's weight.
    [[nodiscard]] double reach(Rank rank) const { return beam_[rank].total() * scoring_.best_factor(rank); }

    [[nodiscard]] double worst_staying() const {
        double worst = (std::numeric_limits<double>::max)();
        for (Rank rank = 1; rank <= size_; ++rank) {
            worst = (std::min)(worst, beam_[rank].staying());
        }
        return size_ == width_ ? (std::max)(worst, smallest) : smallest;
    }

    RUNELINE_ALWAYS_INLINE void offer_members() {
        Ranked* end = lists_.candidates.room_for(size_);
        for (Rank rank = 1; rank <= size_; ++rank) {
            *end = BeamCandidate::staying(beam_[rank].staying(), rank);
            end += beam_[rank].staying() >= smallest ? 1 : 0;
        }
        lists_.candidates.extend_to(end);
        bound_ = worst_staying();
    }

    /// Each member gives one candidate at least as good as the better of staying and taking the best class. The worst
    /// of these is a bound even where every member is about to be replaced.
    RUNELINE_ALWAYS_INLINE void offer_members_and_best_class(Label label) {
        double* const extended = lists_.by_best_class.data();
        const double hopeless = Scoring::active ? worst_staying() : 0;
        for (Rank rank = 1; rank <= size_; ++rank) {
            const double open = beam_[rank].open_to(label);
            const bool tried = !Scoring::active || open * scoring_.best_factor(rank) >= hopeless;
            extended[rank] = tried ? open * scoring_.factor(rank, label) : 0;
        }
        for (Rank rank = 1; rank <= size_; ++rank) {
            extended[beam_[rank].parent * static_cast<std::size_t>(beam_[rank].label == label)] = 0;
        }
        double worst = (std::numeric_limits<double>::max)();
        for (Rank rank = 1; rank <= size_; ++rank) {
            worst = (std::min)(worst, (std::max)(beam_[rank].staying(), extended[rank]));
        }
        const double bound = bound_ = size_ == width_ ? (std::max)(worst, smallest) : smallest;
        Ranked* end = lists_.candidates.room_for(2 * std::size_t{size_});
        for (Rank rank = 1; rank <= size_; ++rank) {
            *end = BeamCandidate::staying(beam_[rank].staying(), rank);
            end += beam_[rank].staying() >= bound ? 1 : 0;
            *end = BeamCandidate::extending(extended[rank], rank, label);
            end += extended[rank] >= bound ? 1 : 0;
        }
        lists_.candidates.extend_to(end);
    }

    /// Without a scorer a member needs only the top width + 1 classes: one may repeat its last label, and the rest
    /// would fill the beam.
    RUNELINE_ALWAYS_INLINE void offer_other_classes() {
        best_reach_ = reach(1);
        for (Rank rank = 2; Scoring::active && rank <= size_; ++rank) {
            best_reach_ = (std::max)(best_reach_, reach(rank));
        }
        if (bound_ > best_reach_ || least_weight_ > 1) {
            return;
        }
        const double least = (std::max)({bound_ / best_reach_, least_weight_, smallest});
        if (const std::span<const Label> possible = scoring_.possible_labels();
            !possible.empty() && count_of(possible) * CandidatePolicy::classes_per_gathered <= frame_.classes()) {
            frame_.select_among(possible, least, blank_, width_ + 1, lists_.classes);
        } else {
            frame_.select(least, blank_, width_ + 1, lists_.classes);
        }
        std::size_t better_classes = frame_.best_class() == blank_ ? 0 : 1;
        for (const Ranked& next : lists_.classes.entries()) {
            if (!offer_class(static_cast<Label>(next.tie), better_classes++)) {
                return;
            }
        }
        if constexpr (Scoring::active) {
            if (lists_.classes.size() > width_) {
                offer_lesser_classes(lists_.classes[width_]);
            }
        }
    }

    /// Offers the extensions by one class. Returns false if no worse class can reach the bound either.
    RUNELINE_ALWAYS_INLINE bool offer_class(Label label, std::size_t better_classes) {
        frame_.prefetch();
        const double weight = frame_.weight(label);
        if (best_reach_ * weight < bound_ || weight < least_weight_) {
            return false;
        }
        // Without a scorer, each better parent and class is a better candidate, but for one repeat per parent.
        const std::size_t parents =
            Scoring::active || better_classes < 2 ? size_ : std::min<std::size_t>(size_, width_ / (better_classes - 1));
        Ranked* end = lists_.candidates.room_for(size_);
        for (Rank rank = 1; rank <= parents && (Scoring::active || reach(rank) * weight >= bound_); ++rank) {
            end = offer(rank, label, weight, end);
        }
        lists_.candidates.extend_to(end);
        raise_bound();
        return true;
    }

    /// Writes at `end`, and returns the next end.
    RUNELINE_ALWAYS_INLINE Ranked* offer(Rank rank, Label label, double weight, Ranked* end) const {
        const double unscored = beam_[rank].open_to(label) * weight;
        if ((Scoring::active && unscored * scoring_.best_factor(rank) < bound_) || has_child(rank, label)) {
            return end;
        }
        const double probability = unscored * scoring_.factor(rank, label);
        *end = BeamCandidate::extending(probability, rank, label);
        return end + (probability >= bound_ ? 1 : 0);
    }

    [[nodiscard]] RUNELINE_ALWAYS_INLINE bool has_child(Rank rank, Label label) const {
        if ((beam_[rank].child_labels & bit_of(label)) == 0) {
            return false;
        }
        Rank child = beam_[rank].first_child;
        while (child != 0 && beam_[child].label != label) {
            child = beam_[child].next_sibling;
        }
        return child != 0;
    }

    /// Once the list is long, cuts it to the beam's width and takes its last entry as the bound.
    void raise_bound() {
        Ranking& candidates = lists_.candidates;
        if (candidates.size() > CandidatePolicy::most_unsorted(width_, Scoring::active)) {
            candidates.keep_best(width_, frame_.instruction_set());
            bound_ = BeamCandidate{candidates[width_ - 1]}.probability();
        }
    }

    /// A scorer may forbid or punish all the top classes. A member then walks its arcs, or the rest of the frame.
    void offer_lesser_classes(const Ranked last_tried) {
        const double most_weight = frame_.weight(static_cast<Label>(last_tried.tie));
        lists_.lesser_classes.clear();
        for (Rank rank = 1; rank <= size_; ++rank) {
            if (reach(rank) * most_weight < bound_) {
                continue;
            }
            const float least_score = frame_.score_below((std::max)(bound_ / reach(rank), smallest));
            const auto try_label = [&](Label label) {
                if (frame_.score(label) < least_score) {
                    return false;
                }
                const bool is_new = label != blank_ && last_tried.precedes(frame_.entry_of(label));
                return !is_new || offer_one(rank, label);
            };
            if (!scoring_.for_each_allowed(rank, try_label)) {
                const std::span<const Ranked> rest = all_classes_in_reach();
                std::all_of(rest.begin(), rest.end(),
                            [&](const Ranked& next) { return try_label(static_cast<Label>(next.tie)); });
            }
        }
    }

    std::span<const Ranked> all_classes_in_reach() {
        if (lists_.lesser_classes.size() == 0) {
            frame_.select((std::max)({bound_ / best_reach_, least_weight_, smallest}), blank_,
                          to_size(frame_.classes()), lists_.lesser_classes);
        }
        return lists_.lesser_classes.entries();
    }

    /// Offers one extension. Returns false if no worse class can reach the bound from this member either.
    bool offer_one(Rank rank, Label label) {
        const double weight = frame_.weight(label);
        if (reach(rank) * weight < bound_ || weight < least_weight_) {
            return false;
        }
        lists_.candidates.extend_to(offer(rank, label, weight, lists_.candidates.room_for(1)));
        raise_bound();
        return true;
    }

    const FrameReader& frame_;
    const BeamMember* beam_;
    Rank size_;
    std::size_t width_;
    Label blank_;
    /// What lossy pruning asks of a class that starts a new prefix.
    double least_weight_;
    const Scoring& scoring_;
    CandidateLists& lists_;
    double bound_ = smallest;
    double best_reach_ = 0;
};

}  // namespace runeline::detail
