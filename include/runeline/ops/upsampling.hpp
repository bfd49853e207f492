// Operations that make an image or a sequence larger: transposed convolution and interpolation.
#pragma once

#include "runeline/ops/convolution.hpp"
#include "runeline/ops/resampling.hpp"

namespace runeline::ops {

/// A transposed convolution, with PyTorch's equations. Its weight is [inputs, outputs / groups, rows, columns].
struct TransposedConvolution {
    static constexpr std::string_view type = "transposed_convolution";

    /// Its windows slide over the output, and its `channels` are the output's.
    Convolution convolution;
    /// What is added at the bottom and on the right, which is less than the stride.
    Index extra_rows = 0;
    Index extra_columns = 0;

    static constexpr Traits traits() { return {.backward_reads_input = true}; }

    /// The convolution with the same weight that takes the output's gradient to the input's.
    [[nodiscard]] constexpr Convolution reversed(Index input_channels) const {
        return {input_channels, convolution.rows, convolution.columns, convolution.groups, false};
    }

    template <class Visitor>
    void fields(Visitor&& visit) {
        visit("convolution", convolution);
        visit("extra_rows", extra_rows);
        visit("extra_columns", extra_columns);
    }
};

RUNELINE_COLD inline void check(const TransposedConvolution& transposed, InputTypes inputs) {
    const Convolution& convolution = transposed.convolution;
    check(convolution, inputs);
    require(!convolution.linear && transposed.extra_rows >= 0 && transposed.extra_rows < convolution.rows.stride &&
                transposed.extra_columns >= 0 && transposed.extra_columns < convolution.columns.stride,
            "the output padding must be less than the stride");
}

inline Shape output_shape(const TransposedConvolution& transposed, const InputShapes& inputs) {
    const auto outputs = [](const Window& window, Index extent, Index extra) {
        const Index covered =
            (extent - 1) * window.stride + window.span() - window.pad_before - window.pad_after + extra;
        return extent == 0 ? 0 : std::max<Index>(covered, 0);
    };
    const Convolution& convolution = transposed.convolution;
    return {inputs[0].n, convolution.channels, outputs(convolution.rows, inputs[0].h, transposed.extra_rows),
            outputs(convolution.columns, inputs[0].w, transposed.extra_columns)};
}

inline double multiply_adds(const TransposedConvolution& transposed, const Shape& input, const Shape& output) {
    return multiply_adds(transposed.reversed(input.c), output, input);
}

RUNELINE_COLD inline std::vector<ParameterSpec> parameters_of(const TransposedConvolution& transposed,
                                                              const Shape& input) {
    const Convolution& convolution = transposed.convolution;
    const Index outputs = convolution.channels / convolution.groups;
    const Index fan_in = outputs * convolution.taps();
    std::vector<ParameterSpec> parameters{
        scaled_parameter("weight", filter_extents(convolution, input.c, outputs), fan_in)};
    if (convolution.bias) {
        parameters.push_back(scaled_parameter("bias", {convolution.channels}, fan_in));
    }
    return parameters;
}

/// Enlarges by whole factors: by repeating pixels, or linearly between their centres.
struct Upsampling {
    static constexpr std::string_view type = "upsample";

    Index rows = 1;
    Index columns = 1;
    bool linear = false;

    static constexpr Traits traits() { return {}; }

    /// The inputs that make position `output` of an axis that has `inputs` and grows by `factor`.
    [[nodiscard]] RUNELINE_HOST_DEVICE SourcePair sources(Index output, Index inputs, Index factor) const {
        if (!linear) {
            return {output / factor, output / factor, 0};
        }
        const Index place = detail::greater<Index>(2 * output + 1 - factor, 0);
        const Index below = place / (2 * factor);
        return {below, detail::lesser(below + 1, inputs - 1),
                static_cast<float>(place % (2 * factor)) / static_cast<float>(2 * factor)};
    }

    template <class Visitor>
    void fields(Visitor&& visit) {
        visit("rows", rows);
        visit("columns", columns);
        visit("linear", linear);
    }
};

RUNELINE_COLD inline void check(const Upsampling& upsampling, InputTypes inputs) {
    require_extent("the factor", upsampling.rows);
    require_extent("the factor", upsampling.columns);
    require(inputs[0].is(Kind::image) || (inputs[0].kind == Kind::sequence && upsampling.rows == 1),
            "an Upsample needs an image, or a sequence and a factor for its frames alone; got ",
            kind_text(inputs[0].kind));
}

inline Shape output_shape(const Upsampling& upsampling, const InputShapes& inputs) {
    const Shape& input = inputs[0];
    return {input.n, input.c, input.h * upsampling.rows, input.w * upsampling.columns};
}

}  // namespace runeline::ops
