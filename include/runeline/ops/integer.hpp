// Operations on 8-bit values. Such a value holds codes from 0 to 255, and its channels each have a scale and a zero
// point: real = (code - zero) * scale. The scales are worked into the parameters of whatever reads or writes the codes.
//
// Sums are exact in 32 bits. Every other step is one IEEE operation on floats, never fused with the next, and a float
// becomes a code by rounding to the nearest, ties to even. So the results do not depend on the instruction set.
#pragma once

#include <limits>
#include <string_view>
#include <vector>

#include "runeline/ops/convolution.hpp"
#include "runeline/ops/layout.hpp"
#include "runeline/ops/recurrence.hpp"

namespace runeline::ops {

inline constexpr float largest_code = 255;

/// No sum may have more terms, so none can overflow.
inline constexpr Index max_integer_depth = 65536;

/// A parameter that no training changes.
RUNELINE_COLD inline ParameterSpec fixed_parameter(const char* name, const Extents& extents, float value) {
    return {name, extents, value, value, false};
}

RUNELINE_COLD inline ParameterSpec integer_weight(const Extents& extents) {
    return {"weight", extents, -127, 127, true, DataType::int8};
}

/// @throws InvalidInput unless all the inputs are 8-bit values.
RUNELINE_COLD inline void require_codes(InputTypes inputs) {
    for (const ValueType& input : inputs) {
        require(input.element == DataType::uint8, "it reads 8-bit values, got ", to_string(input.element));
    }
}

/// Turns floats into codes: x * factor + zero, by channel. NaN and infinity are errors, since no code stands for them.
struct Quantization {
    static constexpr std::string_view type = "quantize";

    static constexpr Traits traits() { return {}; }

    template <class Visitor>
    void fields(Visitor&& /*visit*/) {}
};

inline DataType output_element(const Quantization& /*quantization*/) {
    return DataType::uint8;
}

RUNELINE_COLD inline std::vector<ParameterSpec> parameters_of(const Quantization& /*quantization*/,
                                                              const Shape& input) {
    return {fixed_parameter("factor", {input.c}, 127), fixed_parameter("zero", {input.c}, 128)};
}

/// Rounds floats to the nearest that a code stands for, and gives those as floats.
struct FakeQuantization {
    static constexpr std::string_view type = "fake_quantize";

    float scale = 1;
    float zero = 0;

    static constexpr Traits traits() { return {.in_place = true}; }

    template <class Visitor>
    void fields(Visitor&& visit) {
        visit("scale", scale);
        visit("zero", zero);
    }
};

RUNELINE_COLD inline void check(const FakeQuantization& rounding, InputTypes /*inputs*/) {
    require(rounding.scale > 0 && std::isnormal(rounding.scale), "the scale must be positive, got ", rounding.scale);
    require(rounding.zero >= 0 && rounding.zero <= largest_code, "the zero point must be a code, got ", rounding.zero);
}

/// How an operation's sums become its output, with parameters by channel:
///
///     y = sum * multiplier + bias
///     y = function(y) * factor + shift      unless the function is the identity
///     y = max(min(y, high), low)
struct Requantization {
    /// Positions among its parameters, which are the operation's last.
    enum Parameter : std::size_t { multiplier, bias, low, high, factor, shift };

    Function function = Function::identity;
    /// The slope of `leaky_relu` below zero.
    float slope = 0;
    /// Codes or floats.
    DataType result = DataType::uint8;

    [[nodiscard]] constexpr bool activates() const { return function != Function::identity; }

    RUNELINE_COLD void check() const {
        require(result == DataType::uint8 || result == DataType::float32, "it gives uint8 or float32, not ",
                to_string(result));
    }

    [[nodiscard]] RUNELINE_COLD std::vector<ParameterSpec> after(std::vector<ParameterSpec> all, Index channels) const {
        all.insert(all.end(), {fixed_parameter("multiplier", {channels}, 1e-3F), fixed_parameter("bias", {channels}, 0),
                               fixed_parameter("low", {channels}, 0), fixed_parameter("high", {channels}, 255)});
        if (activates()) {
            all.insert(all.end(), {fixed_parameter("factor", {channels}, 1), fixed_parameter("shift", {channels}, 0)});
        }
        return all;
    }

    template <class Visitor>
    void fields(Visitor&& visit) {
        visit("function", function);
        visit("slope", slope);
        visit("result", result);
    }
};

/// A dense or depthwise convolution, or a linear layer, with 8-bit weights: sum = the sum of weight * (code - zero).
/// Its parameters are the weight, the input's zero points, and those of its `Requantization`.
struct IntegerConvolution {
    static constexpr std::string_view type = "integer_convolution";

    Index channels = 1;
    Window rows;
    Window columns;
    bool depthwise = false;
    bool linear = false;
    /// It takes floats, and gives each sample the codes that span that sample's values and 0. The stored zero points
    /// are not used, and the sample's scale multiplies the multipliers.
    bool dynamic = false;
    Requantization output = {};

    [[nodiscard]] constexpr Traits traits() const { return {.reads_any_type = !dynamic}; }

    [[nodiscard]] constexpr std::string_view detailed_type() const {
        return linear ? "8-bit linear" : (depthwise ? "8-bit depthwise" : "8-bit convolution");
    }

    /// The same in floats.
    [[nodiscard]] constexpr Convolution plain() const {
        return {channels, rows, columns, depthwise ? channels : 1, false, linear};
    }

    /// Whether the kernels take this window and so many input channels.
    [[nodiscard]] constexpr bool is_within_limits(Index inputs) const {
        const auto fits = [](const Window& window) { return window.span() <= 256 && window.stride <= 16; };
        return fits(rows) && fits(columns) && rows.size * columns.size * (depthwise ? 1 : inputs) <= max_integer_depth;
    }

    template <class Visitor>
    void fields(Visitor&& visit) {
        visit("channels", channels);
        visit("rows", rows);
        visit("columns", columns);
        visit("depthwise", depthwise);
        visit("linear", linear);
        visit("dynamic", dynamic);
        visit("output", output);
    }
};

RUNELINE_COLD inline void check(const IntegerConvolution& convolution, InputTypes inputs) {
    check(convolution.plain(), inputs);
    convolution.output.check();
    require_codes(convolution.dynamic ? InputTypes() : inputs);
    require(!convolution.depthwise || inputs[0].shape.c == convolution.channels,
            "a depthwise convolution keeps the number of channels");
    require(convolution.is_within_limits(inputs[0].shape.c), "8-bit windows span at most 256 pixels and ",
            max_integer_depth, " inputs, with strides of at most 16");
}

inline Shape output_shape(const IntegerConvolution& convolution, const InputShapes& inputs) {
    return convolution.plain().sums_shape(inputs[0]);
}

inline DataType output_element(const IntegerConvolution& convolution) {
    return convolution.output.result;
}

inline double multiply_adds(const IntegerConvolution& convolution, const Shape& input, const Shape& output) {
    return multiply_adds(convolution.plain(), input, output);
}

RUNELINE_COLD inline std::vector<ParameterSpec> parameters_of(const IntegerConvolution& convolution,
                                                              const Shape& input) {
    const Extents weight = parameters_of(convolution.plain(), input)[0].extents;
    return convolution.output.after({integer_weight(weight), fixed_parameter("input_zero", {input.c}, 128)},
                                    convolution.channels);
}

/// The frames of a recurrent layer, with 8-bit hidden weights. Its input is W_ih x + b_ih in floats, with the
/// directions side by side. The state is multiplied as the codes h * 127 + 128, and W_hh h + b_hh is sum * multiplier
/// + bias.
struct IntegerRecurrence {
    static constexpr std::string_view type = "integer_recurrent";
    static constexpr float state_factor = 127;
    static constexpr float state_zero = 128;

    Recurrence recurrence;

    static constexpr Traits traits() { return {}; }
    static constexpr std::string_view detailed_type() { return "8-bit recurrent"; }

    [[nodiscard]] constexpr Index gates() const { return recurrence.directions() * recurrence.gate_width(); }

    template <class Visitor>
    void fields(Visitor&& visit) {
        recurrence.fields(visit);
    }
};

RUNELINE_COLD inline void check(const IntegerRecurrence& frames, InputTypes inputs) {
    check(frames.recurrence, inputs);
    require(frames.recurrence.hidden <= max_integer_depth, "it has at most ", max_integer_depth, " hidden units");
    require(inputs[0].shape.c == frames.gates(), "expected ", frames.gates(), " gates, got ", inputs[0].shape.c);
}

inline void check_shapes(const IntegerRecurrence& frames, const InputShapes& inputs) {
    check_shapes(frames.recurrence, inputs);
}

inline Shape output_shape(const IntegerRecurrence& frames, const InputShapes& inputs) {
    return output_shape(frames.recurrence, inputs);
}

inline double multiply_adds(const IntegerRecurrence& frames, const Shape& input, const Shape& /*output*/) {
    return static_cast<double>(input.elements()) * static_cast<double>(frames.recurrence.hidden);
}

RUNELINE_COLD inline std::vector<ParameterSpec> parameters_of(const IntegerRecurrence& frames, const Shape& /*input*/) {
    return {integer_weight({frames.gates(), frames.recurrence.hidden}),
            fixed_parameter("multiplier", {frames.gates()}, 1e-6F), fixed_parameter("bias", {frames.gates()}, 0)};
}

/// A pool over codes, which keeps their scales and zero points. An average is rounded to the nearest, ties upwards.
struct IntegerPooling {
    static constexpr std::string_view type = "integer_pooling";

    Pooling pooling;

    static constexpr Traits traits() { return {.reads_any_type = true}; }
    static constexpr std::string_view detailed_type() { return "8-bit pooling"; }

    /// No code is known for the padding, and the sums must not overflow.
    [[nodiscard]] constexpr bool is_within_limits() const {
        const auto pads = [](const Window& window) { return window.pad_before + window.pad_after > 0; };
        const bool averages_padding = pooling.counts_padding && (pads(pooling.rows) || pads(pooling.columns));
        return !pooling.average || (!averages_padding && pooling.rows.size * pooling.columns.size <= max_integer_depth);
    }

    template <class Visitor>
    void fields(Visitor&& visit) {
        pooling.fields(visit);
    }
};

RUNELINE_COLD inline void check(const IntegerPooling& pool, InputTypes inputs) {
    check(pool.pooling, inputs);
    require_codes(inputs);
    require(pool.is_within_limits(), "an 8-bit average counts no padding, and at most ", max_integer_depth, " pixels");
}

inline Shape output_shape(const IntegerPooling& pool, const InputShapes& inputs) {
    return output_shape(pool.pooling, inputs);
}

inline DataType output_element(const IntegerPooling& /*pool*/) {
    return DataType::uint8;
}

/// sum = first code * first weight + second code * second weight, by channel. The weights are whole numbers of at most
/// `largest_weight`, and the parameters of its `Requantization` follow them.
struct IntegerAddition {
    static constexpr std::string_view type = "integer_add";
    static constexpr float largest_weight = 32767;

    Requantization output;

    static constexpr Traits traits() { return {.inputs = 2, .reads_any_type = true}; }
    static constexpr std::string_view detailed_type() { return "8-bit add"; }

    template <class Visitor>
    void fields(Visitor&& visit) {
        visit("output", output);
    }
};

RUNELINE_COLD inline void check(const IntegerAddition& addition, InputTypes inputs) {
    check(Addition{}, inputs);
    require_codes(inputs);
    addition.output.check();
}

inline void check_shapes(const IntegerAddition& /*addition*/, const InputShapes& inputs) {
    check_shapes(Addition{}, inputs);
}

inline DataType output_element(const IntegerAddition& addition) {
    return addition.output.result;
}

RUNELINE_COLD inline std::vector<ParameterSpec> parameters_of(const IntegerAddition& addition, const Shape& input) {
    return addition.output.after({fixed_parameter("weight", {2, input.c}, 500)}, input.c);
}

/// Joins codes along the channels, each of which keeps its scale and its zero point.
struct IntegerConcatenation {
    static constexpr std::string_view type = "integer_concatenate";

    static constexpr Traits traits() { return {.inputs = Traits::variadic, .reads_any_type = true}; }
    static constexpr std::string_view detailed_type() { return "8-bit concatenate"; }

    template <class Visitor>
    void fields(Visitor&& /*visit*/) {}
};

RUNELINE_COLD inline void check(const IntegerConcatenation& /*concatenation*/, InputTypes inputs) {
    check(Concatenation{}, inputs);
    require_codes(inputs);
}

inline void check_shapes(const IntegerConcatenation& /*concatenation*/, const InputShapes& inputs) {
    check_equal_pixels(inputs);
}

inline Shape output_shape(const IntegerConcatenation& /*concatenation*/, const InputShapes& inputs) {
    return output_shape(Concatenation{}, inputs);
}

inline DataType output_element(const IntegerConcatenation& /*concatenation*/) {
    return DataType::uint8;
}

}  // namespace runeline::ops
