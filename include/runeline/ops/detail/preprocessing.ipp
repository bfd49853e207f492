// Checks the settings of a line's preprocessing.
#pragma once

#include <algorithm>

#include "runeline/ops/preprocessing.hpp"

namespace runeline::detail {

RUNELINE_API void check_levels(const Preprocessing& preprocessing) {
    for (Index channel = 0; channel < channels_of(preprocessing.format); ++channel) {
        const float deviation = preprocessing.deviation[channel];
        require(deviation > 0, "the deviation must be positive, got ", deviation);
    }
    require(preprocessing.format != PixelFormat::grey ||
                (is_uniform(preprocessing.mean) && is_uniform(preprocessing.deviation)),
            "a grey input has one mean and one deviation, and three are given");
}

RUNELINE_API void check_preprocessing(const Preprocessing& preprocessing) {
    require(preprocessing.height >= 1 && preprocessing.height <= 1024, "the line height must be from 1 to 1024, got ",
            preprocessing.height);
    require(preprocessing.min_width >= 1 && preprocessing.min_width <= max_line_width,
            "the least line width must be from 1 to ", max_line_width, ", got ", preprocessing.min_width);
    require(preprocessing.pad_width >= 0 && preprocessing.pad_width <= max_line_width,
            "the padded line width must be from 0 to ", max_line_width, ", got ", preprocessing.pad_width);
    require(preprocessing.pad_step >= 1 && preprocessing.pad_step <= 1024,
            "the padding's step must be from 1 to 1024, got ", preprocessing.pad_step);
    const Index least = (std::max)(preprocessing.min_width, preprocessing.pad_width);
    require(
        preprocessing.max_width == 0 || (preprocessing.max_width >= least && preprocessing.max_width <= max_line_width),
        "the greatest line width must be from ", least, " to ", max_line_width, ", got ", preprocessing.max_width);
    check_levels(preprocessing);
}

}  // namespace runeline::detail
