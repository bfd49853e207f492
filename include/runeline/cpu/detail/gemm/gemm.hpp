// The GEMM under every convolution, linear and recurrent layer.
//
// The right-hand matrix is packed in panels of 16 columns, [panel][depth][16], whatever the instruction set. Each
// result is one chain of multiply-adds in depth order, so it does not depend on which microkernel or thread computed
// it.
#pragma once

#include <algorithm>
#include <array>
#include <utility>

#include "runeline/cpu/detail/gemm/clamp.hpp"

namespace runeline::detail {

inline constexpr Index panel_width = 16;

struct GemmPolicy {
    /// The rows of the largest microkernel.
    static constexpr Index tile_rows = 6;
    /// A GEMM of one or two rows needs more vectors across to keep the multipliers busy.
    static constexpr int vectors_for_one_row = 8;
    static constexpr int vectors_for_two_rows = 4;
};

constexpr Index padded_columns(Index columns) {
    return round_up(columns, panel_width);
}

/// A row length that is an odd number of cache lines, so that the rows of a tile fall into different cache sets.
constexpr Index staggered_stride(Index columns) {
    return (divide_up(columns, panel_width) | 1) * panel_width;
}

/// Sends clamp(sum + bias) to `target` in place of the sums to the result, unless `target` is null.
struct GemmEpilogue {
    float* target = nullptr;
    Index target_stride = 0;
    const float* bias = nullptr;
    Clamp clamp = {};

    [[nodiscard]] GemmEpilogue from_column(Index column) const {
        return target == nullptr ? *this : GemmEpilogue{target + column, target_stride, bias + column, clamp};
    }
};

/// result[rows x columns] = (or +=) left[rows x depth] * right[depth x columns]
struct Gemm {
    Index rows = 0;
    /// Must be a multiple of `panel_width`.
    Index columns = 0;
    Index depth = 0;
    const float* left = nullptr;
    Index left_row_stride = 0;
    Index left_depth_stride = 1;
    const float* right = nullptr;
    Index panel_stride = 0;
    Index right_depth_stride = panel_width;
    float* result = nullptr;
    Index result_stride = 0;
    bool accumulates = false;
    /// The `right` of the next GEMM, to be fetched while this one runs. May be null.
    const float* upcoming = nullptr;
    GemmEpilogue epilogue = {};
};

/// Weights for a later tile, of which each step of depth asks for the next `step` floats.
struct Lookahead {
    const float* weights = nullptr;
    Index step = 0;
};

/// Keeps a tile of `Rows` x `Vectors` sums in registers. Folds unroll it, since nvcc drops unrolling pragmas.
template <class V, int Rows, int Vectors>
class GemmMicrokernel {
public:
    RUNELINE_INLINE static void run(const Gemm& gemm, Index row, Index column, const Lookahead& ahead) {
        run(gemm, row, column, ahead, std::make_index_sequence<std::size_t{Rows} * Vectors>());
    }

private:
    static constexpr Index columns = Index{Vectors} * V::width;

    static constexpr Index row_of(std::size_t cell) { return static_cast<Index>(cell) / Vectors; }
    static constexpr Index column_of(std::size_t cell) { return static_cast<Index>(cell) % Vectors * V::width; }

    RUNELINE_INLINE static Index packed_offset(Index column, Index panel_stride) {
        return column / panel_width * panel_stride + column % panel_width;
    }

    template <std::size_t... Cells>
    RUNELINE_INLINE static void run(const Gemm& gemm, Index row, Index column, Lookahead ahead,
                                    std::index_sequence<Cells...> /*cells*/) {
        const Index row_stride = gemm.left_row_stride;
        const Index depth_stride = gemm.left_depth_stride;
        const Index panel_stride = gemm.panel_stride;
        const Index result_stride = gemm.result_stride;
        const float* left = gemm.left + row * row_stride;
        const float* right = gemm.right + packed_offset(column, panel_stride);
        const Index right_stride = gemm.right_depth_stride;
        const float* const end = right + gemm.depth * right_stride;
        float* result = gemm.result + row * result_stride + column;
        std::array<V, sizeof...(Cells)> sums;
        ((sums[Cells] =
              gemm.accumulates ? V::load(result + row_of(Cells) * result_stride + column_of(Cells)) : V(0.0F)),
         ...);
        for (Index offset = 0; right != end; right += right_stride, offset += depth_stride) {
            prefetch_to_second_level(ahead.weights);
            ahead.weights += ahead.step;
            ((sums[Cells] = multiply_add(V((left + row_of(Cells) * row_stride)[offset]),
                                         V::load(right + packed_offset(column_of(Cells), panel_stride)), sums[Cells])),
             ...);
        }
        Index target_stride = result_stride;
        if (const GemmEpilogue& epilogue = gemm.epilogue; epilogue.target != nullptr) {
            const float* bias = epilogue.bias + column;
            ((sums[Cells] = epilogue.clamp(sums[Cells] + V::load(bias + column_of(Cells)))), ...);
            target_stride = epilogue.target_stride;
            result = epilogue.target + row * target_stride + column;
        }
        (sums[Cells].store(result + row_of(Cells) * target_stride + column_of(Cells)), ...);
    }
};

/// Spreads the fetching of the next strip's panels over the tiles of this one, so that memory is never idle.
class Prefetcher {
public:
    Prefetcher(const Gemm& gemm, Index column, Index strip_columns)
        : panel_stride_(gemm.panel_stride), panels_(divide_up(strip_columns, panel_width)) {
        const Index next = column + strip_columns;
        const Index parts = std::clamp<Index>(divide_up(gemm.rows, GemmPolicy::tile_rows) / panels_, 1, panel_width);
        part_.weights = next < gemm.columns ? gemm.right + next / panel_width * panel_stride_ : gemm.upcoming;
        if (part_.weights == nullptr || gemm.right_depth_stride != panel_width) {
            part_.weights = gemm.right;
            panel_stride_ = 0;
        } else {
            part_.step = divide_up(panel_width, parts);
        }
        part_floats_ = part_.step * gemm.depth;
    }

    Lookahead next() {
        const Lookahead ahead{part_.weights + panel_ * panel_stride_, part_.step};
        if (++panel_ == panels_) {
            panel_ = 0;
            part_.weights += part_floats_;
        }
        return ahead;
    }

private:
    Lookahead part_;
    Index part_floats_ = 0;
    Index panel_stride_;
    Index panels_;
    Index panel_ = 0;
};

struct GemmKernel {
    /// Takes the columns in wide strips for as long as those fit, then in narrower ones.
    template <class V>
    RUNELINE_INLINE static void run(const Gemm& gemm) {
        Index column = 0;
        if (gemm.rows == 1) {
            column = thin_strips<V, 1, GemmPolicy::vectors_for_one_row>(gemm);
        } else if (gemm.rows == 2) {
            column = thin_strips<V, 2, GemmPolicy::vectors_for_two_rows>(gemm);
        }
        if constexpr (V::width == panel_width) {
            column = strips<V, 4>(gemm, column);
        }
        column = strips<V, 2>(gemm, column);
        if constexpr (V::width == panel_width) {
            strips<V, 1>(gemm, column);
        }
    }

private:
    template <class V, int Rows, int Vectors>
    RUNELINE_INLINE static Index thin_strips(const Gemm& gemm) {
        Index column = 0;
        for (; column + Vectors * V::width <= gemm.columns; column += Vectors * V::width) {
            GemmMicrokernel<V, Rows, Vectors>::run(gemm, 0, column, {gemm.right, 0});
        }
        return column;
    }

    template <class V, int Vectors>
    RUNELINE_INLINE static Index strips(const Gemm& gemm, Index column) {
        for (; column + Vectors * V::width <= gemm.columns; column += Vectors * V::width) {
            strip<V, Vectors>(gemm, column);
        }
        return column;
    }

    /// Eight rows go as two fours, because a tile of two waits on the latency of its few sums.
    template <class V, int Vectors>
    RUNELINE_INLINE static void strip(const Gemm& gemm, Index column) {
        Prefetcher fetcher(gemm, column, Index{Vectors} * V::width);
        Index row = 0;
        for (; gemm.rows - row >= GemmPolicy::tile_rows && gemm.rows - row != 8; row += GemmPolicy::tile_rows) {
            GemmMicrokernel<V, GemmPolicy::tile_rows, Vectors>::run(gemm, row, column, fetcher.next());
        }
        for (; gemm.rows - row >= 4; row += 4) {
            GemmMicrokernel<V, 4, Vectors>::run(gemm, row, column, fetcher.next());
        }
        if (gemm.rows - row >= 2) {
            GemmMicrokernel<V, 2, Vectors>::run(gemm, row, column, fetcher.next());
            row += 2;
        }
        if (row < gemm.rows) {
            GemmMicrokernel<V, 1, Vectors>::run(gemm, row, column, fetcher.next());
        }
    }
};

template <class Lazy = void>
void run_gemm(InstructionSet set, const Gemm& gemm) {
    run_kernel<GemmKernel>(set, gemm);
}

}  // namespace runeline::detail
