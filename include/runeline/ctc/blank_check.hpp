// Notices a blank index that is probably wrong, the commonest reason for a decoder to give nonsense.
#pragma once

#include <algorithm>
#include <cmath>
#include <numeric>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "runeline/cpu/detail/ctc/frame_reader.hpp"
#include "runeline/ops/detail/score_survey.hpp"

namespace runeline {

/// What CTC scores show of their blank: in how many frames, and in how many separate runs of frames, each class is
/// the best. The blank lies between the symbols, so it wins more runs than a space or a long-held symbol does.
class BlankEvidence {
public:
    /// Counts over the first 2,000 frames, and keeps no reference to them.
    /// @param scores [items, frames, classes] or [frames, classes] on the host, as `Decoder` takes them.
    /// @param lengths each item's frame count; empty for all but its padding.
    /// @param options its `blank` is the class that is assumed, and its `input` the kind of score.
    /// @throws InvalidInput if `Decoder` would refuse those frames.
    template <class T>
    explicit BlankEvidence(const View<T>& scores, std::span<const std::int32_t> lengths = {},
                           const DecoderOptions& options = {})
        : assumed_(options.blank) {
        auto checked = detail::checked_scores(Ragged<const T>{scores, lengths}, options.blank);
        ScoreKind kind = options.input;
        detail::ScoreSurvey survey;
        survey.complete(checked, kind);
        detail::FrameReader reader;
        reader.restart(best_instruction_set(), kind, checked.values.extent(2));
        wins_.resize(detail::to_size(checked.values.extent(2)));
        runs_.resize(wins_.size());
        for (Index item = 0; item < checked.values.extent(0); ++item) {
            Label last = -1;
            for (Index frame = 0; frame < detail::frames_of(checked, item) && frames_ < 2000; ++frame, ++frames_) {
                reader.read(checked.values, item, frame);
                const Label best = reader.best_class();
                ++wins_[detail::to_size(best)];
                runs_[detail::to_size(best)] += std::exchange(last, best) == best ? 0 : 1;
            }
        }
    }

    /// The first or the last class if it plainly behaves as the blank does, and otherwise the assumed one.
    [[nodiscard]] Label likely_blank() const {
        for (const Label rival : {Label{0}, last_class()}) {
            if (displaces(rival, assumed_)) {
                return rival;
            }
        }
        return assumed_;
    }

    /// The cause, if the blank is assumed at one end of the classes and may as well be at the other: that class wins
    /// too often for chance, and neither plainly leads. Scores of a few words with long spaces are often so.
    [[nodiscard]] std::optional<std::string> doubt() const {
        const Label other = last_class() - assumed_;
        const bool are_ends = other != assumed_ && (assumed_ == 0 || other == 0);
        if (!are_ends || !contends(other) || displaces(assumed_, other) || displaces(other, assumed_)) {
            return std::nullopt;
        }
        return "the scores do not show whether the blank is the first or the last class: " +
               comparison(assumed_, other);
    }

    /// A warning if some class, at an end or not, plainly behaves as the blank does and `blank` does not.
    /// @throws InvalidInput if there is no class `blank`.
    [[nodiscard]] std::optional<std::string> warning(Label blank) const {
        detail::check_blank(blank, detail::count_of(wins_));
        for (Label rival = 0; rival <= last_class(); ++rival) {
            if (frames_ >= least_frames && 3 * wins(rival) >= frames_ && displaces(rival, blank)) {
                return "the blank index may be wrong: " + comparison(blank, rival) + ". Try that as the blank";
            }
        }
        return std::nullopt;
    }

private:
    /// In fewer frames than this, that a class wins seldom or never shows nothing.
    static constexpr Index least_frames = 16;

    [[nodiscard]] Label last_class() const { return static_cast<Label>(wins_.size() - 1); }
    [[nodiscard]] Index wins(Label label) const { return wins_[detail::to_size(label)]; }

    /// Whether `rival` is plainly the blank rather than `blank`: it leads in runs, and wins far more runs or frames
    /// than chance would give it.
    [[nodiscard]] bool displaces(Label rival, Label blank) const {
        const Index runs = runs_[detail::to_size(rival)];
        const Index all_runs = std::accumulate(runs_.begin(), runs_.end(), Index{0});
        const Index blank_runs = runs_[detail::to_size(blank)];
        const bool leads = runs >= 2 * blank_runs + 2 || (runs >= 8 && 2 * runs >= 3 * blank_runs) ||
                           (blank_runs == 0 && frames_ >= least_frames);
        return 4 * runs >= all_runs && leads &&
               (deviations(runs, all_runs) > 3.3 || deviations(wins(rival), frames_) > 5);
    }

    /// Whether `rival` wins too often for chance: alone, or as a fair part of what it and the assumed blank win.
    [[nodiscard]] bool contends(Label rival) const {
        const Index both = wins(assumed_) + wins(rival);
        const bool alone = wins(rival) >= 3 && deviations(wins(rival), frames_) > 3.3;
        const bool as_part = frames_ >= least_frames && wins(rival) >= 2 && 8 * wins(rival) >= both;
        return alone || (as_part && deviations(both, 2 * frames_) > 3.3);
    }

    /// By how many standard deviations a count exceeds one class's even share of the total.
    [[nodiscard]] double deviations(Index count, Index total) const {
        const double share = static_cast<double>(total) / static_cast<double>(wins_.size());
        return (static_cast<double>(count) - share) / std::sqrt(share);
    }

    [[nodiscard]] std::string comparison(Label one, Label other) const {
        return message("class ", one, " is the best in ", wins(one), " of ", frames_, " frames, and class ", other,
                       " in ", wins(other));
    }

    Label assumed_;
    std::vector<Index> wins_;
    std::vector<Index> runs_;
    Index frames_ = 0;
};

/// For scores on the host whose blank is not known: the first or the last class if it plainly behaves as the blank
/// does, and otherwise `options.blank`. `BlankEvidence` also tells whether the scores leave that in doubt.
/// @throws InvalidInput if `Decoder` would refuse the scores.
template <class T>
Label likely_blank(const View<T>& scores, std::span<const std::int32_t> lengths = {},
                   const DecoderOptions& options = {}) {
    return BlankEvidence(scores, lengths, options).likely_blank();
}

/// A warning if, over the first 2,000 frames of scores on the host, another class than `options.blank` plainly
/// behaves as the blank does.
/// @throws InvalidInput if `Decoder` would refuse the scores.
template <class T>
std::optional<std::string> blank_warning(const View<T>& scores, std::span<const std::int32_t> lengths,
                                         const DecoderOptions& options) {
    return BlankEvidence(scores, lengths, options).warning(options.blank);
}

}  // namespace runeline
