// Operations that only move elements.
#pragma once

#include <string_view>

#include "runeline/ops/elementwise.hpp"

namespace runeline::ops {

/// Turns an image's columns into frames, or the whole image into a vector. Features come in PyTorch's order, with
/// the channel slowest.
struct Unfolding {
    static constexpr std::string_view type = "unfold";

    bool keeps_columns = true;

    static constexpr Traits traits() { return {}; }

    template <class Visitor>
    void fields(Visitor&& visit) {
        visit("keeps_columns", keeps_columns);
    }
};

RUNELINE_COLD inline void check(const Unfolding& unfolding, InputTypes inputs) {
    const ValueType& input = inputs[0];
    require(input.kind == Kind::image && !input.strided, unfolding.keeps_columns ? "Columns" : "Flatten",
            " needs an image, got ", kind_text(input.kind));
    require(unfolding.keeps_columns || input.fixed_width,
            "Flatten needs a fixed width; give one in Input::image(channels, height, width)");
    require_extent("the number of features", input.shape.c * input.shape.h);
}

inline Shape output_shape(const Unfolding& unfolding, const InputShapes& inputs) {
    const Shape& input = inputs[0];
    if (unfolding.keeps_columns) {
        return {input.n, input.c * input.h, 1, input.w};
    }
    return {input.n, input.c * input.h * input.w, 1, 1};
}

inline Kind output_kind(const Unfolding& unfolding, Kind /*input*/) {
    return unfolding.keeps_columns ? Kind::sequence : Kind::vector;
}

/// The strides that show the unfolded tensor's memory with the axes [N, C, H, W] of the image that it came from.
inline Extents unfolded_strides(const Unfolding& unfolding, const Shape& image) {
    const auto [n, c, h, w] = image;
    return unfolding.keeps_columns ? Extents{c * h * w, h, 1, c * h} : Extents{c * h * w, h * w, w, 1};
}

/// Turns an image into a vector with the channel fastest, which is how it lies in memory already.
struct PixelFlattening {
    static constexpr std::string_view type = "flatten_pixels";

    static constexpr Traits traits() { return {1, true, false, false}; }

    template <class Visitor>
    void fields(Visitor&& /*visit*/) {}
};

inline void check(const PixelFlattening& /*flattening*/, InputTypes inputs) {
    check(Unfolding{false}, inputs);
}

inline Shape output_shape(const PixelFlattening& /*flattening*/, const InputShapes& inputs) {
    return output_shape(Unfolding{false}, inputs);
}

inline Kind output_kind(const PixelFlattening& /*flattening*/, Kind /*input*/) {
    return Kind::vector;
}

/// Joins any number of inputs along the channels. An input with no data has been written into the output by the layer
/// that made it.
struct Concatenation {
    static constexpr std::string_view type = "concatenate";

    static constexpr Traits traits() { return {Traits::variadic}; }

    template <class Visitor>
    void fields(Visitor&& /*visit*/) {}
};

RUNELINE_COLD inline void check(const Concatenation& /*concatenation*/, InputTypes inputs) {
    const ValueType& first = inputs[0];
    for (const ValueType& input : inputs) {
        require(first.strided || input.strided || (input.kind == first.kind && input.shape.h == first.shape.h),
                "cannot join ", kind_text(first.kind), " of height ", first.shape.h, " to ", kind_text(input.kind),
                " of height ", input.shape.h);
    }
}

inline void check_shapes(const Concatenation& /*concatenation*/, const InputShapes& inputs) {
    check_equal_pixels(inputs);
}

inline Shape output_shape(const Concatenation& /*concatenation*/, const InputShapes& inputs) {
    Shape joined = inputs[0];
    for (const Shape& input : inputs.shapes.subspan(1)) {
        joined.c += input.c;
    }
    return joined;
}

}  // namespace runeline::ops
