// ONNX's element-wise operators.
#pragma once

#include "runeline/import/detail/onnx/call.hpp"

namespace runeline::detail {

RUNELINE_COLD inline GraphTensor combine_inputs(const OnnxCall& call, Arithmetic arithmetic, std::size_t count) {
    GraphTensor result = call.input(0);
    for (std::size_t index = 1; index < count; ++index) {
        const bool are_integers = is_integer(result.type) && is_integer(call.input(index).type);
        result = are_integers ? calculate(call.graph, arithmetic, result, call.input(index))
                              : calculate(call.graph, arithmetic, as_reals(call.graph, result),
                                          as_reals(call.graph, call.input(index)));
    }
    return result;
}

template <Arithmetic Chosen>
GraphTensor import_binary(OnnxCall& call) {
    return combine_inputs(call, Chosen, 2);
}

template <Arithmetic Chosen>
GraphTensor import_variadic(OnnxCall& call) {
    return combine_inputs(call, Chosen, call.inputs.size());
}

RUNELINE_COLD inline GraphTensor map_input(const OnnxCall& call, Arithmetic arithmetic, float second = 0) {
    return calculate(call.graph, arithmetic, call.real(0), GraphTensor::scalar(second));
}

template <Arithmetic Chosen>
GraphTensor import_unary(OnnxCall& call) {
    return map_input(call, Chosen);
}

/// A pattern that was recognised may have given the node a `factor` for the result.
RUNELINE_COLD inline GraphTensor activate_input(const OnnxCall& call, Function function, float slope = 0) {
    return activate(call.graph, call.real(0), {function, slope, call.node.real("factor", 1)});
}

template <Function Chosen>
GraphTensor import_activation(OnnxCall& call) {
    return activate_input(call, Chosen);
}

RUNELINE_COLD inline GraphTensor import_mean(OnnxCall& call) {
    const auto count = static_cast<float>(call.inputs.size());
    return calculate(call.graph, Arithmetic::divide, as_reals(call.graph, import_variadic<Arithmetic::add>(call)),
                     GraphTensor::scalar(count));
}

RUNELINE_COLD inline GraphTensor import_negation(OnnxCall& call) {
    return calculate(call.graph, Arithmetic::multiply, call.input(0),
                     is_integer(call.input(0).type) ? GraphTensor::of_integers({}, {-1}) : GraphTensor::scalar(-1));
}

RUNELINE_COLD inline GraphTensor import_absolute(OnnxCall& call) {
    return !is_integer(call.input(0).type)
               ? map_input(call, Arithmetic::absolute)
               : calculate(call.graph, Arithmetic::maximum, call.input(0), import_negation(call));
}

RUNELINE_COLD inline GraphTensor import_reciprocal(OnnxCall& call) {
    return calculate(call.graph, Arithmetic::divide, GraphTensor::scalar(1), call.real(0));
}

RUNELINE_COLD inline GraphTensor import_elu(OnnxCall& call) {
    return map_input(call, Arithmetic::elu, call.node.real("alpha", 1));
}

RUNELINE_COLD inline GraphTensor import_leaky_relu(OnnxCall& call) {
    const float slope = call.node.real("alpha", 0.01F);
    return slope >= 0 && slope <= 1 ? activate_input(call, Function::leaky_relu, slope)
                                    : map_input(call, Arithmetic::prelu, slope);
}

/// The layers' function has a slope of 1/6 and is 1/2 at zero.
RUNELINE_COLD inline GraphTensor import_hard_sigmoid(OnnxCall& call) {
    const GraphTensor ramp =
        rescale(call.graph, call.real(0), 6 * call.node.real("alpha", 0.2F), 6 * call.node.real("beta", 0.5F) - 3);
    return activate(call.graph, ramp, {Function::hard_sigmoid});
}

RUNELINE_COLD inline GraphTensor clip_by_inputs(const OnnxCall& call) {
    const GraphTensor raised =
        call.has(1) ? calculate(call.graph, Arithmetic::maximum, call.input(0), call.input(1)) : call.input(0);
    return call.has(2) ? calculate(call.graph, Arithmetic::minimum, raised, call.input(2)) : raised;
}

RUNELINE_COLD inline GraphTensor import_clip(OnnxCall& call) {
    const auto is_computed = [&](std::size_t index) { return call.has(index) && !call.input(index).is_known(); };
    if ((is_integer(call.input(0).type) && call.opset >= 11) || is_computed(1) || is_computed(2)) {
        return clip_by_inputs(call);
    }
    const auto bound = [&](std::size_t index, const char* attribute, float usual) {
        return call.has(index) ? call.graph.constants.real(call.input(index), attribute)
                               : call.node.real(attribute, usual);
    };
    const float least = bound(1, "min", -HUGE_VALF);
    const float most = bound(2, "max", HUGE_VALF);
    if (least == 0 && (most == 6 || most == HUGE_VALF) && !call.input(0).is_known()) {
        return activate_input(call, most == 6 ? Function::relu6 : Function::relu);
    }
    return calculate(call.graph, Arithmetic::minimum, map_input(call, Arithmetic::maximum, least),
                     GraphTensor::scalar(most));
}

/// Arithmetic is done in float, so a cast between floating types does not round.
RUNELINE_COLD inline GraphTensor import_cast(OnnxCall& call) {
    const DataType type =
        call.node.type == "CastLike" ? call.input(1).type : data_type_for(onnx_type_of(call.node.integer("to", 0)));
    const GraphTensor& input = call.input(0);
    if (type == DataType::float32) {
        return as_reals(call.graph, input);
    }
    if (input.integers != nullptr) {
        return type == DataType::boolean ? (!!call.term(0)).tensor : input;
    }
    if (!input.is_known()) {
        return input.type == type ? input : convert(call.graph, input, type);
    }
    if (!input.elements().is_fixed()) {
        return convert(call.graph, input, type);
    }
    Sizes values;
    for (const float value : call.graph.constants.reals(call.input(0), "what is cast to integers")) {
        values.push_back(type == DataType::boolean ? Size(value != 0 ? 1 : 0) : size_of_real(value));
    }
    call.graph.constants.spend(count_of(values), true);
    return GraphTensor::of_integers(call.input(0).extents, std::move(values));
}

RUNELINE_COLD inline GraphTensor import_gelu(OnnxCall& call) {
    if (call.node.text("approximate", "none") == "none") {
        return activate_input(call, Function::gelu);
    }
    const Term x = call.term(0);
    return (x * (x * (x * x * 0.0713548163F + 1.59576912F)).apply(Function::sigmoid)).tensor;
}

RUNELINE_COLD inline GraphTensor import_mish(OnnxCall& call) {
    const Term x = call.term(0);
    return (x * x.apply(Arithmetic::softplus).apply(Function::tanh)).tensor;
}

RUNELINE_COLD inline GraphTensor import_selu(OnnxCall& call) {
    return (call.term(0).with(Arithmetic::elu, call.node.real("alpha", 1.67326319F)) *
            call.node.real("gamma", 1.05070102F))
        .tensor;
}

RUNELINE_COLD inline GraphTensor import_softsign(OnnxCall& call) {
    const Term x = call.term(0);
    return (x / (x.apply(Arithmetic::absolute) + 1.0F)).tensor;
}

RUNELINE_COLD inline GraphTensor import_sign(OnnxCall& call) {
    const Term x = call.term(0);
    return (x < 0.0F).then(x.number(-1), (x.number(0) < x).then(x.number(1), x)).tensor;
}

/// Without `fmod` the result has the divisor's sign.
RUNELINE_COLD inline GraphTensor import_modulo(OnnxCall& call) {
    const Term divisor = call.term(1);
    const Term remainder = call.term(0).with(Arithmetic::remainder, divisor);
    if (call.node.integer("fmod", 0) != 0) {
        return remainder.tensor;
    }
    const Term has_other_sign = (remainder * divisor.with(Arithmetic::minimum, 1).with(Arithmetic::maximum, -1)) < 0.0F;
    return has_other_sign.then(remainder + divisor, remainder).tensor;
}

}  // namespace runeline::detail
