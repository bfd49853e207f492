// The hidden products of a recurrent layer on tensor cores: all frames in one launch if it is small, else a launch
// each.
//
// A warp takes eight units of eight samples at a time. The weights are the left operand, with two gates to a fragment,
// so a lane ends with all four gates of one unit for two samples, and updates those cells with no exchange. Both
// operands are read a chunk to a lane, which only reorders the depth.
#pragma once

#include "runeline/cuda/detail/rnn/cells.cuh"
#include "runeline/cuda/detail/simt/tensor_cores.cuh"

namespace runeline::detail::gpu {

struct TensorFramesPolicy {
    static constexpr int units = 8;
    static constexpr int samples = 8;
    /// The depth of the chunks that four neighbouring lanes hold.
    static constexpr int depth_step = 4 * chunk_elements;
    /// The groups of samples that share a warp's loads of the weights, where each frame loads them anew.
    static constexpr int sample_groups = 2;
};

/// A lane's chunk of each gate's row.
using GateChunks = Array<Chunk, 4>;

/// A lane's products: for each pair of gates, the first gate's for both samples, and then the second's.
template <class Element>
struct GateSums {
    RUNELINE_DEVICE void add(const GateChunks& weights, const Chunk& outputs) {
#pragma unroll
        for (int half = 0; half < 4; half += 2) {
#pragma unroll
            for (int pair = 0; pair < 2; ++pair) {
                const Chunk& first = weights[2 * pair];
                const Chunk& second = weights[2 * pair + 1];
                multiply_m16n8k16<Element>(pairs[pair],
                                           {{first[half], second[half], first[half + 1], second[half + 1]}},
                                           outputs[half], outputs[half + 1]);
            }
        }
    }

    [[nodiscard]] RUNELINE_DEVICE Pack<4> of_sample(int second) const {
        return {{pairs[0][second], pairs[0][2 + second], pairs[1][second], pairs[1][2 + second]}};
    }

    Array<Pack<4>, 2> pairs{};
};

/// The hidden weights are [direction][gate_width][padded_hidden].
struct TensorCells : ForwardCells {
    int padded_hidden;

    /// The depth of a lane's chunk in the step that starts at `first_depth`.
    static RUNELINE_DEVICE int lane_depth(int first_depth) { return first_depth + lane_index() % 4 * chunk_elements; }

    [[nodiscard]] RUNELINE_DEVICE GateChunks weights(const CellPlace& cell, int first_depth) const {
        const int depth = lane_depth(first_depth);
        GateChunks chunks{};
#pragma unroll
        for (int gate = 0; gate < 4; ++gate) {
            if (has(gate) && cell.unit < hidden && depth < padded_hidden) {
                const Index row = Index{cell.direction} * gate_width + Index{gate} * hidden + cell.unit;
                chunks[gate] = *reinterpret_cast<const Chunk*>(static_cast<const std::uint16_t*>(hidden_weight) +
                                                               row * padded_hidden + depth);
            }
        }
        return chunks;
    }

    /// The lane's cell, or its `second`, among those that start at `first`.
    static RUNELINE_DEVICE CellPlace lane_cell(const CellPlace& first, int second) {
        return {first.direction, first.sample + lane_index() % 4 * 2 + second, first.unit + lane_index() / 4};
    }

    [[nodiscard]] RUNELINE_DEVICE bool exists(const CellPlace& cell) const {
        return cell.sample < samples && cell.unit < hidden;
    }
};

/// One frame. A block is one warp, so that the weights' loads spread over the multiprocessors.
template <class Element>
struct TensorFrame {
    using Policy = TensorFramesPolicy;
    static constexpr int threads = warp_size;
    static constexpr int cells_per_lane = 2 * Policy::sample_groups;

    TensorCells cells;
    /// The rounded outputs, as [frame's parity][sample][direction][padded_hidden].
    std::uint16_t* outputs;
    Divisor unit_blocks;
    Divisor sample_blocks;

    RUNELINE_DEVICE void operator()() const {
        const Division unit = unit_blocks.divide(block_index());
        const Division sample = sample_blocks.divide(unit.quotient);
        const CellPlace first{sample.quotient, sample.remainder * Policy::sample_groups * Policy::samples,
                              unit.remainder * Policy::units};
        Array<Pack<4>, cells_per_lane> inputs{};
        Array<float, cells_per_lane> carried{};
#pragma unroll
        for (int index = 0; index < cells_per_lane; ++index) {
            if (const CellPlace cell = cell_at(first, index); cells.exists(cell)) {
                inputs[index] = cells.from_input(cell);
                carried[index] = cells.carried_into(cell);
            }
        }
        const Pack<4> bias = cells.exists(cell_at(first, 0)) ? cells.bias(cell_at(first, 0)) : Pack<4>{};
        const Array<GateSums<Element>, Policy::sample_groups> sums = multiply(first);
#pragma unroll
        for (int index = 0; index < cells_per_lane; ++index) {
            update(cell_at(first, index), inputs[index], sum_of(sums[index / 2].of_sample(index % 2), bias),
                   carried[index]);
        }
    }

    static RUNELINE_DEVICE CellPlace cell_at(const CellPlace& first, int index) {
        return TensorCells::lane_cell({first.direction, first.sample + index / 2 * Policy::samples, first.unit},
                                      index % 2);
    }

    [[nodiscard]] RUNELINE_DEVICE std::uint16_t* outputs_of(int step, int sample, int direction) const {
        return outputs +
               ((Index{step & 1} * cells.samples + sample) * cells.directions + direction) * cells.padded_hidden;
    }

    [[nodiscard]] RUNELINE_DEVICE Array<GateSums<Element>, Policy::sample_groups> multiply(
        const CellPlace& first) const {
        Array<GateSums<Element>, Policy::sample_groups> sums;
#pragma unroll 4
        for (int position = 0; position < (cells.step == 0 ? 0 : cells.padded_hidden); position += Policy::depth_step) {
            const GateChunks weights = cells.weights(cell_at(first, 0), position);
#pragma unroll
            for (int group = 0; group < Policy::sample_groups; ++group) {
                const int sample = first.sample + group * Policy::samples + lane_index() / 4;
                const int depth = TensorCells::lane_depth(position);
                Chunk chunk{};
                if (sample < cells.samples && depth < cells.padded_hidden) {
                    chunk =
                        *reinterpret_cast<const Chunk*>(outputs_of(cells.step - 1, sample, first.direction) + depth);
                }
                sums[group].add(weights, chunk);
            }
        }
        return sums;
    }

    /// The units that pad a chunk get zeros.
    RUNELINE_DEVICE void update(const CellPlace& cell, const Pack<4>& input, const Pack<4>& state,
                                float carried) const {
        CellState next;
        if (cells.exists(cell)) {
            next = cells.advance(cell, input, state, carried);
            cells.carried[cells.state_offset(cell)] = next.carried;
        }
        if (cell.sample < cells.samples) {
            outputs_of(cells.step, cell.sample, cell.direction)[cell.unit] = round_to<Element>(next.output);
        }
    }
};

/// All frames. A block takes one direction of eight samples, with the hidden weights in its registers.
template <class Element>
struct ResidentTensorFrames {
    using Policy = TensorFramesPolicy;
    static constexpr int threads = ResidentPolicy::most_hidden / Policy::units * warp_size;
    static constexpr int steps = ResidentPolicy::most_hidden / Policy::depth_step;
    static constexpr int sample_pitch = ResidentPolicy::most_hidden / chunk_elements + 4;
    static constexpr int frame_chunks = Policy::samples * sample_pitch;

    TensorCells given;

    RUNELINE_DEVICE void operator()() const {
        // The rounded outputs of the last frame and of this one take turns.
        __shared__ Array<Chunk, 2 * frame_chunks> outputs;
        TensorCells cells = given;
        const CellPlace first{block_index() % cells.directions, block_index() / cells.directions * Policy::samples,
                              warp_index() * Policy::units};
        Array<GateChunks, steps> weights;
#pragma unroll
        for (int step = 0; step < steps; ++step) {
            weights[step] = cells.weights(TensorCells::lane_cell(first, 0), step * Policy::depth_step);
        }
        for (int index = thread_index(); index < 2 * frame_chunks; index += block_size()) {
            outputs[index] = {};
        }
        for (Pack<2> carried{}; cells.step < cells.frames; ++cells.step) {
            __syncthreads();
            run_frame(cells, first, weights, outputs.values, carried);
        }
    }

    /// A sample's first chunk. The shift keeps both the loads and the stores free of bank conflicts.
    static RUNELINE_DEVICE int start_of(int step, int sample) {
        return (step & 1) * frame_chunks + sample * sample_pitch + sample / 2;
    }

    static RUNELINE_DEVICE void run_frame(const TensorCells& cells, const CellPlace& first,
                                          const Array<GateChunks, steps>& weights, Chunk* outputs, Pack<2>& carried) {
        Array<Pack<4>, 2> inputs{};
#pragma unroll
        for (int second = 0; second < 2; ++second) {
            if (const CellPlace cell = TensorCells::lane_cell(first, second); cells.exists(cell)) {
                inputs[second] = cells.from_input(cell);
            }
        }
        GateSums<Element> sums;
#pragma unroll
        for (int step = 0; step < steps; ++step) {
            if (step * Policy::depth_step < cells.hidden) {
                sums.add(weights[step],
                         outputs[start_of(cells.step + 1, lane_index() / 4) + step * 4 + lane_index() % 4]);
            }
        }
#pragma unroll
        for (int second = 0; second < 2; ++second) {
            if (const CellPlace cell = TensorCells::lane_cell(first, second); cells.exists(cell)) {
                const CellState state = cells.advance(
                    cell, inputs[second], sum_of(sums.of_sample(second), cells.bias(cell)), carried[second]);
                carried[second] = state.carried;
                Chunk* const own = outputs + start_of(cells.step, cell.sample - first.sample);
                reinterpret_cast<std::uint16_t*>(own)[cell.unit] = round_to<Element>(state.output);
            }
        }
    }
};

template <class Element>
void run_tensor_frames(const Cuda<>& device, TensorCells cells, bool resident, std::uint16_t* outputs) {
    using Policy = TensorFramesPolicy;
    const Index unit_blocks = divide_up(cells.hidden, Policy::units);
    if (resident) {
        launch(device, cells.frames == 0 ? 0 : cells.directions * divide_up(cells.samples, Policy::samples),
               ResidentTensorFrames<Element>{cells}, narrow(unit_blocks * warp_size));
        return;
    }
    const Index sample_blocks = divide_up(cells.samples, Index{Policy::sample_groups} * Policy::samples);
    for (; cells.step < cells.frames; ++cells.step) {
        launch(device, cells.directions * sample_blocks * unit_blocks,
               TensorFrame<Element>{cells, outputs, Divisor(unit_blocks), Divisor(sample_blocks)});
    }
}

}  // namespace runeline::detail::gpu
