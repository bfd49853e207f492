// Chooses the scales at which a picture is searched, and merges what is found at each.
#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include "runeline/models/detail/box_geometry.hpp"
#include "runeline/models/detail/pages/line_search.hpp"
#include "runeline/models/detail/pages/tiling.hpp"

namespace runeline::detail {

inline double area_of(const TextBox& box) {
    return width_of(box) * height_of(box);
}

/// The height of the box's text, whether that is level or upright.
inline double thickness_of(const TextBox& box) {
    return (std::min)(width_of(box), height_of(box));
}

inline bool holds_centre(const TextBox& box, const TextBox& other) {
    const Point centre = point_between(other.corners[0], other.corners[2], 0.5);
    for (std::size_t side = 0; side < 4; ++side) {
        const Point& from = box.corners[side];
        const Point& to = box.corners[(side + 1) % 4];
        if ((to.x - from.x) * (centre.y - from.y) < (to.y - from.y) * (centre.x - from.x)) {
            return false;
        }
    }
    return true;
}

/// Adds each of `others` in place of the boxes that it holds, unless those that `counts` fill more than `share` of it.
template <class Counts>
void merge_boxes(std::vector<TextBox>& boxes, const std::vector<TextBox>& others, double share, const Counts& counts) {
    std::vector<TextBox> taken;
    for (const TextBox& other : others) {
        double filled = 0;
        for (const TextBox& box : boxes) {
            filled += (holds_centre(other, box) || holds_centre(box, other)) && counts(box, other) ? area_of(box) : 0;
        }
        if (filled <= share * area_of(other)) {
            std::erase_if(boxes, [&](const TextBox& box) { return holds_centre(other, box); });
            taken.push_back(other);
        }
    }
    boxes.insert(boxes.end(), taken.begin(), taken.end());
}

/// The level and the upright lines of a picture that has been shrunk by `factor`, in pixels of the whole one.
inline std::vector<TextBox> lines_at_scale(const ImageView& picture, Index factor, const MapTile& map_tile) {
    CoreMap level = map_in_tiles(TileSource(picture, false), map_tile);
    std::vector<TextBox> upright;
    if (level.has_upright_text()) {
        upright = map_in_tiles(TileSource(picture, true), map_tile).boxes();
    }
    for (TextBox& box : upright) {
        std::swap(box.corners[1], box.corners[3]);
        std::for_each(box.corners.begin(), box.corners.end(), [](Point& corner) { std::swap(corner.x, corner.y); });
    }
    std::vector<TextBox> boxes = std::move(level).boxes();
    merge_boxes(boxes, upright, 0.8, [](const TextBox& /*box*/, const TextBox& /*other*/) { return true; });
    for (TextBox& box : boxes) {
        for (Point& corner : box.corners) {
            corner = {corner.x * static_cast<double>(factor), corner.y * static_cast<double>(factor)};
        }
    }
    return boxes;
}

inline double usual_thickness(const std::vector<TextBox>& boxes) {
    std::vector<double> all(boxes.size());
    std::transform(boxes.begin(), boxes.end(), all.begin(), thickness_of);
    std::sort(all.begin(), all.end());
    return all.empty() ? 0 : all[all.size() / 2];
}

/// Whether a box is a line of smaller text than the other's, and not a piece of its letters.
inline bool is_line_within(const TextBox& box, const TextBox& other) {
    return thickness_of(box) < 0.6 * thickness_of(other) && area_of(box) > 3 * std::pow(thickness_of(box), 2);
}

inline bool is_piece_of(const TextBox& box, const TextBox& line) {
    const auto length = [](const TextBox& one) { return (std::max)(width_of(one), height_of(one)); };
    return holds_centre(line, box) && length(box) < 0.7 * length(line);
}

/// Large letters fall apart at a fine scale, and a block of small lines can look like one at a coarse scale.
inline void add_larger_lines(const ImageView& picture, Index factor, const MapTile& map_tile,
                             std::vector<TextBox>& boxes) {
    constexpr Index step = LineSearchPolicy::scale_step;
    if (static_cast<double>((std::min)(picture.width, picture.height)) < step * LineSearchPolicy::least_coarse_height) {
        return;
    }
    const Image coarse = shrunk(picture, step);
    const double least = LineSearchPolicy::least_coarse_height * static_cast<double>(factor * step);
    std::vector<TextBox> larger = lines_at_scale(coarse, factor * step, map_tile);
    const auto most = static_cast<double>(2 * (std::min)(picture.width, picture.height) * factor);
    std::erase_if(larger, [&](const TextBox& box) {
        const auto holds_line = [&](const TextBox& other) {
            return holds_centre(box, other) && is_line_within(other, box);
        };
        return thickness_of(box) < least || thickness_of(box) > most || std::ranges::count_if(boxes, holds_line) >= 3;
    });
    std::erase_if(larger, [&](const TextBox& box) {
        return std::ranges::any_of(boxes, [&](const TextBox& whole) { return is_piece_of(box, whole); });
    });
    merge_boxes(boxes, larger, 0.35, is_line_within);
    add_larger_lines(coarse, factor * step, map_tile, boxes);
}

RUNELINE_API std::vector<TextBox> search_lines(const ImageView& picture, const MapTile& map_tile) {
    check_image(picture);
    for (Index factor = divide_up((std::min)(picture.width, picture.height), LineSearchPolicy::short_side);;) {
        const Image smaller = factor > 1 ? shrunk(picture, factor) : Image();
        const ImageView seen = factor > 1 ? ImageView(smaller) : picture;
        std::vector<TextBox> boxes = lines_at_scale(seen, factor, map_tile);
        const double usual = usual_thickness(boxes) / static_cast<double>(factor);
        if (usual >= LineSearchPolicy::least_usual_height || factor <= (boxes.empty() ? 2 : 1)) {
            add_larger_lines(seen, factor, map_tile, boxes);
            sort_in_reading_order(boxes);
            return boxes;
        }
        factor = divide_up(factor, 2);
    }
}

}  // namespace runeline::detail
