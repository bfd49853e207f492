// Encodes an image through libpng.
#pragma once

#include "runeline/io/detail/image/png.hpp"
#include "runeline/io/png.hpp"

namespace runeline {

RUNELINE_API std::string to_png(const ImageView& image) {
    return detail::encode_png(image);
}

}  // namespace runeline
