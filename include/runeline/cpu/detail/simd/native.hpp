// SIMD primitives over GCC and Clang vector extensions, for the baseline, AVX2 and AVX-512.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstring>

#include "runeline/core/attributes.hpp"
#include "runeline/cpu/detail/simd/plain.hpp"
#include "runeline/cpu/instruction_set.hpp"

#if defined(RUNELINE_X86_VECTORS)
#include <immintrin.h>
#endif

namespace runeline::detail {

#if defined(RUNELINE_VECTOR_EXTENSIONS)

#define RUNELINE_ENTRY __attribute__((flatten, noinline))

/// GCC takes a function that only prefetches to do nothing, and drops its calls unless it is inlined first.
RUNELINE_ALWAYS_INLINE void prefetch_to_second_level(const void* address) {
    __builtin_prefetch(address, 0, 2);
}

RUNELINE_ALWAYS_INLINE void prefetch_to_first_level(const void* address) {
    __builtin_prefetch(address, 0, 3);
}

struct BaselinePrimitives {
    static constexpr int width = 4;
    using Floats = float __attribute__((vector_size(16)));
    using Words = std::uint32_t __attribute__((vector_size(16)));

    static void broadcast(Floats& result, float value) { result = Floats{value, value, value, value}; }

    static void multiply_add(Floats& sum, const Floats& left, const Floats& right) { sum = sum + left * right; }

    static void square_root(Floats& result, const Floats& value) {
        result = Floats{std::sqrt(value[0]), std::sqrt(value[1]), std::sqrt(value[2]), std::sqrt(value[3])};
    }

    static void maximum(Floats& result, const Floats& left, const Floats& right) {
        result = right;
        take_where_greater(result, left, right, left);
    }

    static void minimum(Floats& result, const Floats& left, const Floats& right) {
        result = right;
        take_where_greater(result, right, left, left);
    }

    // nvcc 12 cannot compile a comparison of two vectors, even in host code.
#if defined(RUNELINE_X86_VECTORS)
    static void take_where_greater(Floats& result, const Floats& left, const Floats& right, const Floats& chosen) {
        const __m128 mask = _mm_cmpgt_ps(left, right);
        result = _mm_or_ps(_mm_and_ps(mask, chosen), _mm_andnot_ps(mask, result));
    }

    static unsigned mask_at_least(const Floats& left, const Floats& right) {
        return static_cast<unsigned>(_mm_movemask_ps(_mm_cmpge_ps(left, right)));
    }

    static void load_bytes(Floats& result, const std::uint8_t* source) {
        int quad = 0;
        std::memcpy(&quad, source, sizeof(quad));
        const __m128i zero = _mm_setzero_si128();
        result = _mm_cvtepi32_ps(_mm_unpacklo_epi16(_mm_unpacklo_epi8(_mm_cvtsi32_si128(quad), zero), zero));
    }
#else
    static void take_where_greater(Floats& result, const Floats& left, const Floats& right, const Floats& chosen) {
        const auto pick = [&](int lane, float taken, float kept) { return left[lane] > right[lane] ? taken : kept; };
        result = Floats{pick(0, chosen[0], result[0]), pick(1, chosen[1], result[1]), pick(2, chosen[2], result[2]),
                        pick(3, chosen[3], result[3])};
    }

    static unsigned mask_at_least(const Floats& left, const Floats& right) {
        const auto bit = [&](int lane) { return left[lane] >= right[lane] ? 1U << lane : 0U; };
        return bit(0) | bit(1) | bit(2) | bit(3);
    }

    static void load_bytes(Floats& result, const std::uint8_t* source) {
        result = Floats{static_cast<float>(source[0]), static_cast<float>(source[1]), static_cast<float>(source[2]),
                        static_cast<float>(source[3])};
    }
#endif

    static float largest(const Floats& value) {
        return (std::max)((std::max)(value[0], value[1]), (std::max)(value[2], value[3]));
    }

    static void load_halves(Floats& result, const Half* source) {
        result = Floats{to_float(source[0]), to_float(source[1]), to_float(source[2]), to_float(source[3])};
    }

    // Inlined, the branches of these two would double the size and the compile time of every kernel.
    [[gnu::noinline]] static void load_first(Floats& result, const float* source, int count) {
        result = Floats{source[0], count > 1 ? source[1] : result[1], count > 2 ? source[2] : result[2], result[3]};
    }

    [[gnu::noinline]] static void store_first(float* target, const Floats& value, int count) {
        target[0] = value[0];
        if (count > 1) {
            target[1] = value[1];
        }
        if (count > 2) {
            target[2] = value[2];
        }
    }
};

#else

#define RUNELINE_ENTRY

inline void prefetch_to_second_level(const void* /*address*/) {}
inline void prefetch_to_first_level(const void* /*address*/) {}

using BaselinePrimitives = PlainPrimitives<4>;

#endif

#if defined(RUNELINE_X86_VECTORS)

// These are not always_inline: the generic code that calls them gains the instruction set only once it has itself
// been inlined into an entry point.
#define RUNELINE_AVX2 __attribute__((target("avx2,fma,f16c")))
#define RUNELINE_AVX512 __attribute__((target("avx512f,avx2,fma,f16c")))

struct Avx2Primitives {
    static constexpr int width = 8;
    using Floats = float __attribute__((vector_size(32)));
    using Words = std::uint32_t __attribute__((vector_size(32)));

    RUNELINE_AVX2 static void broadcast(Floats& result, float value) { result = _mm256_set1_ps(value); }

    RUNELINE_AVX2 static void multiply_add(Floats& sum, const Floats& left, const Floats& right) {
        sum = _mm256_fmadd_ps(left, right, sum);
    }

    RUNELINE_AVX2 static void square_root(Floats& result, const Floats& value) { result = _mm256_sqrt_ps(value); }

    RUNELINE_AVX2 static void maximum(Floats& result, const Floats& left, const Floats& right) {
        result = _mm256_max_ps(left, right);
    }

    RUNELINE_AVX2 static void minimum(Floats& result, const Floats& left, const Floats& right) {
        result = _mm256_min_ps(left, right);
    }

    RUNELINE_AVX2 static void take_where_greater(Floats& result, const Floats& left, const Floats& right,
                                                 const Floats& chosen) {
        result = _mm256_blendv_ps(result, chosen, _mm256_cmp_ps(left, right, _CMP_GT_OQ));
    }

    RUNELINE_AVX2 static unsigned mask_at_least(const Floats& left, const Floats& right) {
        return static_cast<unsigned>(_mm256_movemask_ps(_mm256_cmp_ps(left, right, _CMP_GE_OQ)));
    }

    RUNELINE_AVX2 static float largest(const Floats& value) {
        const __m128 four = _mm_max_ps(_mm256_castps256_ps128(value), _mm256_extractf128_ps(value, 1));
        const __m128 two = _mm_max_ps(four, _mm_movehl_ps(four, four));
        return _mm_cvtss_f32(_mm_max_ss(two, _mm_movehdup_ps(two)));
    }

    RUNELINE_AVX2 static void deinterleave(Floats& even, Floats& odd, const Floats& first, const Floats& second) {
        even = _mm256_castpd_ps(_mm256_permute4x64_pd(_mm256_castps_pd(_mm256_shuffle_ps(first, second, 0x88)), 0xD8));
        odd = _mm256_castpd_ps(_mm256_permute4x64_pd(_mm256_castps_pd(_mm256_shuffle_ps(first, second, 0xDD)), 0xD8));
    }

    RUNELINE_AVX2 static void load_bytes(Floats& result, const std::uint8_t* source) {
        result = _mm256_cvtepi32_ps(_mm256_cvtepu8_epi32(_mm_loadl_epi64(reinterpret_cast<const __m128i*>(source))));
    }

    RUNELINE_AVX2 static void load_halves(Floats& result, const Half* source) {
        result = _mm256_cvtph_ps(_mm_loadu_si128(reinterpret_cast<const __m128i*>(source)));
    }
    RUNELINE_AVX2 static void load_first(Floats& result, const float* source, int count) {
        const __m256i mask = _mm256_cmpgt_epi32(_mm256_set1_epi32(count), _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7));
        result = _mm256_blendv_ps(result, _mm256_maskload_ps(source, mask), _mm256_castsi256_ps(mask));
    }

    RUNELINE_AVX2 static void store_first(float* target, const Floats& value, int count) {
        const __m256i mask = _mm256_cmpgt_epi32(_mm256_set1_epi32(count), _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7));
        _mm256_maskstore_ps(target, mask, value);
    }
};

struct Avx512Primitives {
    static constexpr int width = 16;
    using Floats = float __attribute__((vector_size(64)));
    using Words = std::uint32_t __attribute__((vector_size(64)));

    RUNELINE_AVX512 static void broadcast(Floats& result, float value) { result = _mm512_set1_ps(value); }

    RUNELINE_AVX512 static void multiply_add(Floats& sum, const Floats& left, const Floats& right) {
        sum = _mm512_fmadd_ps(left, right, sum);
    }

    // The unmasked forms of the next three make GCC 12 warn of an uninitialised variable in its own header.
    RUNELINE_AVX512 static void square_root(Floats& result, const Floats& value) {
        result = _mm512_maskz_sqrt_ps(first_lanes(width), value);
    }

    RUNELINE_AVX512 static void maximum(Floats& result, const Floats& left, const Floats& right) {
        result = _mm512_maskz_max_ps(first_lanes(width), left, right);
    }

    RUNELINE_AVX512 static void minimum(Floats& result, const Floats& left, const Floats& right) {
        result = _mm512_maskz_min_ps(first_lanes(width), left, right);
    }

    RUNELINE_AVX512 static void take_where_greater(Floats& result, const Floats& left, const Floats& right,
                                                   const Floats& chosen) {
        result = _mm512_mask_mov_ps(result, _mm512_cmp_ps_mask(left, right, _CMP_GT_OQ), chosen);
    }

    RUNELINE_AVX512 static unsigned mask_at_least(const Floats& left, const Floats& right) {
        return _mm512_cmp_ps_mask(left, right, _CMP_GE_OQ);
    }

    RUNELINE_AVX512 static float largest(const Floats& value) {
        const Floats folded = _mm512_maskz_max_ps(first_lanes(width), value,
                                                  _mm512_maskz_shuffle_f32x4(first_lanes(width), value, value, 0x4E));
        Avx2Primitives::Floats half;
        std::memcpy(&half, &folded, sizeof(half));
        return Avx2Primitives::largest(half);
    }

    RUNELINE_AVX512 static void deinterleave(Floats& even, Floats& odd, const Floats& first, const Floats& second) {
        even = _mm512_permutex2var_ps(
            first, _mm512_setr_epi32(0, 2, 4, 6, 8, 10, 12, 14, 16, 18, 20, 22, 24, 26, 28, 30), second);
        odd = _mm512_permutex2var_ps(
            first, _mm512_setr_epi32(1, 3, 5, 7, 9, 11, 13, 15, 17, 19, 21, 23, 25, 27, 29, 31), second);
    }

    RUNELINE_AVX512 static void load_bytes(Floats& result, const std::uint8_t* source) {
        const __m128i bytes = _mm_loadu_si128(reinterpret_cast<const __m128i*>(source));
        result = _mm512_maskz_cvtepi32_ps(first_lanes(width), _mm512_maskz_cvtepu8_epi32(first_lanes(width), bytes));
    }

    RUNELINE_AVX512 static void load_halves(Floats& result, const Half* source) {
        result =
            _mm512_maskz_cvtph_ps(first_lanes(width), _mm256_loadu_si256(reinterpret_cast<const __m256i*>(source)));
    }
    RUNELINE_AVX512 static void load_first(Floats& result, const float* source, int count) {
        result = _mm512_mask_loadu_ps(result, first_lanes(count), source);
    }

    RUNELINE_AVX512 static void store_first(float* target, const Floats& value, int count) {
        _mm512_mask_storeu_ps(target, first_lanes(count), value);
    }

    static constexpr __mmask16 first_lanes(int count) {
        return static_cast<__mmask16>((1U << static_cast<unsigned>(count)) - 1);
    }
};

/// While it lives, this thread's subnormal results become zero. Vanishing gradients are full of them, and many x86
/// processors take a hundred cycles over each.
class FlushSubnormals {
public:
    FlushSubnormals() : before_(_mm_getcsr()) { _mm_setcsr(before_ | _MM_FLUSH_ZERO_ON); }
    FlushSubnormals(const FlushSubnormals&) = delete;
    FlushSubnormals& operator=(const FlushSubnormals&) = delete;
    ~FlushSubnormals() { _mm_setcsr(before_); }

private:
    unsigned before_;
};

inline void pause_briefly() {
    _mm_pause();
}

#else

#define RUNELINE_AVX2
#define RUNELINE_AVX512

#if defined(RUNELINE_PLAIN_VECTORS)
using Avx2Primitives = PlainPrimitives<8>;
using Avx512Primitives = PlainPrimitives<16>;
#else
using Avx2Primitives = BaselinePrimitives;
using Avx512Primitives = BaselinePrimitives;
#endif

struct FlushSubnormals {};

inline void pause_briefly() {}

#endif

}  // namespace runeline::detail
