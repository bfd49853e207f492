// ONNX's LSTM and GRU: on the layers' kernel where it computes the same, and otherwise frame by frame.
#pragma once

#include "runeline/import/detail/onnx/call.hpp"

namespace runeline::detail {

/// ONNX orders an LSTM's gates i, o, f, g, and a GRU's z, r, n.
class OnnxRecurrence {
public:
    RUNELINE_COLD explicit OnnxRecurrence(OnnxCall& call)
        : call_(call),
          graph_(call.graph),
          is_batch_first_(call.node.integer("layout", 0) != 0),
          frames_(time_major(call.real(0, 3, 3))) {
        recurrence_.cell = call.node.type == "LSTM" ? Cell::lstm : Cell::gru;
        recurrence_.hidden = fixed_extents(call.real(2, 3, 3), "an extent of R")[2];
        recurrence_.bidirectional = call.node.text("direction", "forward") == "bidirectional";
        frames_.is_sole_reader = false;
        check_inputs();
    }

    RUNELINE_COLD GraphTensor run() {
        const bool is_reversed = call_.node.text("direction", "forward") == "reverse";
        graph_.mix_along(frames_.extents[0]);
        frames_ = is_reversed ? reversed(frames_, 0) : frames_;
        GraphTensor all = fits_kernel() ? run_kernel() : unroll();
        all.is_sole_reader = false;
        std::vector<GraphTensor> last_states;
        for (Index direction = 0; direction < recurrence_.directions() && call_.wants(1); ++direction) {
            last_states.push_back(selected(sliced(all, 1, direction, 1), 0, direction == 0 ? all.extents[0] - 1 : 0));
        }
        for (const std::vector<GraphTensor>* states : {&last_states, &last_cells_}) {
            call_.later_outputs.push_back(states->empty() ? all : time_major(concatenate(graph_, *states, 0)));
        }
        all = is_reversed ? reversed(all, 0) : all;
        return is_batch_first_ ? transposed(all, {2, 0, 1, 3}) : all;
    }

private:
    enum Input : std::size_t { weights = 1, hidden_weights, biases, lengths, first_state, first_cell, peepholes };

    static constexpr std::size_t most_operations_a_frame = 64;

    struct State {
        GraphTensor hidden;
        GraphTensor cell;
    };

    [[nodiscard]] RUNELINE_COLD GraphTensor time_major(const GraphTensor& tensor) const {
        return is_batch_first_ ? transposed(tensor, {1, 0, 2}) : tensor;
    }

    RUNELINE_COLD void require_shape(const GraphTensor& tensor, const Sizes& extents, const char* what) {
        for (std::size_t axis = 0; axis < extents.size(); ++axis) {
            graph_.require_equal(tensor.extents[axis], extents[axis], what);
        }
    }

    RUNELINE_COLD void check_inputs() {
        const Index directions = recurrence_.directions();
        const Index gates = recurrence_.gate_width();
        const Index features = fixed_extents(call_.real(weights, 3, 3), "an extent of W")[2];
        frames_.extents[2] = graph_.require_equal(frames_.extents[2], features, "the number of input features");
        require_shape(call_.input(weights), {directions, gates}, "an extent of W");
        require_shape(call_.input(hidden_weights), {directions, gates}, "an extent of R");
        require_shape(optional(biases, {directions, 2 * gates}), {directions, 2 * gates}, "an extent of B");
        require_shape(optional(peepholes, {directions, 3 * recurrence_.hidden}), {directions, 3 * recurrence_.hidden},
                      "an extent of P");
        require_shape(initial(first_state), state_extents(), "an extent of initial_h");
        require_shape(initial(first_cell), state_extents(), "an extent of initial_c");
        for (const Size& length : call_.list("sequence_lens", lengths)) {
            graph_.require_equal(length, frames_.extents[0], "each of sequence_lens");
        }
        const OnnxAttribute* functions = call_.node.attribute("activations");
        for (std::size_t index = 0; functions != nullptr && index < functions->texts.size(); ++index) {
            const bool is_gate = index % (recurrence_.cell == Cell::lstm ? 3 : 2) == 0;
            require(functions->texts[index] == (is_gate ? "Sigmoid" : "Tanh"),
                    "only the usual activations are supported");
        }
    }

    [[nodiscard]] RUNELINE_COLD Sizes state_extents() const {
        return {recurrence_.directions(), frames_.extents[1], recurrence_.hidden};
    }

    /// Zeros if it is left out.
    [[nodiscard]] RUNELINE_COLD GraphTensor optional(Input input, const Sizes& extents) const {
        return call_.has(input) ? call_.real(input, extents.size(), extents.size())
                                : broadcast(GraphTensor::scalar(0), extents);
    }

    [[nodiscard]] RUNELINE_COLD GraphTensor initial(Input input) const {
        return call_.has(input) ? time_major(call_.real(input, 3, 3)) : optional(input, state_extents());
    }

    /// `side` is 0 for the input's and 1 for the state's.
    [[nodiscard]] RUNELINE_COLD GraphTensor bias(Index direction, Index side) const {
        const Index gates = recurrence_.gate_width();
        return sliced(selected(optional(biases, {recurrence_.directions(), 2 * gates}), 0, direction), 0, side * gates,
                      gates);
    }

    [[nodiscard]] bool resets_last() const { return call_.node.integer("linear_before_reset", 0) != 0; }

    RUNELINE_COLD bool fits_kernel() {
        const auto is_zero = [&](Input input) {
            return !call_.has(input) || graph_.constants.is_zero(call_.input(input));
        };
        return is_zero(first_state) && is_zero(first_cell) && is_zero(peepholes) && !call_.wants(2) &&
               (recurrence_.cell == Cell::lstm || resets_last());
    }

    /// The positions among ONNX's gates of those that the kernel takes in turn.
    [[nodiscard]] std::vector<Index> gate_order() const {
        return recurrence_.cell == Cell::lstm ? std::vector<Index>{0, 2, 3, 1} : std::vector<Index>{1, 0, 2};
    }

    /// A value that stands in for a parameter, with its gates in the kernel's order.
    RUNELINE_COLD ValueId computed_parameter(const GraphTensor& tensor) {
        std::vector<GraphTensor> gates;
        for (const Index position : gate_order()) {
            gates.push_back(gate(tensor, position, 0));
        }
        return as_parameter(graph_, concatenate(graph_, gates, 0));
    }

    /// Stores a known tensor with its gates in the kernel's order.
    RUNELINE_COLD void add_parameter(const GraphTensor& tensor) {
        const Extents extents = fixed_extents(tensor, "an extent of a weight");
        const std::vector<Index> order = gate_order();
        graph_.add_parameter(extents,
                             [read = graph_.constants.reader(tensor, "each weight"), order,
                              gate = extents.elements() / count_of(order)](Index first, std::span<float> values) {
                                 while (!values.empty()) {
                                     const std::size_t count = (std::min)(values.size(), to_size(gate - first % gate));
                                     read(order[to_size(first / gate)] * gate + first % gate, values.first(count));
                                     first += static_cast<Index>(count);
                                     values = values.subspan(count);
                                 }
                             });
    }

    /// Gives [T, directions, N, hidden].
    RUNELINE_COLD GraphTensor run_kernel() {
        const Sizes& in = frames_.extents;
        const Index directions = recurrence_.directions();
        std::vector<ValueId> inputs{as_value(graph_, frames_, {1, 0, 2}, {in[1], in[2], 1, in[0]}).value};
        const bool is_stored =
            call_.input(weights).is_known() && call_.input(hidden_weights).is_known() && bias(0, 0).is_known();
        for (Index direction = 0; direction < directions; ++direction) {
            for (const GraphTensor& tensor :
                 {selected(call_.real(weights), 0, direction), selected(call_.real(hidden_weights), 0, direction),
                  bias(direction, 0), bias(direction, 1)}) {
                if (is_stored) {
                    add_parameter(tensor);
                } else {
                    inputs.push_back(computed_parameter(tensor));
                }
            }
        }
        return graph_.add(recurrence_, inputs, {in[1], directions * recurrence_.hidden, 1, in[0]},
                          {in[0], directions, in[1], recurrence_.hidden}, {2, 0, 1, 3});
    }

    RUNELINE_COLD GraphTensor sum(const GraphTensor& left, const GraphTensor& right) {
        return calculate(graph_, Arithmetic::add, left, right);
    }
    RUNELINE_COLD GraphTensor product(const GraphTensor& left, const GraphTensor& right) {
        return calculate(graph_, Arithmetic::multiply, left, right);
    }

    [[nodiscard]] RUNELINE_COLD GraphTensor gate(const GraphTensor& gates, Index index, std::size_t axis = 1) const {
        return sliced(gates, axis, index * recurrence_.hidden, recurrence_.hidden);
    }

    RUNELINE_COLD GraphTensor times_transposed(const GraphTensor& tensor, const GraphTensor& weight) {
        return multiply_matrices(graph_, tensor, transposed(weight, {1, 0}));
    }

    /// What `hidden` adds to one gate.
    RUNELINE_COLD GraphTensor recur(const GraphTensor& hidden, Index direction, Index index) {
        const GraphTensor weight = gate(selected(call_.real(hidden_weights), 0, direction), index, 0);
        return sum(times_transposed(hidden, weight), gate(bias(direction, 1), index, 0));
    }

    RUNELINE_COLD State step_lstm(const GraphTensor& inputs, const State& state, Index direction) {
        const GraphTensor peeps =
            selected(optional(peepholes, {recurrence_.directions(), 3 * recurrence_.hidden}), 0, direction);
        const auto opened = [&](Index index, const GraphTensor& cell) {
            const GraphTensor total = sum(gate(inputs, index), recur(state.hidden, direction, index));
            const bool peeks = index != 3 && call_.has(peepholes);
            return activate(graph_, peeks ? sum(total, product(cell, gate(peeps, index, 0))) : total,
                            {index == 3 ? Function::tanh : Function::sigmoid});
        };
        const GraphTensor kept = product(opened(2, state.cell), state.cell);
        const GraphTensor cell = sum(kept, product(opened(0, state.cell), opened(3, state.cell)));
        return {product(opened(1, cell), activate(graph_, cell, {Function::tanh})), cell};
    }

    RUNELINE_COLD State step_gru(const GraphTensor& inputs, const State& state, Index direction) {
        const auto opened = [&](Index index) {
            return activate(graph_, sum(gate(inputs, index), recur(state.hidden, direction, index)),
                            {Function::sigmoid});
        };
        const GraphTensor reset = opened(1);
        const GraphTensor recalled = resets_last() ? product(reset, recur(state.hidden, direction, 2))
                                                   : recur(product(reset, state.hidden), direction, 2);
        const GraphTensor fresh = activate(graph_, sum(gate(inputs, 2), recalled), {Function::tanh});
        return {sum(fresh, product(opened(0), calculate(graph_, Arithmetic::subtract, state.hidden, fresh))),
                state.cell};
    }

    /// Gives [T, 1, N, hidden]. Each frame has its own copy of the state's weights.
    RUNELINE_COLD GraphTensor unroll(Index direction, Index count) {
        const GraphTensor inputs =
            sum(times_transposed(frames_, selected(call_.real(weights), 0, direction)), bias(direction, 0));
        State state{selected(initial(first_state), 0, direction), selected(initial(first_cell), 0, direction)};
        state.hidden.is_sole_reader = state.cell.is_sole_reader = false;
        std::vector<GraphTensor> outputs;
        for (Index step = 0; step < count; ++step) {
            require(graph_.operation_count() + most_operations_a_frame + outputs.size() < max_operations,
                    "with a first state, peepholes, Y_c or linear_before_reset=0 it is unrolled, and its ", count,
                    " frames pass the limit of ", max_operations, " operations");
            const GraphTensor frame = selected(inputs, 0, direction == 0 ? step : count - 1 - step);
            state =
                recurrence_.cell == Cell::lstm ? step_lstm(frame, state, direction) : step_gru(frame, state, direction);
            outputs.insert(direction == 0 ? outputs.end() : outputs.begin(), with_axis(with_axis(state.hidden, 0), 0));
        }
        if (call_.wants(2)) {
            last_cells_.push_back(with_axis(state.cell, 0));
        }
        return concatenate(graph_, outputs, 0);
    }

    RUNELINE_COLD GraphTensor unroll() {
        const Index count = frames_.extents[0].fixed(
            "with a first state, peepholes, Y_c or linear_before_reset=0, the number of frames");
        require(count >= 1 && count <= 512,
                "with a first state, peepholes, Y_c or linear_before_reset=0 it takes 1 to 512 frames, got ", count);
        std::vector<GraphTensor> directions;
        for (Index direction = 0; direction < recurrence_.directions(); ++direction) {
            directions.push_back(unroll(direction, count));
        }
        return concatenate(graph_, directions, 1);
    }

    OnnxCall& call_;
    GraphBuilder& graph_;
    bool is_batch_first_;
    /// [T, N, features]
    GraphTensor frames_;
    Recurrence recurrence_;
    std::vector<GraphTensor> last_cells_;
};

RUNELINE_COLD inline GraphTensor import_recurrence(OnnxCall& call) {
    return OnnxRecurrence(call).run();
}

}  // namespace runeline::detail
