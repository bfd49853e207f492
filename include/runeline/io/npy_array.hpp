// An array of floats that owns its values.
#pragma once

#include <vector>

#include "runeline/core/view.hpp"

namespace runeline {

/// An array as floats, such as a .npy file holds.
struct NpyArray {
    std::vector<float> values;
    Extents extents;
    /// In elements: row-major, or column-major for a file in Fortran order.
    Extents strides;

    /// A view that lasts until the values are resized or destroyed.
    [[nodiscard]] View<const float> view() const { return {values.data(), extents, strides}; }
};

}  // namespace runeline
