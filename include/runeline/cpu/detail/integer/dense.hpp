// Dense 8-bit convolution. A task copies its block of the input, with the padding, and multiplies it where it lies.
#pragma once

#include "runeline/cpu/detail/integer/gemm.hpp"
#include "runeline/cpu/device.hpp"

namespace runeline::detail {

/// One run of an 8-bit convolution.
struct IntegerCall {
    const Cpu& cpu;
    const IntegerConvolution& convolution;
    const PackedIntegers& packed;
    Tensor<const std::uint8_t> input;
    /// Its elements are of the convolution's result type.
    Tensor<float> output;
    void* workspace;
};

/// The inputs under `outputs` neighbouring windows.
constexpr Index covered_inputs(const Window& window, Index outputs) {
    return (std::max<Index>(outputs, 1) - 1) * window.stride + window.span();
}

template <class Lazy = void>
class DenseIntegers {
public:
    static Index quads(const IntegerConvolution& convolution, Index inputs) {
        const Segments segments(convolution, inputs);
        return segments.count * segments.quads;
    }

    static void pack(const IntegerConvolution& convolution, Index inputs, const std::int8_t* weight,
                     const PackedIntegers& packed) {
        const Segments segments(convolution, inputs);
        const Index taps = convolution.rows.size * convolution.columns.size;
        // A channel's weights are asked for in order, so counting finds their places without a division.
        Index tap = 0;
        Index input = 0;
        Index position = 0;
        packed.pack_weights([&](Index channel, Index quad, Index byte) {
            tap = quad + byte == 0 ? 0 : tap;
            const bool pads = position >= segments.taps * inputs;
            position = position + 1 == segments.quads * quad_bytes ? 0 : position + 1;
            if (pads) {
                return Tap{};
            }
            const Tap found{weight[(channel * inputs + input) * taps + tap], packed.zeros[input]};
            input = input + 1 == inputs ? 0 : input + 1;
            tap += input == 0 ? 1 : 0;
            return found;
        });
    }

    static std::size_t workspace_bytes(const Cpu& cpu, const IntegerConvolution& convolution, Index inputs,
                                       const Shape& output) {
        return to_size(cpu.threads()) * workspace_bytes_of<Scratch>(convolution, inputs, output);
    }

    static void run(const IntegerCall& call) {
        const Blocks blocks(call);
        const Index strips = divide_up(call.packed.channels, IntegerPolicy::strip_channels);
        const Index wanted = call.cpu.threads() == 1 ? 1 : divide_up(4 * Index{call.cpu.threads()}, blocks.count());
        const Index parts = (std::min)(strips, wanted);
        const Index inputs = call.input.shape.c;
        BumpAllocator allocator(call.workspace);
        const WorkerShares shares(allocator, call.cpu.threads(),
                                  workspace_bytes_of<Scratch>(call.convolution, inputs, call.output.shape));
        call.cpu.parallel_for(blocks.count() * parts, [&](Index task, int worker) {
            const Block block = blocks[task / parts];
            if (block.columns > 0) {
                run_block(call, block, blocks.is_flat,
                          lay_out<Scratch>(shares[worker], call.convolution, inputs, call.output.shape),
                          {task % parts * strips / parts, (task % parts + 1) * strips / parts});
            }
        });
    }

private:
    /// The taps of one row are one segment, unless dilation parts them.
    struct Segments {
        Segments(const IntegerConvolution& convolution, Index inputs)
            : taps(convolution.columns.dilation == 1 ? convolution.columns.size : 1),
              count(convolution.rows.size * convolution.columns.size / taps),
              quads(divide_up(taps * inputs, quad_bytes)) {}

        Index taps;
        Index count;
        Index quads;
    };

    struct Scratch {
        Scratch(BumpAllocator& allocator, const IntegerConvolution& convolution, Index inputs, const Shape& output)
            : segments(allocator.take<Index>(Segments(convolution, inputs).count)),
              sources(allocator.take<Index>(IntegerPolicy::block_pixels)),
              targets(allocator.take<Index>(IntegerPolicy::block_pixels)),
              staged(allocator.take<std::uint8_t>(
                  covered_inputs(convolution.rows, (std::min)(output.h, IntegerPolicy::block_rows)) *
                      covered_inputs(convolution.columns, (std::min)(output.w, IntegerPolicy::group_pixels)) * inputs +
                  quad_bytes)) {}

        Index* segments;
        Index* sources;
        Index* targets;
        /// A last quad may reach past the last pixel, where its weights are 0.
        std::uint8_t* staged;
    };

    /// Output pixels of one sample.
    struct Block {
        Index sample = 0;
        Index y = 0;
        Index x = 0;
        Index rows = 0;
        Index columns = 0;
    };

    struct Blocks {
        explicit Blocks(const IntegerCall& call)
            : is_flat(call.convolution.rows == Window{} && call.convolution.columns == Window{} &&
                      call.input.shape.c % quad_bytes == 0 && valid_pixels(call.input) == call.input.shape.pixels()),
              output(is_flat ? Tensor<float>{nullptr, {1, 1, 1, call.output.shape.pixels()}} : call.output),
              down(divide_up(output.shape.h, IntegerPolicy::block_rows)),
              across(divide_up(output.shape.w, is_flat ? IntegerPolicy::block_pixels : IntegerPolicy::group_pixels)),
              columns(round_up(divide_up(output.shape.w, across), is_flat ? IntegerPolicy::group_pixels : 1)) {}

        [[nodiscard]] Index count() const { return output.shape.n * down * across; }

        Block operator[](Index index) const {
            const Index sample = index / across / down;
            const Index rows = divide_up(output.shape.h, down);
            const Index y = index / across % down * rows;
            const Index x = index % across * columns;
            return {sample, y, x, (std::min)(rows, output.shape.h - y), (std::min)(columns, output.width(sample) - x)};
        }

        /// A 1x1 convolution reads its input in place, as one long row.
        bool is_flat;
        Tensor<float> output;
        Index down;
        Index across;
        Index columns;
    };

    static void pad(const IntegerCall& call, std::uint8_t* row, Index first, Index last) {
        for (Index x = first; x < last; ++x) {
            std::copy_n(call.packed.zeros, call.input.shape.c, row + x * call.input.shape.c);
        }
    }

    static void stage(const IntegerCall& call, const Block& block, Index width, std::uint8_t* staged) {
        const Index inputs = call.input.shape.c;
        const Index left = call.convolution.columns.source(block.x, 0);
        const Index first = std::clamp<Index>(-left, 0, width);
        const Index last = std::clamp<Index>(call.input.width(block.sample) - left, first, width);
        const Index height = covered_inputs(call.convolution.rows, block.rows);
        for (Index row = 0; row < height; ++row, staged += width * inputs) {
            const Index y = call.convolution.rows.source(block.y, 0) + row;
            const bool has_input = y >= 0 && y < call.input.shape.h && first < last;
            if (has_input) {
                std::copy_n(call.input.pixel(block.sample, y, left + first), (last - first) * inputs,
                            staged + first * inputs);
            }
            pad(call, staged, 0, first);
            pad(call, staged, has_input ? last : first, width);
        }
    }

    /// Finds the rows of padding in the windows of the block's first and last rows, if it has the code 0.
    static void mark_blank_rows(const IntegerCall& call, const Block& block, Index segments_a_row,
                                IntegerWindows& windows) {
        const std::uint8_t* zeros = call.packed.zeros;
        if (std::any_of(zeros, zeros + call.input.shape.c, [](std::uint8_t zero) { return zero != 0; })) {
            return;
        }
        const Window& rows = call.convolution.rows;
        windows.top.pixel = block.columns;
        windows.bottom.pixel = (block.rows - 1) * block.columns;
        for (Index tap = 0; tap < rows.size; ++tap) {
            if (rows.source(block.y, tap) < 0) {
                windows.top.count += segments_a_row;
            } else if (rows.source(block.y + block.rows - 1, tap) >= call.input.shape.h) {
                windows.bottom.count += segments_a_row;
            }
        }
    }

    static void run_block(const IntegerCall& call, const Block& block, bool is_flat, const Scratch& scratch,
                          std::pair<Index, Index> strips) {
        const IntegerConvolution& convolution = call.convolution;
        const Index inputs = call.input.shape.c;
        const Index width = covered_inputs(convolution.columns, block.columns);
        const Segments segments(convolution, inputs);
        const Index in_a_row = segments.count / convolution.rows.size;
        for (Index index = 0; index < segments.count; ++index) {
            scratch.segments[index] = inputs * (index / in_a_row * convolution.rows.dilation * width +
                                                index % in_a_row * convolution.columns.dilation);
        }
        const Shape& output = call.output.shape;
        for (Index row = 0; row < block.rows; ++row) {
            const Index first = (block.sample * output.h + block.y + row) * output.w + block.x;
            fill_offsets(scratch.sources + row * block.columns, block.columns,
                         row * convolution.rows.stride * width * inputs, convolution.columns.stride * inputs);
            fill_offsets(scratch.targets + row * block.columns, block.columns, first * output.c, output.c);
        }
        IntegerWindows windows{is_flat ? call.input.data + block.x * inputs : scratch.staged, scratch.sources,
                               std::span(scratch.segments, to_size(segments.count)), segments.quads};
        if (!is_flat) {
            stage(call, block, width, scratch.staged);
            mark_blank_rows(call, block, in_a_row, windows);
        }
        for (Index strip = strips.first; strip < strips.second; ++strip) {
            multiply_strip<false>(call.cpu.integer_set(), call.packed, windows, block.rows * block.columns,
                                  strip * IntegerPolicy::strip_channels, {call.output.data, scratch.targets});
        }
    }
};

}  // namespace runeline::detail
