// Encodes images as PNG in memory.
#pragma once

#include <string>

#include "runeline/core/image.hpp"

namespace runeline {

/// The bytes of a PNG file that holds `image`.
/// @throws InvalidInput if the image is empty or has more than `max_image_pixels`.
std::string to_png(const ImageView& image);

}  // namespace runeline

#ifndef RUNELINE_COMPILED
#include "runeline/io/detail/image/to_png.ipp"
#endif
