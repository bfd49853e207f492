// Reads the rows of a plate or a label as one line, so that one pattern can span them.
#pragma once

#include <algorithm>
#include <vector>

#include "runeline/models/detail/pages/line_or_page.hpp"

namespace runeline::detail {

inline constexpr std::size_t most_stacked_boxes = 4;

/// The boxes at one height, side by side in their order.
inline Image side_by_side(const ImageView& picture, std::span<const TextBox> boxes) {
    double height = 1;
    for (const TextBox& box : boxes) {
        height = (std::max)(height, height_of(box));
    }
    std::vector<Image> parts;
    Index width = 0;
    for (const TextBox& box : boxes) {
        const double length = width_of(box) * height / (std::max)(height_of(box), height / 8);
        parts.push_back(cut_out(picture, box, 1 + static_cast<Index>(length), static_cast<Index>(height)));
        width += parts.back().width;
    }
    Image joined = Image::filled(width, parts[0].height, picture.format);
    for (Index y = 0; y < joined.height; ++y) {
        std::uint8_t* target = joined.row(y);
        for (Image& part : parts) {
            target = std::copy_n(part.row(y), part.width * channels_of(part.format), target);
        }
    }
    return joined;
}

/// Its box holds all the boxes, and its positions are scaled to that box's width.
inline FoundLine read_stacked(const ImageView& picture, std::span<const TextBox> boxes,
                              const PageReader::ReadLines& read) {
    const Image joined = side_by_side(picture, boxes);
    const Box hull = bounds_of(boxes, picture.width, picture.height);
    FoundLine line{outline_of(hull), read(std::vector<ImageView>{joined}).at(0)};
    move_positions(line.reading, static_cast<double>(hull.width) / static_cast<double>(joined.width), 0);
    return line;
}

}  // namespace runeline::detail
