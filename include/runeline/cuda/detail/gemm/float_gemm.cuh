// The tiled GEMM of float operands, on the multiply-add units or in TF32.
#pragma once

#include "runeline/cuda/detail/gemm/float_sums.cuh"
#include "runeline/cuda/detail/gemm/gemm_blocks.cuh"
#include "runeline/cuda/detail/gemm/tf32_sums.cuh"

namespace runeline::detail::gpu {

template <class Shape, template <class> class Sums, int Width, class Problem>
struct FloatGemm : GemmBlocks<Shape, Problem> {
    static constexpr int resident_blocks =
        Width == 4 ? GemmPolicy::blocks_per_multiprocessor : GemmPolicy::unaligned_blocks_per_multiprocessor;

    template <int Lines, class Source>
    using Loader = std::conditional_t<Problem::runs_along_depth, AlongDepth<Lines, Shape::threads, Width, Source>,
                                      AcrossDepth<Lines, Shape::threads, Width, Source>>;

    RUNELINE_DEVICE void operator()() const {
        __shared__ Array<float, greater(2 * Shape::stage_elements, Shape::result_floats), 16> shared;
        Sums<Shape> sums;
        main_loop(this->problem, this->own_part(), sums, shared.values);
        this->write_results(sums, shared.values);
    }

    /// Two stages take turns, so one barrier a step is enough, and a step's loads overlap the arithmetic before it.
    static RUNELINE_DEVICE void main_loop(const Problem& given, const GemmPart& part, Sums<Shape>& sums,
                                          float* shared) {
        Loader<Shape::rows, decltype(given.left)> left(
            static_cast<const float*>(given.left_data) + given.left_start(part), given.left, part.first_row);
        Loader<Shape::columns, decltype(given.right)> right(
            static_cast<const float*>(given.right_data) + given.right_start(part), given.right, part.first_column);
        left.fetch(part.first_depth);
        right.fetch(part.first_depth);
        int stage = 0;
        for (int position = part.first_depth; position < part.end_depth; position += Shape::depth) {
            float* const left_tile = shared + stage;
            float* const right_tile = left_tile + Shape::depth * Shape::rows;
            left.template stash<Sums<Shape>>(left_tile);
            right.template stash<Sums<Shape>>(right_tile);
            __syncthreads();
            if (position + Shape::depth < part.end_depth) {
                left.fetch(position + Shape::depth);
                right.fetch(position + Shape::depth);
            }
            sums.add(left_tile, right_tile);
            stage = Shape::stage_elements - stage;
        }
    }
};

template <class Shape, template <class> class Sums, int Width, class Problem>
void launch_tiles(const Cuda<>& device, const Problem& problem, const GemmShape& shape, Index splits) {
    launch(device, shape.tiles<Shape>() * splits, FloatGemm<Shape, Sums, Width, Problem>{{problem, shape, splits}});
}

template <template <class> class Sums, class Problem>
void launch_aligned(const Cuda<>& device, const Problem& problem, const GemmShape& shape, const GemmPlan& plan) {
    if (plan.tile == TileChoice::wide) {
        launch_tiles<GemmPolicy::WideTile, Sums, 4>(device, problem, shape, plan.splits);
    } else if (plan.tile == TileChoice::tall) {
        launch_tiles<GemmPolicy::TallTile, Sums, 4>(device, problem, shape, plan.splits);
    } else {
        launch_tiles<GemmPolicy::SquareTile, Sums, 4>(device, problem, shape, plan.splits);
    }
}

/// Operands that cannot be read 16 bytes at a time are bound by their loads, and stay in full precision.
template <class Problem>
void run_float_gemm(const Cuda<>& device, const Problem& problem, const GemmShape& shape, const GemmPlan& plan) {
    if (!shape.aligned) {
        launch_tiles<GemmPolicy::SquareTile, FloatSums, 1>(device, problem, shape, plan.splits);
    } else if (device.precision() == Precision::tf32) {
        launch_aligned<Tf32Sums>(device, problem, shape, plan);
    } else {
        launch_aligned<FloatSums>(device, problem, shape, plan);
    }
}

}  // namespace runeline::detail::gpu
