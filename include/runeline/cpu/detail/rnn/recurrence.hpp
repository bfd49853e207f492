// The forward pass of LSTM and GRU layers on the Cpu device.
//
// One GEMM gives the input's part of the gates for all frames. Then each task takes a few samples of one
// direction through all of their frames, so threads meet only at the end.
#pragma once

#include <algorithm>
#include <array>
#include <span>

#include "runeline/cpu/detail/conv/im2col_gemm.hpp"
#include "runeline/cpu/detail/rnn/cells.hpp"

namespace runeline::detail {

struct RecurrencePolicy {
    /// The samples of a group share each pass over the weights.
    static constexpr Index most_samples = 24;
    /// The hidden weights' columns in one GEMM. Odd steps take these pieces backwards.
    static constexpr Index piece_columns = 128;
};

struct PackedDirection {
    PackedDirection(BumpAllocator& allocator, const Recurrence& recurrence, Index inputs)
        : input(allocator, inputs, recurrence.gate_width()),
          hidden(allocator, recurrence.hidden, recurrence.gate_width()) {}

    RUNELINE_NOINLINE static PackedDirection at(void* packed, const Recurrence& recurrence, Index inputs,
                                                Index direction) {
        const std::size_t offset = to_size(direction) * workspace_bytes_of<PackedDirection>(recurrence, inputs);
        return lay_out<PackedDirection>(static_cast<std::byte*>(packed) + offset, recurrence, inputs);
    }

    PackedMatrix input;
    PackedMatrix hidden;
};

/// What every frame's cell leaves behind, with the directions side by side in the channels.
struct CellHistory {
    CellHistory(BumpAllocator& allocator, const Recurrence& recurrence, const Tensor<const float>& input)
        : gates(take(allocator, input, recurrence.directions() * recurrence.gate_width())),
          memory(take(allocator, input, recurrence.directions() * recurrence.hidden)) {}

    static Tensor<float> take(BumpAllocator& allocator, const Tensor<const float>& input, Index channels) {
        const Shape shape{input.shape.n, channels, 1, input.shape.w};
        return {allocator.take(shape.elements()), shape, input.widths, input.host_widths};
    }

    Tensor<float> gates;
    Tensor<float> memory;
};

/// The samples of one task, longest first, so that those still running at any step are the first rows.
class SampleGroup {
public:
    /// The largest group that still keeps every thread busy, since its samples share each pass over the weights.
    static Index size_for(const Cpu& cpu, const Recurrence& recurrence, Index batch) {
        const Index groups = divide_up(cpu.threads(), recurrence.directions());
        return even_part(std::max<Index>(batch, 1),
                         std::clamp<Index>(divide_up(batch, groups), 1, RecurrencePolicy::most_samples), 1);
    }

    SampleGroup(const Recurrence& recurrence, const Tensor<const float>& input, Index task, Index size)
        : input_(input), direction_(task % recurrence.directions()) {
        const Index first = task / recurrence.directions() * size;
        for (Index sample = first; sample < (std::min)(first + size, input.shape.n); ++sample) {
            Index* position = samples_.data() + count_++;
            for (; position != samples_.data() && input.width(position[-1]) < input.width(sample); --position) {
                *position = position[-1];
            }
            *position = sample;
        }
    }

    [[nodiscard]] Index direction() const { return direction_; }
    [[nodiscard]] Index steps() const { return length(0); }

    [[nodiscard]] Index rows_at(Index step) const {
        Index rows = 0;
        while (rows < count_ && length(rows) > step) {
            ++rows;
        }
        return rows;
    }

    /// This direction's channels of a row's frame at `step`. Null before the first step.
    template <class T>
    [[nodiscard]] T* at(const Tensor<T>& tensor, Index channels, Index row, Index step) const {
        const Index frame = direction_ == 0 ? step : length(row) - 1 - step;
        return step < 0 ? nullptr : tensor.pixel(samples_[to_size(row)], 0, frame) + direction_ * channels;
    }

private:
    [[nodiscard]] Index length(Index row) const { return input_.width(samples_[to_size(row)]); }

    const Tensor<const float>& input_;
    Index direction_;
    std::array<Index, RecurrencePolicy::most_samples> samples_{};
    Index count_ = 0;
};

/// One task's rows of hidden-sized and gate-sized values.
struct GroupWorkspace {
    GroupWorkspace(BumpAllocator& allocator, const Recurrence& recurrence, Index batch)
        : rows((std::min)(batch, RecurrencePolicy::most_samples)),
          state_stride(staggered_stride(recurrence.hidden)),
          gate_stride(staggered_stride(recurrence.gate_width())),
          states(allocator.take(rows * state_stride)),
          carries(allocator.take(rows * state_stride)),
          gates(allocator.take(rows * gate_stride)) {}

    static std::size_t workspace_bytes(const Cpu& cpu, const Recurrence& recurrence, Index batch) {
        return to_size(cpu.threads()) * workspace_bytes_of<GroupWorkspace>(recurrence, batch);
    }

    Index rows;
    Index state_stride;
    Index gate_stride;
    float* states;
    float* carries;
    float* gates;
};

/// Runs `task(group, its workspace)` for every group of samples in every direction.
template <class Task>
void for_each_group(const Cpu& cpu, const Recurrence& recurrence, const Tensor<const float>& input, void* workspace,
                    const Task& task) {
    const Index batch = input.shape.n;
    const Index size = SampleGroup::size_for(cpu, recurrence, batch);
    BumpAllocator allocator(workspace);
    const WorkerShares shares(allocator, cpu.threads(), workspace_bytes_of<GroupWorkspace>(recurrence, batch));
    cpu.parallel_for(divide_up(batch, size) * recurrence.directions(), [&](Index index, int worker) {
        task(SampleGroup(recurrence, input, index, size), lay_out<GroupWorkspace>(shares[worker], recurrence, batch));
    });
}

/// result = left * matrix, for the first `rows` rows. Odd steps take the columns backwards, so each step starts with
/// the weights that the last one left in the cache.
template <class Lazy = void>
void multiply_rows(InstructionSet set, Index step, Index rows, const float* left, Index left_stride,
                   const PackedMatrix& matrix, float* result, Index result_stride) {
    const Index pieces = divide_up(matrix.columns, RecurrencePolicy::piece_columns);
    for (Index piece = 0; piece < pieces; ++piece) {
        const Index column = (step % 2 == 0 ? piece : pieces - 1 - piece) * RecurrencePolicy::piece_columns;
        run_gemm(set, {rows, (std::min)(RecurrencePolicy::piece_columns, padded_columns(matrix.columns) - column),
                       matrix.depth, left, left_stride, 1, matrix.panels + matrix.offset(0, column),
                       matrix.panel_stride(), panel_width, result + column, result_stride});
    }
}

template <class Lazy = void>
void pack(const Cpu& cpu, const Recurrence& recurrence, const Shape& input, std::span<float* const> parameters,
          void* packed) {
    for (Index direction = 0; direction < recurrence.directions(); ++direction) {
        const auto parameter = [&](Recurrence::Parameter which) {
            return parameters[Recurrence::position(direction, which)];
        };
        const auto matrices = PackedDirection::at(packed, recurrence, input.c, direction);
        pack_weights(cpu, {parameter(Recurrence::input_weight), input.c, input.c}, matrices.input);
        pack_weights(cpu, {parameter(Recurrence::hidden_weight), recurrence.hidden, recurrence.hidden},
                     matrices.hidden);
        pack_bias(parameter(Recurrence::input_bias), matrices.input);
        pack_bias(parameter(Recurrence::hidden_bias), matrices.hidden);
    }
}

template <class Lazy = void>
void run_frames(const Recurrence& recurrence, const Forward<Cpu>& call, const CellHistory& history,
                const SampleGroup& group, const GroupWorkspace& workspace) {
    const InstructionSet set = call.device->instruction_set();
    const Index hidden = recurrence.hidden;
    const PackedMatrix weights =
        PackedDirection::at(call.packed, recurrence, call.input.shape.c, group.direction()).hidden;
    const Tensor<float>& state = recurrence.cell == Cell::lstm ? history.memory : call.output;
    std::fill_n(workspace.gates, workspace.rows * workspace.gate_stride, 0.0F);
    for (Index step = 0; step < group.steps(); ++step) {
        const Index rows = group.rows_at(step);
        if (step > 0) {
            multiply_rows(set, step, rows, workspace.states, workspace.state_stride, weights, workspace.gates,
                          workspace.gate_stride);
        }
        for (Index row = 0; row < rows; ++row) {
            const CellStep cell{.cell = recurrence.cell,
                                .hidden = hidden,
                                .gates = group.at(history.gates, recurrence.gate_width(), row, step),
                                .recurrent = workspace.gates + row * workspace.gate_stride,
                                .recurrent_bias = weights.bias,
                                .previous = group.at(state, hidden, row, step - 1),
                                .memory = group.at(history.memory, hidden, row, step),
                                .output = workspace.states + row * workspace.state_stride};
            run_kernel<CellStep>(set, cell);
            std::copy_n(cell.output, hidden, group.at(call.output, hidden, row, step));
        }
    }
}

inline std::size_t history_bytes(const Recurrence& recurrence, const Shape& input) {
    return workspace_bytes_of<CellHistory>(recurrence, Tensor<const float>{nullptr, input});
}

/// Inference saves nothing, so its workspace holds the cells' history too.
inline std::size_t forward_workspace_bytes(const Cpu& cpu, const Recurrence& recurrence, const Geometry& geometry) {
    const Shape& input = geometry.input;
    return (geometry.training ? 0 : history_bytes(recurrence, input)) +
           (std::max)(Im2colGemm<>::workspace_bytes(cpu, input.pixels(), input.c, recurrence.gate_width()),
                      GroupWorkspace::workspace_bytes(cpu, recurrence, input.n));
}

template <class Lazy = void>
void forward(const Recurrence& recurrence, const Forward<Cpu>& call) {
    const Cpu& cpu = *call.device;
    BumpAllocator workspace(call.workspace);
    BumpAllocator saved(call.saved);
    const CellHistory history(call.training ? saved : workspace, recurrence, call.input);
    const Index width = recurrence.gate_width();
    for (Index direction = 0; direction < recurrence.directions(); ++direction) {
        Im2colGemm<>::run(cpu, {all_channels(call.input)},
                          PackedDirection::at(call.packed, recurrence, call.input.shape.c, direction).input, {},
                          {history.gates, direction * width, width}, workspace.take(0));
    }
    for_each_group(cpu, recurrence, call.input, workspace.take(0),
                   [&](const SampleGroup& group, const GroupWorkspace& rows) {
                       run_frames(recurrence, call, history, group, rows);
                   });
    clear_padding(cpu, call.output);
}

}  // namespace runeline::detail
