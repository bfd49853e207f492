// Sixteen-bit storage types for weights and scores. Arithmetic is always done in float.
#pragma once

#include <cstdint>
#include <cstring>

#include "runeline/core/attributes.hpp"

namespace runeline {

/// IEEE 754 binary16.
struct Half {
    std::uint16_t bits = 0;
};

/// bfloat16: the upper 16 bits of a float.
struct BFloat16 {
    std::uint16_t bits = 0;
};

namespace detail {

/// The least float that rounds to an infinite half.
inline constexpr float least_infinite_half = 65520;

template <class To, class From>
RUNELINE_HOST_DEVICE To same_bits(const From& from) {
    static_assert(sizeof(To) == sizeof(From));
    To to{};
    std::memcpy(&to, &from, sizeof(To));
    return to;
}

/// `value >> shift`, rounded to nearest with ties to even.
RUNELINE_HOST_DEVICE constexpr std::uint32_t shift_rounded(std::uint32_t value, std::uint32_t shift) {
    const std::uint32_t odd = (value >> shift) & 1U;
    return (value + (1U << (shift - 1)) - 1 + odd) >> shift;
}

RUNELINE_HOST_DEVICE constexpr std::uint32_t half_magnitude(std::uint32_t float_magnitude) {
    const std::uint32_t exponent = float_magnitude >> 23U;
    if (float_magnitude > 0x7F800000U) {
        return 0x7E00U;
    }
    if (exponent >= 127 + 16) {
        return 0x7C00U;
    }
    if (exponent >= 127 - 14) {
        return shift_rounded(float_magnitude - (112U << 23U), 13);
    }
    return exponent < 127 - 25 ? 0 : shift_rounded((float_magnitude & 0x7FFFFFU) | 0x800000U, 126 - exponent);
}

}  // namespace detail

/// Returns `value`, so that generic code can widen any storage type.
RUNELINE_HOST_DEVICE inline float to_float(float value) {
    return value;
}

/// Widens a bfloat16 exactly.
RUNELINE_HOST_DEVICE inline float to_float(BFloat16 value) {
    return detail::same_bits<float>(static_cast<std::uint32_t>(value.bits) << 16U);
}

/// Widens a half exactly, subnormals included.
RUNELINE_HOST_DEVICE inline float to_float(Half value) {
    const std::uint32_t magnitude = value.bits & 0x7FFFU;
    const bool negative = magnitude != value.bits;
    if (magnitude < 0x400U) {
        const float subnormal = static_cast<float>(magnitude) * 0x1p-24F;
        return negative ? -subnormal : subnormal;
    }
    const std::uint32_t exponent_shift = magnitude >= 0x7C00U ? 224U : 112U;
    return detail::same_bits<float>((negative ? 0x80000000U : 0U) | ((magnitude << 13U) + (exponent_shift << 23U)));
}

/// Rounds a float to the nearest half, ties to even. Values past 65,504 become infinite.
RUNELINE_HOST_DEVICE inline Half to_half(float value) {
    const auto bits = detail::same_bits<std::uint32_t>(value);
    return {static_cast<std::uint16_t>(((bits >> 16U) & 0x8000U) | detail::half_magnitude(bits & 0x7FFFFFFFU))};
}

/// Rounds a float to the nearest bfloat16, ties to even.
RUNELINE_HOST_DEVICE inline BFloat16 to_bfloat16(float value) {
    const auto bits = detail::same_bits<std::uint32_t>(value);
    const bool not_a_number = (bits & 0x7FFFFFFFU) > 0x7F800000U;
    return {static_cast<std::uint16_t>(not_a_number ? 0x7FC0U : detail::shift_rounded(bits, 16))};
}

}  // namespace runeline
