// A scorer's part in a beam search: its state for each member, and its scores as factors on probabilities.
#pragma once

#include <algorithm>
#include <vector>

#include "runeline/cpu/detail/ctc/beam.hpp"
#include "runeline/cpu/detail/ctc/scalar_math.hpp"
#include "runeline/ops/scorer.hpp"

namespace runeline::detail {

template <class Scorer>
class BeamScoring {
public:
    static constexpr bool active = true;

    /// The scorer must stay where it is until the next call of this.
    void use(const Scorer& scorer) { scorer_ = &scorer; }

    void restart(std::size_t width) {
        const typename Scorer::State start = scorer_->start();
        members_.assign(width + 1, {start, 0, 1, factor_of(scorer_->upper_bound(start))});
        next_ = members_;
    }

    /// The factor of the member's last label.
    [[nodiscard]] double last_factor(Rank rank) const { return members_[rank].last_factor; }

    /// At least the factor of any next label.
    [[nodiscard]] double best_factor(Rank rank) const { return members_[rank].best_factor; }

    [[nodiscard]] double factor(Rank rank, Label label) const {
        typename Scorer::State state = members_[rank].state;
        return factor_of(scorer_->extend(state, label));
    }

    template <class Visit>
    [[nodiscard]] bool for_each_allowed(Rank rank, const Visit& visit) const {
        return detail::for_each_allowed(*scorer_, members_[rank].state, visit);
    }

    [[nodiscard]] std::span<const Label> possible_labels() const { return possible_labels_of(*scorer_); }

    void adopt(const BeamCandidate& candidate, Rank rank) {
        Member& member = next_[rank] = members_[candidate.rank()];
        if (candidate.is_extension()) {
            const double step = std::min<double>(scorer_->extend(member.state, candidate.label()), max_step_score);
            member.sum += step;
            member.last_factor = factor_of(step);
            member.best_factor = factor_of(scorer_->upper_bound(member.state));
        }
    }

    void finish_frame() { members_.swap(next_); }
    void move(Rank from, Rank to) { members_[to] = members_[from]; }

    [[nodiscard]] double sum(Rank rank) const { return members_[rank].sum; }
    [[nodiscard]] double ending(Rank rank) const { return scorer_->finish(members_[rank].state); }

private:
    struct Member {
        typename Scorer::State state;
        double sum;
        double last_factor;
        double best_factor;
    };

    RUNELINE_ALWAYS_INLINE static double factor_of(double score) {
        return quick_exponential((std::min)(score, max_step_score));
    }

    const Scorer* scorer_ = nullptr;
    /// One entry for each member, by rank.
    std::vector<Member> members_;
    std::vector<Member> next_;
};

template <>
class BeamScoring<NoScorer> {
public:
    static constexpr bool active = false;

    static void use(const NoScorer& /*scorer*/) {}
    static void restart(std::size_t /*width*/) {}
    static double last_factor(Rank /*rank*/) { return 1; }
    static double best_factor(Rank /*rank*/) { return 1; }
    static double factor(Rank /*rank*/, Label /*label*/) { return 1; }
    static void adopt(const BeamCandidate& /*candidate*/, Rank /*rank*/) {}
    static std::span<const Label> possible_labels() { return {}; }
    static void finish_frame() {}
    static void move(Rank /*from*/, Rank /*to*/) {}
    static double sum(Rank /*rank*/) { return 0; }
    static double ending(Rank /*rank*/) { return 0; }
};

}  // namespace runeline::detail
