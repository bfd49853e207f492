// Reads the lines that have been found in a whole picture.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "runeline/models/detail/box_geometry.hpp"
#include "runeline/models/reading.hpp"
#include "runeline/models/text_box.hpp"

namespace runeline {

/// One line of a picture: where it lies, and what it says.
struct FoundLine {
    TextBox box;
    /// Its positions are columns of the rectified line.
    Reading reading;
    /// Whether it was turned by half a turn to be read.
    bool upside_down = false;
    /// Whether it was first turned left by a quarter.
    bool vertical = false;
    /// Its block and its row among those of the page, from 0, as a `PageReader` numbers them.
    Index block = 0;
    Index row = 0;

    /// Its box, with the corners clockwise from the top left of its text.
    [[nodiscard]] TextBox outline() const;

    /// The same for one of its words or characters.
    [[nodiscard]] TextBox outline_of(const PlacedText& part) const;
};

/// The settings of `read_boxes`.
struct PictureOptions {
    /// A box with no text is left out, and so is one whose geometric mean confidence per character is less.
    double min_confidence = 0.5;
    /// Gives the probability that a line is upside down, as `std::ref` of a `DirectionClassifier` does. Such
    /// classifiers misjudge long lines, so where it gives more than 0.9 the line is read both ways, and the more
    /// confident reading is kept.
    std::function<double(const ImageView&)> upside_down = {};
};

namespace detail {

/// The geometric mean over its characters, or 0 if it has none but spaces.
double confidence_per_character(const Reading& reading);

/// Reverses each row of boxes whose text runs from the right.
void order_rows_by_direction(std::vector<FoundLine>& lines);

/// @throws InvalidInput as `rectify` does.
std::vector<FoundLine> unread_lines(const ImageView& picture, std::span<const TextBox> boxes);

/// Reads the lines a few at a time, so that their pictures take little memory, and removes those without text.
void read_lines_of(const ImageView& picture, std::vector<FoundLine>& lines,
                   const std::function<std::vector<Reading>(std::span<const ImageView>)>& read,
                   const PictureOptions& options);

}  // namespace detail

/// Reads the line in each box of a picture. It keeps the order of `boxes`, which a `TextFinder` gives, but starts a row
/// of right-to-left text at its right.
/// @param read a `Recognizer`, or anything else that turns a `std::span<const ImageView>` into a reading for each.
/// @throws InvalidInput as `rectify` does.
template <class Read>
std::vector<FoundLine> read_boxes(const ImageView& picture, std::span<const TextBox> boxes, Read&& read,
                                  const PictureOptions& options = {}) {
    std::vector<FoundLine> lines = detail::unread_lines(picture, boxes);
    detail::read_lines_of(picture, lines, std::ref(read), options);
    detail::order_rows_by_direction(lines);
    return lines;
}

}  // namespace runeline

#ifndef RUNELINE_COMPILED
#include "runeline/models/detail/picture_reading.ipp"
#endif
