// Convolution, of which a linear layer is the 1x1 case.
#pragma once

#include "runeline/ops/elementwise.hpp"
#include "runeline/ops/window.hpp"

namespace runeline::detail {

struct DepthwiseRun;

struct Convolution {
    static constexpr std::string_view type = "convolution";

    Index channels = 1;
    Window rows;
    Window columns;
    Index groups = 1;
    bool bias = true;
    /// Takes a sequence or a vector, and its weight has two axes.
    bool linear = false;
    /// Set by fusion, for inference only.
    Activation epilogue = {};
    /// Whether the packed filters are `Half`. For inference only, and never of a depthwise convolution.
    bool half = false;
    /// Whether it runs on a few rows at a time, which must not change a bit. For inference only.
    bool in_bands = false;
    /// The Cpu needs it for a depthwise convolution. `with_depthwise_kernel` sets it, so only programs that may have
    /// one compile that kernel.
    void (*depthwise_kernel)(const DepthwiseRun&) = nullptr;

    static constexpr Traits traits() { return {1, false, true, false}; }

    [[nodiscard]] RUNELINE_HOST_DEVICE constexpr Index taps() const { return rows.size * columns.size; }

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

RUNELINE_COLD inline void check(const Convolution& convolution, const ValueType& input,
                                const ValueType& /*second_input*/) {
    require_extent("the number of outputs", convolution.channels);
    require_extent("the number of groups", convolution.groups);
    convolution.rows.check();
    convolution.columns.check();
    require_extent("the kernel's area", convolution.taps());
    if (convolution.linear) {
        require(input.kind != Kind::image, "a Linear was fed an image; put Columns or Flatten before it");
        require(convolution.rows == Window{} && convolution.columns == Window{} && convolution.groups == 1,
                "a Linear has no window and no groups");
    } else {
        require(input.kind == Kind::image, "a Conv2d needs an image, got ", kind_text(input.kind));
    }
    require(input.shape.c % convolution.groups == 0 && convolution.channels % convolution.groups == 0,
            convolution.groups, " groups do not divide ", input.shape.c, " input and ", convolution.channels,
            " output channels");
}

inline Shape output_shape(const Convolution& convolution, const Shape& input, const Shape& /*second_input*/) {
    return {input.n, convolution.channels, convolution.rows.outputs(input.h), convolution.columns.outputs(input.w)};
}

inline double multiply_adds(const Convolution& convolution, const Shape& input, const Shape& output) {
    const Index depth = convolution.taps() * (input.c / convolution.groups);
    return static_cast<double>(output.elements()) * static_cast<double>(depth);
}

RUNELINE_COLD inline std::vector<ParameterSpec> parameters_of(const Convolution& convolution, const Shape& input) {
    const Index group_inputs = input.c / convolution.groups;
    const Index fan_in = group_inputs * convolution.taps();
    const Extents weight = convolution.linear ? Extents{convolution.channels, group_inputs}
                                              : Extents{convolution.channels, group_inputs, convolution.rows.size,
                                                        convolution.columns.size};
    std::vector<ParameterSpec> parameters{scaled_parameter("weight", weight, fan_in)};
    if (convolution.bias) {
        parameters.push_back(scaled_parameter("bias", {convolution.channels}, fan_in));
    }
    return parameters;
}

}  // namespace runeline::detail
