// Finds the gutter between two columns of running text.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>
#include <set>
#include <span>
#include <vector>

#include "runeline/core/index.hpp"

namespace runeline::detail {

/// Where a line lies on a page that has been turned level.
struct LinePlace {
    std::size_t line = 0;
    double left = 0;
    double right = 0;
    double middle = 0;
    double height = 0;

    [[nodiscard]] bool shares_row(const LinePlace& other) const {
        return 2 * std::abs(middle - other.middle) <= (std::min)(height, other.height);
    }
};

/// Lengths are in heights of a line.
struct GutterPolicy {
    /// A line of running text is this long. The cells of a table are mostly shorter.
    static constexpr double running_length = 7;
    /// A column has this many such lines, and they are more than half of those beside the gutter.
    static constexpr Index least_lines = 3;
    /// A first or last row that stands this far from the columns is a header or a footer.
    static constexpr double header_distance = 2.2;
};

/// The lines from `first` up to `end` stand on either side of `x`, or are an inset that both sides flow around.
struct Gutter {
    double x = 0;
    std::size_t first = 0;
    std::size_t end = 0;
    Index strength = 0;

    [[nodiscard]] bool is_crossed_by(const LinePlace& place) const {
        return place.left < x - place.height / 2 && place.right > x + place.height / 2;
    }

    [[nodiscard]] bool has_on_left(const LinePlace& place) const { return place.left + place.right < 2 * x; }
};

/// Takes lines from top to bottom.
class GutterSearch {
public:
    explicit GutterSearch(std::span<const LinePlace> places) : places_(places) {}

    /// The gutter with the most running text on its weaker side.
    [[nodiscard]] std::optional<Gutter> best() const {
        Gutter best;
        for (const double x : candidates()) {
            for (Gutter gutter{x}; gutter.first < places_.size(); gutter.first = gutter.end + 1) {
                gutter.end = gutter.first;
                while (gutter.end < places_.size() && !ends(gutter, gutter.end)) {
                    ++gutter.end;
                }
                gutter.strength = strength_of(gutter);
                best = gutter.strength > best.strength ? gutter : best;
            }
        }
        return best.strength >= GutterPolicy::least_lines ? std::optional(without_header_and_footer(best))
                                                          : std::nullopt;
    }

private:
    static bool is_running(const LinePlace& place) {
        return place.right - place.left >= GutterPolicy::running_length * place.height;
    }

    /// Where running lines start, rounded so that a long page has no more candidates than a short one.
    [[nodiscard]] std::set<double> candidates() const {
        std::set<double> starts;
        for (const LinePlace& place : places_) {
            if (is_running(place)) {
                const double step = std::exp2(std::floor(std::log2((std::max)(place.height, 2.0) / 2)));
                starts.insert(step * std::floor(place.left / step));
            }
        }
        return starts;
    }

    /// The first and the end of the lines whose middles lie within a height of that one's.
    [[nodiscard]] std::span<const LinePlace> around(const LinePlace& place) const {
        const auto first = std::ranges::lower_bound(places_, place.middle - place.height, {}, &LinePlace::middle);
        return {first, std::ranges::upper_bound(places_, place.middle + place.height, {}, &LinePlace::middle)};
    }

    /// A line across the gutter ends the columns, unless they go on at both of its sides.
    [[nodiscard]] bool ends(const Gutter& gutter, std::size_t index) const {
        const LinePlace& place = places_[index];
        if (!gutter.is_crossed_by(place)) {
            return false;
        }
        const auto others = around(place);
        return std::ranges::none_of(others, [&](const LinePlace& other) { return other.right < place.left; }) ||
               std::ranges::none_of(others, [&](const LinePlace& other) { return other.left > place.right; });
    }

    /// Only lines that have another across the gutter count.
    [[nodiscard]] Index strength_of(const Gutter& gutter) const {
        std::array<Index, 2> running{};
        std::array<Index, 2> all{};
        for (const LinePlace& place : places_.subspan(gutter.first, gutter.end - gutter.first)) {
            const bool is_left = gutter.has_on_left(place);
            if (!gutter.is_crossed_by(place) && std::ranges::any_of(around(place), [&](const LinePlace& other) {
                    return gutter.has_on_left(other) != is_left;
                })) {
                running[is_left ? 0 : 1] += is_running(place) ? 1 : 0;
                all[is_left ? 0 : 1] += 1;
            }
        }
        return 2 * running[0] > all[0] && 2 * running[1] > all[1] ? (std::min)(running[0], running[1]) : 0;
    }

    [[nodiscard]] Gutter without_header_and_footer(const Gutter& whole) const {
        const auto stand_apart = [&](std::size_t upper) {
            const LinePlace& lower = places_[upper + 1];
            return lower.middle - places_[upper].middle >
                   GutterPolicy::header_distance * (std::min)(lower.height, places_[upper].height);
        };
        std::size_t top = whole.first;
        std::size_t bottom = whole.end - 1;
        while (top < bottom && places_[top + 1].shares_row(places_[whole.first])) {
            ++top;
        }
        while (bottom > top && places_[bottom - 1].shares_row(places_[whole.end - 1])) {
            --bottom;
        }
        if (bottom <= top + 1) {
            return whole;
        }
        const bool has_header = stand_apart(top) && !stand_apart(top + 1) && top + 3 < bottom && !stand_apart(top + 2);
        const bool has_footer =
            stand_apart(bottom - 1) && top + 3 < bottom && !stand_apart(bottom - 2) && !stand_apart(bottom - 3);
        return {whole.x, has_header ? top + 1 : whole.first, has_footer ? bottom : whole.end};
    }

    std::span<const LinePlace> places_;
};

}  // namespace runeline::detail
