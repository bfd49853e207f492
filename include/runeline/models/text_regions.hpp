// Turns a detector's map of text probabilities into rotated boxes, as Liao et al.'s DB method does.
#pragma once

#include <vector>

#include "runeline/models/text_box.hpp"

namespace runeline {

/// How a detector's map of probabilities becomes boxes.
struct TextRegionOptions {
    /// A pixel above it is text.
    float threshold = 0.3F;
    /// The least mean probability of a box.
    double min_score = 0.5;
    /// The detector marks a line's core. Its box grows on each side by this times its area over its perimeter.
    double expansion = 1.6;
};

namespace detail {

/// The boxes of a map's text, in reading order, and in whole pixels of the `width` by `height` picture that was scaled
/// to the map.
std::vector<TextBox> text_boxes(const View<const float>& map, Index width, Index height,
                                const TextRegionOptions& options);

}  // namespace detail
}  // namespace runeline

#ifndef RUNELINE_COMPILED
#include "runeline/models/detail/text_regions.ipp"
#endif
