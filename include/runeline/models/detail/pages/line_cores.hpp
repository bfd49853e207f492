// Turns the cores of a line map into boxes.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <utility>
#include <vector>

#include "runeline/models/line_map.hpp"
#include "runeline/models/text_box.hpp"

namespace runeline::detail {

/// Lengths are in heights of the line.
struct LineCorePolicy {
    /// Half a cell belongs to a core above this logit.
    static constexpr float least_logit = -0.4F;
    /// The least mean probability of a core.
    static constexpr double least_score = 0.6;
    /// A shorter core takes the slope of the longer ones.
    static constexpr double length_for_slope = 2.5;
    /// What a box adds to each end of its core, and to each side of its line.
    static constexpr double end_margin = 0.3;
    static constexpr double side_margin = 0.06;
};

/// The sums of a least-squares line through the halves of cells that make one core.
struct LineCore {
    double count = 0;
    double weight = 0;
    Point sum;
    double squares = 0;
    double products = 0;
    double log_heights = 0;
    double left = HUGE_VAL;
    double right = -HUGE_VAL;

    void add(const Point& centre, double probability, double log_height) {
        count += 1;
        weight += probability;
        sum = {sum.x + probability * centre.x, sum.y + probability * centre.y};
        squares += probability * centre.x * centre.x;
        products += probability * centre.x * centre.y;
        log_heights += probability * log_height;
        left = (std::min)(left, centre.x - 2);
        right = (std::max)(right, centre.x + 2);
    }

    [[nodiscard]] double height() const { return 20 * std::exp(log_heights / weight); }
    [[nodiscard]] bool has_slope() const {
        return right - left > (std::max)(LineCorePolicy::length_for_slope * height(), 8.0);
    }
    [[nodiscard]] double slope() const {
        return (products * weight - sum.x * sum.y) / (squares * weight - sum.x * sum.x);
    }

    /// A speck is far smaller than the core of a line of its height would be.
    [[nodiscard]] bool is_line() const {
        return weight / count >= LineCorePolicy::least_score && 8 * count >= 0.05 * height() * height();
    }

    /// It is never so narrow that it would be taken for vertical text.
    [[nodiscard]] TextBox box(double usual_slope) const {
        const double rise = has_slope() ? slope() : usual_slope;
        const double secant = std::hypot(1.0, rise);
        const Point centre{(left + right) / 2, (sum.y + rise * ((left + right) / 2 * weight - sum.x)) / weight};
        const double down = height() * (0.5 + LineCorePolicy::side_margin);
        const double along =
            (std::max)((right - left) * secant / 2 + LineCorePolicy::end_margin * height(), 0.75 * down);
        const auto corner = [&](double x, double y) {
            return Point{centre.x + (x - y * rise) / secant, centre.y + (y + x * rise) / secant};
        };
        return {{corner(-along, -down), corner(along, -down), corner(along, down), corner(-along, down)},
                weight / count};
    }
};

/// A picture's line map, in three bytes for each cell of 4x4 pixels.
class CoreMap {
public:
    CoreMap(Index width, Index height)
        : width_(width), cores_(to_size(2 * width * height)), log_heights_(to_size(width * height)) {}

    /// `value_of` gives a `LineMapChannel`'s value in that cell.
    template <class ValueOf>
    void set(Index x, Index y, const ValueOf& value_of) {
        for (const LineMapChannel half : {LineMapChannel::upper_core, LineMapChannel::lower_core}) {
            if (const float logit = value_of(half); logit > LineCorePolicy::least_logit) {
                cores_[to_size((2 * y + static_cast<Index>(half)) * width_ + x)] =
                    static_cast<std::uint8_t>(255 / (1 + std::exp(-logit)));
                log_heights_[to_size(y * width_ + x)] = static_cast<std::int8_t>(
                    std::lround(height_steps * std::fmin(std::fmax(value_of(LineMapChannel::height), -1.5F), 1.9F)));
                level_cells_ += 0.5;
            }
        }
        upright_cells_ += value_of(LineMapChannel::upright_core) > 1 ? 1 : 0;
    }

    /// Whether there is enough upright text to look for it.
    [[nodiscard]] bool has_upright_text() const { return upright_cells_ >= (std::max)(12.0, level_cells_ / 50); }

    /// The boxes of the level lines, in pixels.
    std::vector<TextBox> boxes() && {
        std::vector<LineCore> lines;
        std::vector<double> slopes;
        for (Index place = 0; place < count_of(cores_); ++place) {
            if (cores_[to_size(place)] == 0) {
                continue;
            }
            if (const LineCore core = take_core(place); core.is_line()) {
                lines.push_back(core);
                slopes.insert(slopes.end(), core.has_slope() ? 1 : 0, core.has_slope() ? core.slope() : 0);
            }
        }
        std::sort(slopes.begin(), slopes.end());
        std::vector<TextBox> found(lines.size());
        std::transform(lines.begin(), lines.end(), found.begin(),
                       [&](const LineCore& core) { return core.box(slopes.empty() ? 0 : slopes[slopes.size() / 2]); });
        return found;
    }

private:
    static constexpr float height_steps = 64;

    /// Clears the halves of cells that are joined to `start` by their sides.
    LineCore take_core(Index start) {
        LineCore core;
        std::vector<Index> pending{start};
        while (!pending.empty()) {
            const Index place = pending.back();
            pending.pop_back();
            if (place < 0 || place >= count_of(cores_) || cores_[to_size(place)] == 0) {
                continue;
            }
            const Index x = place % width_;
            const Index y = place / width_;
            core.add({static_cast<double>(4 * x + 2), static_cast<double>(2 * y + 1)},
                     std::exchange(cores_[to_size(place)], std::uint8_t{0}) / 255.0,
                     static_cast<float>(log_heights_[to_size(y / 2 * width_ + x)]) / height_steps);
            pending.insert(pending.end(),
                           {place - width_, place + width_, x > 0 ? place - 1 : -1, x + 1 < width_ ? place + 1 : -1});
        }
        return core;
    }

    Index width_;
    /// The probability of each half of a cell that is in a core, and 0 for the others.
    std::vector<std::uint8_t> cores_;
    std::vector<std::int8_t> log_heights_;
    double level_cells_ = 0;
    double upright_cells_ = 0;
};

}  // namespace runeline::detail
