// The forward equations of LSTM and GRU cells, for every kernel that multiplies their hidden weights.
#pragma once

#include "runeline/cuda/detail/ops/activation.cuh"
#include "runeline/cuda/detail/rnn/step_geometry.cuh"

namespace runeline::detail::gpu {

/// What a cell hands to the next frame.
struct CellState {
    /// The LSTM's cell state, or the GRU's output, in full precision.
    float carried = 0;
    float output = 0;
};

struct ForwardCells : StepGeometry {
    /// As `PackedRecurrence` lays them out.
    const void* hidden_weight;
    const float* hidden_bias;
    /// W_ih x + b_ih, which training replaces by the activated gates.
    float* gates;
    /// In training, each frame's LSTM state or GRU's W_hn h + b_hn. Otherwise null.
    float* memory;
    /// The latest `CellState::carried` of each cell, between launches.
    float* carried;
    OutValues output;

    [[nodiscard]] RUNELINE_DEVICE Pack<4> from_input(const CellPlace& cell) const {
        return gates_from(gates + offset(cell, gate_width));
    }

    [[nodiscard]] RUNELINE_DEVICE Pack<4> bias(const CellPlace& cell) const {
        return gates_from(hidden_bias + (cell.direction * gate_width + cell.unit));
    }

    [[nodiscard]] RUNELINE_DEVICE float carried_into(const CellPlace& cell) const {
        return step == 0 ? 0 : carried[state_offset(cell)];
    }

    /// Takes a cell through this frame, and writes its output and what training keeps.
    /// @param state W_hh h + b_hh
    [[nodiscard]] RUNELINE_DEVICE CellState advance(const CellPlace& cell, const Pack<4>& input, const Pack<4>& state,
                                                    float earlier) const {
        const bool padding = is_padding(cell);
        const Result result = padding ? Result{} : (is_lstm ? lstm(input, state, earlier) : gru(input, state, earlier));
        output.store<1>({{result.state.output}}, offset(cell, hidden));
        if (memory != nullptr) {
            memory[offset(cell, hidden)] = result.memory;
#pragma unroll
            for (int gate = 0; gate < 4; ++gate) {
                if (has(gate) && !padding) {
                    gates[offset(cell, gate_width) + Index{gate} * hidden] = result.activated[gate];
                }
            }
        }
        return result.state;
    }

    [[nodiscard]] RUNELINE_DEVICE bool has(int gate) const {
        return gate < 3 || is_lstm;
    }

    /// One unit's value in each gate, and 0 for the fourth of a GRU.
    [[nodiscard]] RUNELINE_DEVICE Pack<4> gates_from(const float* first) const {
        return pack_of<4>([&](int gate) { return has(gate) ? first[Index{gate} * hidden] : 0; });
    }

    struct Result {
        CellState state;
        Pack<4> activated;
        float memory;
    };

    static RUNELINE_DEVICE Result lstm(const Pack<4>& input, const Pack<4>& state, float earlier) {
        const float entry = sigmoid(input[0] + state[0]);
        const float forget = sigmoid(input[1] + state[1]);
        const float candidate = tanhf(input[2] + state[2]);
        const float exit = sigmoid(input[3] + state[3]);
        const float kept = forget * earlier + entry * candidate;
        return {{kept, exit * tanhf(kept)}, {{entry, forget, candidate, exit}}, kept};
    }

    static RUNELINE_DEVICE Result gru(const Pack<4>& input, const Pack<4>& state, float earlier) {
        const float reset = sigmoid(input[0] + state[0]);
        const float keep = sigmoid(input[1] + state[1]);
        const float candidate = tanhf(input[2] + reset * state[2]);
        const float result = candidate + keep * (earlier - candidate);
        return {{result, result}, {{reset, keep, candidate, 0}}, state[2]};
    }
};

}  // namespace runeline::detail::gpu
