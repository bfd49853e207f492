// The primitives of the integer kernels for AVX2, AVX-VNNI and AVX-512 VNNI.
#pragma once

#include "runeline/cpu/detail/simd/integer_portable.hpp"

#if defined(RUNELINE_X86_VECTORS)

#define RUNELINE_AVX_VNNI __attribute__((target("avxvnni,avx2,fma,f16c")))
#define RUNELINE_AVX512_VNNI __attribute__((target("avx512vnni,avx512bw,avx512vl,avx512f,avx2,fma,f16c")))

namespace runeline::detail {

RUNELINE_ALWAYS_INLINE int load_quad(const std::uint8_t* source) {
    int quad = 0;
    std::memcpy(&quad, source, sizeof(quad));
    return quad;
}

/// What AVX2 with and without dot products share.
struct Avx2IntegerLanes : Avx2Primitives {
    static constexpr int tile_panels = 1;

    struct Sums {
        Words lanes;
    };

    RUNELINE_AVX2 static void keep_unfused(Floats& product) { asm("" : "+x"(product)); }

    RUNELINE_AVX2 static void start_sums(Sums& sums, const std::int32_t* offsets, const std::int32_t* /*weight_sums*/) {
        load(sums.lanes, offsets);
    }

    RUNELINE_AVX2 static void store_sums(std::int32_t* target, const Sums& sums) {
        _mm256_storeu_si256(reinterpret_cast<__m256i*>(target), reinterpret_cast<__m256i>(sums.lanes));
    }

    RUNELINE_AVX2 static void load_sums_as_floats(Floats& result, const std::int32_t* source) {
        result = _mm256_cvtepi32_ps(_mm256_loadu_si256(reinterpret_cast<const __m256i*>(source)));
    }

    RUNELINE_AVX2 static void store_codes(std::uint8_t* target, const Floats& values) {
        const __m256i words = _mm256_cvtps_epi32(values);
        const __m128i halves = _mm_packs_epi32(_mm256_castsi256_si128(words), _mm256_extracti128_si256(words, 1));
        _mm_storel_epi64(reinterpret_cast<__m128i*>(target), _mm_packus_epi16(halves, halves));
    }

    /// Writes the codes of two or four vectors, whose values must be at most 255. Negative ones become 0.
    template <class V, std::size_t Count>
    RUNELINE_AVX2 static void store_saturated(std::uint8_t* target, const std::array<V, Count>& values) {
        const __m256i first =
            _mm256_packs_epi32(_mm256_cvtps_epi32(values[0].lanes), _mm256_cvtps_epi32(values[1].lanes));
        const __m256i second = _mm256_packs_epi32(_mm256_cvtps_epi32(values[Count - 2].lanes),
                                                  _mm256_cvtps_epi32(values[Count - 1].lanes));
        const __m256i codes =
            _mm256_permutevar8x32_epi32(_mm256_packus_epi16(first, second), _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7));
        std::memcpy(target, &codes, Count * width);
    }

    RUNELINE_AVX2 static void interleave(std::uint8_t* target, const std::array<const std::uint8_t*, 4>& rows,
                                         Index count) {
        Index first = 0;
        for (; first + 16 <= count; first += 16) {
            const auto row = [&](std::size_t which) {
                return _mm_loadu_si128(reinterpret_cast<const __m128i*>(rows[which] + first));
            };
            auto* quads = reinterpret_cast<__m128i*>(target + first * quad_bytes);
            store_pairs(quads, _mm_unpacklo_epi8(row(0), row(1)), _mm_unpacklo_epi8(row(2), row(3)));
            store_pairs(quads + 2, _mm_unpackhi_epi8(row(0), row(1)), _mm_unpackhi_epi8(row(2), row(3)));
        }
        interleave_bytes(target, rows, first, count);
    }

protected:
    RUNELINE_AVX2 static void load(Words& result, const void* source) {
        result = reinterpret_cast<Words>(_mm256_loadu_si256(static_cast<const __m256i*>(source)));
    }

private:
    RUNELINE_AVX2 static void store_pairs(__m128i* target, __m128i first, __m128i second) {
        _mm_storeu_si128(target, _mm_unpacklo_epi16(first, second));
        _mm_storeu_si128(target + 1, _mm_unpackhi_epi16(first, second));
    }
};

/// `vpmaddubsw` would saturate at 16 bits, so a quad's even and odd bytes are widened and multiplied apart.
struct Avx2Integers : Avx2IntegerLanes {
    static constexpr int tile_pixels = 4;

    struct Weights {
        __m256i even;
        __m256i odd;
    };
    using Codes = Weights;

    RUNELINE_AVX2 static void load_weights(Weights& weights, const std::int8_t* source) {
        const __m256i bytes = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(source));
        weights = {_mm256_maddubs_epi16(_mm256_set1_epi16(1), bytes), _mm256_srai_epi16(bytes, 8)};
    }

    RUNELINE_AVX2 static void load_codes(Codes& codes, const std::uint8_t* source) {
        widen(codes, _mm256_loadu_si256(reinterpret_cast<const __m256i*>(source)));
    }

    RUNELINE_AVX2 static void broadcast_codes(Codes& codes, const std::uint8_t* source) {
        widen(codes, _mm256_set1_epi32(load_quad(source)));
    }

    RUNELINE_AVX2 static void add_products(Sums& sums, const Codes& codes, const Weights& weights) {
        sums.lanes += reinterpret_cast<Words>(_mm256_madd_epi16(codes.even, weights.even));
        sums.lanes += reinterpret_cast<Words>(_mm256_madd_epi16(codes.odd, weights.odd));
    }

private:
    RUNELINE_AVX2 static void widen(Codes& codes, const __m256i& bytes) {
        codes = {_mm256_and_si256(bytes, _mm256_set1_epi16(0xFF)), _mm256_srli_epi16(bytes, 8)};
    }
};

// The dot products below are assembly, since around their intrinsics GCC copies every sum to another register.

struct AvxVnniIntegers : Avx2IntegerLanes {
    static constexpr int tile_pixels = 6;

    using Weights = Sums;
    using Codes = Sums;

    RUNELINE_AVX2 static void load_weights(Weights& weights, const std::int8_t* source) { load(weights.lanes, source); }
    RUNELINE_AVX2 static void load_codes(Codes& codes, const std::uint8_t* source) { load(codes.lanes, source); }

    RUNELINE_AVX2 static void broadcast_codes(Codes& codes, const std::uint8_t* source) {
        codes.lanes = reinterpret_cast<Words>(_mm256_set1_epi32(load_quad(source)));
    }

    RUNELINE_AVX_VNNI static void add_products(Sums& sums, const Codes& codes, const Weights& weights) {
        Words lanes = sums.lanes;
        asm("%{vex%} vpdpbusd {%2, %1, %0|%0, %1, %2}" : "+x"(lanes) : "x"(codes.lanes), "x"(weights.lanes));
        sums.lanes = lanes;
    }
};

/// The unmasked forms of some intrinsics make GCC 12 warn of an uninitialised variable in its own header.
struct Avx512VnniIntegers : Avx512Primitives {
    static constexpr int tile_pixels = 6;
    static constexpr int tile_panels = 4;

    struct Sums {
        __m512i lanes;
    };
    using Weights = Sums;
    using Codes = Sums;

    RUNELINE_AVX512_VNNI static void keep_unfused(Floats& product) { asm("" : "+v"(product)); }

    RUNELINE_AVX512_VNNI static void start_sums(Sums& sums, const std::int32_t* offsets,
                                                const std::int32_t* /*weight_sums*/) {
        sums.lanes = _mm512_loadu_si512(offsets);
    }

    RUNELINE_AVX512_VNNI static void store_sums(std::int32_t* target, const Sums& sums) {
        _mm512_storeu_si512(target, sums.lanes);
    }

    RUNELINE_AVX512_VNNI static void load_weights(Weights& weights, const std::int8_t* source) {
        weights.lanes = _mm512_loadu_si512(source);
    }

    RUNELINE_AVX512_VNNI static void load_codes(Codes& codes, const std::uint8_t* source) {
        codes.lanes = _mm512_loadu_si512(source);
    }

    RUNELINE_AVX512_VNNI static void broadcast_codes(Codes& codes, const std::uint8_t* source) {
        codes.lanes = _mm512_set1_epi32(load_quad(source));
    }

    RUNELINE_AVX512_VNNI static void add_products(Sums& sums, const Codes& codes, const Weights& weights) {
        __m512i lanes = sums.lanes;
        asm("vpdpbusd {%2, %1, %0|%0, %1, %2}" : "+v"(lanes) : "v"(codes.lanes), "v"(weights.lanes));
        sums.lanes = lanes;
    }

    RUNELINE_AVX512_VNNI static void load_sums_as_floats(Floats& result, const std::int32_t* source) {
        result = _mm512_maskz_cvtepi32_ps(all_lanes, _mm512_loadu_si512(source));
    }

    RUNELINE_AVX512_VNNI static void store_codes(std::uint8_t* target, const Floats& values) {
        _mm_storeu_si128(reinterpret_cast<__m128i*>(target),
                         _mm512_maskz_cvtepi32_epi8(all_lanes, _mm512_maskz_cvtps_epi32(all_lanes, values)));
    }

    template <class V, std::size_t Count>
    RUNELINE_AVX512_VNNI static void store_saturated(std::uint8_t* target, const std::array<V, Count>& values) {
        const __m512i first = _mm512_packs_epi32(_mm512_maskz_cvtps_epi32(all_lanes, values[0].lanes),
                                                 _mm512_maskz_cvtps_epi32(all_lanes, values[1].lanes));
        const __m512i second = _mm512_packs_epi32(_mm512_maskz_cvtps_epi32(all_lanes, values[Count - 2].lanes),
                                                  _mm512_maskz_cvtps_epi32(all_lanes, values[Count - 1].lanes));
        __m512i codes = _mm512_packus_epi16(first, second);
        transpose_quads(codes);
        std::memcpy(target, &codes, Count * width);
    }

    RUNELINE_AVX512_VNNI static void interleave(std::uint8_t* target, const std::array<const std::uint8_t*, 4>& rows,
                                                Index count) {
        const __mmask64 wanted = ~std::uint64_t{0} >> to_size(64 - count);
        __m512i first = _mm512_maskz_loadu_epi8(wanted, rows[0]);
        __m512i second = _mm512_maskz_loadu_epi8(wanted, rows[1]);
        __m512i third = _mm512_maskz_loadu_epi8(wanted, rows[2]);
        __m512i fourth = _mm512_maskz_loadu_epi8(wanted, rows[3]);
        transpose_quads(first);
        transpose_quads(second);
        transpose_quads(third);
        transpose_quads(fourth);
        store_pairs(target, _mm512_unpacklo_epi8(first, second), _mm512_unpacklo_epi8(third, fourth));
        if (count > 32) {
            store_pairs(target + 128, _mm512_unpackhi_epi8(first, second), _mm512_unpackhi_epi8(third, fourth));
        }
    }

private:
    static constexpr __mmask16 all_lanes = 0xFFFF;

    /// Packing and unpacking work within each quarter of a register, and this makes up for it.
    RUNELINE_AVX512_VNNI static void transpose_quads(__m512i& bytes) {
        const __m512i order = _mm512_set_epi32(15, 11, 7, 3, 14, 10, 6, 2, 13, 9, 5, 1, 12, 8, 4, 0);
        bytes = _mm512_maskz_permutexvar_epi32(all_lanes, order, bytes);
    }

    RUNELINE_AVX512_VNNI static void store_pairs(std::uint8_t* target, const __m512i& first, const __m512i& second) {
        _mm512_storeu_si512(target, _mm512_unpacklo_epi16(first, second));
        _mm512_storeu_si512(target + 64, _mm512_unpackhi_epi16(first, second));
    }
};

}  // namespace runeline::detail

#endif
