// Tells which way up a page's lines are, by reading a few of them both ways.
#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include "runeline/models/detail/pages/line_or_page.hpp"

namespace runeline::detail {

struct OrientationPolicy {
    /// The longest lines are tried, each up to this many times its height.
    static constexpr std::size_t lines = 3;
    static constexpr double most_length = 12;
    /// With this confidence per character they are not tried the other way.
    static constexpr double sure_confidence = 0.97;
    /// Some words read well both ways, so the other way must give this many times the evidence.
    static constexpr double turned_handicap = 1.3;
    /// It must also be legible: text that is upside down reads with less confidence per character than this.
    static constexpr double least_turned_confidence = 0.85;
};

/// A box that is about square runs as most of the text does.
inline void mark_vertical_lines(std::vector<FoundLine>& lines) {
    double excess_height = 0;
    for (const FoundLine& line : lines) {
        excess_height += height_of(line.box) - width_of(line.box);
    }
    for (FoundLine& line : lines) {
        line.vertical = excess_height > 0 && lines.size() > 1 ? width_of(line.box) < 1.5 * height_of(line.box)
                                                              : is_vertical(line.box);
    }
}

inline bool are_upside_down(const ImageView& picture, std::vector<TextBox> outlines,
                            const PageReader::ReadLines& read) {
    std::ranges::stable_sort(outlines, std::greater(), width_of);
    outlines.resize((std::min)(outlines.size(), OrientationPolicy::lines));
    std::vector<Image> crops;
    crops.reserve(outlines.size());
    for (const TextBox& outline : outlines) {
        const double share = OrientationPolicy::most_length * height_of(outline) / (width_of(outline) + 1);
        crops.push_back(cut_out(picture, part_of(outline, 0, (std::min)(share, 1.0))));
    }
    bool is_sure = true;
    bool is_legible = false;
    const auto evidence = [&] {
        double sum = 0;
        is_legible = false;
        for (const Reading& reading : read(std::vector<ImageView>(crops.begin(), crops.end()))) {
            sum += evidence_of(free_reading(reading));
            const double confidence = confidence_per_character(free_reading(reading));
            is_sure = is_sure && confidence >= OrientationPolicy::sure_confidence;
            is_legible = is_legible || confidence >= OrientationPolicy::least_turned_confidence;
        }
        return sum;
    };
    const double upright = crops.empty() ? 0 : evidence();
    std::ranges::for_each(crops, turn_upside_down);
    return !is_sure && evidence() > OrientationPolicy::turned_handicap * upright + 1 && is_legible;
}

/// A line for each box, not yet read. The level ones are all the same way up, and so are the vertical ones.
inline std::vector<FoundLine> oriented_lines(const ImageView& picture, std::span<const TextBox> boxes,
                                             const PageReader::ReadLines& read) {
    std::vector<FoundLine> lines = unread_lines(picture, boxes);
    mark_vertical_lines(lines);
    for (const bool vertical : {false, true}) {
        std::vector<TextBox> outlines;
        for (const FoundLine& line : lines) {
            outlines.insert(outlines.end(), line.vertical == vertical ? 1 : 0, line.outline());
        }
        const bool turned = are_upside_down(picture, std::move(outlines), read);
        for (FoundLine& line : lines) {
            line.upside_down = line.vertical == vertical ? turned : line.upside_down;
        }
    }
    return lines;
}

}  // namespace runeline::detail
