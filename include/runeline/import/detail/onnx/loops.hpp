// ONNX's `Loop`, which is unrolled, and `ReverseSequence`. TensorFlow writes some recurrent layers with them.
#pragma once

#include "runeline/import/detail/onnx/call.hpp"

namespace runeline::detail {

inline constexpr Index max_loop_rounds = 512;

/// A body takes the round's number, the condition and the carried values. It gives the condition, the carried values
/// and what is stacked over the rounds.
RUNELINE_COLD inline GraphTensor import_loop(OnnxCall& call) {
    require(call.node.body_inputs.size() >= 2, "its body must take the round's number and the condition");
    const std::size_t carried = call.node.body_inputs.size() - 2;
    const auto known = [&](const GraphTensor& tensor) { return call.graph.constants.real(tensor, "what ends a loop"); };
    const float most_rounds = call.has(0) ? known(call.input(0)) : INFINITY;
    std::vector<GraphTensor> state{{}, call.has(1) ? call.input(1) : GraphTensor::of_integers({}, {1})};
    for (std::size_t index = 0; index < carried; ++index) {
        state.push_back(call.input(2 + index));
    }
    std::vector<std::vector<GraphTensor>> stacks;
    Index round = 0;
    for (; static_cast<float>(round) < most_rounds && (!call.has(1) || known(state[1]) != 0); ++round) {
        require(round < max_loop_rounds, "it is past the limit of ", max_loop_rounds, " rounds");
        state[0] = GraphTensor::of_integers({}, {round});
        const std::vector<GraphTensor> results = call.import_body(state);
        require(results.size() > carried, "its body must give the condition and ", carried, " carried values");
        std::copy_n(results.begin(), 1 + carried, state.begin() + 1);
        stacks.resize(results.size() - 1 - carried);
        for (std::size_t index = 0; index < stacks.size(); ++index) {
            stacks[index].push_back(with_axis(results[1 + carried + index], 0));
        }
    }
    std::vector<GraphTensor> outputs(state.begin() + 2, state.end());
    for (const std::vector<GraphTensor>& stack : stacks) {
        outputs.push_back(call.wants(outputs.size()) ? concatenate(call.graph, stack, 0) : stack[0]);
    }
    require(!outputs.empty(), "it has no round, and empty tensors are not supported");
    call.later_outputs.assign(outputs.begin() + 1, outputs.end());
    return outputs[0];
}

RUNELINE_COLD inline GraphTensor import_reverse_sequence(OnnxCall& call) {
    const GraphTensor& data = call.input(0);
    const std::size_t axis = OnnxCall::axis_of(call.node.integer("time_axis", 0), data.rank());
    for (const Size& length : call.graph.constants.integers(without_repeats(call.input(1)), "sequence_lens")) {
        call.graph.require_equal(length, data.extents[axis], "each of sequence_lens");
    }
    call.graph.mix_along(data.extents[axis]);
    return reversed(data, axis);
}

}  // namespace runeline::detail
