// Random distortions that make a few labelled lines stand for many.
#pragma once

#include "runeline/core/image.hpp"
#include "runeline/core/random.hpp"

namespace runeline {

/// The kinds of random distortion that `augment` applies.
enum class Augmentation {
    none,
    /// New margins, a stretch, a slant, a wandering baseline and spacing, stroke weight and grain.
    scan,
    /// All that `scan` does, and a tilt, perspective, uneven light, a colour cast, blur and more noise.
    photo,
    /// Only a move by a few pixels, for pictures in a fixed frame, where the text's size has a meaning.
    shift
};

/// A distorted copy of the picture of a line, whose size may differ somewhat. The same key gives the same copy.
/// @throws InvalidInput if the image is empty.
Image augment(const ImageView& image, RandomKey key, Augmentation kind = Augmentation::scan);

}  // namespace runeline

#ifndef RUNELINE_COMPILED
#include "runeline/data/detail/augmentation.ipp"
#endif
