// Measures, orders, cuts out and draws text boxes.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <span>
#include <vector>

#include "runeline/cpu/detail/image/cubic.hpp"
#include "runeline/models/detail/box_geometry.hpp"
#include "runeline/models/text_box.hpp"

namespace runeline {
namespace detail {

RUNELINE_API double distance_between(const Point& one, const Point& other) {
    return std::hypot(one.x - other.x, one.y - other.y);
}

RUNELINE_API Point point_between(const Point& from, const Point& to, double fraction) {
    return {from.x + fraction * (to.x - from.x), from.y + fraction * (to.y - from.y)};
}

RUNELINE_API double width_of(const TextBox& box) {
    return (std::max)(distance_between(box.corners[0], box.corners[1]),
                      distance_between(box.corners[3], box.corners[2]));
}

RUNELINE_API double height_of(const TextBox& box) {
    return (std::max)(distance_between(box.corners[0], box.corners[3]),
                      distance_between(box.corners[1], box.corners[2]));
}

RUNELINE_API bool is_vertical(const TextBox& box) {
    return std::floor(height_of(box)) >= 1.5 * std::floor(width_of(box));
}

RUNELINE_API TextBox part_of(const TextBox& box, double from, double to) {
    const std::array<Point, 4>& corners = box.corners;
    return {{point_between(corners[0], corners[1], from), point_between(corners[0], corners[1], to),
             point_between(corners[3], corners[2], to), point_between(corners[3], corners[2], from)},
            box.score};
}

RUNELINE_API TextBox outline_of(const Box& box) {
    const Point first{static_cast<double>(box.x), static_cast<double>(box.y)};
    const Point last{static_cast<double>(box.x + box.width), static_cast<double>(box.y + box.height)};
    return {{first, Point{last.x, first.y}, last, Point{first.x, last.y}}, 1};
}

RUNELINE_API Box bounds_of(std::span<const TextBox> boxes, Index width, Index height) {
    Index left = width;
    Index top = height;
    Index right = 0;
    Index bottom = 0;
    for (const TextBox& box : boxes) {
        for (const Point& corner : box.corners) {
            const Index x = std::clamp<Index>(std::llround(corner.x), 0, width);
            const Index y = std::clamp<Index>(std::llround(corner.y), 0, height);
            left = (std::min)(left, x);
            top = (std::min)(top, y);
            right = (std::max)(right, x);
            bottom = (std::max)(bottom, y);
        }
    }
    return {left, top, right - left, bottom - top};
}

/// Corners may lie outside the picture by up to its longer side, or 256 pixels.
RUNELINE_API void check_box(const TextBox& box, const ImageView& image) {
    check_image(image);
    const auto reach = static_cast<double>((std::max)({image.width, image.height, Index{256}}));
    const auto is_near = [&](double position, Index extent) {
        return position >= -reach && position <= static_cast<double>(extent) + reach;
    };
    for (const Point& corner : box.corners) {
        require(is_near(corner.x, image.width) && is_near(corner.y, image.height), "the corner (", corner.x, ", ",
                corner.y, ") is far outside the picture of ", image.width, "x", image.height, " pixels");
    }
}

template <std::size_t Channels>
void fill_from_box(const ImageView& image, const TextBox& box, Image& line) {
    const InstructionSet set = best_instruction_set();
    const auto width = static_cast<double>(line.width);
    for (Index y = 0; y < line.height; ++y) {
        const double down = static_cast<double>(y) / static_cast<double>(line.height);
        const Point left = point_between(box.corners[0], box.corners[3], down);
        const Point right = point_between(box.corners[1], box.corners[2], down);
        run_kernel<SampleCubic<Channels>>(set, image, CubicPosition(left.x, (right.x - left.x) / width),
                                          CubicPosition(left.y, (right.y - left.y) / width), line.width, line.row(y));
    }
}

RUNELINE_API Image cut_out(const ImageView& image, const TextBox& box, Index width, Index height) {
    Image line =
        Image::filled(width > 0 ? width : std::max<Index>(static_cast<Index>(width_of(box)), 1),
                      height > 0 ? height : std::max<Index>(static_cast<Index>(height_of(box)), 1), image.format);
    (image.format == PixelFormat::grey ? fill_from_box<1> : fill_from_box<3>)(image, box, line);
    return line;
}

RUNELINE_API void turn_upside_down(Image& image) {
    const Index channels = channels_of(image.format);
    std::reverse(image.pixels.begin(), image.pixels.end());
    for (auto pixel = image.pixels.begin(); pixel != image.pixels.end(); pixel += channels) {
        std::reverse(pixel, pixel + channels);
    }
}

RUNELINE_API double skew_of(std::span<const TextBox> boxes) {
    std::vector<double> angles;
    for (const TextBox& box : boxes) {
        if (width_of(box) > height_of(box)) {
            angles.push_back(std::atan2(box.corners[1].y - box.corners[0].y, box.corners[1].x - box.corners[0].x));
        }
    }
    if (angles.empty()) {
        return 0;
    }
    std::sort(angles.begin(), angles.end());
    const std::size_t quarter = angles.size() / 4;
    const bool agree = angles[quarter] > 0 || angles[angles.size() - 1 - quarter] < 0;
    return agree ? angles[angles.size() / 2] : 0;
}

inline void fill_square(Image& image, const Point& centre, Index side) {
    const Index left = std::lround(centre.x) - side / 2;
    const Index top = std::lround(centre.y) - side / 2;
    for (Index y = std::max<Index>(top, 0); y < (std::min)(top + side, image.height); ++y) {
        for (Index x = std::max<Index>(left, 0); x < (std::min)(left + side, image.width); ++x) {
            std::copy_n(std::array<std::uint8_t, 3>{230, 30, 30}.begin(), 3, image.row(y) + 3 * x);
        }
    }
}

inline Image in_rgb(const ImageView& image) {
    Image copy = Image::filled(image.width, image.height, PixelFormat::rgb);
    for (Index y = 0; y < image.height; ++y) {
        for (Index index = 0; index < 3 * image.width; ++index) {
            const Index mirrored = image.format == PixelFormat::bgr ? index + 2 - 2 * (index % 3) : index;
            copy.row(y)[index] = image.row(y)[image.format == PixelFormat::grey ? index / 3 : mirrored];
        }
    }
    return copy;
}

RUNELINE_API void sort_in_reading_order(std::span<TextBox> boxes) {
    const double skew = skew_of(boxes);
    const auto centre_of = [sine = std::sin(skew), cosine = std::cos(skew)](const TextBox& box) {
        const Point centre = point_between(box.corners[0], box.corners[2], 0.5);
        return Point{centre.x * cosine + centre.y * sine, centre.y * cosine - centre.x * sine};
    };
    std::sort(boxes.begin(), boxes.end(),
              [&](const TextBox& one, const TextBox& other) { return centre_of(one).y < centre_of(other).y; });
    for (auto first = boxes.begin(); first != boxes.end();) {
        const auto last = std::find_if(first + 1, boxes.end(), [&](const TextBox& box) {
            return 2 * (centre_of(box).y - centre_of(*first).y) > (std::min)(height_of(box), height_of(*first));
        });
        std::sort(first, last,
                  [&](const TextBox& one, const TextBox& other) { return centre_of(one).x < centre_of(other).x; });
        first = last;
    }
}

}  // namespace detail

RUNELINE_API Image rectify(const ImageView& image, TextBox box) {
    detail::check_box(box, image);
    if (detail::is_vertical(box)) {
        std::rotate(box.corners.begin(), box.corners.begin() + 1, box.corners.end());
    }
    return detail::cut_out(image, box);
}

RUNELINE_API Image draw_boxes(const ImageView& image, std::span<const TextBox> boxes) {
    detail::check_image(image);
    Image drawing = detail::in_rgb(image);
    for (const TextBox& box : boxes) {
        detail::check_box(box, image);
        for (std::size_t side = 0; side < 4; ++side) {
            const Point& from = box.corners[side];
            const Point& to = box.corners[(side + 1) % 4];
            const Index steps = 1 + static_cast<Index>(detail::distance_between(from, to));
            for (Index step = 0; step <= steps; ++step) {
                const double fraction = static_cast<double>(step) / static_cast<double>(steps);
                detail::fill_square(drawing, detail::point_between(from, to, fraction), 1 + image.width / 600);
            }
        }
    }
    return drawing;
}

}  // namespace runeline
