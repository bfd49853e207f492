// Decodes one item whose frames come in chunks.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

#include "runeline/cpu/detail/ctc/item_search.hpp"
#include "runeline/cpu/detail/threads/pool_job.hpp"
#include "runeline/ops/detail/score_survey.hpp"

namespace runeline {

/// What a stream has read so far. The spans last until the stream's next call.
struct PartialResult {
    /// What every hypothesis starts with. It only ever grows.
    std::span<const Label> stable;
    /// The best prefix so far, which starts with `stable`.
    std::span<const Label> best;
};

/// Decodes one item from chunks of scores in the host's memory. It keeps no frames, and of the prefixes that it has met
/// only the live ones.
template <CtcScorer Scorer = NoScorer>
class DecoderStream {
public:
    /// Sets up the search that `options` describe.
    /// @throws InvalidInput if an option is out of range, or there is a scorer and no beam.
    explicit DecoderStream(const DecoderOptions& options = {}, Scorer scorer = {})
        : options_(detail::checked_options(options)), scorer_(std::make_unique<const Scorer>(std::move(scorer))) {
        detail::check_beam_for(*scorer_, options_);
    }

    /// Takes the next [T, classes] frames, of any type and strides that `Decoder` takes. Frames of one value at its
    /// end may be padding, so they wait for the next chunk. The item's first frames tell an automatic kind.
    /// @throws InvalidInput as `Decoder` does, counting frames from the item's start. The frames before the faulty one
    /// have then been taken.
    template <class T>
    PartialResult feed(const View<T>& chunk) {
        require(chunk.rank() == 2, "a chunk must be [frames, classes], got ", extents_text(chunk.extents()));
        const View<const T> scores = detail::checked_scores(Ragged<const T>{chunk, {}}, options_.blank).values;
        if (classes_ == 0) {
            detail::check_scorer(*scorer_, scores.extent(2), options_.blank);
            detail::check_alphabet_size(alphabet(), scores.extent(2));
            classes_ = scores.extent(2);
        }
        require(scores.extent(2) == classes_, "the chunk has ", scores.extent(2), " classes, but the earlier ones had ",
                classes_);
        const detail::FrameLooks<std::remove_const_t<T>> look_of(scores);
        Index frames = scores.extent(1);
        while (frames > 0 && look_of.is_filler(0, frames - 1)) {
            --frames;
        }
        if (frames > 0) {
            start_once(options_.input == ScoreKind::automatic && !started_
                           ? detail::kind_of(Ragged<const T>{scores, {}}, look_of)
                           : options_.input);
            feed_held();
            feed_frames(scores, frames);
        }
        for (Index frame = frames; frame < scores.extent(1); ++frame) {
            held_.push_back(to_float(scores(0, frame, 0)));
        }
        return partial();
    }

    /// Makes all but the last `open_labels` of the best prefix stable, by dropping the hypotheses that disagree.
    /// This is lossy. Without it, two readings of one early word can both stay in the beam for ever.
    PartialResult settle(std::size_t open_labels) {
        if (started_) {
            search_.settle(open_labels);
        }
        return partial();
    }

    /// Ends the item, and gives the hypotheses that a `Decoder` would give for all its frames at once. They last until
    /// the next call, and the next chunk starts a new item.
    Hypotheses finish() {
        if (!started_) {
            start_once(options_.input == ScoreKind::automatic ? ScoreKind::logits : options_.input);
            feed_held();
        }
        search_.write(results_);
        classes_ = 0;
        started_ = false;
        held_.clear();
        results_.add_up_spellings(merger_, alphabet());
        return results_.matching(*scorer_, options_.n_best);
    }

    /// Gives the stream an alphabet, so that the hypotheses that spell one text become one.
    /// @throws InvalidInput inside an item, or if its blank is not the stream's.
    void set_alphabet(Alphabet alphabet) {
        detail::check_alphabet_blank(alphabet, options_);
        require(classes_ == 0, "a stream's alphabet cannot change inside an item; call finish first");
        alphabet_ = std::move(alphabet);
    }

private:
    [[nodiscard]] const Alphabet* alphabet() const { return alphabet_ ? &*alphabet_ : detail::alphabet_of(*scorer_); }

    void start_once(ScoreKind kind) {
        if (std::exchange(started_, true)) {
            return;
        }
        DecoderOptions search = detail::search_options(options_, *scorer_, alphabet());
        search.input = kind;
        search_.restart(best_instruction_set(), search, *scorer_, classes_);
        labels_.clear();
        stable_ = 0;
    }

    template <class T>
    void feed_frames(const View<const T>& scores, Index frames) {
        // As a job, it runs in the floating-point mode of a decoder's tasks, so that the results have the same bits.
        const auto task = [&](Index /*index*/, int /*worker*/) { search_.feed(scores.data(), scores, frames, -1); };
        detail::PoolJob::of(1, task).run(0, 1, 0);
    }

    /// Feeds the frames that were held back as possible padding. They are gone afterwards, even if one is refused.
    void feed_held() {
        const std::vector<float> held = std::exchange(held_, {});
        const Index frames = detail::count_of(held);
        feed_frames(View<const float>(held.data(), {1, frames, classes_}, {0, 1, 0}), frames);
    }

    PartialResult partial() {
        if (!started_) {
            return {};
        }
        stable_ = search_.update_partial(labels_, stable_);
        return {std::span(labels_).first(stable_), labels_};
    }

    DecoderOptions options_;
    /// The scorer lies on the heap, so that the search still finds it after a move.
    std::unique_ptr<const Scorer> scorer_;
    detail::ItemSearch<Scorer> search_;
    /// The item's class count, or 0 between items.
    Index classes_ = 0;
    /// Whether the search has been given a frame of this item.
    bool started_ = false;
    /// The one value of each frame that may yet turn out to be padding.
    std::vector<float> held_;
    std::optional<Alphabet> alphabet_;
    detail::SpellingMerger merger_;
    Labels labels_;
    std::size_t stable_ = 0;
    detail::ItemResults results_;
};

}  // namespace runeline
