// ONNX's comparisons and logic. On sizes they give formulas, so that a shape may depend on them.
#pragma once

#include "runeline/import/detail/onnx/arithmetic.hpp"

namespace runeline::detail {

/// The inputs' integers, each list broadcast to `extents`, which it sets.
RUNELINE_COLD inline std::vector<Sizes> broadcast_integers(const OnnxCall& call, std::size_t count, Sizes& extents) {
    for (std::size_t index = 0; index < count; ++index) {
        extents = broadcast_extents(call.graph, extents, call.input(index).extents);
    }
    std::vector<Sizes> lists;
    for (std::size_t index = 0; index < count; ++index) {
        lists.push_back(call.graph.constants.integers(broadcast(call.input(index), extents), "each input"));
    }
    return lists;
}

inline bool has_known_integers(const OnnxCall& call) {
    return std::all_of(call.inputs.begin(), call.inputs.end(), [](const GraphTensor* input) {
        return input != nullptr && input->integers != nullptr && input->elements().is_fixed();
    });
}

/// Exporters compare shapes with -1, which no extent equals.
RUNELINE_COLD inline GraphTensor import_equal(OnnxCall& call) {
    if (!has_known_integers(call)) {
        return combine_inputs(call, Arithmetic::equal, 2);
    }
    Sizes extents;
    std::vector<Sizes> lists = broadcast_integers(call, 2, extents);
    for (std::size_t index = 0; index < lists[0].size(); ++index) {
        Size& left = lists[0][index];
        const Size& right = lists[1][index];
        if (left != right && right == -1 && !left.is_fixed()) {
            call.graph.require_at_least(left, 0, "a size");
            left = 0;
        } else {
            left = calculate_size(Arithmetic::equal, left, right);
        }
    }
    return GraphTensor::of_integers(extents, lists[0]);
}

RUNELINE_COLD inline GraphTensor import_where(OnnxCall& call) {
    return call.term(0).then(call.term(1), call.term(2)).tensor;
}

template <bool Swapped, bool OrEqual>
RUNELINE_COLD GraphTensor import_order(OnnxCall& call) {
    const Term left = call.term(Swapped ? 1 : 0);
    const Term right = call.term(Swapped ? 0 : 1);
    return (OrEqual ? (left < right).with(Arithmetic::maximum, left.with(Arithmetic::equal, right)) : left < right)
        .tensor;
}

RUNELINE_COLD inline GraphTensor import_not(OnnxCall& call) {
    return (!call.term(0)).tensor;
}

RUNELINE_COLD inline GraphTensor import_xor(OnnxCall& call) {
    return (!call.term(0).with(Arithmetic::equal, call.term(1))).tensor;
}

RUNELINE_COLD inline GraphTensor import_is_nan(OnnxCall& call) {
    return (!call.term(0).with(Arithmetic::equal, call.term(0))).tensor;
}

RUNELINE_COLD inline GraphTensor import_is_infinite(OnnxCall& call) {
    const auto equals = [&](const char* attribute, float infinity) {
        return call.term(0).with(Arithmetic::equal, call.node.integer(attribute, 1) != 0 ? infinity : NAN);
    };
    return equals("detect_negative", -HUGE_VALF).with(Arithmetic::maximum, equals("detect_positive", HUGE_VALF)).tensor;
}

RUNELINE_COLD inline GraphTensor import_triangle(OnnxCall& call) {
    const Term data = call.term(0);
    const Sizes& extents = data.tensor.extents;
    require(extents.size() >= 2, "a triangle needs at least 2 axes");
    Term diagonal = positions_along(call.graph, extents[extents.size() - 2], 1);
    diagonal = call.has(1) ? diagonal + call.term(1) : diagonal;
    const Term columns = positions_along(call.graph, extents.back());
    return (call.node.integer("upper", 1) != 0 ? columns < diagonal : diagonal < columns)
        .then(data.number(0), data)
        .tensor;
}

/// Its inputs are the condition, and the outputs of both branches, which the parser has put before it. Where the
/// condition is known, only one branch has been imported.
RUNELINE_COLD inline GraphTensor import_if(OnnxCall& call) {
    const std::size_t count = call.node.outputs.size();
    require(call.inputs.size() == 1 + 2 * count, "each branch must have its ", count, " outputs");
    std::vector<GraphTensor> outputs;
    for (std::size_t first = 1; first <= count; ++first) {
        outputs.push_back(call.has(first) && call.has(first + count)
                              ? choose(call.graph, reshape(call.graph, call.input(0), {}), call.input(first),
                                       call.input(first + count))
                              : call.input(call.has(first) ? first : first + count));
        outputs.back().is_sole_reader = false;
    }
    call.later_outputs.assign(outputs.begin() + 1, outputs.end());
    return outputs[0];
}

}  // namespace runeline::detail
