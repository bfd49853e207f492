// Cuts a ragged batch into Winograd's tiles. They start at each sample's corner, so its batch cannot change a result.
#pragma once

#include <algorithm>

#include "runeline/cpu/detail/conv/im2col.hpp"
#include "runeline/cpu/detail/conv/winograd/transforms.hpp"
#include "runeline/cpu/detail/gemm/gemm.hpp"
#include "runeline/memory/detail/workspace.hpp"
#include "runeline/ops/convolution.hpp"

namespace runeline::detail::winograd {

/// Whether a convolution goes through the transforms. It depends on the layer alone. A band would move the tiles, and
/// halves would lose too much in the transformed filters.
inline bool suits(const Convolution& convolution, Index inputs) {
    const auto is_plain = [kernel = convolution.rows.size](const Window& window) {
        return (kernel == 3 || kernel == 5) && window.size == kernel && window.stride == 1 && window.dilation == 1;
    };
    return is_plain(convolution.rows) && is_plain(convolution.columns) && convolution.groups == 1 &&
           inputs % panel_width == 0 && convolution.channels % panel_width == 0 && !convolution.has_half_weights() &&
           !convolution.in_bands;
}

inline Transformer transformer_for(const Cpu& cpu, const Im2col& im2col) {
    return {{im2col.rows.window.size}, cpu.instruction_set()};
}

/// Counts every tile of the batch, even those that are all padding.
inline Index tile_count(const Scheme& scheme, const Shape& output) {
    return output.n * divide_up(output.h, Scheme::tile_height) * divide_up(output.w, scheme.tile_width());
}

struct TilePolicy {
    static constexpr Index most_narrow_inputs = 64;
    /// A narrow layer's tiles should stay in the L2 cache.
    static constexpr Index narrow_tiles = 24;
    /// A wide layer needs many tiles to share each pass over its weights.
    static constexpr Index wide_tiles = 48;
};

/// The number of tiles that are transformed at once.
constexpr Index most_tiles(Index inputs) {
    return inputs <= TilePolicy::most_narrow_inputs ? TilePolicy::narrow_tiles : TilePolicy::wide_tiles;
}

/// The first pixel of an output tile or an input tile.
struct Corner {
    Index sample = 0;
    Index y = 0;
    Index x = 0;
};

/// Calls `visit(corner, row)` for the tiles in [first, last) that are not all padding, with rows counted from 0.
/// Returns their number.
template <class T, class Visit>
Index for_each_tile(const Scheme& scheme, const Tensor<T>& output, Index first, Index last, const Visit& visit) {
    const Index across = divide_up(output.shape.w, scheme.tile_width());
    const Index down = divide_up(output.shape.h, Scheme::tile_height);
    Corner corner{first / across / down, first / across % down * Scheme::tile_height,
                  first % across * scheme.tile_width()};
    Index rows = 0;
    for (Index tile = first; tile < last; ++tile) {
        if (corner.x < output.width(corner.sample)) {
            visit(corner, rows++);
        }
        corner.x += scheme.tile_width();
        if (corner.x >= output.shape.w) {
            const bool ends_sample = corner.y + Scheme::tile_height >= output.shape.h;
            corner = ends_sample ? Corner{corner.sample + 1, 0, 0}
                                 : Corner{corner.sample, corner.y + Scheme::tile_height, 0};
        }
    }
    return rows;
}

/// Copies pixels side by side, with zeros for those outside the sample.
struct CopyPixels {
    template <class V>
    RUNELINE_INLINE static void run(const Channels<const float> source, const Corner corner, Index height, Index width,
                                    float* target) {
        const Index valid = source.tensor.width(corner.sample);
        for (Index y = corner.y; y < corner.y + height; ++y) {
            for (Index x = corner.x; x < corner.x + width; ++x, target += source.count) {
                const bool is_inside = y >= 0 && y < source.tensor.shape.h && x >= 0 && x < valid;
                const float* pixel = is_inside ? source.tensor.pixel(corner.sample, y, x) + source.first : nullptr;
                for (Index offset = 0; offset < source.count; offset += V::width) {
                    (is_inside ? V::load(pixel + offset) : V(0.0F)).store(target + offset);
                }
            }
        }
    }
};

/// The pixels from `corner` on: where they lie, or in `spare` if some are outside the sample.
template <class Lazy = void>
Grid<const float> pixels_at(InstructionSet set, const Channels<const float>& source, const Corner& corner, Index height,
                            Index width, float* spare) {
    const Shape& shape = source.tensor.shape;
    if (corner.y >= 0 && corner.x >= 0 && corner.y + height <= shape.h &&
        corner.x + width <= source.tensor.width(corner.sample)) {
        return {source.tensor.pixel(corner.sample, corner.y, corner.x) + source.first, shape.w * shape.c, shape.c};
    }
    run_kernel<CopyPixels>(set, source, corner, height, width, spare);
    return grid_of<const float>(spare, width, source.count);
}

/// The input tile that the output tile at `corner` is computed from.
template <class Lazy = void>
Grid<const float> input_tile_at(const Transformer& transformer, const Im2col& im2col, const Corner& corner,
                                float* spare) {
    const Corner first{corner.sample, im2col.rows.window.source(corner.y, 0),
                       im2col.columns.window.source(corner.x, 0)};
    return pixels_at(transformer.set, im2col.source, first, transformer.input_height(), Scheme::input_width, spare);
}

/// A matrix for each point, with a row for each tile or channel.
struct PointMatrices {
    PointMatrices(BumpAllocator& allocator, const Scheme& scheme, Index rows, Index columns)
        : row_stride(staggered_stride(columns)),
          point_stride(staggered_stride(rows * row_stride)),
          data(allocator.take(scheme.points() * point_stride)) {}

    [[nodiscard]] float* matrix(Index point) const { return data + point * point_stride; }

    template <class T = float>
    [[nodiscard]] Grid<T> row(Index index) const {
        return grid_of<T>(data + index * row_stride, Scheme::input_width, point_stride);
    }

    Index row_stride;
    Index point_stride;
    float* data;
};

}  // namespace runeline::detail::winograd
