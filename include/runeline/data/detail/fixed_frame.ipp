// Samples the sizes and the colours of a set's pictures.
#pragma once

#include <set>
#include <utility>

#include "runeline/data/detail/distortions.hpp"
#include "runeline/data/fixed_frame.hpp"

namespace runeline {
namespace detail {

inline constexpr Index set_looks = 32;

/// Calls `visit(image)` for at most `set_looks` readable pictures from all over the set.
template <class Visit>
void look_at(const LabelledSet& set, const Visit& visit) {
    const Index looks = (std::min)(set_looks, set.size());
    for (Index look = 0; look < looks; ++look) {
        try {
            visit(set.image(look * set.size() / looks));
        } catch (const FileError&) {
            continue;
        }
    }
}

/// Whether its ground is coloured or dark, as paper is not.
inline bool looks_photographed(const ImageView& image) {
    const std::array<float, 3> ground = edge_colour(image);
    const auto [least, most] = std::minmax_element(ground.begin(), ground.begin() + channels_of(image.format));
    return *most < 150 || *most - *least > 30;
}

}  // namespace detail

RUNELINE_API bool is_in_fixed_frame(const LabelledSet& set) {
    std::set<std::pair<Index, Index>> sizes;
    detail::look_at(set, [&](const Image& image) { sizes.emplace(image.width, image.height); });
    return set.size() >= detail::set_looks && sizes.size() == 1;
}

RUNELINE_API Augmentation augmentation_for(const LabelledSet& set) {
    constexpr Index large_set = 8000;
    if (set.size() > large_set) {
        return is_in_fixed_frame(set) ? Augmentation::shift : Augmentation::scan;
    }
    Index lead = 0;
    detail::look_at(set, [&](const Image& image) { lead += detail::looks_photographed(image) ? 1 : -1; });
    return lead > 0 ? Augmentation::photo : Augmentation::scan;
}

}  // namespace runeline
