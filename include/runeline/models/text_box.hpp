// Where a line of text lies in a picture: cutting it out, ordering such boxes and drawing them.
#pragma once

#include <span>

#include "runeline/core/image.hpp"
#include "runeline/core/outline.hpp"

namespace runeline {

/// The box's pixels as a level line. A box at least 1.5 times as high as wide is vertical text, and is turned left.
/// @throws InvalidInput if the picture is empty, or a corner is far outside it.
Image rectify(const ImageView& image, TextBox box);

/// An RGB copy of the picture, with the boxes outlined in red.
/// @throws InvalidInput as `rectify` does.
Image draw_boxes(const ImageView& image, std::span<const TextBox> boxes);

}  // namespace runeline

#ifndef RUNELINE_COMPILED
#include "runeline/models/detail/text_box.ipp"
#endif
