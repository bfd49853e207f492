// The microkernel of a depthwise convolution with a common window.
#pragma once

#include <array>
#include <utility>

#include "runeline/cpu/detail/gemm/clamp.hpp"

namespace runeline::detail {

struct DepthwisePolicy {
    /// The vectors of sums that the microkernel keeps in registers.
    static constexpr Index accumulators = 8;
    /// Without the microkernel, this many pixels share each weight and hide the latency of the multiply-add.
    static constexpr Index general_pixels = 4;
    /// The weights' gradient is summed in chunks of pixels.
    static constexpr Index least_chunk_pixels = 256;
    static constexpr Index most_chunks = 32;
};

/// The sums of neighbouring outputs, each for `Vectors` whole vectors of channels. Each input is loaded
/// once, for all the outputs that it reaches.
template <class V, Index Size, Index Stride, Index Vectors>
class DepthwiseMicrokernel {
public:
    static constexpr Index pixels = DepthwisePolicy::accumulators / Vectors;
    static constexpr Index width = Vectors * V::width;

    RUNELINE_INLINE explicit DepthwiseMicrokernel(const float* bias)
        : sums_(load<DepthwisePolicy::accumulators>(bias, 0, Cells())) {}

    /// `row` has `columns` pixels, and the first window starts at `first`, which may be negative.
    RUNELINE_INLINE void add_row(const float* row, Index first, Index columns, const float* weights, Index channels) {
        const Taps taps = load<tap_count>(weights, channels, std::make_index_sequence<tap_count>());
        add_columns(row, first, columns, taps, channels, std::make_index_sequence<(pixels - 1) * Stride + Size>());
    }

    /// Adds a row that `lower`, the sums of the next output row, takes too, with the taps before `weights`.
    RUNELINE_INLINE void add_shared_row(DepthwiseMicrokernel& lower, const float* row, Index first, Index columns,
                                        const float* weights, Index channels) {
        const Taps taps = load<tap_count>(weights, channels, std::make_index_sequence<tap_count>());
        const Taps lower_taps =
            load<tap_count>(weights - Size * channels, channels, std::make_index_sequence<tap_count>());
        const auto add = [&]<std::size_t Column>(std::integral_constant<std::size_t, Column>) RUNELINE_INLINE_LAMBDA {
            if (const Index x = first + Index{Column}; to_size(x) < to_size(columns)) {
                const V value = V::load(row + x * channels);
                add_value<Column, 0>(value, taps, std::make_index_sequence<Size>());
                lower.template add_value<Column, 0>(value, lower_taps, std::make_index_sequence<Size>());
            }
        };
        unrolled<(pixels - 1) * Stride + Size>(add);
    }

    RUNELINE_INLINE void store(float* target, Index count, Index channels, const Clamp& clamp) const {
        store(target, count, channels, clamp, Cells());
    }

private:
    static constexpr std::size_t tap_count = Size * Vectors;
    using Cells = std::make_index_sequence<DepthwisePolicy::accumulators>;
    using Taps = std::array<V, tap_count>;

    static constexpr Index offset_of(Index cell, Index channels) {
        return cell / Vectors * channels + cell % Vectors * V::width;
    }

    template <std::size_t Count, std::size_t... Cell>
    RUNELINE_INLINE static std::array<V, Count> load(const float* source, Index channels,
                                                     std::index_sequence<Cell...> /*cells*/) {
        return {V::load(source + offset_of(Cell, channels))...};
    }

    template <std::size_t... Columns>
    RUNELINE_INLINE void add_columns(const float* row, Index first, Index columns, const Taps& taps, Index channels,
                                     std::index_sequence<Columns...> /*columns*/) {
        (add_column<Columns>(row, first + Index{Columns}, columns, taps, channels, std::make_index_sequence<Vectors>()),
         ...);
    }

    template <Index Column, std::size_t... Part>
    RUNELINE_INLINE void add_column(const float* row, Index x, Index columns, const Taps& taps, Index channels,
                                    std::index_sequence<Part...> /*parts*/) {
        if (static_cast<std::size_t>(x) < static_cast<std::size_t>(columns)) {
            (add_value<Column, Part>(V::load(row + x * channels + Part * V::width), taps,
                                     std::make_index_sequence<Size>()),
             ...);
        }
    }

    template <Index Column, Index Part, std::size_t... Tap>
    RUNELINE_INLINE void add_value(const V& value, const Taps& taps, std::index_sequence<Tap...> /*taps*/) {
        (add_tap<Column - Index{Tap}, Part>(value, std::get<Index{Tap} * Vectors + Part>(taps)), ...);
    }

    /// Adds to the output whose window starts at `Start`, if there is one.
    template <Index Start, Index Part>
    RUNELINE_INLINE void add_tap(const V& value, const V& weight) {
        if constexpr (Start >= 0 && Start % Stride == 0 && Start / Stride < pixels) {
            V& sum = std::get<Start / Stride * Vectors + Part>(sums_);
            sum = multiply_add(value, weight, sum);
        }
    }

    template <std::size_t... Cell>
    RUNELINE_INLINE void store(float* target, Index count, Index channels, const Clamp clamp,
                               std::index_sequence<Cell...> /*cells*/) const {
        ((Index{Cell} / Vectors < count ? clamp(std::get<Cell>(sums_)).store(target + offset_of(Cell, channels))
                                        : void()),
         ...);
    }

    std::array<V, DepthwisePolicy::accumulators> sums_;
};

}  // namespace runeline::detail
