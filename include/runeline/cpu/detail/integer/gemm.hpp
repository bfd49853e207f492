// The microkernel of all 8-bit products. It reads each pixel's window where it lies, so nothing is gathered.
#pragma once

#include "runeline/cpu/detail/integer/packing.hpp"

namespace runeline::detail {

struct BlankSegments {
    Index pixel = 0;
    Index count = 0;
};

/// Where the codes of a product lie. A pixel's window is a few segments of equally many quads.
struct IntegerWindows {
    const std::uint8_t* codes = nullptr;
    /// By pixel, the bytes from `codes` to its window.
    const Index* pixel_offsets = nullptr;
    /// The bytes from a window's start to each segment.
    std::span<const Index> segments;
    Index segment_quads = 0;
    /// Of a depthwise product, the bytes between a segment's quads. In a dense one they are neighbours.
    Index quad_stride = quad_bytes;
    /// The pixels before `top.pixel` start with so many segments of nothing but the code 0, and those from
    /// `bottom.pixel` on end so. In a picture a few rows high, leaving them out saves a sixth of the work.
    BlankSegments top = {};
    BlankSegments bottom = {};
};

/// Writes `count` offsets that lie `step` apart.
inline void fill_offsets(Index* offsets, Index count, Index first, Index step) {
    for (Index index = 0; index < count; ++index) {
        offsets[index] = first + index * step;
    }
}

/// Walks through the weights that are needed next, a little for each quad that is multiplied.
struct WeightPrefetch {
    const std::int8_t* next = nullptr;
    Index step = 0;
};

/// Fills a `SumBlock`. In a dense product all channels multiply the same quads. In a depthwise one each channel has its
/// own, and those of a strip lie side by side.
template <bool Depthwise>
struct IntegerGemm {
    static constexpr bool multiplies = true;

    const PackedIntegers* packed = nullptr;
    IntegerWindows windows;
    Index pixels = 0;
    Index first_channel = 0;
    Index panels = 0;
    SumBlock* block = nullptr;
    /// Weights to fetch meanwhile.
    std::span<const std::int8_t> later = {};

    template <class Integers>
    RUNELINE_INLINE static void run(const IntegerGemm& call) {
        const Index passes = divide_up(call.panels, Integers::tile_panels);
        const Index steps = passes * (call.pixels / Integers::tile_pixels + 2) * call.packed->quads;
        WeightPrefetch prefetch{call.later.empty() ? call.packed->weights : call.later.data(),
                                call.later.empty() ? 0 : (std::min)(count_of(call.later) / steps, panel_quad_bytes)};
        for (Index panel = 0; panel < call.panels; panel += Integers::tile_panels) {
            const Index count = std::min<Index>(call.panels - panel, Integers::tile_panels);
            unrolled<Integers::tile_panels>([&](auto less_one) RUNELINE_INLINE_LAMBDA {
                if (count == Index{less_one} + 1) {
                    call.sum_panels<Integers, less_one + 1>(panel, prefetch);
                }
            });
        }
    }

private:
    /// A tile that is not full repeats its last pixel.
    template <class Integers, std::size_t Panels>
    RUNELINE_INLINE void sum_panels(Index panel, WeightPrefetch& prefetch) const {
        Index pixel = 0;
        for (; pixels - pixel > 2 || (Integers::tile_pixels == 2 && pixels - pixel == 2);
             pixel += Integers::tile_pixels) {
            sum_tile<Integers, Integers::tile_pixels, Panels>(pixel, panel, prefetch);
        }
        if (pixels - pixel == 1) {
            sum_tile<Integers, 1, Panels>(pixel, panel, prefetch);
        } else if constexpr (Integers::tile_pixels > 2) {
            if (pixels - pixel == 2) {
                sum_tile<Integers, 2, Panels>(pixel, panel, prefetch);
            }
        }
    }

    /// The segments that can change a sum of the pixels [first, last).
    template <class Integers>
    [[nodiscard]] RUNELINE_INLINE std::span<const Index> segments_for(Index first, Index last) const {
        if constexpr (Depthwise || requires { Integers::lowers_codes; }) {
            return windows.segments;
        } else {
            const Index before = last <= windows.top.pixel ? windows.top.count : 0;
            const Index after = first >= windows.bottom.pixel ? windows.bottom.count : 0;
            return windows.segments.subspan(to_size(before), windows.segments.size() - to_size(before + after));
        }
    }

    template <class Integers, std::size_t Pixels, std::size_t Panels>
    RUNELINE_INLINE void sum_tile(Index first_pixel, Index panel, WeightPrefetch& prefetch) const {
        constexpr std::size_t vectors = Panels * IntegerPolicy::panel_channels / Integers::width;
        const Index column = panel * IntegerPolicy::panel_channels;
        const Index channel = first_channel + column;
        std::array<const std::uint8_t*, Pixels> starts{};
        unrolled<Pixels>([&](auto pixel) RUNELINE_INLINE_LAMBDA {
            const Index offset = windows.pixel_offsets[(std::min)(first_pixel + Index{pixel}, pixels - 1)];
            starts[pixel] = windows.codes + offset + (Depthwise ? column * quad_bytes : 0);
        });
        std::array<typename Integers::Sums, Pixels * vectors> sums;
        unrolled<Pixels * vectors>([&](auto cell) RUNELINE_INLINE_LAMBDA {
            const Index lane = channel + Index{cell % vectors} * Integers::width;
            Integers::start_sums(sums[cell], packed->offsets + lane, packed->weight_sums + lane);
        });
        const std::span<const Index> segments =
            segments_for<Integers>(first_pixel, (std::min)(first_pixel + Index{Pixels}, pixels));
        const Index skipped = (segments.data() - windows.segments.data()) * windows.segment_quads * panel_quad_bytes;
        add_windows<Integers, vectors>(sums, starts, segments,
                                       packed->weights + channel * packed->quads * quad_bytes + skipped, prefetch);
        std::int32_t* target = block->sums.data() + first_pixel * IntegerPolicy::strip_channels + column;
        unrolled<Pixels * vectors>([&](auto cell) RUNELINE_INLINE_LAMBDA {
            Integers::store_sums(
                target + cell / vectors * IntegerPolicy::strip_channels + cell % vectors * Integers::width, sums[cell]);
        });
    }

    template <class Integers, std::size_t Vectors, class Sums, class Starts>
    RUNELINE_INLINE void add_windows(Sums& sums, const Starts& starts, std::span<const Index> segments,
                                     const std::int8_t* weights, WeightPrefetch& prefetch) const {
        const Index panel_bytes = packed->panel_bytes();
        const Index stride = Depthwise ? windows.quad_stride : quad_bytes;
        const Index length = windows.segment_quads * stride;
        for (const Index segment : segments) {
            Index offset = segment;
            do {
                add_quad<Integers, Vectors>(sums, starts, offset, weights, panel_bytes);
                weights += panel_quad_bytes;
                offset += stride;
                if constexpr (!Depthwise) {
                    prefetch_to_second_level(prefetch.next);
                    prefetch.next += prefetch.step;
                }
            } while (offset != segment + length);
        }
    }

    template <class Integers, std::size_t Vectors, class Sums, std::size_t Pixels>
    RUNELINE_INLINE static void add_quad(Sums& sums, const std::array<const std::uint8_t*, Pixels>& starts,
                                         Index offset, const std::int8_t* quads, Index panel_bytes) {
        constexpr Index vector_bytes = Integers::width * quad_bytes;
        std::array<typename Integers::Weights, Vectors> weights;
        unrolled<Vectors>([&](auto vector) RUNELINE_INLINE_LAMBDA {
            constexpr Index position = Index{vector} * vector_bytes;
            Integers::load_weights(weights[vector],
                                   quads + position / panel_quad_bytes * panel_bytes + position % panel_quad_bytes);
        });
        typename Integers::Codes codes;
        unrolled<Pixels * Vectors>([&](auto cell) RUNELINE_INLINE_LAMBDA {
            if constexpr (Depthwise) {
                Integers::load_codes(codes, starts[cell / Vectors] + offset + Index{cell % Vectors} * vector_bytes);
            } else if constexpr (cell % Vectors == 0) {
                Integers::broadcast_codes(codes, starts[cell / Vectors] + offset);
            }
            Integers::add_products(sums[cell], codes, weights[cell % Vectors]);
        });
    }
};

/// Where a product's results go.
struct IntegerTarget {
    void* data = nullptr;
    /// By pixel, the elements from `data` to its channel 0.
    const Index* pixel_offsets = nullptr;
};

/// Multiplies and requantises one strip of channels of any number of pixels.
template <bool Depthwise>
void multiply_strip(IntegerSet set, const PackedIntegers& packed, IntegerWindows windows, Index pixels,
                    Index first_channel, const IntegerTarget& target) {
    const Index channels = (std::min)(IntegerPolicy::strip_channels, packed.channels - first_channel);
    const Index next = (std::min)(first_channel + IntegerPolicy::strip_channels, packed.tables.columns);
    const Index later_bytes =
        (std::min)(IntegerPolicy::strip_channels, packed.tables.columns - next) * packed.quads * quad_bytes;
    const std::int8_t* later = packed.weights + next * packed.quads * quad_bytes;
    // A product of few pixels would wait for the fetches.
    const Index share = Depthwise || pixels < IntegerPolicy::panel_channels ? 0 : later_bytes / pixels;
    SumBlock block;
    for (Index first = 0; first < pixels; first += IntegerPolicy::group_pixels) {
        const Index count = (std::min)(IntegerPolicy::group_pixels, pixels - first);
        run_integer_kernel<IntegerGemm<Depthwise>>(
            set, IntegerGemm<Depthwise>{&packed, windows, count, first_channel,
                                        divide_up(channels, IntegerPolicy::panel_channels), &block,
                                        std::span(later + first * share, to_size(count * share))});
        run_integer_kernel<Requantize>(set, Requantize{&packed.tables, &block, count, first_channel, channels,
                                                       target.data, target.pixel_offsets + first});
        windows.pixel_offsets += count;
        windows.top.pixel -= count;
        windows.bottom.pixel -= count;
    }
}

}  // namespace runeline::detail
