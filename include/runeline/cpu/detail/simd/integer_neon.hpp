// The primitives of the integer kernels for NEON, with and without its dot products.
#pragma once

#include "runeline/cpu/detail/simd/integer_portable.hpp"

#if defined(RUNELINE_NEON_VECTORS)

#include <arm_neon.h>

namespace runeline::detail {

/// What both share. NEON multiplies signed bytes by signed ones, so each code is taken 128 lower, and the sums start
/// that much higher.
struct NeonIntegerLanes : PortableIntegers {
    static constexpr bool lowers_codes = true;

    struct Weights {
        int8x16_t quads;
    };
    using Codes = Weights;

    static void load_weights(Weights& weights, const std::int8_t* source) { weights.quads = vld1q_s8(source); }
    static void load_codes(Codes& codes, const std::uint8_t* source) { lower(codes, vld1q_u8(source)); }

    static void broadcast_codes(Codes& codes, const std::uint8_t* source) {
        std::uint32_t quad = 0;
        std::memcpy(&quad, source, sizeof(quad));
        lower(codes, vreinterpretq_u8_u32(vdupq_n_u32(quad)));
    }

    static void load_sums_as_floats(Floats& result, const std::int32_t* source) {
        result = vcvtq_f32_s32(vld1q_s32(source));
    }

    static void store_codes(std::uint8_t* target, const Floats& values) {
        const uint16x4_t halves = vmovn_u32(vcvtnq_u32_f32(values));
        const std::uint32_t codes = vget_lane_u32(vreinterpret_u32_u8(vmovn_u16(vcombine_u16(halves, halves))), 0);
        std::memcpy(target, &codes, sizeof(codes));
    }

    static void interleave(std::uint8_t* target, const std::array<const std::uint8_t*, 4>& rows, Index count) {
        Index first = 0;
        for (; first + 16 <= count; first += 16) {
            const uint8x16x4_t quads{{vld1q_u8(rows[0] + first), vld1q_u8(rows[1] + first), vld1q_u8(rows[2] + first),
                                      vld1q_u8(rows[3] + first)}};
            vst4q_u8(target + first * quad_bytes, quads);
        }
        interleave_bytes(target, rows, first, count);
    }

protected:
    static int32x4_t raised(const std::int32_t* offsets, const std::int32_t* weight_sums) {
        const uint32x4_t raise = vshlq_n_u32(vreinterpretq_u32_s32(vld1q_s32(weight_sums)), 7);
        return vreinterpretq_s32_u32(vaddq_u32(vreinterpretq_u32_s32(vld1q_s32(offsets)), raise));
    }

private:
    static void lower(Codes& codes, uint8x16_t bytes) {
        codes.quads = vreinterpretq_s8_u8(veorq_u8(bytes, vdupq_n_u8(128)));
    }
};

struct NeonIntegers : NeonIntegerLanes {
    static constexpr int tile_pixels = 3;

    /// Each quad has two lanes, which are added when it is stored.
    struct Sums {
        int32x4_t low;
        int32x4_t high;
    };

    static void start_sums(Sums& sums, const std::int32_t* offsets, const std::int32_t* weight_sums) {
        const int32x4_t start = raised(offsets, weight_sums);
        sums = {vzip1q_s32(start, vdupq_n_s32(0)), vzip2q_s32(start, vdupq_n_s32(0))};
    }

    static void store_sums(std::int32_t* target, const Sums& sums) {
        vst1q_s32(target, vpaddq_s32(sums.low, sums.high));
    }

    static void add_products(Sums& sums, const Codes& codes, const Weights& weights) {
        sums.low = vpadalq_s16(sums.low, vmull_s8(vget_low_s8(codes.quads), vget_low_s8(weights.quads)));
        sums.high = vpadalq_s16(sums.high, vmull_high_s8(codes.quads, weights.quads));
    }
};

struct NeonDotIntegers : NeonIntegerLanes {
    static constexpr int tile_pixels = 6;

    struct Sums {
        int32x4_t lanes;
    };

    static void start_sums(Sums& sums, const std::int32_t* offsets, const std::int32_t* weight_sums) {
        sums.lanes = raised(offsets, weight_sums);
    }

    static void store_sums(std::int32_t* target, const Sums& sums) { vst1q_s32(target, sums.lanes); }

    /// The intrinsic would tie its callers to one version of the architecture, whatever the program is built for.
    static void add_products(Sums& sums, const Codes& codes, const Weights& weights) {
        // GNU's assembler refuses `sdot` in a file for plain Armv8, so it is encoded from its registers' numbers.
        asm inline(
            ".irp n,0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31\n"
            ".set .Lruneline_v\\n, \\n\n"
            ".endr\n"
            ".inst 0x4E809400 + .Lruneline_%0 + 32 * .Lruneline_%1 + 65536 * .Lruneline_%2"
            : "+w"(sums.lanes)
            : "w"(codes.quads), "w"(weights.quads));
    }
};

}  // namespace runeline::detail

#endif
