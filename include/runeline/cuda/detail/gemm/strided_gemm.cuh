// Batched GEMMs of two strided views on the Cuda device.
#pragma once

#include "runeline/cuda/detail/gemm/strided_tensor_gemm.cuh"

namespace runeline::detail::gpu {

struct StridedGemmPolicy {
    static constexpr int tile_side = 16;
};

/// A block has a square of one GEMM's results, and a thread one of them.
struct StridedGemm {
    static constexpr int side = StridedGemmPolicy::tile_side;
    static constexpr int threads = side * side;
    using Tile = Array<Array<float, side + 1>, side>;

    MatrixProductCall call;
    LoopGrid<3> grid;
    Divisor across;
    Divisor down;

    RUNELINE_DEVICE void operator()() const {
        __shared__ Tile left_tile;
        __shared__ Tile right_tile;
        const Division column = across.divide(block_index());
        const Division row = down.divide(column.quotient);
        const Index left = grid.offset(call.left, row.quotient);
        const Index right = grid.offset(call.right, row.quotient);
        const int y = thread_index() / side;
        const int x = thread_index() % side;
        float sum = 0;
        for (Index depth = 0; depth < call.extents[5]; depth += side) {
            load_tile<3>(call.left, left, Index{row.remainder} * side, depth, left_tile);
            load_tile<4>(call.right, right, Index{column.remainder} * side, depth, right_tile);
            __syncthreads();
#pragma unroll
            for (int step = 0; step < side; ++step) {
                sum += left_tile[y][step] * right_tile[x][step];
            }
            __syncthreads();
        }
        const Index own_row = Index{row.remainder} * side + y;
        const Index own_column = Index{column.remainder} * side + x;
        if (own_row < call.extents[3] && own_column < call.extents[4]) {
            call.target[(row.quotient * call.extents[3] + own_row) * call.extents[4] + own_column] = sum;
        }
    }

    /// Fills a tile as [line][depth]. Neighbouring threads read along whichever axis is adjacent in memory.
    template <int Axis>
    RUNELINE_DEVICE void load_tile(const OperandView& operand, Index start, Index first_line, Index first_depth,
                                   Tile& tile) const {
        const bool along_depth = operand.strides[5] == 1;
        const int line = along_depth ? thread_index() / side : thread_index() % side;
        const int depth = along_depth ? thread_index() % side : thread_index() / side;
        const bool inside = first_line + line < call.extents[Axis] && first_depth + depth < call.extents[5];
        const Index offset = (first_line + line) * operand.strides[Axis] + (first_depth + depth) * operand.strides[5];
        tile[line][depth] = inside ? operand.floats()[start + offset] : 0;
    }
};

template <class Engine>
void run_call(const Cuda<Engine>& device, const MatrixProductCall& call) {
    const StridedGemm kernel{call, LoopGrid<3>(call.extents), Divisor(divide_up(call.extents[4], StridedGemm::side)),
                             Divisor(divide_up(call.extents[3], StridedGemm::side))};
    launch(device, kernel.grid.count * kernel.across.value() * kernel.down.value(), kernel);
}

template <class Engine>
void forward(const MatrixProduct& product, const Forward<Cuda<Engine>>& given) {
    const MatrixProductCall call(product, given);
    if (product.operand_type == DataType::float32) {
        run_call(*given.device, call);
    } else {
        multiply_on_tensor_cores(*given.device, call, product.operand_type, given.overflow);
    }
}

}  // namespace runeline::detail::gpu
