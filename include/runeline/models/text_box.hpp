// Where a line of text lies in a picture: cutting it out, ordering such boxes and drawing them.
#pragma once

#include <array>
#include <cmath>
#include <span>
#include <vector>

#include "runeline/core/image.hpp"

namespace runeline {

/// In pixels, from the centre of the top left one.
struct Point {
    double x = 0;
    double y = 0;
};

struct TextBox {
    /// Clockwise from the top left.
    std::array<Point, 4> corners;
    /// The detector's mean probability inside.
    double score = 0;
};

namespace detail {

inline double distance_between(const Point& one, const Point& other) {
    return std::hypot(one.x - other.x, one.y - other.y);
}

inline Point point_between(const Point& from, const Point& to, double fraction) {
    return {from.x + fraction * (to.x - from.x), from.y + fraction * (to.y - from.y)};
}

inline double width_of(const TextBox& box) {
    return (std::max)(distance_between(box.corners[0], box.corners[1]),
                      distance_between(box.corners[3], box.corners[2]));
}

inline double height_of(const TextBox& box) {
    return (std::max)(distance_between(box.corners[0], box.corners[3]),
                      distance_between(box.corners[1], box.corners[2]));
}

/// Corners may lie outside the picture by up to its own size.
inline void check_box(const TextBox& box, const ImageView& image) {
    check_image(image);
    const auto is_near = [](double position, Index extent) {
        return std::abs(position - static_cast<double>(extent) / 2) <= 1.5 * static_cast<double>(extent);
    };
    for (const Point& corner : box.corners) {
        require(is_near(corner.x, image.width) && is_near(corner.y, image.height), "the corner (", corner.x, ", ",
                corner.y, ") is far outside the picture of ", image.width, "x", image.height, " pixels");
    }
}

/// Keys' cubic filter with OpenCV's sharpness. Pixels past an edge repeat it.
struct CubicTaps {
    CubicTaps(double position, Index extent) {
        const double first = std::floor(position) - 1;
        for (std::size_t tap = 0; tap < 4; ++tap) {
            const double place = first + static_cast<double>(tap);
            const auto away = static_cast<float>(std::abs(place - position));
            sources[tap] = std::clamp<Index>(static_cast<Index>(place), 0, extent - 1);
            weights[tap] =
                away <= 1 ? (1.25F * away - 2.25F) * away * away + 1 : -0.75F * (away - 1) * (away - 2) * (away - 2);
        }
    }

    std::array<Index, 4> sources{};
    std::array<float, 4> weights{};
};

inline void sample_cubic(const ImageView& image, const Point& point, std::uint8_t* pixel) {
    const CubicTaps across(point.x, image.width);
    const CubicTaps down(point.y, image.height);
    const Index channels = channels_of(image.format);
    for (Index channel = 0; channel < channels; ++channel) {
        float sum = 0.5F;
        for (std::size_t tap = 0; tap < 16; ++tap) {
            const std::uint8_t level = image.row(down.sources[tap / 4])[across.sources[tap % 4] * channels + channel];
            sum += down.weights[tap / 4] * across.weights[tap % 4] * static_cast<float>(level);
        }
        pixel[channel] = static_cast<std::uint8_t>(std::clamp(sum, 0.0F, 255.0F));
    }
}

inline void turn_upside_down(Image& image) {
    const Index channels = channels_of(image.format);
    std::reverse(image.pixels.begin(), image.pixels.end());
    for (auto pixel = image.pixels.begin(); pixel != image.pixels.end(); pixel += channels) {
        std::reverse(pixel, pixel + channels);
    }
}

/// The median slope of the boxes that are wider than high, in radians. The boxes of single words lean this way and that
/// with their letters' shapes, so it is 0 unless three in four lean the same way.
inline double skew_of(std::span<const TextBox> boxes) {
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

/// Rows from top to bottom and each from left to right, along the page's own skew. Columns are not told apart.
inline void sort_in_reading_order(std::span<TextBox> boxes) {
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

/// The box's pixels as a level line. A box at least 1.5 times as high as wide is vertical text, and is turned left.
/// @throws InvalidInput if the picture is empty, or a corner is far outside it.
inline Image rectify(const ImageView& image, TextBox box) {
    detail::check_box(box, image);
    if (std::floor(detail::height_of(box)) >= 1.5 * std::floor(detail::width_of(box))) {
        std::rotate(box.corners.begin(), box.corners.begin() + 1, box.corners.end());
    }
    Image line = Image::filled(std::max<Index>(static_cast<Index>(detail::width_of(box)), 1),
                               std::max<Index>(static_cast<Index>(detail::height_of(box)), 1), image.format);
    for (Index y = 0; y < line.height; ++y) {
        const double down = static_cast<double>(y) / static_cast<double>(line.height);
        const Point left = detail::point_between(box.corners[0], box.corners[3], down);
        const Point right = detail::point_between(box.corners[1], box.corners[2], down);
        for (Index x = 0; x < line.width; ++x) {
            const Point source =
                detail::point_between(left, right, static_cast<double>(x) / static_cast<double>(line.width));
            detail::sample_cubic(image, source, line.row(y) + x * channels_of(image.format));
        }
    }
    return line;
}

/// An RGB copy of the picture, with the boxes outlined in red.
/// @throws InvalidInput as `rectify` does.
inline Image draw_boxes(const ImageView& image, std::span<const TextBox> boxes) {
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
