// Finds where a long recording is in its transcript, from the stretches in which its greedy reading agrees with that.
#pragma once

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

#include "runeline/core/index.hpp"

namespace runeline::detail {

/// The symbol at `place` of the transcript is heard at `frame`.
struct Anchor {
    Index frame = 0;
    Index place = 0;
};

/// The greedy reading.
struct HeardText {
    std::u32string symbols;
    /// One for each symbol.
    std::vector<Index> frames;
};

/// Cuts the reading into runs of symbols, and finds the longest chain of them that the transcript has in that order.
/// What either side has alone, such as speech that the transcript leaves out, simply gets no anchor.
class AnchorChain {
public:
    /// Where there are many kinds of symbol, as in Chinese, a short run is rare enough.
    AnchorChain(std::u32string_view text, bool has_many_symbols) : text_(text), length_(has_many_symbols ? 3 : 8) {
        for (std::size_t place = 0; place + length_ <= text.size(); ++place) {
            places_.push_back(place);
        }
        std::stable_sort(places_.begin(), places_.end(),
                         [&](std::size_t one, std::size_t other) { return run_at(one) < run_at(other); });
    }

    /// In order of frame and of place.
    std::vector<Anchor> find(const HeardText& heard) {
        for (std::size_t first = 0; first + length_ <= heard.symbols.size(); first += length_) {
            add(std::u32string_view(heard.symbols).substr(first, length_), heard.frames[first]);
        }
        std::vector<Anchor> anchors(ends_.size());
        for (std::size_t index = anchors.size(), link = ends_.empty() ? 0 : ends_.back(); index-- > 0;) {
            anchors[index] = links_[link].anchor;
            link = links_[link].before;
        }
        return anchors;
    }

private:
    /// Of a run that the transcript repeats, only so many places on each side of the longest chain's end are tried.
    static constexpr Index most_repeats = 8;

    struct Link {
        Anchor anchor;
        std::size_t before = 0;
    };

    [[nodiscard]] std::u32string_view run_at(std::size_t place) const { return text_.substr(place, length_); }

    /// The places are tried from the last, so that no chain takes two of them.
    void add(std::u32string_view run, Index frame) {
        const std::size_t expected = ends_.empty() ? 0 : to_size(links_[ends_.back()].anchor.place);
        const auto nearest = std::partition_point(places_.begin(), places_.end(), [&](std::size_t place) {
            return run_at(place) < run || (run_at(place) == run && place <= expected);
        });
        const Index middle = nearest - places_.begin();
        for (Index index = (std::min)(middle + most_repeats, count_of(places_));
             index-- > std::max<Index>(middle - most_repeats, 0);) {
            if (run_at(places_[to_size(index)]) == run) {
                extend({frame, static_cast<Index>(places_[to_size(index)])});
            }
        }
    }

    void extend(const Anchor& anchor) {
        const auto end = std::partition_point(ends_.begin(), ends_.end(), [&](std::size_t link) {
            return links_[link].anchor.place + static_cast<Index>(length_ / 2) < anchor.place;
        });
        if (end == ends_.end() || anchor.place < links_[*end].anchor.place) {
            links_.push_back({anchor, end == ends_.begin() ? 0 : end[-1]});
            (end == ends_.end() ? ends_.emplace_back() : *end) = links_.size() - 1;
        }
    }

    std::u32string_view text_;
    std::size_t length_;
    /// Sorted by the run that starts there, and then by place.
    std::vector<std::size_t> places_;
    std::vector<Link> links_;
    /// For each length, the chain of that length which ends earliest in the transcript.
    std::vector<std::size_t> ends_;
};

/// Marks the frames between two anchors that hold far more speech than the transcript has there, but for as many
/// symbols at each end as the transcript has.
inline std::vector<bool> left_out_frames(std::vector<Anchor> anchors, const HeardText& heard, Index frames,
                                         Index places) {
    constexpr Index least_symbols = 16;
    anchors.insert(anchors.begin(), Anchor{});
    anchors.push_back({frames, places});
    std::vector<bool> is_left_out(to_size(frames));
    for (std::size_t index = 1; index < anchors.size(); ++index) {
        const auto first = std::lower_bound(heard.frames.begin(), heard.frames.end(), anchors[index - 1].frame);
        const auto end = std::lower_bound(first, heard.frames.end(), anchors[index].frame);
        if (const Index written = anchors[index].place - anchors[index - 1].place;
            end - first > 2 * written + least_symbols) {
            std::fill(is_left_out.begin() + first[written], is_left_out.begin() + end[-written - 1], true);
        }
    }
    return is_left_out;
}

}  // namespace runeline::detail
