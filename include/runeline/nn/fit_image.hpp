// Turns a picture into the input of a network whose size is fixed.
#pragma once

#include "runeline/cpu/line_image.hpp"

namespace runeline {

/// Squeezes a picture into `target`, a dense [channels, height, width], for a network whose input has a fixed size.
/// Of `preprocessing`, the height, the widths and the trimming are not used.
/// @throws InvalidInput if the picture is empty, the target has another layout, or the mean or deviation is unusable.
inline void fit_image(const ImageView& image, const Preprocessing& preprocessing, const View<float>& target) {
    detail::check_image(image);
    detail::check_levels(preprocessing);
    detail::require(target.rank() == 3 && target.extent(0) == channels_of(preprocessing.format) &&
                        target.stride(2) == 1 && target.extents().elements() > 0,
                    "the target must be [", channels_of(preprocessing.format),
                    ", height, width], with adjacent columns");
    detail::LinePreparer().prepare(image, preprocessing, target);
}

}  // namespace runeline
