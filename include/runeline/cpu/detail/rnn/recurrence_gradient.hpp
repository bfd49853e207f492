// The backward pass of LSTM and GRU layers on the Cpu device.
//
// Going back through the frames turns the saved gates into their own gradients, in place. The gradients of the
// weights and of the input are then a few large GEMMs over all frames.
#pragma once

#include <algorithm>

#include "runeline/cpu/detail/conv/weight_gradient.hpp"
#include "runeline/cpu/detail/rnn/recurrence.hpp"

namespace runeline::detail {

template <class Lazy = void>
class RecurrenceGradient {
public:
    static std::size_t workspace_bytes(const Cpu& cpu, const Recurrence& recurrence, const Shape& input) {
        const Index hidden = recurrence.hidden;
        const Index width = recurrence.gate_width();
        const Index all_gates = recurrence.directions() * width;
        const auto for_weights = [&](Index depth, Index columns) {
            return WeightGradient<>::workspace_bytes(cpu, input.pixels(), depth, columns);
        };
        return (std::max)({2 * workspace_bytes_of<PackedMatrix>(width, hidden) +
                               GroupWorkspace::workspace_bytes(cpu, recurrence, input.n),
                           for_weights(input.c, width), for_weights(hidden, width - hidden),
                           for_weights(hidden, hidden), for_weights(hidden, width),
                           workspace_bytes_of<PackedMatrix>(all_gates, input.c) +
                               Im2colGemm<>::workspace_bytes(cpu, input.pixels(), all_gates, input.c)});
    }

    RecurrenceGradient(const Recurrence& recurrence, const Backward<Cpu>& call)
        : recurrence_(recurrence),
          call_(call),
          cpu_(*call.device),
          history_(lay_out<CellHistory>(call.saved, recurrence, call.input)),
          hidden_(recurrence.hidden),
          width_(recurrence.gate_width()) {}

    void run() const {
        turn_gates_into_gradients();
        const bool is_frozen = call_.parameter_gradients[0] == nullptr;
        for (Index direction = 0; direction < recurrence_.directions() && !is_frozen; ++direction) {
            WeightGradient<>::run(cpu_, {all_channels(call_.input)}, gate_gradients(direction, width_),
                                  gradient(direction, Recurrence::input_weight),
                                  gradient(direction, Recurrence::input_bias), call_.workspace);
            add_hidden_weight_gradient(direction);
        }
        if (call_.input_gradient.data != nullptr) {
            write_input_gradient();
        }
    }

private:
    [[nodiscard]] float* parameter(Index direction, Recurrence::Parameter which) const {
        return call_.parameters[Recurrence::position(direction, which)];
    }

    [[nodiscard]] float* gradient(Index direction, Recurrence::Parameter which) const {
        return call_.parameter_gradients[Recurrence::position(direction, which)];
    }

    [[nodiscard]] Channels<const float> gate_gradients(Index direction, Index count) const {
        return {history_.gates.as_const(), direction * width_, count};
    }

    void turn_gates_into_gradients() const {
        BumpAllocator allocator(call_.workspace);
        const std::array<PackedMatrix, 2> transposed{PackedMatrix(allocator, width_, hidden_),
                                                     PackedMatrix(allocator, width_, hidden_)};
        for (Index direction = 0; direction < recurrence_.directions(); ++direction) {
            pack_weights(cpu_, {parameter(direction, Recurrence::hidden_weight), 1, width_, hidden_},
                         transposed[to_size(direction)]);
        }
        for_each_group(cpu_, recurrence_, call_.input, allocator.take(0),
                       [&](const SampleGroup& group, const GroupWorkspace& workspace) {
                           run_frames_backward(group, workspace, transposed[to_size(group.direction())]);
                       });
    }

    void run_frames_backward(const SampleGroup& group, const GroupWorkspace& workspace,
                             const PackedMatrix& weights) const {
        std::fill_n(workspace.carries, workspace.rows * workspace.state_stride, 0.0F);
        const Tensor<const float> state = recurrence_.cell == Cell::lstm ? history_.memory.as_const() : call_.output;
        for (Index step = group.steps() - 1; step >= 0; --step) {
            const Index continuing = group.rows_at(step + 1);
            multiply_rows(cpu_.instruction_set(), step, continuing, workspace.gates, workspace.gate_stride, weights,
                          workspace.states, workspace.state_stride);
            const Index rows = group.rows_at(step);
            for (Index row = 0; row < rows; ++row) {
                const CellGradient cell{
                    .cell = recurrence_.cell,
                    .hidden = hidden_,
                    .gates = group.at(history_.gates, width_, row, step),
                    .memory = group.at(history_.memory, hidden_, row, step),
                    .previous = group.at(state, hidden_, row, step - 1),
                    .output_gradient = group.at(call_.output_gradient, hidden_, row, step),
                    .recurrent_gradient = row < continuing ? workspace.states + row * workspace.state_stride : nullptr,
                    .carry = workspace.carries + row * workspace.state_stride,
                    .hidden_gates = workspace.gates + row * workspace.gate_stride};
                run_kernel<CellGradient>(cpu_.instruction_set(), cell);
            }
        }
    }

    /// The previous frame's output is the output under a window shifted by one, which reads zeros past either end.
    /// A GRU's last gate differs between its input and hidden sides; the hidden side's gradient is in `memory`.
    void add_hidden_weight_gradient(Index direction) const {
        const Window shifted{.pad_before = direction == 0 ? 1 : -1};
        const Im2col previous{{call_.output, direction * hidden_, hidden_}, {}, {shifted}};
        float* weight = gradient(direction, Recurrence::hidden_weight);
        float* bias = gradient(direction, Recurrence::hidden_bias);
        const Index shared = recurrence_.cell == Cell::lstm ? width_ : width_ - hidden_;
        WeightGradient<>::run(cpu_, previous, gate_gradients(direction, shared), weight, bias, call_.workspace);
        if (shared < width_) {
            WeightGradient<>::run(cpu_, previous, {history_.memory.as_const(), direction * hidden_, hidden_},
                                  weight + shared * hidden_, bias + shared, call_.workspace);
        }
    }

    /// One GEMM serves both directions, with their transposed weights stacked.
    void write_input_gradient() const {
        const Index inputs = call_.input.shape.c;
        BumpAllocator allocator(call_.workspace);
        const PackedMatrix stacked(allocator, recurrence_.directions() * width_, inputs);
        for (Index direction = 0; direction < recurrence_.directions(); ++direction) {
            pack_weights(cpu_, {parameter(direction, Recurrence::input_weight), 1, width_, inputs}, stacked,
                         direction * width_);
        }
        pack_bias(nullptr, stacked);
        Im2colGemm<>::run(cpu_, {all_channels(history_.gates.as_const())}, stacked, {},
                          all_channels(call_.input_gradient), allocator.take(0));
        clear_padding(cpu_, call_.input_gradient);
    }

    const Recurrence& recurrence_;
    const Backward<Cpu>& call_;
    const Cpu& cpu_;
    CellHistory history_;
    Index hidden_;
    Index width_;
};

inline Requirements requirements(const Cpu& cpu, const Recurrence& recurrence, const Geometry& geometry) {
    const Shape& input = geometry.input;
    return {to_size(recurrence.directions()) * workspace_bytes_of<PackedDirection>(recurrence, input.c),
            history_bytes(recurrence, input), forward_workspace_bytes(cpu, recurrence, geometry),
            RecurrenceGradient<>::workspace_bytes(cpu, recurrence, input)};
}

template <class Lazy = void>
void backward(const Recurrence& recurrence, const Backward<Cpu>& call) {
    RecurrenceGradient<>(recurrence, call).run();
}

}  // namespace runeline::detail
