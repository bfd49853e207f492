// The backward pass of LSTM and GRU on the Cuda device: the frames, in float, and then GEMMs over all frames at once.
#pragma once

#include "runeline/cuda/detail/conv/gradients.cuh"
#include "runeline/cuda/detail/ops/channel_sums.cuh"
#include "runeline/cuda/detail/rnn/recurrence.cuh"

namespace runeline::detail::gpu {

/// Each of the four kinds of parameter with both directions side by side. Gradients are gathered in the same layout.
struct StackedParameters {
    StackedParameters(BumpAllocator& allocator, const Recurrence& recurrence, Index features)
        : counts{recurrence.gate_width() * features, recurrence.gate_width() * recurrence.hidden,
                 recurrence.gate_width(), recurrence.gate_width()} {
        for (std::size_t kind = 0; kind < arrays.size(); ++kind) {
            arrays[kind] = allocator.take(recurrence.directions() * counts[kind]);
        }
    }

    /// The number of floats in the layer's parameter at `position`.
    [[nodiscard]] Index count_at(std::size_t position) const { return counts[position % counts.size()]; }

    [[nodiscard]] float* data_at(std::size_t position) const {
        return arrays[position % arrays.size()] + static_cast<Index>(position / arrays.size()) * count_at(position);
    }

    std::array<Index, Recurrence::parameters_per_direction> counts;
    std::array<float*, Recurrence::parameters_per_direction> arrays{};
};

struct RecurrenceWorkspace {
    RecurrenceWorkspace(BumpAllocator& allocator, const Recurrence& recurrence, const Shape& input)
        : stacked(allocator, recurrence, input.c),
          carry(allocator.take(input.n * recurrence.directions() * recurrence.hidden)),
          previous_outputs(allocator.take(input.pixels() * recurrence.directions() * recurrence.hidden)),
          gru_gates(recurrence.cell == Cell::gru
                        ? allocator.take(input.pixels() * input_projection(recurrence).channels)
                        : nullptr),
          partials(allocator.take<Totals>(
              partial_totals_count({input.n, input_projection(recurrence).channels, 1, input.w}))) {}

    /// Holds first the weights, with the hidden ones as the frames' kernel reads them, and then all the gradients.
    StackedParameters stacked;
    /// The gradient of the LSTM's state or the GRU's output, by the direct path from the next frame.
    float* carry;
    float* previous_outputs;
    /// The gradient of W_hh h + b_hh. An LSTM's is that of its gates.
    float* gru_gates;
    Totals* partials;
};

/// A block's rows are the columns of W_hh of 32 units. It leaves `arrays.gates` as the gradient of W_ih x + b_ih.
struct BackwardCells : StepGeometry {
    static constexpr int units = RecurrentStepPolicy::rows;

    /// [direction][hidden][gate_width] for a launch a frame, and [direction][gate_width][hidden] for a resident layer.
    const float* hidden_weight;
    SavedCells arrays;
    const float* output;
    const float* output_gradient;
    float* hidden_gates;
    float* carry;
    float* previous_outputs;

    [[nodiscard]] RUNELINE_DEVICE int depth() const { return step == frames - 1 ? 0 : gate_width; }

    [[nodiscard]] RUNELINE_DEVICE const float* weights(const CellPlace& first, int warp, int row) const {
        const int unit = lesser(first.unit + warp * 4 + row, hidden - 1);
        return hidden_weight + (Index{first.direction} * hidden + unit) * gate_width;
    }

    [[nodiscard]] RUNELINE_DEVICE const float* vector(const CellPlace& first) const {
        return hidden_gates + offset(first, gate_width, 1);
    }

    RUNELINE_DEVICE void update(const CellPlace& cell, const float* products, int own_unit) const {
        const Index own = offset(cell, hidden);
        const float previous = step == 0 ? 0 : output[offset(cell, hidden, -1)];
        previous_outputs[own] = previous;
        if (is_padding(cell)) {
            write_gates(hidden_gates, cell, {});
            carry[state_offset(cell)] = 0;
            return;
        }
        const float gradient = output_gradient[own] + products[own_unit];
        const float carried = step == frames - 1 ? 0 : carry[state_offset(cell)];
        carry[state_offset(cell)] = is_lstm ? lstm(cell, gradient, carried) : gru(cell, gradient + carried, previous);
    }

    [[nodiscard]] RUNELINE_DEVICE float gate(const CellPlace& cell, int index) const {
        return arrays.gates[offset(cell, gate_width) + Index{index} * hidden];
    }

    RUNELINE_DEVICE void write_gates(float* array, const CellPlace& cell, const Pack<4>& values) const {
#pragma unroll
        for (int index = 0; index < 4; ++index) {
            if (index < 3 || is_lstm) {
                array[offset(cell, gate_width) + Index{index} * hidden] = values[index];
            }
        }
    }

    /// Returns what is carried to the frame before.
    [[nodiscard]] RUNELINE_DEVICE float lstm(const CellPlace& cell, float gradient, float carried) const {
        const float input = gate(cell, 0);
        const float forget = gate(cell, 1);
        const float candidate = gate(cell, 2);
        const float exit = gate(cell, 3);
        const float squashed = tanhf(arrays.memory[offset(cell, hidden)]);
        const float previous = step == 0 ? 0 : arrays.memory[offset(cell, hidden, -1)];
        const float state = gradient * exit * (1 - squashed * squashed) + carried;
        write_gates(arrays.gates, cell,
                    {{state * candidate * input * (1 - input), state * previous * forget * (1 - forget),
                      state * input * (1 - candidate * candidate), gradient * squashed * exit * (1 - exit)}});
        return state * forget;
    }

    [[nodiscard]] RUNELINE_DEVICE float gru(const CellPlace& cell, float gradient, float previous) const {
        const float reset = gate(cell, 0);
        const float keep = gate(cell, 1);
        const float candidate = gate(cell, 2);
        const float of_candidate = gradient * (1 - keep) * (1 - candidate * candidate);
        const float of_reset = of_candidate * arrays.memory[offset(cell, hidden)] * reset * (1 - reset);
        const float of_keep = gradient * (previous - candidate) * keep * (1 - keep);
        write_gates(arrays.gates, cell, {{of_reset, of_keep, of_candidate, 0}});
        write_gates(hidden_gates, cell, {{of_reset, of_keep, of_candidate * reset, 0}});
        return gradient * keep;
    }
};

/// All frames of a small layer in one launch. A thread keeps the weights between one unit and all units of one gate.
struct ResidentBackwardFrames {
    static constexpr int threads = 4 * ResidentPolicy::most_hidden;
    /// A warp that spans several gates finds them in different banks.
    static constexpr int gate_pitch = ResidentPolicy::most_hidden + 4;

    BackwardCells given;

    RUNELINE_DEVICE void operator()() const {
        __shared__ Array<float, 4 * gate_pitch, 16> gradients;
        __shared__ Array<float, threads> products;
        BackwardCells cells = given;
        const CellPlace cell = resident_cell(cells);
        const int gates = cells.is_lstm ? 4 : 3;
        const int gate = lesser(cell.unit / cells.hidden, gates - 1);
        const ResidentRow<ResidentPolicy::held_backward> row(
            cells.hidden_weight +
                ((cell.direction * gates + gate) * cells.hidden * cells.hidden + cell.unit % cells.hidden),
            cells.hidden, cells.hidden);
        clear_shared(gradients);
        for (cells.step = cells.frames - 1; cells.step >= 0; --cells.step) {
            const int first = gate * gate_pitch;
            products[thread_index()] = row.dot(gradients.values + first);
            __syncthreads();
            if (cell.unit < cells.hidden) {
                for (int other = 1; other < gates; ++other) {
                    products[cell.unit] += products[other * cells.hidden + cell.unit];
                }
                cells.update(cell, products.values, cell.unit);
                for (int own = 0; own < gates; ++own) {
                    gradients[own * gate_pitch + cell.unit] =
                        cells.hidden_gates[cells.offset(cell, cells.gate_width) + Index{own} * cells.hidden];
                }
            }
            __syncthreads();
        }
    }
};

/// W_hh h + b_hh, as a linear layer with a group for each direction.
inline Convolution hidden_projection(const Recurrence& recurrence) {
    Convolution projection = input_projection(recurrence);
    projection.groups = recurrence.directions();
    return projection;
}

template <class Engine>
Requirements requirements(const Cuda<Engine>& device, const Recurrence& recurrence, const Geometry& geometry) {
    const Shape& input = geometry.input;
    const Shape gates{input.n, input_projection(recurrence).channels, 1, input.w};
    const Geometry projected{input, gates, geometry.training, geometry.input_type};
    return {workspace_bytes_of<PackedRecurrence>(recurrence, input.c),
            geometry.training ? workspace_bytes_of<SavedCells>(recurrence, input) : 0,
            aligned_size(workspace_bytes_of<FrameWorkspace>(recurrence, input, geometry.training)) +
                convolution_workspace(device, input_projection(recurrence), projected),
            aligned_size(workspace_bytes_of<RecurrenceWorkspace>(recurrence, input)) +
                (std::max)(gradient_workspace(device, input_projection(recurrence), projected),
                           gradient_workspace(device, hidden_projection(recurrence), {geometry.output, gates}))};
}

struct AddArray {
    const float* source;
    float* target;

    RUNELINE_DEVICE void operator()(Index index) const { target[index] += source[index]; }
};

template <class Engine>
class RecurrenceBackward {
public:
    RecurrenceBackward(const Recurrence& recurrence, const Backward<Cuda<Engine>>& call)
        : recurrence_(recurrence),
          call_(call),
          workspace_(lay_out<RecurrenceWorkspace>(call.workspace, recurrence, call.input.shape)),
          rest_(rest_of(call.workspace, workspace_bytes_of<RecurrenceWorkspace>(recurrence, call.input.shape))),
          arrays_(lay_out<SavedCells>(call.saved, recurrence, call.input.shape)),
          hidden_gates_(recurrence.cell == Cell::gru ? workspace_.gru_gates : arrays_.gates) {}

    void run() const {
        stack_weights();
        BackwardCells cells{{recurrence_, call_.input}, stacked(Recurrence::hidden_weight), arrays_,
                            call_.output.data,          call_.output_gradient.data,         hidden_gates_,
                            workspace_.carry,           workspace_.previous_outputs};
        if (is_resident(recurrence_)) {
            launch_resident(device(), ResidentBackwardFrames{cells});
        } else {
            for (cells.step = cells.frames - 1; cells.step >= 0; --cells.step) {
                launch_step(device(), cells);
            }
        }
        if (call_.input_gradient.data != nullptr) {
            write_input_gradient(device(), input_projection(recurrence_),
                                 {call_.input, stacked(Recurrence::input_weight), as_gates(arrays_.gates),
                                  call_.input_gradient, nullptr, rest_});
        }
        if (call_.parameter_gradients[0] != nullptr) {
            add_parameter_gradients();
        }
    }

private:
    [[nodiscard]] const Cuda<Engine>& device() const { return *call_.device; }
    [[nodiscard]] float* stacked(Recurrence::Parameter kind) const { return workspace_.stacked.arrays[kind]; }

    [[nodiscard]] InTensor as_gates(float* data) const {
        return sequence_like(call_.input, data, input_projection(recurrence_).channels).as_const();
    }

    void stack_weights() const {
        for (Index direction = 0; direction < recurrence_.directions(); ++direction) {
            const std::size_t input = Recurrence::position(direction, Recurrence::input_weight);
            const std::size_t hidden = Recurrence::position(direction, Recurrence::hidden_weight);
            copy_floats(device(), workspace_.stacked.data_at(input), call_.parameters[input],
                        workspace_.stacked.count_at(input));
            if (is_resident(recurrence_)) {
                copy_floats(device(), workspace_.stacked.data_at(hidden), call_.parameters[hidden],
                            workspace_.stacked.count_at(hidden));
            } else {
                transpose(device(), {call_.parameters[hidden], workspace_.stacked.data_at(hidden), 1,
                                     recurrence_.gate_width(), recurrence_.hidden});
            }
        }
    }

    void add_parameter_gradients() const {
        const InTensor previous =
            sequence_like(call_.input, workspace_.previous_outputs, call_.output.shape.c).as_const();
        device().clear(call_.workspace, workspace_bytes_of<StackedParameters>(recurrence_, call_.input.shape.c));
        add_weight_gradient(
            device(), input_projection(recurrence_),
            {call_.input, nullptr, as_gates(arrays_.gates), {}, stacked(Recurrence::input_weight), rest_});
        add_weight_gradient(
            device(), hidden_projection(recurrence_),
            {previous, nullptr, as_gates(hidden_gates_), {}, stacked(Recurrence::hidden_weight), rest_});
        add_bias_gradient(device(), as_gates(arrays_.gates), stacked(Recurrence::input_bias), workspace_.partials);
        add_bias_gradient(device(), as_gates(hidden_gates_), stacked(Recurrence::hidden_bias), workspace_.partials);
        for (std::size_t position = 0; position < call_.parameter_gradients.size(); ++position) {
            for_each_index(device(), workspace_.stacked.count_at(position),
                           AddArray{workspace_.stacked.data_at(position), call_.parameter_gradients[position]});
        }
    }

    const Recurrence& recurrence_;
    const Backward<Cuda<Engine>>& call_;
    RecurrenceWorkspace workspace_;
    void* rest_;
    SavedCells arrays_;
    float* hidden_gates_;
};

template <class Engine>
void backward(const Recurrence& recurrence, const Backward<Cuda<Engine>>& call) {
    RecurrenceBackward<Engine>(recurrence, call).run();
}

}  // namespace runeline::detail::gpu
