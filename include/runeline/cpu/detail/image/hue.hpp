// Makes text legible to a network that sees grey, where it differs from its ground in hue alone.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "runeline/ops/preprocessing.hpp"

namespace runeline::detail {

struct HuePolicy {
    /// Luma serves unless it shows less than this share of what a grey picture of the same spread would.
    static constexpr double most_luma_share = 0.25;
    /// Colours that spread less are noise.
    static constexpr double least_variance = 16;
};

/// The picture along the axis in which its colours differ most. None if luma serves, or `preprocessing` does not
/// isolate grey ink.
/// @throws InvalidInput if the picture is empty.
std::optional<Image> grey_by_hue(const ImageView& image, const Preprocessing& preprocessing);

/// Points each view that needs it at `grey_by_hue`'s picture, and returns those pictures.
std::vector<Image> show_hues(std::span<ImageView> images, const Preprocessing& preprocessing);

}  // namespace runeline::detail

#ifndef RUNELINE_COMPILED
#include "runeline/cpu/detail/image/hue.ipp"
#endif
