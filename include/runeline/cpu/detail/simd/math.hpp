// Elementary functions over vectors, accurate to a few units in the last place.
#pragma once

#include "runeline/cpu/detail/simd/vector.hpp"

namespace runeline::detail {

/// Horner's rule, highest coefficient first.
template <class V, class... Rest>
RUNELINE_INLINE V polynomial(const V& x, float highest, Rest... rest) {
    V result(highest);
    ((result = multiply_add(result, x, V(rest))), ...);
    return result;
}

/// exp(x) is 0 below -87, where it would be subnormal, and about 1.6e38 from 88 up. NaN stays NaN.
template <class V>
RUNELINE_INLINE V exponential(const V& x) {
    // Adding 1.5 * 2^23 rounds to an integer and leaves it, with the exponent bias, in the low bits.
    constexpr float rounder = 12582912.0F + 127;
    const V clamped = minimum(88.0F, maximum(-87.0F, x));
    const V biased = multiply_add(clamped, V(1.44269504F), V(rounder));
    const V power = biased - rounder;
    // ln 2 comes in two parts, the first of which multiplies without rounding.
    const V rest = multiply_add(power, V(2.12194440e-4F), multiply_add(power, V(-0.693359375F), clamped));
    const V series = polynomial(rest, 1.0F / 5040, 1.0F / 720, 1.0F / 120, 1.0F / 24, 1.0F / 6, 0.5F, 1.0F, 1.0F);
    return where_greater(-87.0F, x, 0.0F, series * biased.template shifted<23, 0>());
}

/// sum + exp(x), for x of at most 0 and a sum that will reach 1. It is quicker than `exponential`, since a term's
/// error need only be small beside 1: anything below -87 counts as that.
template <class V>
RUNELINE_INLINE V add_exponential(const V& x, const V& sum) {
    constexpr float rounder = 12582912.0F + 127;
    constexpr float log2_e = 1.44269504F;
    const V clamped = maximum(-87.0F, x);
    const V biased = multiply_add(clamped, V(log2_e), V(rounder));
    const V rest = multiply_add(clamped, V(log2_e), rounder - biased);
    // The minimax fit of 2^rest from -1/2 to 1/2 that is exact at 0. Its relative error is under 1e-7.
    const V series = polynomial(rest, 1.32647272e-3F, 9.67151281e-3F, 5.55073374e-2F, 0.240222421F, 0.693146978F, 1.0F);
    return multiply_add(series, biased.template shifted<23, 0>(), sum);
}

/// The natural logarithm. `x` must be positive and not subnormal.
template <class V>
RUNELINE_INLINE V logarithm(const V& x) {
    constexpr float two_to_23 = 8388608.0F;
    const V exponent = x.template shifted<0, 23>().plus_bits(two_to_23) - (two_to_23 + 127);
    const V mantissa = x.template shifted<9, 9>().plus_bits(1.0F);
    const V reduced = where_greater(mantissa, 1.41421356F, mantissa * 0.5F, mantissa);
    const V power = where_greater(mantissa, 1.41421356F, exponent + 1.0F, exponent);
    // ln m = 2 artanh((m - 1) / (m + 1))
    const V ratio = (reduced - 1.0F) / (reduced + 1.0F);
    const V series = polynomial(ratio * ratio, 2.0F / 9, 2.0F / 7, 2.0F / 5, 2.0F / 3, 2.0F);
    return multiply_add(power, V(0.693147181F), ratio * series);
}

template <class V>
RUNELINE_INLINE V sigmoid(const V& x) {
    return 1.0F / (1.0F + exponential(0.0F - x));
}

/// tanh(x), with an absolute error of about 1e-7.
template <class V>
RUNELINE_INLINE V hyperbolic_tangent(const V& x) {
    return 1.0F - 2.0F / (1.0F + exponential(x + x));
}

/// The standard normal distribution function, by Abramowitz and Stegun's 7.1.26. The error is absolute, about 2e-7.
template <class V>
RUNELINE_INLINE V normal_distribution(const V& x) {
    const V scaled = maximum(0.0F - x, x) * 0.707106781F;
    const V reciprocal = 1.0F / multiply_add(scaled, V(0.3275911F), V(1.0F));
    const V series =
        polynomial(reciprocal, 1.061405429F, -1.453152027F, 1.421413741F, -0.284496736F, 0.254829592F, 0.0F);
    const V tail = 0.5F * series * exponential(0.0F - scaled * scaled);
    return where_greater(x, 0.0F, 1.0F - tail, tail);
}

}  // namespace runeline::detail
