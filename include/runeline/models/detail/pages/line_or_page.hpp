// Weighs the reading of a picture as one line against its reading as a page.
#pragma once

#include <algorithm>
#include <cmath>

#include "runeline/cpu/detail/image/line_image.hpp"
#include "runeline/models/page_reader.hpp"

namespace runeline::detail {

struct LineOrPagePolicy {
    /// Fewer rows of pixels cannot hold two lines.
    static constexpr Index least_page_height = 18;
    /// A picture of more rows is surely one line only if it is also this many times as wide as high.
    static constexpr Index usual_line_height = 72;
    static constexpr Index long_aspect = 6;
    /// Per character. Several lines that are read as one give less, or few characters for their width.
    static constexpr double sure_confidence = 0.85;
    static constexpr double least_characters_per_height = 0.4;
    /// A page must give this many times the evidence of a line whose picture its boxes fill.
    static constexpr double page_handicap = 1.3;
};

/// What the recogniser saw, whether or not it met a constraint.
inline Reading free_reading(const Reading& reading) {
    return reading.unconstrained ? Reading{reading.unconstrained->text, reading.unconstrained->confidence}
                                 : Reading{reading.text, reading.confidence};
}

inline void move_positions(Reading& reading, double scale, double shift) {
    for (std::vector<PlacedText>* parts : {&reading.characters, &reading.words}) {
        for (PlacedText& part : *parts) {
            part.left = part.left * scale + shift;
            part.right = part.right * scale + shift;
        }
    }
}

inline double character_count(const Reading& reading) {
    const std::u32string text = decode_utf8(reading.text);
    return static_cast<double>(count_of(text) - std::ranges::count(text, U' '));
}

/// The number of characters, each discounted steeply by the doubt about it.
inline double evidence_of(const Reading& reading) {
    return character_count(reading) * std::pow(confidence_per_character(reading), 4);
}

/// A line that the picture's top or bottom cuts does not count: it is the neighbour of one that was cropped.
inline double evidence_of(const Page& page) {
    double sum = 0;
    for (const FoundLine& line : page.lines) {
        const double middle = point_between(line.box.corners[0], line.box.corners[2], 0.5).y;
        const double room = (std::min)(middle, static_cast<double>(page.height) - middle);
        sum += page.is_one_line || room > 0.3 * height_of(line.box) ? evidence_of(line.reading) : 0;
    }
    return sum;
}

inline bool is_surely_one_line(const ImageView& picture, const Reading& reading) {
    using Policy = LineOrPagePolicy;
    if (picture.height < Policy::least_page_height) {
        return true;
    }
    const Reading seen = free_reading(reading);
    const double aspect = static_cast<double>(picture.width) / static_cast<double>(picture.height);
    return (picture.height <= Policy::usual_line_height || picture.width >= Policy::long_aspect * picture.height) &&
           confidence_per_character(seen) >= Policy::sure_confidence &&
           character_count(seen) >= Policy::least_characters_per_height * aspect && count_text_bands(picture) <= 1;
}

inline bool reads_better_as_page(const Page& page, const Page& line) {
    const bool is_filled = std::ranges::any_of(page.lines, [&](const FoundLine& found) {
        return 3 * height_of(found.box) > static_cast<double>(page.height);
    });
    return evidence_of(page) > (is_filled ? LineOrPagePolicy::page_handicap : 0.8) * evidence_of(line);
}

}  // namespace runeline::detail
