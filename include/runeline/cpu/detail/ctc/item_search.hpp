// All that decoding one item takes, whether its frames come at once or in chunks.
#pragma once

#include <type_traits>

#include "runeline/cpu/detail/ctc/beam_search.hpp"
#include "runeline/cpu/detail/ctc/greedy_search.hpp"

namespace runeline::detail {

/// Under a constraint, a search without the scorer runs beside the one with it, on the same reading of each frame.
/// Aligned so that two threads' searches never share a cache line.
template <class Scorer>
class alignas(64) ItemSearch {
public:
    void restart(InstructionSet set, const DecoderOptions& options, const Scorer& scorer, Index classes);

    /// Takes frames from `first` on, with the strides of `scores`. `item` is for the error.
    /// A frame that is refused changes nothing, and those before it count.
    template <class T>
    void feed(const T* first, const View<const T>& scores, Index frames, Index item);

    void write(ItemResults& results);

    /// Brings the best prefix in `labels` up to date, and returns how many of its labels every hypothesis shares.
    /// `settled` is what the last call returned.
    std::size_t update_partial(Labels& labels, std::size_t settled);

    void settle(std::size_t open_labels);

private:
    [[nodiscard]] bool is_scored() const { return !std::is_same_v<Scorer, NoScorer> && is_scored_; }

    void advance();

    DecoderOptions options_;
    Index position_ = 0;
    bool is_scored_ = false;
    bool is_plain_ = false;
    FrameReader frame_;
    GreedySearch greedy_;
    BeamSearch<NoScorer> plain_;
    BeamSearch<Scorer> scored_;
};

template <class Scorer>
void ItemSearch<Scorer>::restart(InstructionSet set, const DecoderOptions& options, const Scorer& scorer,
                                 Index classes) {
    options_ = options;
    position_ = 0;
    is_scored_ = !is_empty(scorer);
    is_plain_ = options.beam > 0 && (!is_scored_ || min_match_of(scorer));
    frame_.restart(set, options.input, classes);
    greedy_.restart(options);
    if (is_plain_) {
        plain_.restart(options);
    }
    if (is_scored()) {
        scored_.use(scorer);
        scored_.restart(options);
    }
}

template <class Scorer>
template <class T>
void ItemSearch<Scorer>::feed(const T* first, const View<const T>& scores, Index frames, Index item) {
    const Index frame_stride = scores.stride(1);
    const Index class_stride = scores.stride(2);
    Index frame = 0;
    if constexpr (std::is_same_v<T, float>) {
        if (options_.beam == 0 && class_stride == 1) {
            frame = greedy_.advance_narrow(frame_.instruction_set(), first, frame_stride, frames, frame_.classes());
            position_ += frame;
        }
    }
    for (; frame < frames; ++frame) {
        frame_.expect(frame + 1 < frames ? first + (frame + 1) * frame_stride : nullptr, class_stride);
        frame_.read(first + frame * frame_stride, class_stride, item, position_);
        advance();
    }
}

template <class Scorer>
void ItemSearch<Scorer>::write(ItemResults& results) {
    results.unconstrained.restart(0, false);
    if (is_scored()) {
        scored_.write(options_.n_best, results.best);
    }
    if (is_plain_) {
        plain_.write(options_.n_best, is_scored() ? results.unconstrained : results.best);
    } else if (!is_scored()) {
        greedy_.write(results.best);
    }
}

template <class Scorer>
std::size_t ItemSearch<Scorer>::update_partial(Labels& labels, std::size_t settled) {
    if (options_.beam > 0) {
        return is_scored() ? scored_.update_partial(labels, settled) : plain_.update_partial(labels, settled);
    }
    labels.insert(labels.end(), greedy_.labels().begin() + count_of(labels), greedy_.labels().end());
    return labels.size();
}

template <class Scorer>
void ItemSearch<Scorer>::settle(std::size_t open_labels) {
    if (is_scored()) {
        scored_.settle(open_labels);
    }
    if (is_plain_) {
        plain_.settle(open_labels);
    }
}

template <class Scorer>
void ItemSearch<Scorer>::advance() {
    if (options_.beam == 0) {
        greedy_.advance(frame_, position_);
    }
    if (is_plain_) {
        plain_.advance(frame_);
    }
    if (is_scored()) {
        scored_.advance(frame_);
    }
    ++position_;
}

}  // namespace runeline::detail

#ifdef RUNELINE_COMPILED
namespace runeline::detail {

extern template class ItemSearch<NoScorer>;
extern template void ItemSearch<NoScorer>::feed(const float*, const View<const float>&, Index, Index);
extern template void ItemSearch<NoScorer>::feed(const Half*, const View<const Half>&, Index, Index);
extern template void ItemSearch<NoScorer>::feed(const BFloat16*, const View<const BFloat16>&, Index, Index);

}  // namespace runeline::detail
#endif
