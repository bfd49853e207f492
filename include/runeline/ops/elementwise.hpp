// Operations that keep the shape: activations, softmax, dropout, addition and conversion.
#pragma once

#include <array>
#include <string_view>

#include "runeline/core/random.hpp"
#include "runeline/ops/context.hpp"
#include "runeline/ops/rules.hpp"

namespace runeline::ops {

/// The activation functions, as PyTorch defines them.
enum class Function { identity, relu, relu6, leaky_relu, sigmoid, tanh, hard_sigmoid, hard_swish, silu, gelu };

constexpr std::array<std::string_view, 10> names_of(Function /*function*/) {
    return {"identity", "relu", "relu6", "leaky_relu", "sigmoid", "tanh", "hard_sigmoid", "hard_swish", "silu", "gelu"};
}

/// Whether the derivative follows from the function's value, so that training need not keep its argument.
RUNELINE_HOST_DEVICE constexpr bool derives_from_output(Function function) {
    return function != Function::hard_swish && function != Function::silu && function != Function::gelu;
}

/// function(x) * scale + shift, for each element.
struct Activation {
    static constexpr std::string_view type = "activation";

    Function function = Function::identity;
    /// The slope of `leaky_relu` below zero.
    float slope = 0;
    float scale = 1;
    float shift = 0;

    [[nodiscard]] RUNELINE_HOST_DEVICE constexpr bool rescales() const { return scale != 1 || shift != 0; }
    [[nodiscard]] constexpr bool does_nothing() const { return function == Function::identity && !rescales(); }

    /// Whether a larger argument never gives a smaller result, so that it may change places with a maximum.
    [[nodiscard]] constexpr bool keeps_order() const {
        const bool dips = function == Function::hard_swish || function == Function::silu || function == Function::gelu;
        return !dips && slope >= 0 && scale >= 0;
    }

    /// Whether the backward pass reads the output. Undoing a scale would round, and could cross a bend of the function.
    [[nodiscard]] RUNELINE_HOST_DEVICE constexpr bool keeps_output() const {
        return function != Function::identity && derives_from_output(function) && !rescales();
    }

    [[nodiscard]] constexpr bool keeps_input() const { return function != Function::identity && !keeps_output(); }

    [[nodiscard]] constexpr Traits traits() const {
        return {.in_place = true, .backward_reads_input = keeps_input(), .backward_reads_output = keeps_output()};
    }

    template <class Visitor>
    void fields(Visitor&& visit) {
        visit("function", function);
        visit("slope", slope);
        visit("scale", scale);
        visit("shift", shift);
    }
};

/// What an activation's derivative is found from. That of the identity needs nothing, and gets any tensor of its shape.
template <class Device>
const float* kept_values(const Activation& activation, const Backward<Device>& call) {
    return (activation.keeps_output() ? call.output : (activation.keeps_input() ? call.input : call.output_gradient))
        .data;
}

RUNELINE_COLD inline void check(const Activation& activation, InputTypes /*inputs*/) {
    require(activation.slope >= 0, "the slope must not be negative, got ", activation.slope);
}

/// Softmax, or its logarithm, over the channels of each pixel.
struct SoftmaxChannels {
    static constexpr std::string_view type = "softmax";

    bool logarithm = false;

    static constexpr Traits traits() { return {.in_place = true, .backward_reads_output = true}; }

    template <class Visitor>
    void fields(Visitor&& visit) {
        visit("logarithm", logarithm);
    }
};

/// In training, zeroes each element with probability `rate` and scales the rest up to keep the mean.
struct RandomDrop {
    static constexpr std::string_view type = "dropout";

    float rate = 0.5F;

    static constexpr Traits traits() { return {.in_place = true}; }

    /// Elements are counted column by column, so that a sample's mask does not depend on the batch's width.
    [[nodiscard]] RUNELINE_HOST_DEVICE float factor(RandomKey sample_key, const Shape& shape, Index y, Index x,
                                                    Index channel) const {
        const bool kept = sample_key.uniform((x * shape.h + y) * shape.c + channel) >= rate;
        return static_cast<float>(kept) * (1 / (1 - rate));
    }

    template <class Visitor>
    void fields(Visitor&& visit) {
        visit("rate", rate);
    }
};

RUNELINE_COLD inline void check(const RandomDrop& drop, InputTypes /*inputs*/) {
    require(drop.rate >= 0 && drop.rate < 1, "the dropout rate must be at least 0 and below 1, got ", drop.rate);
}

/// The sum of two inputs of one shape.
struct Addition {
    static constexpr std::string_view type = "add";

    /// The activation that fusion has moved here, for a kernel whose `Capabilities` allow one.
    Activation epilogue;

    static constexpr Traits traits() { return {.inputs = 2, .in_place = true, .commutes = true}; }

    template <class Visitor>
    void fields(Visitor&& /*visit*/) {}
};

RUNELINE_COLD inline void check(const Addition& /*addition*/, InputTypes inputs) {
    const ValueType& one = inputs[0];
    const ValueType& other = inputs[1];
    require(one.strided || other.strided ||
                (one.kind == other.kind && one.shape.c == other.shape.c && one.shape.h == other.shape.h),
            "cannot add ", kind_text(one.kind), " of ", one.shape.c, " channels and height ", one.shape.h, " to ",
            kind_text(other.kind), " of ", other.shape.c, " channels and height ", other.shape.h);
}

/// @throws InvalidInput unless all the inputs have as many pixels, which for layers means one width.
inline void check_equal_pixels(const InputShapes& inputs) {
    for (const Shape& input : inputs.shapes) {
        require(input.pixels() == inputs[0].pixels(), "its inputs differ in width: ", inputs[0].w, " and ", input.w);
    }
}

inline void check_shapes(const Addition& /*addition*/, const InputShapes& inputs) {
    check_equal_pixels(inputs);
    require(inputs[0].c == inputs[1].c, "its inputs differ in channels: ", inputs[0].c, " and ", inputs[1].c);
}

/// Gives its input another element type. Floats become integers by rounding towards zero.
struct Conversion {
    static constexpr std::string_view type = "convert";

    DataType result = DataType::float32;

    static constexpr Traits traits() { return {.reads_any_type = true}; }

    template <class Visitor>
    void fields(Visitor&& visit) {
        visit("result", result);
    }
};

inline DataType output_element(const Conversion& conversion) {
    return conversion.result;
}

}  // namespace runeline::ops
