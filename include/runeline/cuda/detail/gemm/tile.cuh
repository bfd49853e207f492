// The tile of a GEMM that one block computes.
#pragma once

#include "runeline/cuda/detail/simt/launch.cuh"

namespace runeline::detail::gpu {

template <int Rows, int Columns, int Depth, int Threads>
struct Tile {
    static constexpr int rows = Rows;
    static constexpr int columns = Columns;
    static constexpr int depth = Depth;
    static constexpr int threads = Threads;

    /// A stage holds both operands of one step.
    static constexpr int stage_elements = Depth * (Rows + Columns);
    /// The results leave through shared memory, half of the rows at a time.
    static constexpr int result_pitch = Columns + 8;
    static constexpr int result_floats = Rows / 2 * result_pitch;
};

struct GemmPolicy {
    /// The depth that a block takes at a time.
    static constexpr int depth_step = 16;
    /// For GEMMs that fill the GPU: 64 multiply-adds per thread for every four reads of shared memory.
    using WideTile = Tile<128, 64, depth_step, 128>;
    /// For GEMMs too small to fill the GPU, and for operands that are read a float at a time.
    using SquareTile = Tile<64, 64, depth_step, 128>;
    /// For up to 32 output channels.
    using TallTile = Tile<128, 32, depth_step, 128>;
    /// With a fourth, a thread would have 128 registers, and the wide tile would spill.
    static constexpr Index blocks_per_multiprocessor = 3;
    static constexpr Index unaligned_blocks_per_multiprocessor = 2;
    /// The shortest part of the depth in a split-K GEMM.
    static constexpr Index least_split_depth = 128;
};

/// For 16-bit operands.
struct TensorGemmPolicy {
    static constexpr int depth_step = 32;
    /// Two steps are on their way while a third is multiplied. The wide tile's three fill the static shared memory.
    static constexpr int stages = 3;
    using WideTile = Tile<128, 128, depth_step, 256>;
    /// For GEMMs of up to 64 columns, and those too small to fill half the GPU with wide tiles.
    using SquareTile = Tile<64, 64, depth_step, 128>;
    /// The threads on one multiprocessor, which leaves each 128 registers.
    static constexpr int resident_threads = 512;
    static constexpr Index least_split_depth = 256;
};

/// Where an element of an operand lies. One that is not present counts as zero.
struct Located {
    bool present;
    Index offset;
};

}  // namespace runeline::detail::gpu
