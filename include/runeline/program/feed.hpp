// An input of a model that has several, or whose elements are not floats.
#pragma once

#include <string>

#include "runeline/core/data_type.hpp"
#include "runeline/core/shape.hpp"
#include "runeline/core/view.hpp"

namespace runeline {

/// A view of host memory with any element type and any strides. The memory must last for the call that it is fed to.
struct Feed {
    template <class T>
    Feed(const View<T>& view)  // NOLINT(google-explicit-constructor): a list of views is a list of feeds.
        : data(view.data()),
          type(data_type_of<std::remove_const_t<T>>()),
          extents(view.extents()),
          strides(view.strides()) {}

    const void* data;
    DataType type;
    Extents extents;
    Extents strides;
};

/// One of the inputs that a model takes at each call.
struct ModelInput {
    std::string name;
    /// Inputs of all floating types are held as `float32`.
    DataType type = DataType::float32;
    /// An input of 4, 3 or 2 axes is an image, a sequence or a vector. Any other is held as a vector, [first axis,
    /// rest].
    Input form;
    /// The extent of the first axis, or 0 if any will do.
    Index batch = 0;
};

}  // namespace runeline
