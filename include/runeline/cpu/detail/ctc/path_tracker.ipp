// The bodies of `PathTracker`, which only a search with timings runs.
#pragma once

#include <cmath>
#include <span>

#include "runeline/cpu/detail/ctc/path_tracker.hpp"

namespace runeline::detail {

RUNELINE_API void PathTracker::restart() {
    tokens_.restart();
    members_.assign(2, Paths{});
    members_[1].in_blank.log_prob = 0;
    frame_ = 0;
}

RUNELINE_API void PathTracker::advance(const FrameReader& frame, Label blank, std::span<const BeamMember> beam,
                                       std::span<const Ranked> chosen) {
    const double blank_log_prob = frame.log_probability(blank);
    next_.assign(1, Paths{});
    for (const Ranked& entry : chosen) {
        const BeamCandidate candidate{entry};
        const Rank rank = candidate.rank();
        if (candidate.is_extension()) {
            next_.push_back({{}, started(frame, members_[rank].open_to(candidate.label()), candidate.label())});
        } else {
            next_.push_back({members_[rank].best(), reaching_label(frame, rank, beam[rank])});
            next_.back().in_blank.log_prob += blank_log_prob;
        }
    }
    members_.swap(next_);
    ++frame_;
    collect();
}

RUNELINE_API void PathTracker::spell(Rank rank, AlignedToken* end) const {
    for (TokenLink link = members_[rank].best().last; link.token.end != 0; link = tokens_[link.parent]) {
        *--end = link.token;
    }
}

RUNELINE_API PathTracker::Path PathTracker::started(const FrameReader& frame, const Path& before, Label label) {
    const double log_prob = frame.log_probability(label);
    return {before.log_prob + log_prob,
            {tokens_.add(before.last), {label, frame_, frame_ + 1, frame_, std::exp(log_prob)}}};
}

RUNELINE_API PathTracker::Path PathTracker::reaching_label(const FrameReader& frame, Rank rank,
                                                           const BeamMember& member) {
    Path repeating = members_[rank].in_label;
    if (const Path& before = members_[member.parent].open_to(member.label); before.log_prob > repeating.log_prob) {
        return started(frame, before, member.label);
    }
    const double log_prob = frame.log_probability(member.label);
    repeating.log_prob += log_prob;
    prolong(repeating.last.token, frame_, std::exp(log_prob));
    return repeating;
}

RUNELINE_API void PathTracker::collect() {
    if (tokens_.is_due()) {
        tokens_.collect([&](const auto& visit) {
            for (Paths& paths : members_) {
                visit(paths.in_blank.last.parent);
                visit(paths.in_label.last.parent);
            }
        });
    }
}

}  // namespace runeline::detail
