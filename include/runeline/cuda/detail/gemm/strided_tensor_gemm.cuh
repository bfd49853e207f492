// Batched GEMMs of two strided views of floats, which are rounded to 16 bits on their way to the tensor cores.
#pragma once

#include "runeline/cuda/detail/gemm/gemm_blocks.cuh"
#include "runeline/cuda/detail/gemm/tensor_sums.cuh"
#include "runeline/cuda/detail/ops/elementwise.cuh"

namespace runeline::detail::gpu {

struct StridedProblem {
    MatrixProductCall call;
    /// Finds a group's place among the three outer loops.
    LoopGrid<3> grid;
    OverflowReport overflow;

    template <int Width>
    RUNELINE_DEVICE void write(const GemmPart& part, int row, int column, const float* results, int /*pitch*/) const {
        store(load<Width>(results), call.target + (part.group * call.extents[3] + row) * call.extents[4] + column);
    }
};

template <class Element>
struct StridedTensorGemm : GemmBlocks<TensorGemmPolicy::SquareTile, StridedProblem> {
    using Shape = TensorGemmPolicy::SquareTile;
    using Sums = TensorSums<Shape, Element, true>;
    using Tile = typename Sums::Left;

    RUNELINE_DEVICE void operator()() const {
        __shared__ Array<Chunk, Shape::result_floats * sizeof(float) / sizeof(Chunk)> shared;
        const GemmPart part = own_part();
        Sums sums;
        for (int position = 0; position < depth; position += Shape::depth) {
            __syncthreads();
            fill<3>(problem.call.left, part.group, part.first_row, position, shared.values);
            fill<4>(problem.call.right, part.group, part.first_column, position, shared.values + Tile::chunks);
            __syncthreads();
            sums.add(shared.values, shared.values + Tile::chunks);
        }
        write_results(sums, reinterpret_cast<float*>(shared.values));
    }

    /// A thread rounds pairs of depths. Neighbouring threads read along whichever axis is adjacent in memory.
    template <int Axis>
    RUNELINE_DEVICE void fill(const OperandView& operand, int group, int first_line, int first_depth,
                              Chunk* tile) const {
        constexpr int pairs_per_line = Shape::depth / 2;
        const float* const data = operand.floats() + problem.grid.offset(operand, group);
        const bool along_depth = operand.strides[5] == 1;
#pragma unroll 4
        for (int index = thread_index(); index < Shape::rows * pairs_per_line; index += threads) {
            const int line = along_depth ? index / pairs_per_line : index % Shape::rows;
            const int pair = along_depth ? index % pairs_per_line : index / Shape::rows;
            const Pack<2> values = pack_of<2>([&](int second) {
                const int position = first_depth + 2 * pair + second;
                const bool inside = first_line + line < problem.call.extents[Axis] && position < depth;
                return inside ? data[(first_line + line) * operand.strides[Axis] + position * operand.strides[5]] : 0;
            });
            const NarrowPack<2> rounded = round_pack<Element, 2>(values, problem.overflow);
            tile[Tile::position(line, pair / 4)][pair % 4] = rounded[0] | unsigned{rounded[1]} << 16U;
        }
    }
};

template <class Engine>
void multiply_on_tensor_cores(const Cuda<Engine>& device, const MatrixProductCall& call, DataType operand_type,
                              const OverflowReport& overflow) {
    const StridedProblem problem{call, LoopGrid<3>(call.extents), overflow};
    const GemmShape shape{call.extents[3], call.extents[4], call.extents[5], problem.grid.count};
    with_element(operand_type, [&](auto element) {
        launch(device, shape.tiles<TensorGemmPolicy::SquareTile>(),
               StridedTensorGemm<decltype(element)>{{problem, shape, 1}});
    });
}

}  // namespace runeline::detail::gpu
