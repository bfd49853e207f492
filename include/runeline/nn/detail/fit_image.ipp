// Checks a picture and its target, and scales the one into the other.
#pragma once

#include "runeline/cpu/detail/image/line_image.hpp"
#include "runeline/nn/fit_image.hpp"

namespace runeline {

RUNELINE_API void fit_image(const ImageView& image, const Preprocessing& preprocessing, const View<float>& target) {
    detail::check_image(image);
    detail::check_levels(preprocessing);
    require(target.rank() == 3 && target.extent(0) == channels_of(preprocessing.format) && target.stride(2) == 1 &&
                target.extents().elements() > 0,
            "the target must be [", channels_of(preprocessing.format), ", height, width], with adjacent columns");
    detail::LinePreparer().prepare(image, preprocessing, target);
}

}  // namespace runeline
