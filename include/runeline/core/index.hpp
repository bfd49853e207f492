// The integer type of every extent and offset, and arithmetic on it.
#pragma once

#include <cstddef>
#include <cstdint>

#include "runeline/core/attributes.hpp"

namespace runeline {

/// The signed 64-bit type of every extent, stride and offset.
using Index = std::int64_t;

namespace detail {

/// `std::min` for CUDA kernels, which cannot call that. If either is NaN, the result is the first.
template <class T>
RUNELINE_HOST_DEVICE constexpr T lesser(T first, T second) {
    return second < first ? second : first;
}

/// `std::max` for CUDA kernels. If either is NaN, the result is the first.
template <class T>
RUNELINE_HOST_DEVICE constexpr T greater(T first, T second) {
    return first < second ? second : first;
}

RUNELINE_HOST_DEVICE constexpr Index divide_up(Index value, Index divisor) {
    return (value + divisor - 1) / divisor;
}

RUNELINE_HOST_DEVICE constexpr Index round_up(Index value, Index multiple) {
    return divide_up(value, multiple) * multiple;
}

RUNELINE_HOST_DEVICE constexpr std::size_t to_size(Index value) {
    return static_cast<std::size_t>(value);
}

RUNELINE_HOST_DEVICE constexpr std::size_t float_bytes(Index count) {
    return to_size(count) * sizeof(float);
}

template <class Container>
constexpr Index count_of(const Container& container) {
    return static_cast<Index>(container.size());
}

}  // namespace detail
}  // namespace runeline
