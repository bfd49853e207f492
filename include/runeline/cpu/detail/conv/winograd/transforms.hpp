// Applies Winograd's matrices to a tile, for a vector of channels at a time.
#pragma once

#include <array>
#include <utility>

#include "runeline/cpu/detail/conv/winograd/matrices.hpp"
#include "runeline/cpu/detail/simd/vector.hpp"

namespace runeline::detail::winograd {

/// Its arguments tell only the kind of term, so that the compiler makes a few of these and not one for each factor.
template <bool IsFirst, bool IsOne, bool IsZero, class V>
RUNELINE_INLINE void add_term(V& sum, const V& value, [[maybe_unused]] float factor) {
    if constexpr (IsFirst) {
        sum = IsOne ? value : value * factor;
    } else if constexpr (IsOne) {
        sum = sum + value;
    } else if constexpr (!IsZero) {
        sum = multiply_add(value, V(factor), sum);
    }
}

/// target[row] = the sum of Factors[row][column] * source[column], without the terms that are zero.
template <const auto& Factors>
class Combination {
public:
    static constexpr std::size_t rows = Factors.size();
    static constexpr std::size_t columns = Factors[0].size();

    template <class V>
    RUNELINE_INLINE static void run(const float* source, Index source_stride, float* target, Index target_stride) {
        write_rows(load<V>(source, source_stride, std::make_index_sequence<columns>()), target, target_stride,
                   std::make_index_sequence<rows>());
    }

private:
    template <std::size_t Row, std::size_t Column>
    static constexpr float factor = Factors[Row][Column];

    static constexpr std::size_t first_term(std::size_t row) {
        std::size_t column = 0;
        while (Factors[row][column] == 0) {
            ++column;
        }
        return column;
    }

    template <class V, std::size_t... Columns>
    RUNELINE_INLINE static std::array<V, columns> load(const float* source, Index stride,
                                                       std::index_sequence<Columns...> /*columns*/) {
        return {V::load(source + Index{Columns} * stride)...};
    }

    template <class V, std::size_t... Rows>
    RUNELINE_INLINE static void write_rows(const std::array<V, columns>& values, float* target, Index stride,
                                           std::index_sequence<Rows...> /*rows*/) {
        (write_row<Rows>(values, target + Index{Rows} * stride, std::make_index_sequence<columns>()), ...);
    }

    template <std::size_t Row, class V, std::size_t... Columns>
    RUNELINE_INLINE static void write_row(const std::array<V, columns>& values, float* target,
                                          std::index_sequence<Columns...> /*columns*/) {
        V sum;
        (add_term<(Columns == first_term(Row)), (factor<Row, Columns> == 1), (factor<Row, Columns> == 0)>(
             sum, values[Columns], factor<Row, Columns>),
         ...);
        sum.store(target);
    }
};

/// Cells of equally many floats, in rows and columns.
template <class T>
struct Grid {
    T* data = nullptr;
    Index row_stride = 0;
    Index column_stride = 0;
};

/// Cells that lie `stride` apart, row after row.
template <class T>
Grid<T> grid_of(T* data, Index columns, Index stride) {
    return {data, columns * stride, stride};
}

/// Transforms each of the `count` floats of the cells, which must be whole vectors. The grids may share their cells.
template <class Matrices>
struct Transform {
    template <class V>
    RUNELINE_INLINE static void run(const Grid<const float> source, const Grid<float> target, Index count) {
        using Down = Combination<Matrices::down>;
        constexpr Index columns = Combination<Matrices::across>::columns;
        constexpr Index row_floats = columns * V::width;
        alignas(sizeof(V)) std::array<float, Down::rows * row_floats> middle;
        for (Index offset = 0; offset < count; offset += V::width) {
            for (Index column = 0; column < columns; ++column) {
                Down::template run<V>(source.data + column * source.column_stride + offset, source.row_stride,
                                      middle.data() + column * V::width, row_floats);
            }
            for (Index row = 0; row < Index{Down::rows}; ++row) {
                Combination<Matrices::across>::template run<V>(middle.data() + row * row_floats, V::width,
                                                               target.data + row * target.row_stride + offset,
                                                               target.column_stride);
            }
        }
    }
};

/// Applies the transforms for one kernel size, on one instruction set.
struct Transformer : Scheme {
    InstructionSet set = InstructionSet::baseline;

    template <class Which>
    void apply(const Grid<const float>& source, const Grid<float>& target, Index count) const {
        if (kernel == 3) {
            run_kernel<Transform<typename Which::Three>>(set, source, target, count);
        } else {
            run_kernel<Transform<typename Which::Five>>(set, source, target, count);
        }
    }
};

}  // namespace runeline::detail::winograd
