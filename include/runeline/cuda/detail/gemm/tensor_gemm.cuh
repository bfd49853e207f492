// The tiled GEMM of 16-bit operands: asynchronous copies feed shared memory, and `ldmatrix` the tensor cores.
#pragma once

#include "runeline/cuda/detail/gemm/gemm_blocks.cuh"
#include "runeline/cuda/detail/gemm/tensor_sums.cuh"

namespace runeline::detail::gpu {

/// Copies the steps of an operand whose memory runs along the depth: each line is one of the source's rows.
template <class Tile, int Threads, class Source>
class ChunksAlongDepth {
public:
    RUNELINE_DEVICE ChunksAlongDepth(const std::uint16_t* data, const Source& source, int first_line)
        : data_(data), source_(source) {
#pragma unroll
        for (int pass = 0; pass < passes; ++pass) {
            rows_[pass] = source.row(first_line + line_of(pass));
        }
    }

    RUNELINE_DEVICE void copy(int first_depth, Chunk* tile) const {
        const int chunk = thread_index() % Tile::chunks_per_run;
        const auto column = source_.column(first_depth + chunk * chunk_elements);
#pragma unroll
        for (int pass = 0; pass < passes; ++pass) {
            const Located element = source_.locate(rows_[pass], column);
            start_copy(tile + Tile::own_position() + pass * Threads, data_, element.offset, element.present);
        }
    }

private:
    static constexpr int passes = Tile::chunks / Threads;

    static RUNELINE_DEVICE int line_of(int pass) {
        return (pass * Threads + thread_index()) / Tile::chunks_per_run;
    }

    const std::uint16_t* data_;
    Source source_;
    Array<typename Source::Row, passes> rows_;
};

/// Copies the steps of an operand whose memory runs across the depth: each line is one of the source's columns.
template <class Tile, int Threads, class Source>
class ChunksAcrossDepth {
public:
    RUNELINE_DEVICE ChunksAcrossDepth(const std::uint16_t* data, const Source& source, int first_line)
        : data_(data), source_(source), column_(source.column(first_line + chunk() * chunk_elements)) {}

    RUNELINE_DEVICE void copy(int first_depth, Chunk* tile) const {
#pragma unroll
        for (int pass = 0; pass < Tile::chunks / Threads; ++pass) {
            const int depth = (pass * Threads + thread_index()) / Tile::chunks_per_run;
            const Located element = source_.locate(source_.row(first_depth + depth), column_);
            start_copy(tile + Tile::own_position() + pass * Threads, data_, element.offset, element.present);
        }
    }

private:
    static RUNELINE_DEVICE int chunk() {
        return thread_index() % Tile::chunks_per_run;
    }

    const std::uint16_t* data_;
    Source source_;
    typename Source::Column column_;
};

template <class Shape, class Element, class Problem>
struct TensorGemm : GemmBlocks<Shape, Problem> {
    static constexpr int resident_blocks = TensorGemmPolicy::resident_threads / Shape::threads;
    static constexpr int stages = TensorGemmPolicy::stages;
    static constexpr int stage_chunks = Shape::stage_elements / chunk_elements;
    static_assert(sizeof(Chunk) * stages * stage_chunks >= Shape::result_floats * sizeof(float));

    using Sums = TensorSums<Shape, Element, Problem::runs_along_depth>;

    template <class Tile, class Source>
    using Loader = std::conditional_t<Problem::runs_along_depth, ChunksAlongDepth<Tile, Shape::threads, Source>,
                                      ChunksAcrossDepth<Tile, Shape::threads, Source>>;

    RUNELINE_DEVICE void operator()() const {
        __shared__ Array<Chunk, stages * stage_chunks> shared;
        Sums sums;
        main_loop(this->problem, this->own_part(), sums, shared.values);
        this->write_results(sums, reinterpret_cast<float*>(shared.values));
    }

    /// The barrier of a step says that its own stage has arrived, and that the stage before it is free again.
    static RUNELINE_DEVICE void main_loop(const Problem& given, const GemmPart& part, Sums& sums, Chunk* shared) {
        const Loader<typename Sums::Left, decltype(given.left)> left(
            static_cast<const std::uint16_t*>(given.left_data) + given.left_start(part), given.left, part.first_row);
        const Loader<typename Sums::Right, decltype(given.right)> right(
            static_cast<const std::uint16_t*>(given.right_data) + given.right_start(part), given.right,
            part.first_column);
        const auto start_step = [&](int position, int stage) {
            if (position < part.end_depth) {
                const int first = stage * stage_chunks;
                left.copy(position, shared + first);
                right.copy(position, shared + (first + Sums::Left::chunks));
            }
            commit_copies();
        };
#pragma unroll
        for (int stage = 0; stage < stages - 1; ++stage) {
            start_step(part.first_depth + stage * Shape::depth, stage);
        }
        int stage = 0;
#pragma unroll 1
        for (int position = part.first_depth; position < part.end_depth; position += Shape::depth) {
            await_copies<stages - 2>();
            __syncthreads();
            start_step(position + (stages - 1) * Shape::depth, (stage == 0 ? stages : stage) - 1);
            const int first = stage * stage_chunks;
            sums.add(shared + first, shared + (first + Sums::Left::chunks));
            stage = stage == stages - 1 ? 0 : stage + 1;
        }
    }
};

/// Both operands' runs must be whole chunks.
template <class Element, class Problem>
void run_tensor_gemm(const Cuda<>& device, const Problem& problem, const GemmShape& shape, const GemmPlan& plan) {
    using Wide = TensorGemmPolicy::WideTile;
    using Square = TensorGemmPolicy::SquareTile;
    if (plan.tile == TileChoice::wide) {
        launch(device, shape.tiles<Wide>() * plan.splits,
               TensorGemm<Wide, Element, Problem>{{problem, shape, plan.splits}});
    } else {
        launch(device, shape.tiles<Square>() * plan.splits,
               TensorGemm<Square, Element, Problem>{{problem, shape, plan.splits}});
    }
}

}  // namespace runeline::detail::gpu
