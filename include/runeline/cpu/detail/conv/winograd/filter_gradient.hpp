// The gradient of a convolution's weights and bias, summed over tiles at each of Winograd's points.
#pragma once

#include <algorithm>

#include "runeline/cpu/detail/conv/winograd/gemm.hpp"

namespace runeline::detail::winograd {

struct FilterGradientPolicy {
    /// The most inputs, and the most outputs, in one part of the filters.
    static constexpr Index most_channels = 128;
    /// A layer with fewer parts than `wanted_tasks` is cut into chunks of tiles too.
    static constexpr Index wanted_tasks = 8;
    static constexpr Index least_chunk_tiles = 256;
};

/// A task owns one part of the filters, a block of inputs by a block of outputs, and one chunk of the tiles. With
/// several chunks, their partial sums are added in order.
template <class Lazy = void>
class FilterGradient {
public:
    static std::size_t workspace_bytes(const Cpu& cpu, const Scheme& scheme, const Shape& output, Index inputs) {
        return workspace_bytes_of<Layout>(cpu, scheme, output, inputs);
    }

    /// Adds to `weights`, which is [outputs][inputs][taps], and to `bias` unless that is null.
    static void run(const Cpu& cpu, const Im2col& im2col, const Channels<const float>& outputs, float* weights,
                    float* bias, void* workspace) {
        if (const Tensor<const float>& gradient = outputs.tensor; gradient.shape.pixels() != 0) {
            const auto layout =
                lay_out<Layout>(workspace, cpu, transformer_for(cpu, im2col), gradient.shape, im2col.source.count);
            FilterGradient{cpu, im2col, gradient, layout, weights, bias}.run_tasks();
        }
    }

private:
    using Policy = FilterGradientPolicy;

    struct Parts {
        Parts(const Scheme& scheme, Index all_inputs, Index all_outputs)
            : taps(scheme.taps()),
              inputs(even_part(all_inputs, Policy::most_channels, panel_width)),
              outputs(even_part(all_outputs, Policy::most_channels, panel_width)),
              input_blocks(divide_up(all_inputs, inputs)),
              count(input_blocks * divide_up(all_outputs, outputs)) {}

        /// A part's sums are [input][tap][output], then one row for the bias.
        [[nodiscard]] Index floats() const { return (inputs * taps + 1) * outputs; }

        Index taps;
        Index inputs;
        Index outputs;
        Index input_blocks;
        Index count;
    };

    struct WorkerWorkspace {
        WorkerWorkspace(BumpAllocator& allocator, const Scheme& scheme, const Parts& parts)
            : inputs(allocator, scheme, most_tiles(parts.inputs), parts.inputs),
              gradients(allocator, scheme, most_tiles(parts.inputs), parts.outputs),
              sums(allocator, scheme, parts.inputs, parts.outputs),
              spare(allocator.take(scheme.points() * Policy::most_channels)),
              part(allocator.take(parts.floats())) {}

        PointMatrices inputs;
        PointMatrices gradients;
        PointMatrices sums;
        float* spare;
        float* part;
    };

    struct Layout {
        Layout(BumpAllocator& allocator, const Cpu& cpu, const Scheme& scheme, const Shape& output, Index inputs)
            : parts(scheme, inputs, output.c),
              chunks(Chunks::of(tile_count(scheme, output), Policy::least_chunk_tiles,
                                std::max<Index>(1, Policy::wanted_tasks / parts.count))),
              shares(allocator, cpu.threads(), workspace_bytes_of<WorkerWorkspace>(scheme, parts)),
              partial_sums(allocator.take(chunks.count == 1 ? 0 : chunks.count * parts.count * parts.floats())) {}

        Parts parts;
        Chunks chunks;
        WorkerShares shares;
        float* partial_sums;
    };

    struct Part {
        Im2col im2col;
        Channels<const float> gradient;
    };

    FilterGradient(const Cpu& cpu, const Im2col& im2col, const Tensor<const float>& gradient, const Layout& layout,
                   float* weights, float* bias)
        : cpu_(cpu),
          transformer_(transformer_for(cpu, im2col)),
          im2col_(im2col),
          gradient_(gradient),
          layout_(layout),
          weights_(weights),
          bias_(bias) {}

    void run_tasks() const {
        const Index parts = layout_.parts.count;
        const bool chunked = layout_.chunks.count > 1;
        cpu_.parallel_for(parts * layout_.chunks.count, [&](Index task, int worker) {
            const auto workspace = lay_out<WorkerWorkspace>(layout_.shares[worker], transformer_, layout_.parts);
            float* sums = chunked ? layout_.partial_sums + task * layout_.parts.floats() : workspace.part;
            sum_chunk(part_at(task % parts), task / parts, workspace, sums);
            if (!chunked) {
                add_to_gradients(part_at(task), sums);
            }
        });
        cpu_.parallel_for(chunked ? parts : 0, [&](Index part, int /*worker*/) {
            const Index floats = layout_.parts.floats();
            float* total = layout_.partial_sums + part * floats;
            for (Index chunk = 1; chunk < layout_.chunks.count; ++chunk) {
                activate_span(cpu_.instruction_set(), {}, total, total + chunk * parts * floats, total, floats);
            }
            add_to_gradients(part_at(part), total);
        });
    }

    [[nodiscard]] Part part_at(Index index) const {
        const Parts& parts = layout_.parts;
        const Index input = index % parts.input_blocks * parts.inputs;
        const Index output = index / parts.input_blocks * parts.outputs;
        return {{{im2col_.source.tensor, input, (std::min)(parts.inputs, im2col_.source.count - input)},
                 im2col_.rows,
                 im2col_.columns},
                {gradient_, output, (std::min)(parts.outputs, gradient_.shape.c - output)}};
    }

    void sum_chunk(const Part& part, Index chunk, const WorkerWorkspace& workspace, float* sums) const {
        const Index stride = layout_.parts.outputs;
        const Index inputs = part.im2col.source.count;
        const Index taps = transformer_.taps();
        const Index block_tiles = most_tiles(layout_.parts.inputs);
        const Chunks& chunks = layout_.chunks;
        std::fill_n(sums, layout_.parts.floats(), 0.0F);
        for (Index first = chunks.first(chunk); first < chunks.last(chunk); first += block_tiles) {
            const Index tiles = transform_block(part, first, (std::min)(first + block_tiles, chunks.last(chunk)),
                                                workspace, sums + inputs * taps * stride);
            multiply_block(part, tiles, first != chunks.first(chunk), workspace);
        }
        for (Index input = 0; input < inputs; ++input) {
            transformer_.apply<Transposed<Filter>>(workspace.sums.template row<const float>(input),
                                                   grid_of(sums + input * taps * stride, transformer_.kernel, stride),
                                                   part.gradient.count);
        }
    }

    Index transform_block(const Part& part, Index first, Index last, const WorkerWorkspace& workspace,
                          float* bias_sums) const {
        const InstructionSet set = cpu_.instruction_set();
        return for_each_tile(transformer_, gradient_, first, last, [&](const Corner& corner, Index row) {
            transformer_.apply<In>(input_tile_at(transformer_, part.im2col, corner, workspace.spare),
                                   workspace.inputs.row(row), part.im2col.source.count);
            const Grid<const float> gradients =
                pixels_at(set, part.gradient, corner, Scheme::tile_height, transformer_.tile_width(), workspace.spare);
            transformer_.apply<Transposed<Out>>(gradients, workspace.gradients.row(row), part.gradient.count);
            if (bias_ != nullptr && part.im2col.source.first == 0) {
                transformer_.apply<Total>(gradients, {workspace.spare}, part.gradient.count);
                activate_span(set, {}, bias_sums, workspace.spare, bias_sums, part.gradient.count);
            }
        });
    }

    void multiply_block(const Part& part, Index tiles, bool accumulates, const WorkerWorkspace& workspace) const {
        Gemm gemm{.rows = part.im2col.source.count,
                  .columns = part.gradient.count,
                  .depth = tiles,
                  .left_row_stride = 1,
                  .left_depth_stride = workspace.inputs.row_stride,
                  .panel_stride = panel_width,
                  .right_depth_stride = workspace.gradients.row_stride,
                  .result_stride = workspace.sums.row_stride,
                  .accumulates = accumulates};
        for (Index point = 0; point < transformer_.points(); ++point) {
            gemm.left = workspace.inputs.matrix(point);
            gemm.right = workspace.gradients.matrix(point);
            gemm.result = workspace.sums.matrix(point);
            run_gemm(cpu_.instruction_set(), gemm);
        }
    }

    void add_to_gradients(const Part& part, const float* sums) const {
        const Index stride = layout_.parts.outputs;
        const Index taps = transformer_.taps();
        const Index depth = part.im2col.source.count * taps;
        const Channels<const float>& outputs = part.gradient;
        float* filters = weights_ + outputs.first * im2col_.depth() + part.im2col.source.first * taps;
        add_transposed(sums, stride, depth, outputs.count, filters, im2col_.depth());
        if (bias_ != nullptr && part.im2col.source.first == 0) {
            float* bias = bias_ + outputs.first;
            activate_span(cpu_.instruction_set(), {}, bias, sums + depth * stride, bias, outputs.count);
        }
    }

    const Cpu& cpu_;
    Transformer transformer_;
    const Im2col& im2col_;
    const Tensor<const float>& gradient_;
    const Layout& layout_;
    float* weights_;
    float* bias_;
};

}  // namespace runeline::detail::winograd
