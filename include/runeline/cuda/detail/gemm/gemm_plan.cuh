// The extents of a GEMM, and the choice of its tile and of its split along the depth.
#pragma once

#include <algorithm>

#include "runeline/cuda/detail/gemm/tile.cuh"

namespace runeline::detail::gpu {

/// The extents of each of `groups` separate GEMMs.
struct GemmShape {
    Index rows = 0;
    Index columns = 0;
    Index depth = 0;
    Index groups = 1;
    /// Whether both operands can be read 16 bytes at a time.
    bool aligned = false;
    DataType operand_type = DataType::float32;
    /// Whether the results' rows start at multiples of 16 bytes, if their length allows it.
    bool aligned_results = true;

    template <class Shape>
    [[nodiscard]] Index tiles() const {
        return groups * divide_up(rows, Shape::rows) * divide_up(columns, Shape::columns);
    }

    [[nodiscard]] bool is_16_bit() const { return operand_type != DataType::float32; }
    [[nodiscard]] Index elements() const { return groups * rows * columns; }
};

enum class TileChoice { wide, square, tall };

/// Split-K: a GEMM with too few tiles to fill the GPU is cut along its depth, and each split writes its own sums.
struct GemmPlan {
    /// `splits` never falls as the depth grows.
    GemmPlan(const GemmShape& shape, Index multiprocessors, bool prefers_wide) {
        Index tiles = shape.tiles<GemmPolicy::SquareTile>();
        if (!shape.is_16_bit() && shape.aligned && shape.columns <= GemmPolicy::TallTile::columns) {
            tile = TileChoice::tall;
            tiles = shape.tiles<GemmPolicy::TallTile>();
        } else if (shape.aligned && prefers_wide &&
                   (!shape.is_16_bit() || shape.columns > TensorGemmPolicy::SquareTile::columns)) {
            tile = TileChoice::wide;
            tiles = wide_tiles(shape);
        }
        const Index wanted_blocks = blocks_to_fill(shape, multiprocessors, tile == TileChoice::wide);
        splits = std::clamp<Index>(wanted_blocks / std::max<Index>(tiles, 1), 1, most_splits(shape));
    }

    /// Whether there are so many wide tiles that they would not be split.
    static bool fills_with_wide_tiles(const GemmShape& shape, Index multiprocessors) {
        return 2 * wide_tiles(shape) > blocks_to_fill(shape, multiprocessors, true);
    }

    /// What the splits write at most, if the wide tile is not split. It never shrinks as the rows grow.
    static Index most_partial_floats(const GemmShape& shape, Index multiprocessors) {
        const Index filling_the_gpu = blocks_to_fill(shape, multiprocessors, false) * GemmPolicy::SquareTile::rows *
                                      GemmPolicy::SquareTile::columns;
        return most_splits(shape) == 1 ? 0 : (std::min)(most_splits(shape) * shape.elements(), filling_the_gpu);
    }

    /// The rows that leave a tile together, which are half of it.
    [[nodiscard]] Index strip_rows() const {
        return (tile == TileChoice::square ? GemmPolicy::SquareTile::rows : GemmPolicy::WideTile::rows) / 2;
    }

    TileChoice tile = TileChoice::square;
    Index splits = 1;

private:
    static_assert(TensorGemmPolicy::SquareTile::rows == GemmPolicy::SquareTile::rows &&
                  TensorGemmPolicy::SquareTile::columns == GemmPolicy::SquareTile::columns &&
                  TensorGemmPolicy::WideTile::rows == GemmPolicy::WideTile::rows &&
                  GemmPolicy::TallTile::rows == GemmPolicy::WideTile::rows);

    static Index wide_tiles(const GemmShape& shape) {
        return shape.is_16_bit() ? shape.tiles<TensorGemmPolicy::WideTile>() : shape.tiles<GemmPolicy::WideTile>();
    }

    /// One wide block of 16-bit operands keeps a multiprocessor's tensor cores busy.
    static Index blocks_to_fill(const GemmShape& shape, Index multiprocessors, bool wide) {
        return (wide && shape.is_16_bit() ? 1 : GemmPolicy::blocks_per_multiprocessor) * multiprocessors;
    }

    static Index most_splits(const GemmShape& shape) {
        const Index least = shape.is_16_bit() ? TensorGemmPolicy::least_split_depth : GemmPolicy::least_split_depth;
        return std::max<Index>(shape.depth / least, 1);
    }
};

}  // namespace runeline::detail::gpu
