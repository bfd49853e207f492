// Prefix beam search, a frame at a time. It equals the unpruned search of the same width.
#pragma once

#include <algorithm>
#include <cmath>
#include <numbers>
#include <span>
#include <utility>
#include <vector>

#include "runeline/cpu/detail/ctc/candidate_finder.hpp"
#include "runeline/cpu/detail/ctc/path_tracker.hpp"

namespace runeline::detail {

/// How much of the next row a search prefetches. Asking for more at once than memory can deliver would stall it.
struct BeamSearchPolicy {
    /// The cache lines for one pass over the beam, which are shared out among its members.
    static constexpr int lines_per_pass = 100;
    static constexpr int most_lines_per_member = 4;
};

template <class Scorer>
class BeamSearch {
public:
    /// Names the scorer. Call it before `restart`, and again if the scorer has moved.
    void use(const Scorer& scorer) { scoring_.use(scorer); }

    void restart(const DecoderOptions& options) {
        options_ = options;
        lines_per_member_ =
            std::clamp(BeamSearchPolicy::lines_per_pass / options.beam, 1, BeamSearchPolicy::most_lines_per_member);
        log_scale_ = 0;
        size_ = 1;
        settled_ = PrefixTree::root;
        tree_.restart();
        tree_.rank(PrefixTree::root) = 1;
        beam_.resize(to_size(options.beam) + 1);
        next_.resize(beam_.size());
        beam_[1] = {{1, 1}, 0, 0, 0, PrefixTree::root, options.blank};
        lists_.by_best_class.resize(beam_.size());
        scoring_.restart(to_size(options.beam));
        if (options.timings) {
            paths_.restart();
        }
    }

    /// Takes one frame. A scorer can forbid every prefix, after which there is nothing to do.
    void advance(const FrameReader& frame) {
        if (size_ == 0) {
            return;
        }
        update_members(frame);
        CandidateFinder(options_, frame, {beam_.data(), size_ + std::size_t{1}}, scoring_, lists_).find();
        const std::span<const Ranked> chosen = within_margin(lists_.candidates.entries());
        if (options_.timings) {
            paths_.advance(frame, options_.blank, beam_, chosen);
        }
        adopt(frame, chosen);
        log_scale_ += frame.log_scale();
        tree_.collect([&](const auto& visit) {
            visit(settled_);
            std::for_each(beam_.begin() + 1, beam_.begin() + 1 + size_,
                          [&](BeamMember& member) { visit(member.node); });
        });
    }

    /// Writes the hypotheses that are best if the item ends here.
    void write(int n_best, HypothesisList& results) {
        endings_.clear();
        for (Rank rank = 1; rank <= size_; ++rank) {
            if (const double ending = scoring_.ending(rank); ending > forbidden) {
                endings_.emplace_back(-(std::log(beam_[rank].total()) + ending), rank);
            }
        }
        std::sort(endings_.begin(), endings_.end());
        endings_.resize((std::min)(endings_.size(), to_size(n_best)));
        std::size_t label_count = 0;
        for (const auto& [cost, rank] : endings_) {
            label_count += tree_.length(beam_[rank].node);
        }
        results.restart(label_count, options_.timings);
        for (const auto& [cost, rank] : endings_) {
            write_member(rank, results);
        }
    }

    /// Brings the best prefix in `labels` up to date, and returns how many of them every member shares. `settled` is
    /// what the last call returned, and only the labels after it are touched.
    std::size_t update_partial(Labels& labels, std::size_t settled) {
        labels.resize(settled);
        if (size_ == 0) {
            return settled;
        }
        labels.resize(settled + tree_.length(beam_[1].node, settled_));
        tree_.spell(beam_[1].node, labels.data() + labels.size(), settled_);
        PrefixTree::Node shared = beam_[1].node;
        for (Rank rank = 2; rank <= size_ && shared != settled_; ++rank) {
            shared = tree_.common_ancestor(shared, beam_[rank].node);
        }
        return settled + tree_.length(shared, std::exchange(settled_, shared));
    }

    /// Drops the members that differ from the best one before its last `open_labels` labels.
    void settle(std::size_t open_labels) {
        PrefixTree::Node kept = size_ == 0 ? settled_ : beam_[1].node;
        for (; open_labels > 0 && kept != settled_; --open_labels) {
            kept = tree_.parent(kept);
        }
        const Rank before = std::exchange(size_, 0);
        for (Rank rank = 1; rank <= before; ++rank) {
            const bool stays = tree_.common_ancestor(kept, beam_[rank].node) == kept;
            tree_.rank(beam_[rank].node) = stays ? ++size_ : 0;
            if (stays) {
                move_member(rank, size_);
            }
        }
    }

private:
    /// Each member stays by a blank or a repeat, and gains what its parent passes on if that is a member too.
    RUNELINE_ALWAYS_INLINE void update_members(const FrameReader& frame) {
        const double blank_weight = frame.weight(options_.blank);
        BeamMember* const beam = beam_.data();
        for (Rank rank = 1, last = size_; rank <= last; ++rank) {
            frame.prefetch(lines_per_member_);
            BeamMember& member = beam[rank];
            member.parent = tree_.rank(tree_.parent(member.node));
            BeamMember& parent = beam[member.parent];
            member.next_sibling = std::exchange(parent.first_child, rank);
            parent.child_labels |= bit_of(member.label);
            const double reaching_label =
                member.ending_in_label + parent.open_to(member.label) * scoring_.last_factor(rank);
            member.staying_by_blank = member.total() * blank_weight;
            member.staying_by_label = reaching_label * frame.weight(member.label);
        }
    }

    [[nodiscard]] std::span<const Ranked> within_margin(std::span<const Ranked> candidates) const {
        if (candidates.empty() || std::isinf(options_.pruning.margin)) {
            return candidates;
        }
        const double least = BeamCandidate{candidates[0]}.probability() * quick_exponential(-options_.pruning.margin);
        return {candidates.begin(), std::partition_point(candidates.begin(), candidates.end(), [&](const Ranked& next) {
                    return BeamCandidate{next}.probability() >= least;
                })};
    }

    /// Rescales by the power of two that brings the best to [1, 2), which rounds nothing.
    RUNELINE_ALWAYS_INLINE void adopt(const FrameReader& frame, std::span<const Ranked> chosen) {
        for (Rank rank = 1, last = size_; rank <= last; ++rank) {
            tree_.rank(beam_[rank].node) = 0;
        }
        const std::uint64_t exponent = chosen.empty() ? 1023 : chosen[0].key >> 52U;
        const auto scale = std::bit_cast<double>((2046 - exponent) << 52U);
        log_scale_ += (static_cast<double>(static_cast<int>(exponent)) - 1023) * std::numbers::ln2;
        Rank rank = 0;
        for (const Ranked& entry : chosen) {
            frame.prefetch(lines_per_member_);
            const BeamCandidate candidate{entry};
            const BeamMember& origin = beam_[candidate.rank()];
            const double total = candidate.probability() * scale;
            BeamMember& member = next_[++rank];
            if (candidate.is_extension()) {
                member = {{total, 0}, total, 0, 0, tree_.child(origin.node, candidate.label()), candidate.label()};
            } else {
                member = {{total, origin.staying_by_blank * scale},
                          origin.staying_by_label * scale,
                          0,
                          0,
                          origin.node,
                          origin.label};
            }
            tree_.rank(member.node) = rank;
            scoring_.adopt(candidate, rank);
        }
        size_ = rank;
        beam_.swap(next_);
        scoring_.finish_frame();
    }

    void move_member(Rank from, Rank to) {
        beam_[to] = beam_[from];
        scoring_.move(from, to);
        if (options_.timings) {
            paths_.move(from, to);
        }
    }

    void write_member(Rank rank, HypothesisList& results) const {
        const std::size_t length = tree_.length(beam_[rank].node);
        tree_.spell(beam_[rank].node, results.next_labels() + length);
        if (options_.timings && length > 0) {
            paths_.spell(rank, results.next_tokens() + length);
        }
        results.add(length, std::log(beam_[rank].total()) + log_scale_ - scoring_.sum(rank),
                    scoring_.sum(rank) + scoring_.ending(rank));
    }

    DecoderOptions options_;
    /// The cache lines of the next row that are prefetched for each member.
    Index lines_per_member_ = 0;
    double log_scale_ = 0;
    PrefixTree tree_;
    /// What every member was last seen to share.
    PrefixTree::Node settled_ = PrefixTree::root;
    /// The members by rank, so best first.
    std::vector<BeamMember> beam_;
    std::vector<BeamMember> next_;
    Rank size_ = 0;
    BeamScoring<Scorer> scoring_;
    CandidateLists lists_;
    PathTracker paths_;
    std::vector<std::pair<double, Rank>> endings_;
};

}  // namespace runeline::detail
