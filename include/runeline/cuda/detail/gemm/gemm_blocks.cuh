// What all tiled GEMMs share: which part a block computes, and how its results leave.
//
// A problem has the sources `left` and `right`; `left_data` and `right_data`; `left_start(part)` and
// `right_start(part)`, the offsets of a part's group; `runs_along_depth`, for the memory of both; and
// `write<Width>(part, row, column, results, pitch)`, whose `results` point to that row and column in half of the tile.
#pragma once

#include "runeline/cuda/detail/gemm/gemm_plan.cuh"

namespace runeline::detail::gpu {

/// The tile, group and split that one block computes.
struct GemmPart {
    int first_row;
    int first_column;
    int group;
    int split;
    int first_depth;
    int end_depth;
};

template <class Shape, class Problem>
struct GemmBlocks {
    static constexpr int threads = Shape::threads;

    GemmBlocks(const Problem& given, const GemmShape& shape, Index splits)
        : problem(given),
          rows(narrow(shape.rows)),
          columns(narrow(shape.columns)),
          depth(narrow(shape.depth)),
          split_depth(narrow(round_up(divide_up(shape.depth, splits), Shape::depth))),
          stores_packs(shape.aligned_results && shape.columns % 4 == 0),
          across(divide_up(shape.columns, Shape::columns)),
          down(divide_up(shape.rows, Shape::rows)),
          groups(shape.groups) {}

    /// Neighbouring blocks share their rows, so the larger operand is read from memory once.
    [[nodiscard]] RUNELINE_DEVICE GemmPart own_part() const {
        const Division column = across.divide(block_index());
        const Division row = down.divide(column.quotient);
        const Division group = groups.divide(row.quotient);
        const auto begin = static_cast<int>(lesser(Index{group.quotient} * split_depth, Index{depth}));
        return {row.remainder * Shape::rows,
                column.remainder * Shape::columns,
                group.remainder,
                group.quotient,
                begin,
                begin + lesser(split_depth, depth - begin)};
    }

    /// Going through shared memory makes whole warps write neighbouring columns, and keeps the epilogue in one loop.
    template <class Sums>
    RUNELINE_DEVICE void write_results(const Sums& sums, float* shared) const {
#pragma unroll 1
        for (int half = 0; half < 2; ++half) {
            __syncthreads();
            if (half == 0) {
                sums.template lay_out<0>(shared);
            } else {
                sums.template lay_out<1>(shared);
            }
            __syncthreads();
            if (stores_packs) {
                drain<4>(half, shared);
            } else {
                drain<1>(half, shared);
            }
        }
    }

    template <int StoreWidth>
    RUNELINE_DEVICE void drain(int half, const float* results) const {
        constexpr int threads_per_row = Shape::columns / StoreWidth;
        const GemmPart part = own_part();
        const int first_row = part.first_row + half * (Shape::rows / 2);
        const int column = static_cast<int>(threadIdx.x % threads_per_row) * StoreWidth;
        const int end = part.first_column + column < columns ? lesser(Shape::rows / 2, rows - first_row) : 0;
#pragma unroll 1
        for (auto row = static_cast<int>(threadIdx.x / threads_per_row); row < end; row += threads / threads_per_row) {
            problem.template write<StoreWidth>(part, first_row + row, part.first_column + column,
                                               results + (row * Shape::result_pitch + column), Shape::result_pitch);
        }
    }

    Problem problem;
    int rows;
    int columns;
    int depth;
    int split_depth;
    bool stores_packs;
    Divisor across;
    Divisor down;
    Divisor groups;
};

}  // namespace runeline::detail::gpu
