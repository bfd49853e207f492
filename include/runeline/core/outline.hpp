// Places in a picture that need not follow its rows and columns.
#pragma once

#include <array>

namespace runeline {

/// A position in pixels, from the centre of the top left one.
struct Point {
    double x = 0;
    double y = 0;
};

/// The four-sided outline of a line of text.
struct TextBox {
    /// Clockwise from the top left.
    std::array<Point, 4> corners;
    /// The detector's mean probability inside.
    double score = 0;
};

}  // namespace runeline
