// Looks for a picture's lines at several scales and in both directions. The definition is in line_search.ipp.
#pragma once

#include <functional>
#include <vector>

#include "runeline/models/text_box.hpp"

namespace runeline::detail {

/// Lengths are in pixels of the picture as the network sees it.
struct LineSearchPolicy {
    static constexpr Index most_tile_width = 768;
    static constexpr Index most_tile_pixels = most_tile_width * 256;
    /// The network takes sides that are multiples of this.
    static constexpr Index tile_granule = 16;
    /// What a tile shares with each neighbour, and leaves to it.
    static constexpr Index tile_margin = 24;
    /// A picture is first shrunk by a whole factor until its short side is no longer than this.
    static constexpr Index short_side = 1400;
    /// If its usual line is then lower than this, it is shrunk less.
    static constexpr double least_usual_height = 11;
    /// Larger text is found in a picture that is smaller by this factor, and so on.
    static constexpr Index scale_step = 3;
    /// A line is taken from such a picture if it has this height there.
    static constexpr double least_coarse_height = 15;
};

/// Turns a tile of [1, 3, H, W] into its line map of [1, 4, H / 4, W / 4], on the host.
using MapTile = std::function<View<const float>(const View<const float>&)>;

std::vector<TextBox> search_lines(const ImageView& picture, const MapTile& map_tile);

}  // namespace runeline::detail

#ifndef RUNELINE_COMPILED
#include "runeline/models/detail/pages/line_search.ipp"
#endif
