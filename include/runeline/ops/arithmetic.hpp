// The functions of one or two numbers that `Elementwise` applies, the same on every device and in constant folding.
#pragma once

#include <array>
#include <cmath>
#include <string_view>

#include "runeline/ops/rules.hpp"

namespace runeline::detail {

RUNELINE_HOST_DEVICE inline float sine_or_cosine(float angle, bool is_sine) {
#ifdef __CUDA_ARCH__
    // `sinf` keeps a table in local memory for large angles, so whole turns are taken off in double.
    const double halves = static_cast<double>(angle) * 0.31830988618379067;
    const auto reduced = static_cast<float>(halves - 2 * rint(halves / 2));
    return is_sine ? sinpif(reduced) : cospif(reduced);
#else
    return is_sine ? sinf(angle) : cosf(angle);
#endif
}

}  // namespace runeline::detail

namespace runeline::ops {

/// A function of one or two numbers. The CPU has vector code for those up to `maximum`. `equal` and `less` give 1 or 0,
/// `remainder` has the left number's sign, and `round` takes the even neighbour of a half. `select` takes the left
/// number where a third is not 0, and otherwise the right.
enum class Arithmetic {
    copy,
    add,
    subtract,
    multiply,
    divide,
    minimum,
    maximum,
    power,
    prelu,
    elu,
    absolute,
    ceiling,
    floor,
    error_function,
    exponential,
    logarithm,
    softplus,
    square_root,
    sine,
    cosine,
    round,
    equal,
    less,
    remainder,
    select
};

constexpr std::array<std::string_view, 25> names_of(Arithmetic /*arithmetic*/) {
    return {"copy", "add",      "subtract", "multiply", "divide", "minimum",   "maximum", "power",    "prelu",
            "elu",  "absolute", "ceiling",  "floor",    "erf",    "exp",       "log",     "softplus", "sqrt",
            "sin",  "cos",      "round",    "equal",    "less",   "remainder", "select"};
}

/// Whether `calculate` has the function for integers too.
constexpr bool takes_integers(Arithmetic arithmetic) {
    return arithmetic <= Arithmetic::maximum || arithmetic >= Arithmetic::equal;
}

/// Applies a function of one float.
RUNELINE_HOST_DEVICE inline float calculate_unary(Arithmetic arithmetic, float x) {
    switch (arithmetic) {
    case Arithmetic::absolute:
        return fabsf(x);
    case Arithmetic::ceiling:
        return ceilf(x);
    case Arithmetic::floor:
        return floorf(x);
    case Arithmetic::error_function:
        return erff(x);
    case Arithmetic::exponential:
        return expf(x);
    case Arithmetic::logarithm:
        return logf(x);
    case Arithmetic::softplus:
        return detail::greater(x, 0.0F) + log1pf(expf(-fabsf(x)));
    case Arithmetic::square_root:
        return sqrtf(x);
    case Arithmetic::sine:
    case Arithmetic::cosine:
        return detail::sine_or_cosine(x, arithmetic == Arithmetic::sine);
    case Arithmetic::round:
        return rintf(x);
    default:
        return x;
    }
}

/// Applies a function to floats. A function of one number ignores `right`. NaN in `left` stays NaN.
RUNELINE_HOST_DEVICE inline float calculate(Arithmetic arithmetic, float left, float right) {
    switch (arithmetic) {
    case Arithmetic::add:
        return left + right;
    case Arithmetic::subtract:
        return left - right;
    case Arithmetic::multiply:
        return left * right;
    case Arithmetic::divide:
        return left / right;
    case Arithmetic::minimum:
        return detail::lesser(left, right);
    case Arithmetic::maximum:
        return detail::greater(left, right);
    case Arithmetic::equal:
        return left == right ? 1 : 0;
    case Arithmetic::less:
        return left < right ? 1 : 0;
    case Arithmetic::remainder:
        return fmodf(left, right);
    case Arithmetic::power:
        return right == 2 ? left * left : powf(left, right);
    case Arithmetic::prelu:
        return left < 0 ? left * right : left;
    case Arithmetic::elu:
        return left < 0 ? expm1f(left) * right : left;
    default:
        return calculate_unary(arithmetic, left);
    }
}

/// Applies a function to integers, which wrap around. A quotient rounds towards zero, and is 0 for a divisor of 0.
RUNELINE_HOST_DEVICE inline Index calculate(Arithmetic arithmetic, Index left, Index right) {
    const auto one = static_cast<std::uint64_t>(left);
    const auto other = static_cast<std::uint64_t>(right);
    switch (arithmetic) {
    case Arithmetic::add:
        return static_cast<Index>(one + other);
    case Arithmetic::subtract:
        return static_cast<Index>(one - other);
    case Arithmetic::multiply:
        return static_cast<Index>(one * other);
    case Arithmetic::divide:
        return right == 0 || right == -1 ? static_cast<Index>(one * other) : left / right;
    case Arithmetic::minimum:
        return detail::lesser(left, right);
    case Arithmetic::maximum:
        return detail::greater(left, right);
    case Arithmetic::equal:
        return left == right ? 1 : 0;
    case Arithmetic::less:
        return left < right ? 1 : 0;
    case Arithmetic::remainder:
        return right == 0 || right == -1 ? 0 : left % right;
    default:
        return left;
    }
}

/// The derivative of a function of one float, or of `elu` by its first.
RUNELINE_HOST_DEVICE inline float derivative_of_unary(Arithmetic arithmetic, float x, float factor) {
    switch (arithmetic) {
    case Arithmetic::copy:
        return 1;
    case Arithmetic::elu:
        return x <= 0 ? expf(x) * factor : 1;
    case Arithmetic::absolute:
        return x > 0 ? 1.0F : (x < 0 ? -1.0F : 0.0F);
    case Arithmetic::error_function:
        return 1.12837917F * expf(-x * x);
    case Arithmetic::exponential:
        return expf(x);
    case Arithmetic::logarithm:
        return 1 / x;
    case Arithmetic::softplus:
        return 1 / (1 + expf(-x));
    case Arithmetic::square_root:
        return 0.5F / sqrtf(x);
    case Arithmetic::sine:
        return detail::sine_or_cosine(x, false);
    case Arithmetic::cosine:
        return -detail::sine_or_cosine(x, true);
    default:
        return 0;
    }
}

/// The derivative of `calculate` by its left or its right number. Of two that are equal, an extreme takes the left.
RUNELINE_HOST_DEVICE inline float derivative_of(Arithmetic arithmetic, bool by_left, float left, float right) {
    switch (arithmetic) {
    case Arithmetic::add:
    case Arithmetic::subtract:
        return by_left || arithmetic == Arithmetic::add ? 1.0F : -1.0F;
    case Arithmetic::multiply:
        return by_left ? right : left;
    case Arithmetic::divide:
        return by_left ? 1 / right : -left / right / right;
    case Arithmetic::minimum:
    case Arithmetic::maximum:
        return by_left == (arithmetic == Arithmetic::minimum ? left <= right : left >= right) ? 1 : 0;
    case Arithmetic::power:
        return by_left ? (right == 0 ? 0 : right * powf(left, right - 1))
                       : (left > 0 ? powf(left, right) * logf(left) : 0);
    case Arithmetic::prelu:
        return by_left ? (left > 0 ? 1 : right) : detail::lesser(left, 0.0F);
    case Arithmetic::remainder:
        return by_left ? 1 : -truncf(left / right);
    default:
        return by_left ? derivative_of_unary(arithmetic, left, right) : 0;
    }
}

/// What a reduction by `add`, `minimum` or `maximum` starts from.
RUNELINE_HOST_DEVICE inline float neutral_of(Arithmetic arithmetic) {
    return arithmetic == Arithmetic::add ? 0 : (arithmetic == Arithmetic::minimum ? HUGE_VALF : -HUGE_VALF);
}

}  // namespace runeline::ops
