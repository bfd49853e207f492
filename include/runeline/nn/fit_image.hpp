// Turns a picture into the input of a network whose size is fixed.
#pragma once

#include "runeline/ops/preprocessing.hpp"

namespace runeline {

/// Squeezes a picture into `target`, a dense [channels, height, width], for a network whose input has a fixed size.
/// Of `preprocessing`, the height, the widths and the trimming are not used.
/// @throws InvalidInput if the picture is empty, the target has another layout, or the mean or deviation is unusable.
void fit_image(const ImageView& image, const Preprocessing& preprocessing, const View<float>& target);

}  // namespace runeline

#ifndef RUNELINE_COMPILED
#include "runeline/nn/detail/fit_image.ipp"
#endif
