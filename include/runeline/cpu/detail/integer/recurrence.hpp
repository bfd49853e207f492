// The frames of LSTM and GRU layers with 8-bit hidden weights. The cells and their states stay floats.
#pragma once

#include "runeline/cpu/detail/integer/gemm.hpp"
#include "runeline/cpu/detail/integer/quantize.hpp"
#include "runeline/cpu/detail/rnn/recurrence.hpp"

namespace runeline::detail {

/// A `CellStep` with the same bits on every instruction set, since the next frame rounds its output to codes.
struct UnfusedCellStep {
    template <class Integers>
    RUNELINE_INLINE static void run(const CellStep& cell) {
        CellStep::run<Vector<Integers>>(cell);
    }
};

template <class Lazy = void>
struct IntegerFrames {
    static PackedIntegers packed_in(BumpAllocator& allocator, const Recurrence& recurrence) {
        return {allocator,
                divide_up(recurrence.hidden, quad_bytes),
                recurrence.gate_width(),
                0,
                {.result = DataType::float32}};
    }

    /// One task's rows.
    struct Scratch {
        Scratch(BumpAllocator& allocator, const Recurrence& recurrence, Index batch)
            : rows((std::min)(batch, RecurrencePolicy::most_samples)),
              code_stride(round_up(recurrence.hidden, quad_bytes)),
              sources(allocator.take<Index>(rows)),
              targets(allocator.take<Index>(rows)),
              codes(allocator.take<std::uint8_t>(rows * code_stride)),
              recurrent(allocator.take(rows * recurrence.gate_width())),
              memories(allocator.take(rows * recurrence.hidden)),
              gates(allocator.take(recurrence.gate_width())),
              no_bias(allocator.take(recurrence.gate_width())) {}

        Index rows;
        Index code_stride;
        Index* sources;
        Index* targets;
        std::uint8_t* codes;
        /// W_hh h + b_hh.
        float* recurrent;
        float* memories;
        float* gates;
        float* no_bias;
    };

    static void step_cell(const Recurrence& recurrence, const Forward<Cpu>& call, const SampleGroup& group,
                          const Scratch& scratch, Index row, Index step) {
        const Index hidden = recurrence.hidden;
        const Index width = recurrence.gate_width();
        float* memory = scratch.memories + row * hidden;
        const float* cell_state = step == 0 ? nullptr : memory;
        std::copy_n(group.at(call.input, width, row, step), width, scratch.gates);
        const CellStep cell{
            .cell = recurrence.cell,
            .hidden = hidden,
            .gates = scratch.gates,
            .recurrent = scratch.recurrent + row * width,
            .recurrent_bias = scratch.no_bias,
            .previous = recurrence.cell == Cell::lstm ? cell_state : group.at(call.output, hidden, row, step - 1),
            .memory = memory,
            .output = group.at(call.output, hidden, row, step)};
        run_integer_kernel<UnfusedCellStep>(call.device->integer_set(), cell);
        UniformCodes(IntegerRecurrence::state_factor, IntegerRecurrence::state_zero)
            .quantize<Lazy>(call.device->integer_set(), cell.output, scratch.codes + row * scratch.code_stride, hidden);
    }

    /// Odd steps take the strips backwards, so each step starts with the weights that the last left in the cache.
    static void run_group(const Recurrence& recurrence, const Forward<Cpu>& call, const SampleGroup& group,
                          const Scratch& scratch) {
        BumpAllocator allocator(call.packed);
        PackedIntegers packed = packed_in(allocator, recurrence);
        packed = group.direction() == 0 ? packed : packed_in(allocator, recurrence);
        fill_offsets(scratch.sources, scratch.rows, 0, scratch.code_stride);
        fill_offsets(scratch.targets, scratch.rows, 0, packed.channels);
        std::fill_n(scratch.no_bias, packed.channels, 0.0F);
        std::fill_n(scratch.codes, scratch.rows * scratch.code_stride, std::uint8_t(IntegerRecurrence::state_zero));
        const Index whole = 0;
        const IntegerWindows states{scratch.codes, scratch.sources, std::span(&whole, 1), packed.quads};
        const Index strips = divide_up(packed.channels, IntegerPolicy::strip_channels);
        for (Index step = 0; step < group.steps(); ++step) {
            const Index rows = group.rows_at(step);
            for (Index strip = 0; strip < strips; ++strip) {
                multiply_strip<false>(call.device->integer_set(), packed, states, rows,
                                      (step % 2 == 0 ? strip : strips - 1 - strip) * IntegerPolicy::strip_channels,
                                      {scratch.recurrent, scratch.targets});
            }
            for (Index row = 0; row < rows; ++row) {
                step_cell(recurrence, call, group, scratch, row, step);
            }
        }
    }
};

template <class Lazy = void>
Requirements requirements(const Cpu& cpu, const IntegerRecurrence& frames, const Geometry& geometry) {
    BumpAllocator allocator;
    IntegerFrames<Lazy>::packed_in(allocator, frames.recurrence);
    return {to_size(frames.recurrence.directions()) * allocator.bytes(), 0,
            to_size(cpu.threads()) *
                workspace_bytes_of<typename IntegerFrames<Lazy>::Scratch>(frames.recurrence, geometry.input.n)};
}

template <class Lazy = void>
void pack(const Cpu& /*cpu*/, const IntegerRecurrence& frames, const Shape& /*input*/,
          std::span<float* const> parameters, void* memory) {
    const Index hidden = frames.recurrence.hidden;
    BumpAllocator allocator(memory);
    for (Index first = 0; first < frames.gates(); first += frames.recurrence.gate_width()) {
        const PackedIntegers packed = IntegerFrames<Lazy>::packed_in(allocator, frames.recurrence);
        const std::int8_t* weight = bytes_of_weight(parameters[0]) + first * hidden;
        packed.tables.pack(parameters.subspan(1), first, packed.channels);
        packed.pack_weights([&](Index gate, Index quad, Index byte) {
            const Index unit = quad * quad_bytes + byte;
            return unit < hidden ? Tap{weight[gate * hidden + unit], std::uint8_t(IntegerRecurrence::state_zero)}
                                 : Tap{};
        });
    }
}

template <class Lazy = void>
void forward(const IntegerRecurrence& frames, const Forward<Cpu>& call) {
    using Scratch = typename IntegerFrames<Lazy>::Scratch;
    const Cpu& cpu = *call.device;
    const Recurrence& recurrence = frames.recurrence;
    const Index batch = call.input.shape.n;
    const Index size = SampleGroup::size_for(cpu, recurrence, batch);
    BumpAllocator allocator(call.workspace);
    const WorkerShares shares(allocator, cpu.threads(), workspace_bytes_of<Scratch>(recurrence, batch));
    cpu.parallel_for(divide_up(batch, size) * recurrence.directions(), [&](Index task, int worker) {
        IntegerFrames<Lazy>::run_group(recurrence, call, SampleGroup(recurrence, call.input, task, size),
                                       lay_out<Scratch>(shares[worker], recurrence, batch));
    });
    clear_padding(cpu, call.output);
}

}  // namespace runeline::detail
