// Follows the best path of each member of a beam, for its tokens' frames and confidences.
#pragma once

#include <span>
#include <vector>

#include "runeline/cpu/detail/ctc/beam.hpp"
#include "runeline/cpu/detail/ctc/frame_reader.hpp"

namespace runeline::detail {

class PathTracker {
public:
    void restart();

    /// `chosen` are the candidates that become the next beam, in order.
    void advance(const FrameReader& frame, Label blank, std::span<const BeamMember> beam,
                 std::span<const Ranked> chosen);

    /// Gives a member another rank, when others are dropped between frames.
    void move(Rank from, Rank to) { members_[to] = members_[from]; }

    /// Writes a member's tokens backwards from `end`.
    void spell(Rank rank, AlignedToken* end) const;

private:
    /// A token that ends at 0 is none.
    struct TokenLink {
        LinkId parent = 0;
        AlignedToken token = {};
    };

    /// The last token stays out of the pool while it can still grow.
    struct Path {
        double log_prob = forbidden;
        TokenLink last = {};
    };

    struct Paths {
        Path in_blank;
        Path in_label;

        [[nodiscard]] const Path& best() const { return in_label.log_prob > in_blank.log_prob ? in_label : in_blank; }
        [[nodiscard]] const Path& open_to(Label next) const {
            return next == in_label.last.token.label ? in_blank : best();
        }
    };

    Path started(const FrameReader& frame, const Path& before, Label label);

    /// The best path that ends in the member's label: by a repeat, or from the member's parent.
    Path reaching_label(const FrameReader& frame, Rank rank, const BeamMember& member);

    void collect();

    ChainPool<TokenLink> tokens_;
    /// One entry for each member, by rank.
    std::vector<Paths> members_;
    std::vector<Paths> next_;
    Index frame_ = 0;
};

}  // namespace runeline::detail

#ifndef RUNELINE_COMPILED
#include "runeline/cpu/detail/ctc/path_tracker.ipp"
#endif
