// Depthwise 8-bit convolution. Four rows of the input are interleaved into quads, so that one dot product takes four
// of a window's rows at once.
#pragma once

#include "runeline/cpu/detail/integer/dense.hpp"

namespace runeline::detail {

/// The bytes of one pixel's quads for a strip of channels.
inline constexpr Index strip_quad_bytes = IntegerPolicy::strip_channels * quad_bytes;

/// Interleaves one strip of channels of four rows, for neighbouring pixels.
struct InterleaveRows {
    /// Null for a row of padding.
    std::array<const std::uint8_t*, 4> rows{};
    const std::uint8_t* zeros = nullptr;
    Index pixel_stride = 0;
    Index channels = 0;
    /// The pixels that `rows` start with go to [first, last) of the target's. The others are padding.
    Index first = 0;
    Index last = 0;
    Index pixels = 0;
    std::uint8_t* target = nullptr;

    template <class Integers>
    RUNELINE_INLINE static void run(const InterleaveRows call) {
        const std::array padding{call.zeros, call.zeros, call.zeros, call.zeros};
        for (Index pixel = call.first == 0 ? call.last : 0; pixel < call.pixels;) {
            Integers::interleave(call.target + pixel * strip_quad_bytes, padding, call.channels);
            pixel = pixel + 1 == call.first ? call.last : pixel + 1;
        }
        std::array<const std::uint8_t*, 4> rows{};
        std::array<Index, 4> strides{};
        unrolled<4>([&](auto row) RUNELINE_INLINE_LAMBDA {
            rows[row] = call.rows[row] == nullptr ? call.zeros : call.rows[row];
            strides[row] = call.rows[row] == nullptr ? 0 : call.pixel_stride;
        });
        for (Index pixel = 0; pixel < call.last - call.first; ++pixel) {
            Integers::interleave(call.target + (call.first + pixel) * strip_quad_bytes,
                                 {rows[0] + pixel * strides[0], rows[1] + pixel * strides[1],
                                  rows[2] + pixel * strides[2], rows[3] + pixel * strides[3]},
                                 call.channels);
        }
    }
};

template <class Lazy = void>
class DepthwiseIntegers {
public:
    static Index quads(const IntegerConvolution& convolution) { return planes(convolution) * convolution.columns.size; }

    static void pack(const IntegerConvolution& convolution, const std::int8_t* weight, const PackedIntegers& packed) {
        const Index rows = convolution.rows.size;
        const Index columns = convolution.columns.size;
        packed.pack_weights([&](Index channel, Index quad, Index byte) {
            const Index row = quad / columns * quad_bytes + byte;
            return row < rows ? Tap{weight[(channel * rows + row) * columns + quad % columns], packed.zeros[channel]}
                              : Tap{};
        });
    }

    static std::size_t workspace_bytes(const Cpu& cpu, const IntegerConvolution& convolution, const Shape& output) {
        return to_size(cpu.threads()) * workspace_bytes_of<Scratch>(convolution, output);
    }

    static void run(const IntegerCall& call) {
        const Shape& output = call.output.shape;
        BumpAllocator allocator(call.workspace);
        const WorkerShares shares(allocator, call.cpu.threads(), workspace_bytes_of<Scratch>(call.convolution, output));
        call.cpu.parallel_for(output.n * output.h, [&](Index row, int worker) {
            const auto scratch = lay_out<Scratch>(shares[worker], call.convolution, output);
            const Index width = call.output.width(row / output.h);
            fill_offsets(scratch.segments, planes(call.convolution), 0, scratch.plane_bytes);
            fill_offsets(scratch.sources, IntegerPolicy::group_pixels, 0,
                         call.convolution.columns.stride * strip_quad_bytes);
            for (Index x = 0; x < width; x += IntegerPolicy::group_pixels) {
                const Index count = (std::min)(IntegerPolicy::group_pixels, width - x);
                convolve(call, {row / output.h, row % output.h, x, count, row * output.w + x}, scratch);
            }
        });
    }

private:
    /// A plane holds four of the window's rows.
    static Index planes(const IntegerConvolution& convolution) { return divide_up(convolution.rows.size, quad_bytes); }

    struct Scratch {
        Scratch(BumpAllocator& allocator, const IntegerConvolution& convolution, const Shape& output)
            : plane_bytes(covered_inputs(convolution.columns, (std::min)(output.w, IntegerPolicy::group_pixels)) *
                          strip_quad_bytes),
              segments(allocator.take<Index>(planes(convolution))),
              sources(allocator.take<Index>(IntegerPolicy::group_pixels)),
              targets(allocator.take<Index>(IntegerPolicy::group_pixels)),
              staged(allocator.take<std::uint8_t>(planes(convolution) * plane_bytes)) {}

        Index plane_bytes;
        Index* segments;
        Index* sources;
        Index* targets;
        std::uint8_t* staged;
    };

    static void stage(const IntegerCall& call, const Run& run, Index channel, const Scratch& scratch) {
        const Window& rows = call.convolution.rows;
        const Index left = call.convolution.columns.source(run.x, 0);
        InterleaveRows job{.zeros = call.packed.zeros + channel,
                           .pixel_stride = call.input.shape.c,
                           .channels = (std::min)(IntegerPolicy::strip_channels, call.input.shape.c - channel),
                           .pixels = covered_inputs(call.convolution.columns, run.count)};
        job.first = std::clamp<Index>(-left, 0, job.pixels);
        job.last = std::clamp<Index>(call.input.width(run.sample) - left, job.first, job.pixels);
        for (Index plane = 0; plane < planes(call.convolution); ++plane) {
            for (Index byte = 0; byte < quad_bytes; ++byte) {
                const Index tap = plane * quad_bytes + byte;
                const Index y = rows.source(run.y, tap);
                const bool has_input = tap < rows.size && y >= 0 && y < call.input.shape.h && job.first < job.last;
                job.rows[to_size(byte)] =
                    has_input ? call.input.pixel(run.sample, y, left + job.first) + channel : nullptr;
            }
            job.target = scratch.staged + plane * scratch.plane_bytes;
            run_integer_kernel<InterleaveRows>(call.cpu.integer_set(), job);
        }
    }

    static void convolve(const IntegerCall& call, const Run& run, const Scratch& scratch) {
        const Window& columns = call.convolution.columns;
        const Index channels = call.packed.channels;
        const IntegerWindows windows{scratch.staged, scratch.sources,
                                     std::span(scratch.segments, to_size(planes(call.convolution))), columns.size,
                                     columns.dilation * strip_quad_bytes};
        fill_offsets(scratch.targets, run.count, run.pixel * channels, channels);
        for (Index channel = 0; channel < channels; channel += IntegerPolicy::strip_channels) {
            stage(call, run, channel, scratch);
            multiply_strip<true>(call.cpu.integer_set(), call.packed, windows, run.count, channel,
                                 {call.output.data, scratch.targets});
        }
    }
};

}  // namespace runeline::detail
