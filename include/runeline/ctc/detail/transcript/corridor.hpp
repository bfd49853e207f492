// The places of a transcript that each frame of a long recording is searched in.
#pragma once

#include <algorithm>
#include <vector>

#include "runeline/ctc/detail/transcript/anchors.hpp"
#include "runeline/ctc/detail/transcript/trellis.hpp"

namespace runeline::detail {

struct CorridorPolicy {
    /// How far a path may stray from an anchor.
    static constexpr Index spare_places = 48;
    static constexpr Index spare_frames = 100;
    /// Where anchors are further apart, a path keeps within this many places of an even pace between them.
    static constexpr Index most_stray = 4096;
    /// Text that is not spoken must still take frames. The corridor has room to pass it at this many places a frame, or
    /// half as fast again as the whole transcript goes.
    static constexpr double least_pace = 0.5;
};

/// Between two anchors, a frame may be at any place between theirs. `widening` multiplies every allowance.
inline std::vector<PlaceRange> corridor_through(std::vector<Anchor> anchors, Index frames, Index places,
                                                Index widening) {
    anchors.insert(anchors.begin(), Anchor{});
    anchors.push_back({frames, places});
    std::vector<double> lows(to_size(frames));
    std::vector<double> highs(to_size(frames));
    for (std::size_t index = 1; index < anchors.size(); ++index) {
        const Anchor& from = anchors[index - 1];
        const Anchor& to = anchors[index];
        for (Index frame = from.frame; frame < to.frame; ++frame) {
            const Index even = from.place + (to.place - from.place) * (frame - from.frame) / (to.frame - from.frame);
            const Index stray = widening * CorridorPolicy::most_stray;
            lows[to_size(frame)] = static_cast<double>((std::max)(from.place, even - stray));
            highs[to_size(frame)] = static_cast<double>((std::min)(to.place, even + stray));
        }
    }
    const double pace =
        (std::max)(CorridorPolicy::least_pace, 1.5 * static_cast<double>(places) / static_cast<double>(frames));
    for (std::size_t frame = 1; frame < lows.size(); ++frame) {
        lows[frame] = (std::min)(lows[frame], lows[frame - 1] + pace);
        const std::size_t back = highs.size() - frame;
        highs[back - 1] = (std::max)(highs[back - 1], highs[back] - pace);
    }
    std::vector<PlaceRange> corridor;
    const Index delay = widening * CorridorPolicy::spare_frames;
    const Index spare = widening * CorridorPolicy::spare_places;
    for (Index frame = 0; frame < frames; ++frame) {
        const Index low = frame < delay ? 0 : static_cast<Index>(lows[to_size(frame - delay)]) - spare;
        const Index high = frame + delay >= frames ? places : static_cast<Index>(highs[to_size(frame + delay)]) + spare;
        corridor.push_back({to_size(std::max<Index>(low, 0)), to_size((std::min)(high, places))});
    }
    return corridor;
}

}  // namespace runeline::detail
