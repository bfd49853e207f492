// Reads and weighs a picture's lines, and orders its rows by the direction of their text.
#pragma once

#include <algorithm>
#include <cmath>
#include <string>
#include <vector>

#include "runeline/io/detail/text/bidi.hpp"
#include "runeline/models/picture_reading.hpp"

namespace runeline {

RUNELINE_API TextBox FoundLine::outline() const {
    TextBox turned = box;
    std::rotate(turned.corners.begin(), turned.corners.begin() + (vertical ? 1 : 0) + (upside_down ? 2 : 0),
                turned.corners.end());
    return turned;
}

RUNELINE_API TextBox FoundLine::outline_of(const PlacedText& part) const {
    const double columns = (std::max)(std::floor(detail::width_of(outline())), 1.0);
    return detail::part_of(outline(), part.left / columns, part.right / columns);
}

namespace detail {

/// Whether the next box's centre lies to the right, and on the same line when that is followed along its slope.
inline bool goes_on_to_the_right(const TextBox& box, const TextBox& next) {
    const Point from = point_between(box.corners[0], box.corners[2], 0.5);
    const Point to = point_between(next.corners[0], next.corners[2], 0.5);
    const double slope = std::atan2(box.corners[1].y - box.corners[0].y, box.corners[1].x - box.corners[0].x);
    const double aside = (to.y - from.y) * std::cos(slope) - (to.x - from.x) * std::sin(slope);
    return to.x > from.x && 2 * std::abs(aside) <= (std::min)(height_of(box), height_of(next));
}

RUNELINE_API double confidence_per_character(const Reading& reading) {
    if (reading.text.find_first_not_of(' ') == std::string::npos) {
        return 0;
    }
    return std::pow(reading.confidence, 1 / static_cast<double>(decode_utf8(reading.text).size()));
}

RUNELINE_API void order_rows_by_direction(std::vector<FoundLine>& lines) {
    for (auto first = lines.begin(); first != lines.end();) {
        auto end = first + 1;
        std::u32string text = decode_utf8(first->reading.text);
        for (; end != lines.end() && goes_on_to_the_right(end[-1].box, end->box); ++end) {
            text += U' ' + decode_utf8(end->reading.text);
        }
        if (const WordDirections words(text); words.from_right > 0 && words.from_right >= words.from_left) {
            std::reverse(first, end);
        }
        first = end;
    }
}

RUNELINE_API std::vector<FoundLine> unread_lines(const ImageView& picture, std::span<const TextBox> boxes) {
    std::vector<FoundLine> lines;
    lines.reserve(boxes.size());
    for (const TextBox& box : boxes) {
        check_box(box, picture);
        lines.push_back({box, {}, false, is_vertical(box)});
    }
    return lines;
}

RUNELINE_API void read_lines_of(const ImageView& picture, std::vector<FoundLine>& lines,
                                const std::function<std::vector<Reading>(std::span<const ImageView>)>& read,
                                const PictureOptions& options) {
    constexpr std::size_t lines_at_once = 6;
    for (std::size_t first = 0; first < lines.size(); first += lines_at_once) {
        const auto some = std::span(lines).subspan(first, (std::min)(lines_at_once, lines.size() - first));
        std::vector<Image> crops;
        std::vector<bool> in_doubt;
        for (const FoundLine& line : some) {
            crops.push_back(cut_out(picture, line.outline()));
            in_doubt.push_back(options.upside_down && options.upside_down(crops.back()) > 0.9);
            if (in_doubt.back()) {
                turn_upside_down(crops.emplace_back(Image(crops.back())));
            }
        }
        const std::vector<Reading> readings = read(std::vector<ImageView>(crops.begin(), crops.end()));
        for (std::size_t index = 0, next = 0; index < some.size(); ++index) {
            const Reading& upright = readings.at(next++);
            const Reading& turned = in_doubt[index] ? readings.at(next++) : upright;
            const bool turns = confidence_per_character(turned) > confidence_per_character(upright);
            some[index].reading = turns ? turned : upright;
            some[index].upside_down = some[index].upside_down != turns;
        }
    }
    std::erase_if(lines, [&](const FoundLine& line) {
        const double confidence = confidence_per_character(line.reading);
        return confidence == 0 || confidence < options.min_confidence;
    });
}

}  // namespace detail
}  // namespace runeline
