// LSTM and GRU on the Cuda device: one GEMM for the inputs of all frames and both directions, and then the frames.
#pragma once

#include "runeline/cuda/detail/conv/implicit_gemm.cuh"
#include "runeline/cuda/detail/rnn/recurrent_step.cuh"
#include "runeline/cuda/detail/rnn/resident_frames.cuh"
#include "runeline/cuda/detail/rnn/tensor_frames.cuh"
#include "runeline/memory/detail/workspace.hpp"

namespace runeline::detail::gpu {

/// Each kind of parameter with both directions one after the other, and the weights in the type of the operands.
struct PackedRecurrence {
    PackedRecurrence(BumpAllocator& allocator, const Recurrence& recurrence, Index features)
        : input_weight(allocator.take<std::byte>(recurrence.directions() * weight_bytes(recurrence, features))),
          hidden_weight(
              allocator.take<std::byte>(recurrence.directions() * weight_bytes(recurrence, recurrence.hidden))),
          input_bias(allocator.take(recurrence.directions() * recurrence.gate_width())),
          hidden_bias(allocator.take(recurrence.directions() * recurrence.gate_width())) {}

    /// Of one direction.
    static Index weight_bytes(const Recurrence& recurrence, Index depth) {
        const DataType type = recurrence.operand_type;
        return recurrence.gate_width() * padded_for(type, depth) * static_cast<Index>(bytes_of(type));
    }

    std::byte* input_weight;
    std::byte* hidden_weight;
    float* input_bias;
    float* hidden_bias;
};

/// The linear layer that gives every direction's gates from the input.
inline Convolution input_projection(const Recurrence& recurrence) {
    Convolution projection{recurrence.directions() * recurrence.gate_width(), {}, {}, 1, true, true};
    projection.operand_type = recurrence.operand_type;
    return projection;
}

/// A tensor of `channels` over the frames of `sequence`.
inline OutTensor sequence_like(const InTensor& sequence, float* data, Index channels) {
    return {data, {sequence.shape.n, channels, 1, sequence.shape.w}, sequence.widths, sequence.host_widths};
}

/// What training saves of the cells. `ForwardCells` describes both arrays.
struct SavedCells {
    SavedCells(BumpAllocator& allocator, const Recurrence& recurrence, const Shape& input)
        : gates(allocator.take(input.pixels() * recurrence.directions() * recurrence.gate_width())),
          memory(allocator.take(input.pixels() * recurrence.directions() * recurrence.hidden)) {}

    float* gates;
    float* memory;
};

/// The start of the forward pass's workspace. The input's GEMM has the rest.
struct FrameWorkspace {
    FrameWorkspace(BumpAllocator& allocator, const Recurrence& recurrence, const Shape& input, bool training)
        : gates(allocator.take(training ? 0 : input.pixels() * recurrence.directions() * recurrence.gate_width())),
          carried(allocator.take(input.n * recurrence.directions() * recurrence.hidden)),
          rounded_outputs(allocator.take<std::uint16_t>(recurrence.operand_type == DataType::float32
                                                            ? 0
                                                            : 2 * input.n * recurrence.directions() *
                                                                  round_up(recurrence.hidden, chunk_elements))) {}

    float* gates;
    float* carried;
    std::uint16_t* rounded_outputs;
};

/// The cells as `RecurrentStep` takes them. A warp's four rows are the gates of one unit.
struct SteppedCells : ForwardCells {
    static constexpr int units = RecurrentStepPolicy::rows / 4;

    [[nodiscard]] RUNELINE_DEVICE int depth() const { return step == 0 ? 0 : hidden; }

    /// A unit or gate that does not exist repeats the last that does, and its product is not used.
    [[nodiscard]] RUNELINE_DEVICE const float* weights(const CellPlace& first, int warp, int gate) const {
        const int row = lesser(gate * hidden, gate_width - hidden) + lesser(first.unit + warp, hidden - 1);
        return static_cast<const float*>(hidden_weight) + (Index{first.direction} * gate_width + row) * hidden;
    }

    [[nodiscard]] RUNELINE_DEVICE const float* vector(const CellPlace& first) const {
        return static_cast<const float*>(output.data) + offset(first, hidden, -1);
    }

    RUNELINE_DEVICE void update(const CellPlace& cell, const float* products, int own_unit) const {
        const Pack<4> state = sum_of(load<4>(products + Index{own_unit} * 4), bias(cell));
        carried[state_offset(cell)] = advance(cell, from_input(cell), state, carried_into(cell)).carried;
    }
};

/// Packs one direction's [gate_width][depth] weight.
template <class Engine>
void pack_weight(const Cuda<Engine>& device, const Recurrence& recurrence, const float* weight, Index depth,
                 std::byte* target) {
    const DataType type = recurrence.operand_type;
    if (type == DataType::float32) {
        copy_floats(device, reinterpret_cast<float*>(target), weight, recurrence.gate_width() * depth);
    } else {
        transpose(device, {weight, target, recurrence.gate_width(), depth, 1, false, 1, type, padded_for(type, depth)});
    }
}

template <class Engine>
void pack(const Cuda<Engine>& device, const Recurrence& recurrence, const Shape& input,
          std::span<float* const> parameters, void* packed) {
    const auto arrays = lay_out<PackedRecurrence>(packed, recurrence, input.c);
    const Index gates = recurrence.gate_width();
    for (Index direction = 0; direction < recurrence.directions(); ++direction) {
        const auto own = parameters.subspan(Recurrence::position(direction, Recurrence::input_weight));
        pack_weight(device, recurrence, own[Recurrence::input_weight], input.c,
                    arrays.input_weight + direction * PackedRecurrence::weight_bytes(recurrence, input.c));
        std::byte* const hidden =
            arrays.hidden_weight + direction * PackedRecurrence::weight_bytes(recurrence, recurrence.hidden);
        if (recurrence.operand_type == DataType::float32 && is_resident(recurrence)) {
            transpose(device, {own[Recurrence::hidden_weight], hidden, 1, gates, recurrence.hidden});
        } else {
            pack_weight(device, recurrence, own[Recurrence::hidden_weight], recurrence.hidden, hidden);
        }
        copy_floats(device, arrays.input_bias + direction * gates, own[Recurrence::input_bias], gates);
        copy_floats(device, arrays.hidden_bias + direction * gates, own[Recurrence::hidden_bias], gates);
    }
}

template <class Engine>
void run_frames(const Cuda<Engine>& device, const Recurrence& recurrence, const ForwardCells& cells,
                std::uint16_t* rounded_outputs) {
    if (recurrence.operand_type != DataType::float32) {
        const TensorCells padded{cells, narrow(round_up(recurrence.hidden, chunk_elements))};
        with_element(recurrence.operand_type, [&](auto element) {
            run_tensor_frames<decltype(element)>(device, padded, is_resident(recurrence), rounded_outputs);
        });
    } else if (is_resident(recurrence)) {
        launch_resident(device, ResidentFrames{cells});
    } else {
        for (SteppedCells stepped{cells}; stepped.step < stepped.frames; ++stepped.step) {
            launch_step(device, stepped);
        }
    }
}

template <class Engine>
void forward(const Recurrence& recurrence, const Forward<Cuda<Engine>>& call) {
    const Shape& shape = call.input.shape;
    const auto packed = lay_out<PackedRecurrence>(call.packed, recurrence, shape.c);
    const auto workspace = lay_out<FrameWorkspace>(call.workspace, recurrence, shape, call.training);
    const auto saved = lay_out<SavedCells>(call.saved, recurrence, shape);
    float* const gates = call.training ? saved.gates : workspace.gates;
    const Convolution projection = input_projection(recurrence);
    convolve(*call.device, projection,
             {typed_input(call),
              packed.input_weight,
              packed.input_bias,
              {sequence_like(call.input, gates, projection.channels), DataType::float32, call.overflow},
              rest_of(call.workspace, workspace_bytes_of<FrameWorkspace>(recurrence, shape, call.training)),
              call.uncut_pixels});
    run_frames(*call.device, recurrence,
               {{recurrence, call.input},
                packed.hidden_weight,
                packed.hidden_bias,
                gates,
                saved.memory,
                workspace.carried,
                typed_output(call).values()},
               workspace.rounded_outputs);
}

}  // namespace runeline::detail::gpu
