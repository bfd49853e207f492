// Finds the regions of a map of text probabilities, and a rotated rectangle around each.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <map>
#include <tuple>
#include <utility>
#include <vector>

#include "runeline/models/detail/box_geometry.hpp"
#include "runeline/models/text_regions.hpp"

namespace runeline::detail {

/// Extents along the unit vector `along`, and along that vector turned clockwise.
struct RotatedRectangle {
    Point along{1, 0};
    Point least{HUGE_VAL, HUGE_VAL};
    Point most{-HUGE_VAL, -HUGE_VAL};

    [[nodiscard]] Point own_position(const Point& point) const {
        return {point.x * along.x + point.y * along.y, point.y * along.x - point.x * along.y};
    }

    [[nodiscard]] double width() const { return most.x - least.x; }
    [[nodiscard]] double height() const { return most.y - least.y; }

    void include(const Point& point) {
        const Point own = own_position(point);
        least = {(std::min)(least.x, own.x), (std::min)(least.y, own.y)};
        most = {(std::max)(most.x, own.x), (std::max)(most.y, own.y)};
    }

    [[nodiscard]] bool contains(const Point& point) const {
        const Point own = own_position(point);
        return own.x >= least.x && own.x <= most.x && own.y >= least.y && own.y <= most.y;
    }

    [[nodiscard]] RotatedRectangle grown(double margin) const {
        return {along, {least.x - margin, least.y - margin}, {most.x + margin, most.y + margin}};
    }

    [[nodiscard]] std::array<Point, 4> corners() const {
        const auto at = [&](double x, double y) { return Point{x * along.x - y * along.y, x * along.y + y * along.x}; };
        return {at(least.x, least.y), at(most.x, least.y), at(most.x, most.y), at(least.x, most.y)};
    }
};

/// One side of the convex hull of points that are in order of their rows.
inline std::vector<Point> convex_chain(const std::vector<Point>& points, double side) {
    std::vector<Point> chain;
    for (const Point& next : points) {
        while (chain.size() >= 2) {
            const Point& start = chain[chain.size() - 2];
            const double turn =
                (chain.back().x - start.x) * (next.y - start.y) - (chain.back().y - start.y) * (next.x - start.x);
            if (turn * side > 0) {
                break;
            }
            chain.pop_back();
        }
        chain.push_back(next);
    }
    return chain;
}

inline std::vector<Point> convex_hull(std::vector<Point> points) {
    std::sort(points.begin(), points.end(),
              [](const Point& one, const Point& other) { return std::tie(one.y, one.x) < std::tie(other.y, other.x); });
    std::vector<Point> hull = convex_chain(points, 1);
    const std::vector<Point> left = convex_chain(points, -1);
    hull.insert(hull.end(), left.rbegin(), left.rend());
    return hull;
}

/// The rectangle of least area round the points. Its `along` is the one of its directions that is nearest to x.
inline RotatedRectangle enclosing_rectangle(const std::vector<Point>& points) {
    const std::vector<Point> hull = convex_hull(points);
    RotatedRectangle best;
    std::for_each(hull.begin(), hull.end(), [&](const Point& point) { best.include(point); });
    for (std::size_t edge = 0; edge < hull.size(); ++edge) {
        const Point& next = hull[(edge + 1) % hull.size()];
        const double angle = std::remainder(std::atan2(next.y - hull[edge].y, next.x - hull[edge].x), std::acos(0.0));
        RotatedRectangle candidate{{std::cos(angle), std::sin(angle)}};
        std::for_each(hull.begin(), hull.end(), [&](const Point& point) { candidate.include(point); });
        best = candidate.width() * candidate.height() < best.width() * best.height() ? candidate : best;
    }
    return best;
}

/// The outline at `margin` from a rectangle. As in PaddleOCR, the corners are first cut to whole pixels and the outline
/// has whole pixels too, since a crop that is one pixel off reads differently now and then.
inline std::vector<Point> outline_around(const RotatedRectangle& core, double margin) {
    std::array<Point, 4> corners = core.corners();
    for (Point& corner : corners) {
        corner = {std::trunc(corner.x + 1e-6), std::trunc(corner.y + 1e-6)};
    }
    const auto outward_angle = [&](std::size_t side) {
        const Point& next = corners[(side + 1) % 4];
        return std::atan2(corners[side].x - next.x, next.y - corners[side].y);
    };
    const double step = 2 * std::acos(1 - 0.25 / (std::max)(margin, 1.0));
    std::vector<Point> outline;
    for (std::size_t index = 0; index < 4; ++index) {
        const double first = outward_angle((index + 3) % 4);
        const long steps = (std::max)(
            std::lround(std::abs(std::remainder(outward_angle(index) - first, 4 * std::acos(0.0))) / step), 1L);
        for (long taken = 0; taken <= steps; ++taken) {
            const double angle = taken == steps ? outward_angle(index) : first + static_cast<double>(taken) * step;
            outline.push_back({std::round(corners[index].x + margin * std::cos(angle)),
                               std::round(corners[index].y + margin * std::sin(angle))});
        }
    }
    return outline;
}

class TextRegions {
public:
    /// `map` is [height, width]. Each text pixel also marks those right of it and below, which closes hairline gaps.
    TextRegions(const View<const float>& map, const TextRegionOptions& options)
        : map_(map),
          options_(options),
          height_(map.extent(0)),
          width_(map.extent(1)),
          marks_(to_size(height_ * width_)) {
        for (Index y = 0; y < height_; ++y) {
            for (Index x = 0; x < width_; ++x) {
                for (Index corner = 0; corner < 4 && map(y, x) > options.threshold; ++corner) {
                    marks_[to_size((std::min)(y + corner / 2, height_ - 1) * width_ +
                                   (std::min)(x + corner % 2, width_ - 1))] = 1;
                }
            }
        }
    }

    /// The regions' boxes, in the map's pixels.
    std::vector<TextBox> boxes() && {
        std::vector<TextBox> found;
        for (Index pixel = 0; pixel < count_of(marks_); ++pixel) {
            if (marks_[to_size(pixel)] == 0) {
                continue;
            }
            const RotatedRectangle core = enclosing_rectangle(points_of(take_region(pixel)));
            const double score = (std::min)(core.width(), core.height()) >= 3 ? mean_inside(core.grown(0.5)) : -1;
            if (score >= options_.min_score) {
                const double margin =
                    options_.expansion * core.width() * core.height() / (2 * (core.width() + core.height()));
                found.push_back({enclosing_rectangle(outline_around(core, margin)).corners(), score});
            }
        }
        return found;
    }

private:
    /// The first and last column in each row.
    using Outline = std::map<Index, std::pair<Index, Index>>;

    /// Unmarks the pixels that are joined to `start` by sides or corners.
    Outline take_region(Index start) {
        Outline outline;
        std::vector<Index> pending{start};
        marks_[to_size(start)] = 0;
        while (!pending.empty()) {
            const Index y = pending.back() / width_;
            const Index x = pending.back() % width_;
            pending.pop_back();
            std::pair<Index, Index>& ends = outline.try_emplace(y, x, x).first->second;
            ends = {(std::min)(ends.first, x), (std::max)(ends.second, x)};
            for (Index row = std::max<Index>(y - 1, 0); row < (std::min)(y + 2, height_); ++row) {
                for (Index column = std::max<Index>(x - 1, 0); column < (std::min)(x + 2, width_); ++column) {
                    if (std::exchange(marks_[to_size(row * width_ + column)], std::uint8_t{0}) != 0) {
                        pending.push_back(row * width_ + column);
                    }
                }
            }
        }
        return outline;
    }

    static std::vector<Point> points_of(const Outline& outline) {
        std::vector<Point> points;
        for (const auto& [row, ends] : outline) {
            points.push_back({static_cast<double>(ends.first), static_cast<double>(row)});
            points.push_back({static_cast<double>(ends.second), static_cast<double>(row)});
        }
        return points;
    }

    [[nodiscard]] double mean_inside(const RotatedRectangle& rectangle) const {
        RotatedRectangle bounds;
        for (const Point& corner : rectangle.corners()) {
            bounds.include({std::clamp(corner.x, 0.0, static_cast<double>(width_ - 1)),
                            std::clamp(corner.y, 0.0, static_cast<double>(height_ - 1))});
        }
        double sum = 0;
        double count = 0;
        for (auto y = static_cast<Index>(bounds.least.y); y <= static_cast<Index>(bounds.most.y); ++y) {
            for (auto x = static_cast<Index>(bounds.least.x); x <= static_cast<Index>(bounds.most.x); ++x) {
                if (rectangle.contains({static_cast<double>(x), static_cast<double>(y)})) {
                    sum += map_(y, x);
                    ++count;
                }
            }
        }
        return sum / count;
    }

    View<const float> map_;
    TextRegionOptions options_;
    Index height_;
    Index width_;
    std::vector<std::uint8_t> marks_;
};

RUNELINE_API std::vector<TextBox> text_boxes(const View<const float>& map, Index width, Index height,
                                             const TextRegionOptions& options) {
    const auto scaled = [](double position, Index from, Index to) {
        return std::clamp(std::round(position * static_cast<double>(to) / static_cast<double>(from)), 0.0,
                          static_cast<double>(to - 1));
    };
    std::vector<TextBox> boxes = TextRegions(map, options).boxes();
    for (TextBox& box : boxes) {
        for (Point& corner : box.corners) {
            corner = {scaled(corner.x, map.extent(1), width), scaled(corner.y, map.extent(0), height)};
        }
    }
    std::erase_if(boxes, [](const TextBox& box) { return (std::min)(width_of(box), height_of(box)) < 4; });
    sort_in_reading_order(boxes);
    return boxes;
}

}  // namespace runeline::detail
