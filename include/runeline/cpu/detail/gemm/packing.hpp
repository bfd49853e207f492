// Rearranges weights from PyTorch's layout into the panels that the GEMM reads.
#pragma once

#include <algorithm>
#include <array>
#include <cstring>
#include <type_traits>

#include "runeline/cpu/detail/gemm/gemm.hpp"
#include "runeline/cpu/device.hpp"
#include "runeline/memory/detail/workspace.hpp"

namespace runeline::detail {

struct PackingPolicy {
    /// A task's columns where they lie side by side in the weights. Otherwise it takes one panel.
    static constexpr Index adjacent_columns = 8 * panel_width;
};

/// [panel][depth][16], as floats or as halves, and one float of bias per column. Columns past `columns` hold zeros.
struct PackedMatrix {
    PackedMatrix(BumpAllocator& allocator, Index depth_count, Index column_count, bool is_half = false)
        : depth(depth_count),
          columns(column_count),
          half(is_half),
          panels(allocator.take(half ? 0 : depth * padded_columns(columns))),
          half_panels(allocator.take<Half>(half ? depth * padded_columns(columns) : 0)),
          bias(allocator.take(padded_columns(columns))) {}

    [[nodiscard]] Index panel_stride() const { return depth * panel_width; }

    /// An element's index in `panels` or `half_panels`. `column` must start a panel.
    [[nodiscard]] Index offset(Index depth_index, Index column) const {
        return column * depth + depth_index * panel_width;
    }

    Index depth;
    Index columns;
    bool half;
    float* panels;
    Half* half_panels;
    float* bias;
};

/// Where a matrix lies in a weight tensor. Depth runs over taps, and over channels within each tap.
struct WeightLayout {
    const float* data = nullptr;
    Index column_stride = 0;
    Index channels = 0;
    Index channel_stride = 1;
    Index taps = 1;
    Index tap_stride = 1;
};

inline void set_weight(float& target, float value) {
    target = value;
}

inline void set_weight(Half& target, float value) {
    target = to_half(value);
}

using Quad = Vector<BaselinePrimitives>;

/// Four floats of each of four rows, with rows and columns exchanged.
RUNELINE_ALWAYS_INLINE std::array<Quad, 4> load_transposed(const float* source, Index stride) {
    const std::array rows{Quad::load(source), Quad::load(source + stride), Quad::load(source + 2 * stride),
                          Quad::load(source + 3 * stride)};
    std::array<Quad, 4> columns;
    const auto fill = [&](Quad& column, int lane) {
        column.lanes = Quad::Floats{rows[0].lanes[lane], rows[1].lanes[lane], rows[2].lanes[lane], rows[3].lanes[lane]};
    };
    fill(columns[0], 0);
    fill(columns[1], 1);
    fill(columns[2], 2);
    fill(columns[3], 3);
    return columns;
}

/// Packs one whole panel. Each filter must lie in one piece, and the depth must be a multiple of 4.
inline void transpose_panel(const WeightLayout weights, Index column, float* target) {
    Index channel = 0;
    Index tap = 0;
    for (Index first = 0; first < weights.channels * weights.taps; first += 4) {
        std::array<float*, 4> rows{};
        for (float*& row : rows) {
            row = target + (tap * weights.channels + channel) * panel_width;
            tap = tap + 1 == weights.taps ? 0 : tap + 1;
            channel += tap == 0 ? 1 : 0;
        }
        for (Index lane = 0; lane < panel_width; lane += 4) {
            const auto quads =
                load_transposed(weights.data + (column + lane) * weights.column_stride + first, weights.column_stride);
            quads[0].store(rows[0] + lane);
            quads[1].store(rows[1] + lane);
            quads[2].store(rows[2] + lane);
            quads[3].store(rows[3] + lane);
        }
    }
}

template <class Element>
void pack_row(const float* source, Index stride, Index count, Element* row) {
    if constexpr (std::is_same_v<Element, float>) {
        if (stride == 1 && count >= panel_width) {
            std::memcpy(row, source, panel_width * sizeof(float));
            return;
        }
    }
    for (Index lane = 0; lane < panel_width; ++lane) {
        set_weight(row[lane], lane < count ? source[lane * stride] : 0);
    }
}

/// Packs columns [first, last) into panels that lie `panel_stride` apart. The weights are read in long stretches.
template <class Element>
void pack_panels(const WeightLayout weights, Index first, Index last, Element* target, Index panel_stride) {
    if constexpr (std::is_same_v<Element, float>) {
        const bool in_one_piece = weights.tap_stride == 1 && weights.channel_stride == weights.taps;
        for (; in_one_piece && weights.channels * weights.taps % 4 == 0 && first + panel_width <= last;
             first += panel_width, target += panel_stride) {
            transpose_panel(weights, first, target);
        }
    }
    for (Index channel = 0; channel < weights.channels && first < last; ++channel) {
        for (Index tap = 0; tap < weights.taps; ++tap) {
            const float* source = weights.data + channel * weights.channel_stride + tap * weights.tap_stride;
            Element* row = target + (tap * weights.channels + channel) * panel_width;
            for (Index column = first; column < last; column += panel_width, row += panel_stride) {
                pack_row(source + column * weights.column_stride, weights.column_stride, last - column, row);
            }
        }
    }
}

/// Fills `count` columns of `matrix` from `offset` on, which must lie in the first of them.
template <class Lazy = void>
RUNELINE_NOINLINE void pack_columns(const Cpu& cpu, const WeightLayout& weights, Index count,
                                    const PackedMatrix& matrix, Index offset) {
    const Index task_columns = weights.column_stride == 1 ? PackingPolicy::adjacent_columns : panel_width;
    cpu.parallel_for(divide_up(count, task_columns), [&](Index task, int /*worker*/) {
        const Index first = task * task_columns;
        const Index last = (std::min)(first + task_columns, count);
        const Index start = offset + matrix.offset(0, first);
        if (matrix.half) {
            pack_panels(weights, first, last, matrix.half_panels + start, matrix.panel_stride());
        } else {
            pack_panels(weights, first, last, matrix.panels + start, matrix.panel_stride());
        }
    });
}

/// Fills `matrix` from depth `first_depth` on.
template <class Lazy = void>
void pack_weights(const Cpu& cpu, const WeightLayout& weights, const PackedMatrix& matrix, Index first_depth = 0) {
    pack_columns(cpu, weights, matrix.columns, matrix, matrix.offset(first_depth, 0));
}

/// target[column][row] += source[row][column]. Both counts are multiples of 4.
inline void add_transposed(const float* source, Index source_stride, Index rows, Index columns, float* target,
                           Index target_stride) {
    for (Index column = 0; column < columns; column += 4) {
        for (Index row = 0; row < rows; row += 4) {
            const auto quads = load_transposed(source + row * source_stride + column, source_stride);
            float* sums = target + column * target_stride + row;
            const auto add = [](const Quad& quad, float* sum) { (Quad::load(sum) + quad).store(sum); };
            add(quads[0], sums);
            add(quads[1], sums + target_stride);
            add(quads[2], sums + 2 * target_stride);
            add(quads[3], sums + 3 * target_stride);
        }
    }
}

struct WidenHalves {
    /// `count` is a multiple of the panel's width.
    template <class V>
    RUNELINE_INLINE static void run(const Half* source, float* target, Index count) {
        for (Index offset = 0; offset < count; offset += V::width) {
            V::load_halves(source + offset).store(target + offset);
        }
    }
};

/// A null `bias` gives zeros.
RUNELINE_NOINLINE inline void pack_bias(const float* bias, const PackedMatrix& matrix) {
    std::fill_n(matrix.bias, padded_columns(matrix.columns), 0.0F);
    if (bias != nullptr) {
        std::copy_n(bias, matrix.columns, matrix.bias);
    }
}

}  // namespace runeline::detail
