// The layout of 8-bit weights, which is the same for every instruction set.
#pragma once

#include "runeline/cpu/detail/integer/requantize.hpp"

namespace runeline::detail {

/// The bytes of one quad of all of a panel's channels.
inline constexpr Index panel_quad_bytes = IntegerPolicy::panel_channels * quad_bytes;

/// A weight, and the zero point of the codes that it multiplies.
struct Tap {
    std::int8_t weight = 0;
    std::uint8_t zero = 0;
};

struct PackedIntegers {
    RUNELINE_NOINLINE PackedIntegers(BumpAllocator& allocator, Index depth_quads, Index outputs, Index inputs,
                                     const Requantization& requantization)
        : quads(depth_quads),
          channels(outputs),
          tables(allocator, requantization, outputs),
          offsets(allocator.take<std::int32_t>(tables.columns)),
          weight_sums(allocator.take<std::int32_t>(tables.columns)),
          zeros(allocator.take<std::uint8_t>(inputs)),
          weights(allocator.take<std::int8_t>(tables.columns * quads * quad_bytes)) {}

    [[nodiscard]] Index panel_bytes() const { return quads * panel_quad_bytes; }

    /// `tap_at(channel, quad, byte)` gives a `Tap`, with a weight of 0 where the depth is padded.
    template <class TapAt>
    void pack_weights(const TapAt& tap_at) const {
        for (Index channel = 0; channel < tables.columns; ++channel) {
            std::int8_t* target = weights + channel / IntegerPolicy::panel_channels * panel_bytes() +
                                  channel % IntegerPolicy::panel_channels * quad_bytes;
            std::int32_t offset = 0;
            std::int32_t sum = 0;
            for (Index quad = 0; quad < quads; ++quad, target += panel_quad_bytes) {
                for (Index byte = 0; byte < quad_bytes; ++byte) {
                    const Tap tap = channel < channels ? tap_at(channel, quad, byte) : Tap{};
                    target[byte] = tap.weight;
                    offset -= tap.weight * tap.zero;
                    sum += tap.weight;
                }
            }
            offsets[channel] = offset;
            weight_sums[channel] = sum;
        }
    }

    Index quads;
    Index channels;
    RequantizeTables tables;
    /// By output channel, what the zero points take from its sum.
    std::int32_t* offsets;
    std::int32_t* weight_sums;
    /// By input channel, the code that pads it.
    std::uint8_t* zeros;
    /// [panel][quad][channel of the panel][4]
    std::int8_t* weights;
};

/// An 8-bit parameter reaches `pack` as bytes.
inline const std::int8_t* bytes_of_weight(const float* parameter) {
    return reinterpret_cast<const std::int8_t*>(parameter);
}

}  // namespace runeline::detail
