// What the parts of the extension module share. The Python files beside it are the interface; this is private to them.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/array.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/shared_ptr.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include "runeline/core/half.hpp"
#include "runeline/core/view.hpp"
#include "runeline/text/alphabet.hpp"

namespace bindings {

namespace nb = nanobind;
namespace rl = runeline;

using Array = nb::ndarray<nb::ro, nb::device::cpu>;
using Lengths = std::vector<std::int32_t>;
using SharedAlphabet = std::shared_ptr<const rl::Alphabet>;
using Unlocked = nb::call_guard<nb::gil_scoped_release>;

template <class T, class AnyArray>
rl::View<const T> view_of(const AnyArray& array) {
    return {static_cast<const T*>(array.data()), rl::Extents(std::span(array.shape_ptr(), array.ndim())),
            rl::Extents(std::span(array.stride_ptr(), array.ndim()))};
}

/// Calls `work` with a view of the array in its own type.
template <class Work>
auto with_view(const Array& scores, const Work& work) {
    if (scores.dtype().bits == 32 && scores.dtype() == nb::dtype<float>()) {
        return work(view_of<float>(scores));
    }
    const auto code = static_cast<nb::dlpack::dtype_code>(scores.dtype().code);
    const bool is_bfloat = code == nb::dlpack::dtype_code::Bfloat;
    rl::require(scores.dtype().bits == 16 && (is_bfloat || code == nb::dlpack::dtype_code::Float),
                "scores must be float32, float16 or bfloat16");
    return is_bfloat ? work(view_of<rl::BFloat16>(scores)) : work(view_of<rl::Half>(scores));
}

/// Returns `work()`, and lets other Python threads run meanwhile.
template <class Work>
auto unlocked(const Work& work) {
    const nb::gil_scoped_release released;
    return work();
}

void bind_text(nb::module_& module);
void bind_search(nb::module_& module);
void bind_reading(nb::module_& module);

}  // namespace bindings
