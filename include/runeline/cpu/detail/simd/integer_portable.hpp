// The primitives of the integer kernels in plain C++. They show what those of an instruction set must do.
#pragma once

#include <array>
#include <cstdint>
#include <cstring>

#include "runeline/cpu/detail/simd/vector.hpp"

namespace runeline::detail {

/// Four neighbouring bytes, whose products are summed in one 32-bit lane.
inline constexpr Index quad_bytes = 4;

/// Adding this to a float below 2^22 rounds it to an integer, which is left in the low bits.
inline constexpr float integer_rounder = 12582912.0F;

/// Writes `count` quads, each with the next byte of all four rows.
inline void interleave_bytes(std::uint8_t* target, const std::array<const std::uint8_t*, 4>& rows, Index first,
                             Index count) {
    for (Index index = first; index < count; ++index) {
        for (std::size_t row = 0; row < rows.size(); ++row) {
            target[to_size(index * quad_bytes) + row] = rows[row][index];
        }
    }
}

struct PortableIntegers : BaselinePrimitives {
    /// A tile of sums has this many pixels, and at most this many panels of 16 channels.
    static constexpr int tile_pixels = 2;
    static constexpr int tile_panels = 1;

    /// Each lane sums its quad's four products only when it is stored, which compilers vectorise.
    struct Sums {
        std::array<std::uint32_t, 16> products;
    };
    /// A quad for each lane.
    struct Weights {
        std::array<std::int16_t, 16> quads;
    };
    using Codes = Weights;

    /// Keeps the compiler from fusing a product into the sum that follows.
    static void keep_unfused([[maybe_unused]] Floats& product) {
#if defined(RUNELINE_X86_VECTORS)
        asm("" : "+x"(product));
#elif defined(RUNELINE_NEON_VECTORS)
        asm("" : "+w"(product));
#elif defined(__GNUC__)
        asm("" : "+m"(product));
#endif
    }

    /// `weight_sums` is for instructions that take signed codes.
    static void start_sums(Sums& sums, const std::int32_t* offsets, const std::int32_t* /*weight_sums*/) {
        sums = {};
        for (std::size_t lane = 0; lane < 4; ++lane) {
            sums.products[4 * lane] = static_cast<std::uint32_t>(offsets[lane]);
        }
    }

    static void store_sums(std::int32_t* target, const Sums& sums) {
        for (std::size_t lane = 0; lane < 4; ++lane) {
            const std::uint32_t* quad = &sums.products[4 * lane];
            target[lane] = static_cast<std::int32_t>(quad[0] + quad[1] + quad[2] + quad[3]);
        }
    }

    static void load_weights(Weights& weights, const std::int8_t* source) {
        std::copy_n(source, weights.quads.size(), weights.quads.begin());
    }

    static void load_codes(Codes& codes, const std::uint8_t* source) {
        std::copy_n(source, codes.quads.size(), codes.quads.begin());
    }

    /// Puts one quad into every lane.
    static void broadcast_codes(Codes& codes, const std::uint8_t* source) {
        for (std::size_t lane = 0; lane < 4; ++lane) {
            std::copy_n(source, quad_bytes, &codes.quads[4 * lane]);
        }
    }

    static void add_products(Sums& sums, const Codes& codes, const Weights& weights) {
        for (std::size_t index = 0; index < sums.products.size(); ++index) {
            sums.products[index] += static_cast<std::uint32_t>(codes.quads[index] * weights.quads[index]);
        }
    }

    static void load_sums_as_floats(Floats& result, const std::int32_t* source) {
        const std::array<float, 4> floats{static_cast<float>(source[0]), static_cast<float>(source[1]),
                                          static_cast<float>(source[2]), static_cast<float>(source[3])};
        std::memcpy(&result, floats.data(), sizeof(result));
    }

    /// The values must be from 0 to 255.
    static void store_codes(std::uint8_t* target, const Floats& values) {
        for (int lane = 0; lane < width; ++lane) {
            target[lane] = static_cast<std::uint8_t>(same_bits<std::uint32_t>(values[lane] + integer_rounder));
        }
    }

    /// `interleave_bytes` for at most 64 quads. It may write all 64.
    static void interleave(std::uint8_t* target, const std::array<const std::uint8_t*, 4>& rows, Index count) {
        interleave_bytes(target, rows, 0, count);
    }
};

}  // namespace runeline::detail
