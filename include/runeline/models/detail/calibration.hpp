// What calibration measures: the ranges of a network's values, and how far its outputs move.
#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include "runeline/import/detail/integer/rounding.hpp"
#include "runeline/models/quantize.hpp"

namespace runeline::detail {

struct CalibrationPolicy {
    /// Other inputs reach further than the samples did, so each range is widened by this.
    static constexpr float headroom = 1.15F;
    /// A channel that the samples hardly stirred gets at least this share of the median channel's range.
    static constexpr float least_share = 0.25F;
    /// Each layer's cost is measured on at most so many samples, and the whole network's error on so many.
    static constexpr std::size_t cost_samples = 8;
    static constexpr std::size_t error_samples = 64;
};

/// The least, the greatest and the mean of each channel of a value. The ranges include 0, which pads.
class ChannelRanges {
public:
    explicit ChannelRanges(Index channels) : lows_(to_size(channels)), highs_(lows_), sums_(lows_.size()) {}

    /// The channels of `values` are adjacent. Returns false if one is NaN or infinite.
    bool add(std::span<const float> values) {
        for (std::size_t first = 0; first < values.size(); first += lows_.size(), ++pixels_) {
            for (std::size_t channel = 0; channel < lows_.size(); ++channel) {
                const float value = values[first + channel];
                lows_[channel] = (std::min)(lows_[channel], value);
                highs_[channel] = (std::max)(highs_[channel], value);
                sums_[channel] += value;
            }
        }
        return std::isfinite(std::accumulate(sums_.begin(), sums_.end(), 0.0));
    }

    [[nodiscard]] RUNELINE_COLD std::vector<float> means() const {
        std::vector<float> all(sums_.size());
        std::transform(sums_.begin(), sums_.end(), all.begin(), [&](double sum) {
            return static_cast<float>(sum / static_cast<double>(std::max<Index>(pixels_, 1)));
        });
        return all;
    }

    /// A range that must grow does so towards the ends of the whole value's.
    [[nodiscard]] RUNELINE_COLD CodeGrid grid(float headroom) const {
        const float lowest = *std::min_element(lows_.begin(), lows_.end());
        const float highest = *std::max_element(highs_.begin(), highs_.end());
        const float share_below = highest > lowest ? -lowest / (highest - lowest) : 0.5F;
        const float least = least_span();
        CodeGrid grid;
        for (std::size_t channel = 0; channel < lows_.size(); ++channel) {
            const float span = highs_[channel] - lows_[channel];
            const float missing = (std::max)(least - span, 0.0F);
            const float scale = (span + missing) * headroom / largest_code;
            grid.scales.push_back(scale);
            grid.zeros.push_back(std::round((missing * share_below - lows_[channel]) * headroom / scale));
        }
        return grid;
    }

private:
    [[nodiscard]] RUNELINE_COLD float least_span() const {
        std::vector<float> spans(lows_.size());
        std::transform(highs_.begin(), highs_.end(), lows_.begin(), spans.begin(), std::minus<>());
        std::erase_if(spans, [](float span) { return span < 1e-20F; });
        std::sort(spans.begin(), spans.end());
        return spans.empty() ? 1 : spans[spans.size() / 2] * CalibrationPolicy::least_share;
    }

    std::vector<float> lows_;
    std::vector<float> highs_;
    std::vector<double> sums_;
    Index pixels_ = 0;
};

/// How often each class is expected in the text that [frames, classes] logits spell, with none for the blank. Unlike
/// the frames' own scores, this does not change when a character moves to the next frame.
inline std::vector<float> expected_counts(std::span<const float> logits, std::size_t classes, Label blank) {
    constexpr float negligible = -16;
    std::vector<float> counts(classes);
    std::vector<float> before(classes);
    std::vector<float> now(classes);
    for (std::size_t first = 0; first < logits.size(); first += classes, before.swap(now)) {
        const std::span<const float> frame = logits.subspan(first, classes);
        const float largest = *std::max_element(frame.begin(), frame.end());
        float sum = 0;
        for (std::size_t label = 0; label < classes; ++label) {
            now[label] = frame[label] - largest < negligible ? 0 : std::exp(frame[label] - largest);
            sum += now[label];
        }
        for (std::size_t label = 0; label < classes; ++label) {
            now[label] /= sum;
            counts[label] += now[label] * (1 - before[label]);
        }
    }
    counts[to_size(blank)] = 0;
    return counts;
}

/// Sums how far one output lies from the float network's, over samples.
class OutputError {
public:
    /// The squared differences count as a share of the sum of the counts, or of the squares of other values.
    void add(std::span<const float> wanted, std::span<const float> found, bool are_counts) {
        for (std::size_t index = 0; index < wanted.size(); ++index) {
            const double difference = double{found[index]} - wanted[index];
            error_ += difference * difference;
            total_ += are_counts ? wanted[index] : double{wanted[index]} * wanted[index];
        }
    }

    /// Infinite if the output was not finite.
    [[nodiscard]] double value() const { return std::isnan(error_) ? INFINITY : (error_ == 0 ? 0 : error_ / total_); }

private:
    double error_ = 0;
    double total_ = 0;
};

}  // namespace runeline::detail
