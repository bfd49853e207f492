// Measures, turns and orders text boxes. The definitions come with text_box.hpp.
#pragma once

#include <span>

#include "runeline/core/image.hpp"
#include "runeline/core/outline.hpp"

namespace runeline::detail {

double distance_between(const Point& one, const Point& other);

Point point_between(const Point& from, const Point& to, double fraction);

double width_of(const TextBox& box);

double height_of(const TextBox& box);

/// Whether it is at least 1.5 times as high as wide.
bool is_vertical(const TextBox& box);

/// The part between two fractions of its width.
TextBox part_of(const TextBox& box, double from, double to);

TextBox outline_of(const Box& box);

/// The pixels of a picture of that size that hold all the boxes.
Box bounds_of(std::span<const TextBox> boxes, Index width, Index height);

/// @throws InvalidInput if the picture is empty, or a corner is far outside it.
void check_box(const TextBox& box, const ImageView& image);

/// The box's pixels, with its first corner at the top left. A side of 0 is the box's own.
Image cut_out(const ImageView& image, const TextBox& box, Index width = 0, Index height = 0);

void turn_upside_down(Image& image);

/// The median slope of the boxes that are wider than high, in radians. The boxes of single words lean this way and that
/// with their letters' shapes, so it is 0 unless three in four lean the same way.
double skew_of(std::span<const TextBox> boxes);

/// Sorts rows from top to bottom and each from left to right, along the page's own skew. Columns are not told apart.
void sort_in_reading_order(std::span<TextBox> boxes);

}  // namespace runeline::detail
