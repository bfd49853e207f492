// Cuts a page at its gutters, and reads what is left row by row.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <vector>

#include "runeline/io/detail/text/bidi.hpp"
#include "runeline/models/detail/pages/gutters.hpp"
#include "runeline/models/page_layout.hpp"

namespace runeline {
namespace detail {

/// The angle in which most of the text runs. Short boxes lean with their letters' shapes, so a skew counts only if
/// three quarters of the text lean the same way.
inline double direction_of(const std::vector<FoundLine>& lines) {
    constexpr double quarter_turn = std::numbers::pi / 2;
    std::array<double, 4> lengths{};
    std::vector<TextBox> level(lines.size());
    for (std::size_t index = 0; index < lines.size(); ++index) {
        const TextBox outline = lines[index].outline();
        const std::size_t turns = (lines[index].vertical ? 1U : 0U) + (lines[index].upside_down ? 2U : 0U);
        lengths[turns] += width_of(outline);
        level[index] = outline;
        for (std::size_t turn = 0; turn < turns; ++turn) {
            std::ranges::for_each(level[index].corners, [](Point& corner) { corner = {corner.y, -corner.x}; });
        }
    }
    return quarter_turn * static_cast<double>(std::ranges::max_element(lengths) - lengths.begin()) + skew_of(level);
}

/// From top to bottom.
inline std::vector<LinePlace> places_of(const std::vector<FoundLine>& lines) {
    const double direction = direction_of(lines);
    std::vector<LinePlace> places;
    places.reserve(lines.size());
    for (const FoundLine& line : lines) {
        LinePlace place{places.size(), HUGE_VAL, -HUGE_VAL, 0, height_of(line.outline())};
        for (const Point& corner : line.box.corners) {
            const double x = corner.x * std::cos(direction) + corner.y * std::sin(direction);
            place.left = (std::min)(place.left, x);
            place.right = (std::max)(place.right, x);
            place.middle += (corner.y * std::cos(direction) - corner.x * std::sin(direction)) / 4;
        }
        places.push_back(place);
    }
    std::ranges::stable_sort(places, {}, &LinePlace::middle);
    return places;
}

class PageLayout {
public:
    explicit PageLayout(const std::vector<FoundLine>& lines) : lines_(lines) {
        std::vector<std::vector<LinePlace>> pending{places_of(lines)};
        const bool starts_at_right = runs_from_right(pending[0]);
        while (!pending.empty()) {
            const std::vector<LinePlace> region = std::move(pending.back());
            pending.pop_back();
            if (const std::optional<Gutter> gutter = GutterSearch(region).best()) {
                const auto parts = cut(region, *gutter, starts_at_right);
                pending.insert(pending.end(), parts.rbegin(), parts.rend());
            } else {
                add_rows(region);
            }
        }
    }

    std::vector<FoundLine> ordered;

private:
    /// What is above the columns, the two columns, their insets, and what is below.
    static std::array<std::vector<LinePlace>, 5> cut(const std::vector<LinePlace>& region, const Gutter& gutter,
                                                     bool starts_at_right) {
        std::array<std::vector<LinePlace>, 5> parts;
        for (std::size_t index = 0; index < region.size(); ++index) {
            std::size_t part = gutter.has_on_left(region[index]) != starts_at_right ? 1 : 2;
            part = gutter.is_crossed_by(region[index]) ? 3 : part;
            parts[index < gutter.first ? 0 : (index < gutter.end ? part : 4)].push_back(region[index]);
        }
        return parts;
    }

    [[nodiscard]] bool runs_from_right(std::span<const LinePlace> places) const {
        std::u32string text;
        for (const LinePlace& place : places) {
            text += decode_utf8(lines_[place.line].reading.text) + U' ';
        }
        if (std::ranges::none_of(text, is_right_to_left)) {
            return false;
        }
        const WordDirections words(text);
        return words.from_right >= words.from_left;
    }

    /// An empty line's room between two rows starts a block.
    void add_rows(std::vector<LinePlace> region) {
        std::optional<LinePlace> above;
        for (auto first = region.begin(); first != region.end();) {
            const LinePlace start = *first;
            const auto end =
                std::find_if(first + 1, region.end(), [&](const auto& place) { return !place.shares_row(start); });
            const bool starts_block = !above || start.middle - above->middle > start.height + above->height;
            const Index block = ordered.empty() ? 0 : ordered.back().block + (starts_block ? 1 : 0);
            const Index row = ordered.empty() ? 0 : ordered.back().row + 1;
            std::ranges::sort(first, end, {}, &LinePlace::left);
            if (runs_from_right({first, end})) {
                std::reverse(first, end);
            }
            for (; first != end; ++first) {
                ordered.push_back(lines_[first->line]);
                ordered.back().block = block;
                ordered.back().row = row;
            }
            above = start;
        }
    }

    const std::vector<FoundLine>& lines_;
};

}  // namespace detail

RUNELINE_API void arrange_in_columns(std::vector<FoundLine>& lines) {
    lines = detail::PageLayout(lines).ordered;
}

}  // namespace runeline
