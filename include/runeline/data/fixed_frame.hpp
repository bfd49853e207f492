// Tells captchas, plates and meters from lines that were cut out of pages.
#pragma once

#include "runeline/data/augmentation.hpp"
#include "runeline/data/labelled_set.hpp"

namespace runeline {

/// Whether a set's pictures all have one size, as those do that were cut by a fixed frame. There the text's size and
/// place tell `o` from `O`. It looks at 32 pictures from all over the set, and passes over unreadable ones. A smaller
/// set is taken to have no such frame.
bool is_in_fixed_frame(const LabelledSet& set);

/// The augmentation that suits a set: `shift` for more than 8,000 pictures in a fixed frame, `photo` for fewer that
/// mostly have a coloured or dark ground, and otherwise `scan`. A small set needs the variety of stronger distortions
/// more than its text's exact size.
Augmentation augmentation_for(const LabelledSet& set);

}  // namespace runeline

#ifndef RUNELINE_COMPILED
#include "runeline/data/detail/fixed_frame.ipp"
#endif
