// The GEMM's microkernel for 16-bit operands, and how they lie in shared memory.
#pragma once

#include "runeline/cuda/detail/gemm/fragment_sums.cuh"
#include "runeline/cuda/detail/simt/tensor_cores.cuh"

namespace runeline::detail::gpu {

/// One step's `Lines` rows of the left operand or columns of the right one, in chunks that run as its memory does. The
/// chunks change places so that any eight which `load_matrices` reads together lie in different banks.
template <int Lines, bool RunsAlongDepth>
struct ChunkTile {
    static constexpr int chunks = Lines * TensorGemmPolicy::depth_step / chunk_elements;
    /// A run is a line, or else one depth of all lines.
    static constexpr int chunks_per_run = (RunsAlongDepth ? TensorGemmPolicy::depth_step : Lines) / chunk_elements;
    static_assert(chunks_per_run == 4 || chunks_per_run % 8 == 0);

    static RUNELINE_DEVICE int position(int run, int chunk) {
        return run * chunks_per_run + (chunk ^ (chunks_per_run == 4 ? (run >> 1) & 3 : run & 7));
    }

    /// Where a thread's first chunk goes. The pattern repeats, so each further one goes a block's threads later.
    static RUNELINE_DEVICE int own_position() {
        return position(thread_index() / chunks_per_run, thread_index() % chunks_per_run);
    }

    /// The 16 lines by 16 depths from (`warp_line` + `lines_on`, `first_depth`), as `multiply_m16n8k16` takes its left
    /// operand. The last two are constants, which are kept out of the exchange where they can be, to cost no
    /// instruction.
    static RUNELINE_DEVICE Chunk fragment(const Chunk* tile, int warp_line, int lines_on, int first_depth) {
        if constexpr (RunsAlongDepth) {
            const Chunk* const own =
                tile + position(warp_line + lane_index() % 16, (lane_index() / 16 * 8 + first_depth) / chunk_elements);
            const int chunk = lines_on * chunks_per_run;
            return load_matrices<false>(own + chunk);
        } else {
            const Chunk* const own = tile + position(lane_index() / 16 * 8 + lane_index() % 8,
                                                     (warp_line + lines_on + (lane_index() & 8)) / chunk_elements);
            const int chunk = first_depth * chunks_per_run;
            return load_matrices<true>(own + chunk);
        }
    }
};

template <class Shape, class Element, bool RunsAlongDepth>
class TensorSums : public FragmentSums<Shape> {
    using Base = FragmentSums<Shape>;

public:
    using Left = ChunkTile<Shape::rows, RunsAlongDepth>;
    using Right = ChunkTile<Shape::columns, RunsAlongDepth>;

    RUNELINE_DEVICE void add(const Chunk* left, const Chunk* right) {
#pragma unroll
        for (int depth = 0; depth < Shape::depth; depth += 16) {
            const Array<Chunk, 2> columns{{Right::fragment(right, Base::first_column(), 0, depth),
                                           Right::fragment(right, Base::first_column(), 16, depth)}};
#pragma unroll
            for (int fragment = 0; fragment < 2 * Base::down; ++fragment) {
                const Chunk rows = Left::fragment(left, Base::warp_row(), Base::rows_on(fragment), depth);
#pragma unroll
                for (int other = 0; other < Base::across; ++other) {
                    multiply_m16n8k16<Element>(this->sums_[fragment][other], rows, columns[other / 2][other % 2],
                                               columns[other / 2][other % 2 + 2]);
                }
            }
        }
    }
};

}  // namespace runeline::detail::gpu
