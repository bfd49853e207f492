// Scorers take text in logical order, so the frames of a right-to-left line are put in that order and decoded again.
#pragma once

#include <algorithm>
#include <limits>
#include <span>
#include <utility>
#include <vector>

#include "runeline/ctc/decoder.hpp"
#include "runeline/io/detail/text/label_order.hpp"
#include "runeline/models/reading.hpp"

namespace runeline::detail {

/// The tokens in `order`, with their labels mirrored where it runs backwards.
std::vector<AlignedToken> arranged_tokens(std::span<const AlignedToken> tokens, const BidiOrder& order,
                                          const LabelOrder& labels);

/// Aligns labels in logical order with [T, classes] scores from left to right. The tokens keep the labels' order.
std::vector<AlignedToken> align_logical(const View<const float>& scores, const Labels& logical, Label blank,
                                        const LabelOrder& labels);

struct LogicalResult {
    /// Empty if nothing meets the constraint.
    std::vector<ScoredText> hypotheses;
    /// The best hypothesis's tokens, in the line's own frames: in logical order, and as the network marks them.
    std::vector<AlignedToken> tokens;
    Alignment drawn;
};

/// One line's search. A guide, which is a reading from left to right, tells which frames belong to a number or a Latin
/// word, and so keep their order while the others are reversed.
template <class Device, class Scorer>
class LogicalSearch {
public:
    /// It keeps references to all its arguments. `scores` are dense [T, classes] logits.
    LogicalSearch(const View<const float>& scores, const Alphabet& alphabet, const LabelOrder& labels,
                  Decoder<Device, Scorer>& decoder, Device& device)
        : scores_(scores), alphabet_(alphabet), labels_(labels), decoder_(decoder), device_(device) {}

    /// The best path is the first guide. The scorer may turn its letters into digits or the like, so the result guides
    /// a second search; or `fallback` does, if there was no result.
    LogicalResult run(const Labels& fallback) {
        const std::vector<BidiOrder> first = frame_orders(best_path());
        LogicalResult result = best_of(first);
        if (result.hypotheses.empty() && fallback.empty()) {
            return result;
        }
        const std::vector<BidiOrder> second =
            frame_orders(result.hypotheses.empty() ? align(scores_, fallback, alphabet_.blank()) : result.drawn);
        return second == first ? result : best_of(second);
    }

private:
    /// A frame that is certainly blank. It keeps apart frames that were no neighbours.
    static constexpr std::size_t gap = SIZE_MAX;

    [[nodiscard]] Alignment best_path() const {
        Alignment path;
        Label previous = alphabet_.blank();
        for (Index frame = 0; frame < scores_.extent(0); ++frame) {
            const float* row = &scores_(frame, 0);
            const auto label = static_cast<Label>(std::max_element(row, row + scores_.extent(1)) - row);
            if (label != alphabet_.blank() && label != previous) {
                path.tokens.push_back({label, frame});
            }
            if (label != alphabet_.blank()) {
                path.tokens.back().end = frame + 1;
            }
            previous = label;
        }
        return path;
    }

    [[nodiscard]] std::vector<BidiOrder> frame_orders(const Alignment& guide) const {
        const Labels drawn = guide.labels();
        std::vector<std::size_t> cuts{0};
        if (!labels_.reorders(drawn)) {
            return {frames_in({BidiPlace{}}, {0, to_size(scores_.extent(0))})};
        }
        for (std::size_t token = 1; token < drawn.size(); ++token) {
            cuts.push_back(to_size(guide.tokens[token - 1].end + guide.tokens[token].start) / 2);
        }
        cuts.push_back(to_size(scores_.extent(0)));
        std::vector<BidiOrder> orders = labels_.logical_orders(drawn);
        for (BidiOrder& order : orders) {
            order = frames_in(order, cuts);
        }
        return orders;
    }

    /// Token `i` has the frames from `cuts[i]` up to `cuts[i + 1]`.
    static BidiOrder frames_in(const BidiOrder& tokens, const std::vector<std::size_t>& cuts) {
        BidiOrder frames;
        for (const auto& [token, backwards] : tokens) {
            for (std::size_t step = 0; step < cuts[token + 1] - cuts[token]; ++step) {
                const std::size_t frame = backwards ? cuts[token + 1] - 1 - step : cuts[token] + step;
                if (!frames.empty() && frames.back() != BidiPlace{backwards ? frame + 1 : frame - 1, backwards}) {
                    frames.push_back({gap});
                }
                frames.push_back({frame, backwards});
            }
        }
        return frames;
    }

    /// A less likely order wins only if the scorer prefers it.
    LogicalResult best_of(const std::vector<BidiOrder>& orders) {
        constexpr double margin = 0.01;
        const auto beats = [](const ScoredText& one, const ScoredText& other) {
            return one.scorer_score >= other.scorer_score && one.score() > other.score() + margin;
        };
        LogicalResult best;
        for (const BidiOrder& order : orders) {
            LogicalResult next = search(order);
            if (best.hypotheses.empty() ||
                (!next.hypotheses.empty() && beats(next.hypotheses[0], best.hypotheses[0]))) {
                best = std::move(next);
            }
        }
        return best;
    }

    [[nodiscard]] std::vector<float> scores_in(const BidiOrder& order) const {
        std::vector<float> values;
        values.reserve(order.size() * to_size(alphabet_.classes()));
        for (const auto& [frame, backwards] : order) {
            for (Label label = 0; label < alphabet_.classes(); ++label) {
                const float in_gap = label == alphabet_.blank() ? 0 : -std::numeric_limits<float>::infinity();
                values.push_back(frame == gap ? in_gap : scores_(frame, backwards ? labels_.mirror(label) : label));
            }
        }
        return values;
    }

    LogicalResult search(const BidiOrder& order) {
        const std::vector<float> values = scores_in(order);
        const Extents extents{count_of(order), alphabet_.classes()};
        const Block copy = device_.memory().allocate(float_bytes(extents.elements()));
        device_.upload(copy.get(), values.data(), float_bytes(extents.elements()));
        const Hypotheses found = decoder_(
            View(reinterpret_cast<const float*>(copy.get()), extents, row_major_strides(extents), device_.space()))[0];
        LogicalResult result;
        for (const Hypothesis& hypothesis : found) {
            result.hypotheses.push_back(
                {alphabet_.decode(hypothesis.labels), hypothesis.log_prob, hypothesis.scorer_score});
        }
        if (!found.empty()) {
            place(align(View(values.data(), extents), found[0].labels, alphabet_.blank()), order, result);
        }
        return result;
    }

    void place(const Alignment& alignment, const BidiOrder& order, LogicalResult& result) const {
        for (const AlignedToken& token : alignment.tokens) {
            const auto source = [&](Index frame) { return static_cast<Index>(order[to_size(frame)].source); };
            const bool backwards = order[to_size(token.start)].backwards;
            const Index start = source(backwards ? token.end - 1 : token.start);
            result.tokens.push_back(
                {token.label, start, start + token.end - token.start, source(token.peak), token.confidence});
            result.drawn.tokens.push_back(result.tokens.back());
            result.drawn.tokens.back().label = backwards ? labels_.mirror(token.label) : token.label;
        }
        std::sort(result.drawn.tokens.begin(), result.drawn.tokens.end(),
                  [](const AlignedToken& one, const AlignedToken& other) { return one.start < other.start; });
    }

    View<const float> scores_;
    const Alphabet& alphabet_;
    const LabelOrder& labels_;
    Decoder<Device, Scorer>& decoder_;
    Device& device_;
};

}  // namespace runeline::detail

#ifndef RUNELINE_COMPILED
#include "runeline/models/detail/logical_search.ipp"
#endif
