// All frames of a small recurrent layer in one launch, in float. A block takes one direction of one sample, and each of
// its threads keeps one row of the hidden weights.
#pragma once

#include "runeline/cuda/detail/rnn/cells.cuh"

namespace runeline::detail::gpu {

/// Up to `most_hidden` weights that lie `pitch` floats apart, so that neighbouring threads read neighbouring rows.
template <int Held>
class ResidentRow {
public:
    RUNELINE_DEVICE ResidentRow(const float* first, int pitch, int count)
        : first_(first), pitch_(pitch), count_(count) {
#pragma unroll
        for (int index = 0; index < Held; ++index) {
            held_[index] = weight(index);
        }
    }

    /// `vector` is in shared memory, with zeros up to `most_hidden`.
    [[nodiscard]] RUNELINE_DEVICE float dot(const float* vector) const {
        Pack<4> sums{};
#pragma unroll
        for (int first = 0; first < Held; first += 4) {
            const Pack<4> values = load<4>(vector + first);
            sums = pack_of<4>([&](int index) { return held_[first + index] * values[index] + sums[index]; });
        }
#pragma unroll 2
        for (int first = Held; first < count_; first += 4) {
            const Pack<4> values = load<4>(vector + first);
            sums = pack_of<4>([&](int index) { return weight(first + index) * values[index] + sums[index]; });
        }
        return sums[0] + sums[1] + (sums[2] + sums[3]);
    }

private:
    [[nodiscard]] RUNELINE_DEVICE float weight(int index) const {
        const int offset = index * pitch_;
        return index < count_ ? first_[offset] : 0;
    }

    const float* first_;
    int pitch_;
    int count_;
    Array<float, Held> held_;
};

template <int Size>
RUNELINE_DEVICE void clear_shared(Array<float, Size, 16>& values) {
    for (int index = thread_index(); index < Size; index += block_size()) {
        values[index] = 0;
    }
    __syncthreads();
}

/// The cell that a thread of a resident block updates, if its unit exists.
RUNELINE_DEVICE CellPlace resident_cell(const StepGeometry& layer) {
    return {block_index() % layer.directions, block_index() / layer.directions, thread_index()};
}

/// The hidden weights are [direction][hidden][gate_width].
struct ResidentFrames {
    static constexpr int threads = 4 * ResidentPolicy::most_hidden;

    ForwardCells given;

    RUNELINE_DEVICE void operator()() const {
        __shared__ Array<float, ResidentPolicy::most_hidden, 16> outputs;
        __shared__ Array<float, threads> products;
        ForwardCells cells = given;
        const CellPlace cell = resident_cell(cells);
        const bool has_row = thread_index() < cells.gate_width;
        const bool has_cell = thread_index() < cells.hidden;
        const ResidentRow<ResidentPolicy::held_forward> row(
            static_cast<const float*>(cells.hidden_weight) +
                (cell.direction * cells.hidden * cells.gate_width + (has_row ? cell.unit : 0)),
            cells.gate_width, has_row ? cells.hidden : 0);
        const float bias = has_row ? cells.hidden_bias[cell.direction * cells.gate_width + cell.unit] : 0;
        clear_shared(outputs);
        for (CellState state; cells.step < cells.frames; ++cells.step) {
            const Pack<4> input = has_cell ? cells.from_input(cell) : Pack<4>{};
            products[thread_index()] = row.dot(outputs.values) + bias;
            __syncthreads();
            if (has_cell) {
                state = cells.advance(cell, input, cells.gates_from(products.values + cell.unit), state.carried);
                outputs[cell.unit] = state.output;
            }
            __syncthreads();
        }
    }
};

/// Launches a block for each direction of each sample, with a thread for each row of the hidden weights.
template <class Kernel>
void launch_resident(const Cuda<>& device, const Kernel& kernel) {
    const StepGeometry& layer = kernel.given;
    launch(device, layer.frames == 0 ? 0 : Index{layer.samples} * layer.directions, kernel,
           narrow(round_up(layer.gate_width, warp_size)));
}

}  // namespace runeline::detail::gpu
