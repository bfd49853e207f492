// The gradient of a convolution's weights and bias, as a GEMM of the transposed im2col matrix and the output's
// gradient.
#pragma once

#include <algorithm>

#include "runeline/cpu/detail/conv/im2col_gemm.hpp"

namespace runeline::detail {

/// Copies rows of a gradient into panels, and adds them up by column on the way.
struct PackGradient {
    const float* source = nullptr;
    Index source_stride = 0;
    Index rows = 0;
    Index columns = 0;
    float* panels = nullptr;
    Index panel_stride = 0;
    /// Has room for whole panels.
    float* column_sums = nullptr;

    template <class V>
    RUNELINE_INLINE static void run(const PackGradient call) {
        for (Index column = 0; column < padded_columns(call.columns); column += V::width) {
            float* target = call.panels + column / panel_width * call.panel_stride + column % panel_width;
            const Index count = call.columns - column;
            V sum(0.0F);
            for (Index row = 0; row < call.rows; ++row) {
                const V value = count > 0 ? V::load(call.source + row * call.source_stride + column, count) : V(0.0F);
                value.store(target + row * panel_width);
                sum = sum + value;
            }
            (V::load(call.column_sums + column) + sum).store(call.column_sums + column);
        }
    }
};

struct WeightGradientPolicy {
    /// The largest tile of the weights.
    static constexpr Index most_depth = 192;
    static constexpr Index most_columns = 128;
    /// The pixels that one GEMM sums over.
    static constexpr Index block_pixels = 128;
    /// A layer with fewer tiles than `wanted_tasks` is cut into chunks of pixels too.
    static constexpr Index wanted_tasks = 32;
    static constexpr Index least_chunk_pixels = 4 * block_pixels;
};

/// A task owns one tile of the weights and one chunk of the pixels. Small layers have few tiles and many chunks,
/// whose partial sums are then added in order; large layers have one chunk and add straight to the gradient.
template <class Lazy = void>
class WeightGradient {
public:
    static std::size_t workspace_bytes(const Cpu& cpu, Index pixels, Index depth, Index columns) {
        return workspace_bytes_of<Layout>(cpu, pixels, depth, columns);
    }

    /// Adds to `weights`, which is [columns][channels][taps], and to `bias` unless that is null.
    static void run(const Cpu& cpu, const Im2col& im2col, const Channels<const float>& gradient, float* weights,
                    float* bias, void* workspace) {
        const auto layout =
            lay_out<Layout>(workspace, cpu, gradient.tensor.shape.pixels(), im2col.depth(), gradient.count);
        WeightGradient{cpu, im2col, gradient, layout, weights, bias}.run_tasks();
    }

private:
    using Policy = WeightGradientPolicy;

    struct Tiling {
        Tiling(Index depth, Index columns)
            : tile_depth(even_part(depth, Policy::most_depth, 2 * GemmPolicy::tile_rows)),
              tile_columns(even_part(columns, Policy::most_columns, panel_width)),
              depth_tiles(divide_up(depth, tile_depth)),
              tiles(depth_tiles * divide_up(columns, tile_columns)),
              sum_stride(staggered_stride(tile_columns)) {}

        /// A tile holds its sums, then one row for the bias.
        [[nodiscard]] Index tile_floats() const { return (tile_depth + 1) * sum_stride; }

        Index tile_depth;
        Index tile_columns;
        Index depth_tiles;
        Index tiles;
        Index sum_stride;
    };

    struct WorkerWorkspace {
        WorkerWorkspace(BumpAllocator& allocator, const Tiling& tiling)
            : im2col_stride(staggered_stride(tiling.tile_depth + max_vector_width)),
              im2col_rows(allocator.take(Policy::block_pixels * im2col_stride)),
              panels(allocator.take(Policy::block_pixels * tiling.tile_columns)),
              sums(allocator.take(tiling.tile_floats())) {}

        Index im2col_stride;
        float* im2col_rows;
        float* panels;
        float* sums;
    };

    struct Layout {
        Layout(BumpAllocator& allocator, const Cpu& cpu, Index pixels, Index depth, Index columns)
            : tiling(depth, columns),
              chunks(Chunks::of(pixels, Policy::least_chunk_pixels,
                                std::max<Index>(1, Policy::wanted_tasks / tiling.tiles))),
              shares(allocator, cpu.threads(), workspace_bytes_of<WorkerWorkspace>(tiling)),
              partial_sums(allocator.take(chunks.count == 1 ? 0 : chunks.count * tiling.tiles * tiling.tile_floats())) {
        }

        Tiling tiling;
        Chunks chunks;
        WorkerShares shares;
        float* partial_sums;
    };

    struct TileRange {
        Index first_depth = 0;
        Index depth = 0;
        Index first_column = 0;
        Index columns = 0;
    };

    WeightGradient(const Cpu& cpu, const Im2col& im2col, const Channels<const float>& gradient, const Layout& layout,
                   float* weights, float* bias)
        : cpu_(cpu), im2col_(im2col), gradient_(gradient), layout_(layout), weights_(weights), bias_(bias) {}

    void run_tasks() const {
        const Index tiles = layout_.tiling.tiles;
        const bool chunked = layout_.chunks.count > 1;
        cpu_.parallel_for(tiles * layout_.chunks.count, [&](Index task, int worker) {
            const auto workspace = lay_out<WorkerWorkspace>(layout_.shares[worker], layout_.tiling);
            float* sums = chunked ? partial_sums(task / tiles, task % tiles) : workspace.sums;
            sum_chunk(range_of(task % tiles), task / tiles, workspace, sums);
            if (!chunked) {
                add_to_gradients(range_of(task), sums);
            }
        });
        cpu_.parallel_for(chunked ? tiles : 0, [&](Index tile, int /*worker*/) {
            float* total = partial_sums(0, tile);
            for (Index chunk = 1; chunk < layout_.chunks.count; ++chunk) {
                activate_span(cpu_.instruction_set(), {}, total, partial_sums(chunk, tile), total,
                              layout_.tiling.tile_floats());
            }
            add_to_gradients(range_of(tile), total);
        });
    }

    [[nodiscard]] float* partial_sums(Index chunk, Index tile) const {
        return layout_.partial_sums + (chunk * layout_.tiling.tiles + tile) * layout_.tiling.tile_floats();
    }

    [[nodiscard]] TileRange range_of(Index tile) const {
        const Tiling& tiling = layout_.tiling;
        const Index first_depth = tile % tiling.depth_tiles * tiling.tile_depth;
        const Index first_column = tile / tiling.depth_tiles * tiling.tile_columns;
        return {first_depth, (std::min)(tiling.tile_depth, im2col_.depth() - first_depth), first_column,
                (std::min)(tiling.tile_columns, gradient_.count - first_column)};
    }

    void sum_chunk(const TileRange& range, Index chunk, const WorkerWorkspace& workspace, float* sums) const {
        const Tiling& tiling = layout_.tiling;
        std::fill_n(sums, tiling.tile_floats(), 0.0F);
        const GatherIm2col gather{
            &im2col_, {}, range.first_depth, range.depth, workspace.im2col_rows, workspace.im2col_stride};
        Gemm gemm{.rows = range.depth,
                  .columns = padded_columns(range.columns),
                  .left = workspace.im2col_rows,
                  .left_row_stride = 1,
                  .left_depth_stride = workspace.im2col_stride,
                  .right = workspace.panels,
                  .panel_stride = Policy::block_pixels * panel_width,
                  .result = sums,
                  .result_stride = tiling.sum_stride,
                  .accumulates = true};
        for (Index first = layout_.chunks.first(chunk); first < layout_.chunks.last(chunk);
             first += Policy::block_pixels) {
            const Index last = (std::min)(first + Policy::block_pixels, layout_.chunks.last(chunk));
            gemm.depth = gather_block(cpu_.instruction_set(), gather, gradient_.tensor, first, last);
            pack_block(range, first, last, workspace.panels, sums + tiling.tile_depth * tiling.sum_stride);
            run_gemm(cpu_.instruction_set(), gemm);
        }
    }

    void pack_block(const TileRange& range, Index first, Index last, float* panels, float* bias_sums) const {
        PackGradient pack{.source_stride = gradient_.tensor.shape.c,
                          .columns = range.columns,
                          .panels = panels,
                          .panel_stride = Policy::block_pixels * panel_width,
                          .column_sums = bias_sums};
        for_each_run(gradient_.tensor, first, last, [&](const Run& run) {
            pack.source = gradient_.at(run.pixel) + range.first_column;
            pack.rows = run.count;
            run_kernel<PackGradient>(cpu_.instruction_set(), pack);
            pack.panels += run.count * panel_width;
        });
    }

    void add_to_gradients(const TileRange& range, const float* sums) const {
        const Index stride = layout_.tiling.sum_stride;
        float* filters = weights_ + range.first_column * im2col_.depth();
        if (im2col_.taps() == 1 && range.depth % 4 == 0 && range.columns % 4 == 0) {
            add_transposed(sums, stride, range.depth, range.columns, filters + range.first_depth, im2col_.depth());
        } else {
            for (Index column = 0; column < range.columns; ++column) {
                add_to_filter(range, sums + column, filters + column * im2col_.depth());
            }
        }
        if (bias_ != nullptr && range.first_depth == 0) {
            float* bias = bias_ + range.first_column;
            activate_span(cpu_.instruction_set(), {}, bias, sums + layout_.tiling.tile_depth * stride, bias,
                          range.columns);
        }
    }

    void add_to_filter(const TileRange& range, const float* sums, float* filter) const {
        const Index channels = im2col_.source.count;
        Index tap = range.first_depth / channels;
        Index channel = range.first_depth % channels;
        for (Index row = 0; row < range.depth; ++row) {
            filter[channel * im2col_.taps() + tap] += sums[row * layout_.tiling.sum_stride];
            if (++channel == channels) {
                channel = 0;
                ++tap;
            }
        }
    }

    const Cpu& cpu_;
    const Im2col& im2col_;
    const Channels<const float>& gradient_;
    const Layout& layout_;
    float* weights_;
    float* bias_;
};

}  // namespace runeline::detail
