// Convolution, of which a linear layer is the 1x1 case.
#pragma once

#include "runeline/ops/elementwise.hpp"
#include "runeline/ops/pooling.hpp"

namespace runeline::ops {

/// A convolution over two axes, with PyTorch's equations. Its parameters are the weight, [outputs, inputs / groups,
/// rows, columns], and the bias if it has one.
struct Convolution {
    static constexpr std::string_view type = "convolution";

    Index channels = 1;
    Window rows;
    Window columns;
    Index groups = 1;
    bool bias = true;
    /// Takes a sequence or a vector, and its weight has two axes.
    bool linear = false;
    /// The activation that fusion has moved here, for a kernel whose `Capabilities` allow one.
    Activation epilogue = {};
    /// The type of the packed filters, which the precision pass sets.
    DataType weight_type = DataType::float32;
    /// Whether it runs on a few rows at a time, which must not change a bit. For inference only.
    bool in_bands = false;
    /// The type to which the input and the filters are rounded, which the precision pass sets. Sums are floats.
    DataType operand_type = DataType::float32;
    /// Whether fusion has moved a pool here, for a kernel whose `Capabilities` allow one.
    bool pools = false;
    /// It is applied to the sums, before the bias and the epilogue. It `is_fusable`.
    Pooling pool = {};
    /// Takes a sequence, along whose frames its `columns` slide, and its weight has three axes.
    bool on_frames = false;

    static constexpr Traits traits() { return {1, false, true, false}; }

    [[nodiscard]] RUNELINE_HOST_DEVICE constexpr Index taps() const { return rows.size * columns.size; }

    [[nodiscard]] constexpr bool has_half_weights() const { return weight_type == DataType::float16; }
    [[nodiscard]] constexpr bool rounds_operands() const { return operand_type != DataType::float32; }

    [[nodiscard]] constexpr std::string_view detailed_type() const {
        return linear ? "linear" : (pools ? "convolution and pool" : type);
    }

    /// The shape of the result before any pool.
    [[nodiscard]] constexpr Shape sums_shape(const Shape& input) const {
        return {input.n, channels, rows.outputs(input.h), columns.outputs(input.w)};
    }

    [[nodiscard]] constexpr bool is_depthwise(Index input_channels) const {
        return groups > 1 && groups == input_channels && groups == channels;
    }

    template <class Visitor>
    void fields(Visitor&& visit) {
        visit("channels", channels);
        visit("rows", rows);
        visit("columns", columns);
        visit("groups", groups);
        visit("bias", bias);
        visit("linear", linear);
    }
};

RUNELINE_COLD inline void check(const Convolution& convolution, InputTypes inputs) {
    const ValueType& input = inputs[0];
    require_extent("the number of outputs", convolution.channels);
    require_extent("the number of groups", convolution.groups);
    convolution.rows.check();
    convolution.columns.check();
    require_extent("the kernel's area", convolution.taps());
    if (convolution.linear) {
        require(input.strided || input.kind != Kind::image,
                "a Linear was fed an image; put Columns or Flatten before it");
        require(convolution.rows == Window{} && convolution.columns == Window{} && convolution.groups == 1,
                "a Linear has no window and no groups");
    } else if (convolution.on_frames) {
        require(input.is(Kind::sequence) && convolution.rows == Window{}, "a Conv1d needs a sequence, got ",
                kind_text(input.kind));
    } else {
        require(input.is(Kind::image), "a Conv2d needs an image, got ", kind_text(input.kind));
    }
    require(input.shape.c % convolution.groups == 0 && convolution.channels % convolution.groups == 0,
            convolution.groups, " groups do not divide ", input.shape.c, " input and ", convolution.channels,
            " output channels");
}

inline Shape output_shape(const Convolution& convolution, const InputShapes& inputs) {
    const Shape sums = convolution.sums_shape(inputs[0]);
    return convolution.pools ? output_shape(convolution.pool, {{&sums, 1}}) : sums;
}

inline double multiply_adds(const Convolution& convolution, const Shape& input, const Shape& /*output*/) {
    const Index depth = convolution.taps() * (input.c / convolution.groups);
    return static_cast<double>(convolution.sums_shape(input).elements()) * static_cast<double>(depth);
}

/// The extents of a weight whose first two are given.
inline Extents filter_extents(const Convolution& convolution, Index first, Index second) {
    if (convolution.linear) {
        return {first, second};
    }
    return convolution.on_frames ? Extents{first, second, convolution.columns.size}
                                 : Extents{first, second, convolution.rows.size, convolution.columns.size};
}

RUNELINE_COLD inline std::vector<ParameterSpec> parameters_of(const Convolution& convolution, const Shape& input) {
    const Index group_inputs = input.c / convolution.groups;
    const Index fan_in = group_inputs * convolution.taps();
    const Extents weight = filter_extents(convolution, convolution.channels, group_inputs);
    std::vector<ParameterSpec> parameters{scaled_parameter("weight", weight, fan_in)};
    if (convolution.bias) {
        parameters.push_back(scaled_parameter("bias", {convolution.channels}, fan_in));
    }
    return parameters;
}

/// Outputs [first, first + count) of a convolution's weight, which `weight` holds. With groups, it is all of them. A
/// device that has `pack_filters` and `pack_bias` in place of `pack` is given a large weight in such pieces.
struct FilterPiece {
    /// `first` is a multiple of this.
    static constexpr Index alignment = 16;

    const float* weight = nullptr;
    Index first = 0;
    Index count = 0;
};

/// A convolution with one filter for each channel, which has kernels of its own. Any `Convolution` that `is_depthwise`
/// becomes one when it is added to a program, so both have one form in a model file.
struct DepthwiseConvolution {
    static constexpr std::string_view type = Convolution::type;

    Convolution convolution;

    static constexpr Traits traits() { return Convolution::traits(); }
    static constexpr std::string_view detailed_type() { return "depthwise"; }

    template <class Visitor>
    void fields(Visitor&& visit) {
        convolution.fields(visit);
    }
};

inline void check(const DepthwiseConvolution& depthwise, InputTypes inputs) {
    check(depthwise.convolution, inputs);
}

inline Shape output_shape(const DepthwiseConvolution& depthwise, const InputShapes& inputs) {
    return output_shape(depthwise.convolution, inputs);
}

inline double multiply_adds(const DepthwiseConvolution& depthwise, const Shape& input, const Shape& output) {
    return multiply_adds(depthwise.convolution, input, output);
}

inline std::vector<ParameterSpec> parameters_of(const DepthwiseConvolution& depthwise, const Shape& input) {
    return parameters_of(depthwise.convolution, input);
}

}  // namespace runeline::ops
