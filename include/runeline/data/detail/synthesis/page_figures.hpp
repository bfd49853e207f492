// What a page holds beside its text: rules, pictures and bar codes.
#pragma once

#include "runeline/core/outline.hpp"
#include "runeline/data/detail/synthesis/canvas.hpp"

namespace runeline::detail {

/// A rectangle in a page's own frame, in which the lines are level.
struct Area {
    float left = 0;
    float top = 0;
    float right = 0;
    float bottom = 0;
};

/// The page's frame is turned about the middle of the canvas.
class PageFrame {
public:
    PageFrame(Index side, float angle)
        : middle_(static_cast<float>(side) / 2), cosine_(std::cos(angle)), sine_(std::sin(angle)) {}

    [[nodiscard]] Point on_canvas(float x, float y) const {
        return {middle_ + x * cosine_ - y * sine_, middle_ + x * sine_ + y * cosine_};
    }

    /// How far from the middle the canvas reaches, along either of the frame's axes.
    [[nodiscard]] float reach() const { return middle_ * (cosine_ + std::abs(sine_)); }

    [[nodiscard]] TextBox box_of(const Area& area) const {
        return {{on_canvas(area.left, area.top), on_canvas(area.right, area.top), on_canvas(area.right, area.bottom),
                 on_canvas(area.left, area.bottom)}};
    }

    /// Raises each of the area's pixels to `ink_at(x, y)`, which is given its place in the frame.
    template <class InkAt>
    void paint(Canvas& canvas, const Area& area, const InkAt& ink_at) const {
        const auto corners = box_of(area).corners;
        const auto [top, bottom] = std::minmax({corners[0].y, corners[1].y, corners[2].y, corners[3].y});
        const auto [left, right] = std::minmax({corners[0].x, corners[1].x, corners[2].x, corners[3].x});
        const auto within = [&](double place) { return std::clamp<Index>(std::lround(place), 0, canvas.width); };
        for (Index row = within(top); row < within(bottom + 1); ++row) {
            for (Index column = within(left); column < within(right + 1); ++column) {
                const float across = static_cast<float>(column) - middle_;
                const float down = static_cast<float>(row) - middle_;
                const float x = across * cosine_ + down * sine_;
                const float y = down * cosine_ - across * sine_;
                if (x >= area.left && x < area.right && y >= area.top && y < area.bottom) {
                    canvas.at(column, row) = (std::max)(canvas.at(column, row), ink_at(x, y));
                }
            }
        }
    }

private:
    float middle_;
    float cosine_;
    float sine_;
};

/// Wanders smoothly in [-1, 1] over the plane, taking a new direction at every whole position.
inline float smooth_noise(RandomKey key, float x, float y) {
    const float cell = std::floor(y);
    const float blend = (y - cell) * (y - cell) * (3 - 2 * (y - cell));
    const auto row = static_cast<Index>(cell);
    return smooth_noise(key.child(row), x) * (1 - blend) + smooth_noise(key.child(row + 1), x) * blend;
}

/// Solid, dashed or dotted, along the area's longer side.
inline void draw_rule(const PageFrame& frame, const Area& area, Canvas& ink, Random& random) {
    const float period = random.uniform(3, 16);
    const float share = random.chance(0.5F) ? 1 : random.uniform(0.3F, 0.8F);
    const bool is_level = area.right - area.left > area.bottom - area.top;
    frame.paint(ink, area, [&](float x, float y) {
        const float place = (is_level ? x : y) / period;
        return place - std::floor(place) <= share ? 1.0F : 0.0F;
    });
}

/// Clouds, blots, contours, a bar code or a grid of squares, as in a QR code.
inline void draw_figure(const PageFrame& frame, const Area& area, Canvas& ink, RandomKey key) {
    Random random(key.child(0));
    const Index kind = random.integer(0, 5);
    const float width = std::exp(random.uniform(1, 4.5F));
    const float height = width * std::exp(random.uniform(-1.2F, 1.2F));
    const float level = random.uniform(-0.5F, 0.5F);
    const float detail = random.uniform(0, 0.7F);
    const float cell = random.uniform(1, 6);
    frame.paint(ink, area, [&](float x, float y) {
        if (kind >= 4) {
            const Index row = kind == 4 ? 0 : std::lround(y / cell);
            return key.child(row).uniform(std::lround(x / cell)) < 0.5F ? 1.0F : 0.0F;
        }
        const float cloud = smooth_noise(key.child(1), x / width, y / height) +
                            detail * smooth_noise(key.child(2), 4 * x / width, 4 * y / height) + level;
        const float shade = kind <= 1 ? (cloud + 1) / 2 : (kind == 2 ? 8 * cloud : 1.5F - std::abs(cloud) * width);
        return std::clamp(shade, 0.0F, 1.0F);
    });
}

}  // namespace runeline::detail
