// Settles from CTC scores what their caller leaves open: the order of the axes, the lengths, the kind and the blank.
#pragma once

#include <algorithm>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "runeline/ctc/blank_check.hpp"
#include "runeline/io/alphabet_list.hpp"
#include "runeline/io/detail/alphabet/list.hpp"

namespace runeline {

/// What is known of some scores beforehand.
struct ScoreHints {
    /// Empty if there is no alphabet.
    AlphabetFitter alphabet = {};
    /// Empty to end each item before its padding.
    std::span<const std::int32_t> lengths = {};
    ScoreKind input = ScoreKind::automatic;
    /// A negative one counts from the end. By default the alphabet or the scores tell.
    std::optional<Label> blank = {};
    /// Whether the axes are [frames, items, classes]. By default the number of lengths tells, or a shape of [16 or
    /// more, 1, classes].
    std::optional<bool> time_major = {};
};

/// Scores of `float`, `Half` or `BFloat16` on the host, made ready for a `Decoder`. It refers to their memory.
template <class T>
class ScoreFit {
public:
    /// @param given [frames, classes] or [items, frames, classes]. With an alphabet, the last two axes may be the other
    /// way round.
    /// @param hints what is known beforehand.
    /// @throws Error if the hints do not fit, or if nothing names the blank and the scores leave it in doubt.
    ScoreFit(const View<const T>& given, const ScoreHints& hints)
        : view_(given),
          lengths_(hints.lengths.begin(), hints.lengths.end()),
          kind_(hints.input),
          given_blank_(hints.blank),
          fit_(hints.alphabet) {
        if (view_.rank() == 3 && hints.time_major.value_or(looks_time_major())) {
            transpose(0);
        }
        static_cast<void>(batch());
        if (fit_) {
            fit_alphabet_to_either_axis();
        }
        blank_ = alphabet_ ? alphabet_->blank() : given_blank().value_or(0);
        Ragged<const T> found = scores();
        detail::ScoreSurvey survey;
        survey.complete(found, kind_);
        lengths_ = std::vector<std::int32_t>(found.lengths.begin(), found.lengths.end());
        settle_blank();
        has_added_space_ = finds_added_space();
        fit_ = {};
    }

    /// The scores with the items first and the classes last, and as many axes as they came with.
    [[nodiscard]] const View<const T>& view() const { return view_; }

    /// The scores as [items, frames, classes] with their lengths, which last as long as this object.
    [[nodiscard]] Ragged<const T> scores() const {
        return detail::checked_scores<const T, Host>({view_, lengths_}, blank_);
    }

    /// One item as [frames, classes], without its padding.
    /// @throws InvalidInput if there is no such item.
    [[nodiscard]] View<const T> item(Index index) const {
        const View<const T> all = batch();
        require(index >= 0 && index < all.extent(0), "there is no item ", index, " among ", all.extent(0));
        const Index frames = detail::frames_of(Ragged<const T>{all, lengths_}, index);
        return {detail::samples_of(all, index, 1).data(), {frames, all.extent(2)}, {all.stride(1), all.stride(2)}};
    }

    /// The alphabet, fitted to the classes and the blank; none if the hints have none.
    [[nodiscard]] const std::optional<Alphabet>& alphabet() const { return alphabet_; }

    /// The blank's class, for `DecoderOptions::blank`.
    [[nodiscard]] Label blank() const { return blank_; }

    /// The kind of score, for `DecoderOptions::input`. It is never `automatic`.
    [[nodiscard]] ScoreKind kind() const { return kind_; }

    /// A sentence for each conclusion about the blank that changes the text.
    [[nodiscard]] const std::vector<std::string>& notes() const { return notes_; }

    /// A warning if another class than `blank()` plainly behaves as the blank does.
    [[nodiscard]] const std::optional<std::string>& warning() const { return warning_; }

    /// Whether the alphabet was read in PaddleOCR's form, with a space added. A list that has lost the line of its
    /// space has the same size.
    [[nodiscard]] bool has_added_space() const { return has_added_space_; }

private:
    [[nodiscard]] std::optional<Alphabet> try_fit(Index class_count, std::optional<Label> blank) const {
        try {
            return fit_(class_count, blank);
        } catch (const Error&) {
            return std::nullopt;
        }
    }

    /// The array with three axes, or `InvalidInput` if its shape is not one of scores.
    [[nodiscard]] View<const T> batch() const { return detail::checked_scores<const T, Host>({view_, {}}, 0).values; }

    [[nodiscard]] Index class_count() const { return view_.extent(view_.rank() - 1); }

    [[nodiscard]] std::optional<Label> given_blank() const {
        const bool counts_back = given_blank_ && *given_blank_ < 0 && *given_blank_ >= -class_count();
        return counts_back ? static_cast<Label>(*given_blank_ + class_count()) : given_blank_;
    }

    /// Exchanges `axis` with the next one.
    void transpose(int axis) { view_ = transposed(view_, axis, axis + 1); }

    /// The number of lengths tells which axis the items are on. Many items of one frame each are one item's frames.
    [[nodiscard]] bool looks_time_major() const {
        const Extents& extents = view_.extents();
        if (lengths_.empty()) {
            return extents[1] == 1 && extents[0] >= 16;
        }
        return extents[1] == std::ssize(lengths_) && extents[0] != extents[1] &&
               *std::max_element(lengths_.begin(), lengths_.end()) <= extents[0];
    }

    /// Whether the first few frames are distributions, or their logarithms.
    [[nodiscard]] bool is_normalised() const {
        const View<const T> all = batch();
        const detail::FrameLooks<T> looks(all);
        bool are_all = all.extents().elements() > 0;
        for (Index frame = 0; are_all && frame < std::min<Index>(all.extent(1), 4); ++frame) {
            are_all = looks.is_distribution(0, frame) || looks.is_distribution(0, frame, true);
        }
        return are_all;
    }

    /// Where the alphabet fits both, the classes are on the axis along which the scores are normalised, or the last.
    void fit_alphabet_to_either_axis() {
        const int before_last = view_.rank() - 2;
        alphabet_ = try_fit(class_count(), given_blank());
        if (view_.extent(before_last) > (alphabet_ ? 1 : 0) && !(alphabet_ && is_normalised())) {
            transpose(before_last);
            std::optional<Alphabet> other =
                !alphabet_ || is_normalised() ? try_fit(class_count(), given_blank()) : std::nullopt;
            if (other) {
                alphabet_ = std::move(other);
            } else {
                transpose(before_last);
            }
        }
        if (!alphabet_) {
            alphabet_ = fit_(class_count(), given_blank());  // Throws the reason.
        }
    }

    /// Class 0 is only a default, unless the alphabet names it. Any other blank comes from the alphabet's own form.
    void settle_blank() {
        DecoderOptions assumed;
        assumed.blank = blank_;
        assumed.input = kind_;
        const BlankEvidence evidence(view_, lengths_, assumed);
        if (const Label likely = evidence.likely_blank(); !given_blank_ && likely != blank_) {
            move_blank(likely);
        } else if (const auto doubt = evidence.doubt(); doubt && !given_blank_ && blank_ == 0 && may_be_last()) {
            throw_invalid(*doubt, ". Name it, as with --blank 0 for the first or --blank -1 for the last");
        }
        warning_ = evidence.warning(blank_);
    }

    /// Whether the file calls the present blank one. `moved` has its blank elsewhere, and so shows that class's symbol.
    [[nodiscard]] bool is_blank_named(const Alphabet& moved) const {
        const std::string& symbol = moved.symbol(blank_);
        return detail::names_blank(symbol) && symbol != alphabet_->symbol(blank_ == 0 ? 1 : blank_ - 1);
    }

    [[nodiscard]] bool may_be_last() const {
        if (!fit_) {
            return true;
        }
        const std::optional<Alphabet> moved = try_fit(class_count(), static_cast<Label>(class_count() - 1));
        return moved && !is_blank_named(*moved);
    }

    /// A blank that the file names gives way only to another token that spells nothing.
    void move_blank(Label blank) {
        if (fit_) {
            std::optional<Alphabet> moved = try_fit(class_count(), blank);
            if (!moved || (is_blank_named(*moved) && !alphabet_->text(blank).empty())) {
                return;
            }
            alphabet_ = std::move(moved);
        }
        blank_ = blank;
        notes_.push_back(message("The blank is taken to be class ", blank,
                                 ", which lies between the others; --blank names another."));
    }

    [[nodiscard]] bool finds_added_space() const {
        const auto last = static_cast<Label>(class_count() - 1);
        if (!alphabet_ || last <= 1 || blank_ != 0 || alphabet_->symbol(last) != " ") {
            return false;
        }
        const std::optional<Alphabet> shorter = try_fit(last, 0);
        return shorter && shorter->symbol(1) == alphabet_->symbol(1);
    }

    View<const T> view_;
    std::vector<std::int32_t> lengths_;
    ScoreKind kind_;
    std::optional<Label> given_blank_;
    AlphabetFitter fit_;
    Label blank_ = 0;
    std::optional<Alphabet> alphabet_;
    std::vector<std::string> notes_;
    std::optional<std::string> warning_;
    bool has_added_space_ = false;
};

}  // namespace runeline
