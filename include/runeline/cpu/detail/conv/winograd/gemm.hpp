// A convolution's forward pass, and its input's gradient, as one GEMM for each of Winograd's points.
#pragma once

#include <algorithm>

#include "runeline/cpu/detail/conv/im2col_gemm.hpp"
#include "runeline/cpu/detail/conv/winograd/tiles.hpp"

namespace runeline::detail::winograd {

/// Fills `count` columns from `first` on of a matrix whose depth runs over points, and over channels within each.
template <class Lazy = void>
void pack_points(const Cpu& cpu, const Scheme& scheme, const WeightLayout& weights, Index first, Index count,
                 const PackedMatrix& matrix) {
    const Transformer transformer{scheme, cpu.instruction_set()};
    const Index cell = weights.channels * panel_width;
    cpu.parallel_for(count / panel_width, [&](Index index, int /*worker*/) {
        float* panel = matrix.panels + matrix.offset(0, first + index * panel_width);
        pack_panels(weights, index * panel_width, (index + 1) * panel_width, panel, matrix.panel_stride());
        transformer.apply<Filter>(grid_of<const float>(panel, scheme.kernel, cell),
                                  grid_of(panel, Scheme::input_width, cell), cell);
    });
}

struct BatchedGemmPolicy {
    /// The output channels that are summed at all points before they are transformed back.
    static constexpr Index strip_columns = 64;
    static constexpr Index most_depth = 256;
};

template <class Lazy = void>
class BatchedGemm {
public:
    static std::size_t workspace_bytes(const Cpu& cpu, const Scheme& scheme, const Shape& output, Index inputs) {
        return to_size(cpu.threads()) * workspace_bytes_of<Block>(scheme, output, inputs);
    }

    /// target = epilogue(im2col * weights + bias). Leaves the target's padding alone.
    static void run(const Cpu& cpu, const Im2col& im2col, const PackedMatrix& weights, const Activation& epilogue,
                    const Channels<float>& target, void* workspace) {
        if (target.tensor.shape.pixels() != 0) {
            BatchedGemm(cpu, im2col, weights, epilogue, target).run_tasks(workspace);
        }
    }

private:
    using Policy = BatchedGemmPolicy;

    struct Block {
        Block(BumpAllocator& allocator, const Scheme& scheme, const Shape& output, Index channels)
            : inputs(allocator, scheme, (std::min)(tile_count(scheme, output), most_tiles(channels)), channels),
              sums(allocator, scheme, (std::min)(tile_count(scheme, output), most_tiles(channels)),
                   (std::min)(output.c, Policy::strip_columns)),
              spare(allocator.take(scheme.points() * (std::max)(channels, Policy::strip_columns))) {}

        PointMatrices inputs;
        PointMatrices sums;
        float* spare;
    };

    BatchedGemm(const Cpu& cpu, const Im2col& im2col, const PackedMatrix& weights, const Activation& epilogue,
                const Channels<float>& target)
        : cpu_(cpu),
          transformer_(transformer_for(cpu, im2col)),
          im2col_(im2col),
          weights_(weights),
          epilogue_(epilogue),
          target_(target) {}

    /// Each share of the columns repeats the inputs' transform, so there are several only while threads would idle.
    void run_tasks(void* workspace) const {
        const Shape& output = target_.tensor.shape;
        const Index tiles = tile_count(transformer_, output);
        const Index block_tiles = even_part(tiles, most_tiles(im2col_.source.count), GemmPolicy::tile_rows);
        const Index blocks = divide_up(tiles, block_tiles);
        const Index strips = divide_up(output.c, Policy::strip_columns);
        const Index shares = shares_evenly(cpu_, blocks) ? 1 : std::min<Index>(cpu_.threads(), strips);
        BumpAllocator allocator(workspace);
        const WorkerShares memory(allocator, cpu_.threads(),
                                  workspace_bytes_of<Block>(transformer_, output, im2col_.source.count));
        cpu_.parallel_for(blocks * shares, [&](Index task, int worker) {
            const auto block = lay_out<Block>(memory[worker], transformer_, output, im2col_.source.count);
            const Index first = task % blocks * block_tiles;
            const Index last = (std::min)(first + block_tiles, tiles);
            const Index share = task / blocks;
            const Index rows = transform_inputs(block, first, last);
            for (Index strip = strips * share / shares; strip < strips * (share + 1) / shares; ++strip) {
                sum_strip(block, rows, strip * Policy::strip_columns);
                write_strip(block, first, last, strip * Policy::strip_columns);
            }
        });
    }

    [[nodiscard]] Index transform_inputs(const Block& block, Index first, Index last) const {
        return for_each_tile(transformer_, target_.tensor, first, last, [&](const Corner& corner, Index row) {
            transformer_.apply<In>(input_tile_at(transformer_, im2col_, corner, block.spare), block.inputs.row(row),
                                   im2col_.source.count);
        });
    }

    void sum_strip(const Block& block, Index rows, Index column) const {
        const Index channels = im2col_.source.count;
        const Index block_depth = even_part(channels, Policy::most_depth, panel_width);
        Gemm gemm{.rows = rows,
                  .columns = (std::min)(Policy::strip_columns, weights_.columns - column),
                  .left_row_stride = block.inputs.row_stride,
                  .panel_stride = weights_.panel_stride(),
                  .result_stride = block.sums.row_stride};
        for (Index point = 0; point < transformer_.points(); ++point) {
            for (Index depth = 0; depth < channels; depth += block_depth) {
                gemm.depth = (std::min)(block_depth, channels - depth);
                gemm.left = block.inputs.matrix(point) + depth;
                gemm.right = weights_.panels + weights_.offset(point * channels + depth, column);
                gemm.upcoming = gemm.right + gemm.depth * panel_width;
                gemm.result = block.sums.matrix(point);
                gemm.accumulates = depth != 0;
                run_gemm(cpu_.instruction_set(), gemm);
            }
        }
    }

    void write_strip(const Block& block, Index first, Index last, Index column) const {
        const Shape& shape = target_.tensor.shape;
        Epilogue epilogue{.activation = epilogue_,
                          .columns = (std::min)(Policy::strip_columns, shape.c - column),
                          .source_stride = Policy::strip_columns,
                          .addend = weights_.bias + column,
                          .target_stride = shape.c + target_.gaps.pixel};
        const Grid<float> outputs = grid_of(block.spare, transformer_.tile_width(), Policy::strip_columns);
        for_each_tile(transformer_, target_.tensor, first, last, [&](const Corner& corner, Index row) {
            transformer_.apply<Out>(block.sums.template row<const float>(row), outputs, epilogue.columns);
            epilogue.rows = (std::min)(transformer_.tile_width(), target_.tensor.width(corner.sample) - corner.x);
            for (Index y = corner.y; y < (std::min)(corner.y + Scheme::tile_height, shape.h); ++y) {
                const Index pixel = (corner.sample * shape.h + y) * shape.w + corner.x;
                epilogue.source = outputs.data + (y - corner.y) * outputs.row_stride;
                epilogue.target = target_.at(pixel) + target_.gaps.before(pixel, corner.sample) + column;
                run_kernel<Epilogue>(cpu_.instruction_set(), epilogue);
            }
        });
    }

    const Cpu& cpu_;
    Transformer transformer_;
    const Im2col& im2col_;
    const PackedMatrix& weights_;
    const Activation& epilogue_;
    const Channels<float>& target_;
};

}  // namespace runeline::detail::winograd
