// Vector primitives over plain arrays, for compilers without vector extensions.
//
// This struct also shows what the primitives of an instruction set are. They take and give vectors by reference,
// because a vector passed by value travels differently between functions built for different instruction sets.
#pragma once

#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>

#include "runeline/core/half.hpp"

namespace runeline::detail {

template <class T, std::size_t Width>
struct Lanes {
    std::array<T, Width> values;

    T operator[](int lane) const { return values[static_cast<std::size_t>(lane)]; }
    T& operator[](int lane) { return values[static_cast<std::size_t>(lane)]; }

    template <class Function>
    [[nodiscard]] Lanes with(const Lanes& other, Function function) const {
        Lanes result{};
        for (std::size_t lane = 0; lane < Width; ++lane) {
            result.values[lane] = function(values[lane], other.values[lane]);
        }
        return result;
    }

    Lanes operator+(const Lanes& other) const {
        return with(other, [](T left, T right) { return left + right; });
    }
    Lanes operator-(const Lanes& other) const {
        return with(other, [](T left, T right) { return left - right; });
    }
    Lanes operator*(const Lanes& other) const {
        return with(other, [](T left, T right) { return left * right; });
    }
    Lanes operator/(const Lanes& other) const {
        return with(other, [](T left, T right) { return left / right; });
    }
    Lanes operator<<(unsigned bits) const {
        return with(*this, [bits](T value, T /*same*/) { return value << bits; });
    }
    Lanes operator>>(unsigned bits) const {
        return with(*this, [bits](T value, T /*same*/) { return value >> bits; });
    }
};

template <std::size_t Width>
struct PlainPrimitives {
    static constexpr int width = static_cast<int>(Width);
    using Floats = Lanes<float, Width>;
    using Words = Lanes<std::uint32_t, Width>;

    static void broadcast(Floats& result, float value) { result.values.fill(value); }

    static void multiply_add(Floats& sum, const Floats& left, const Floats& right) { sum = sum + left * right; }

    static void square_root(Floats& result, const Floats& value) {
        result = value.with(value, [](float square, float /*same*/) { return std::sqrt(square); });
    }

    /// Gives `right` if either is NaN.
    static void maximum(Floats& result, const Floats& left, const Floats& right) {
        result = left.with(right, [](float one, float other) { return one > other ? one : other; });
    }

    /// Gives `right` if either is NaN.
    static void minimum(Floats& result, const Floats& left, const Floats& right) {
        result = left.with(right, [](float one, float other) { return one < other ? one : other; });
    }

    /// Takes `chosen` in the lanes where `left > right`, and keeps `result` in the others.
    static void take_where_greater(Floats& result, const Floats& left, const Floats& right, const Floats& chosen) {
        for (std::size_t lane = 0; lane < Width; ++lane) {
            result.values[lane] = left.values[lane] > right.values[lane] ? chosen.values[lane] : result.values[lane];
        }
    }

    /// One bit per lane, set where `left >= right`.
    static unsigned mask_at_least(const Floats& left, const Floats& right) {
        unsigned mask = 0;
        for (std::size_t lane = 0; lane < Width; ++lane) {
            mask |= left.values[lane] >= right.values[lane] ? 1U << lane : 0U;
        }
        return mask;
    }

    static float largest(const Floats& value) {
        float best = value.values[0];
        for (const float lane : value.values) {
            best = lane > best ? lane : best;
        }
        return best;
    }

    static void load_bytes(Floats& result, const std::uint8_t* source) {
        for (float& lane : result.values) {
            lane = static_cast<float>(*source++);
        }
    }

    static void load_halves(Floats& result, const Half* source) {
        for (float& lane : result.values) {
            lane = to_float(*source++);
        }
    }

    /// Reads the first `count` lanes and no memory past them. The other lanes keep their values.
    static void load_first(Floats& result, const float* source, int count) {
        for (std::size_t lane = 0; lane < static_cast<std::size_t>(count); ++lane) {
            result.values[lane] = source[lane];
        }
    }

    /// Without the bound of `Width`, GCC 12 folds all widths into one function and then warns of its bounds.
    static void store_first(float* target, const Floats& value, int count) {
        for (int lane = 0; lane < count && lane < static_cast<int>(Width); ++lane) {
            target[lane] = value[lane];
        }
    }
};

}  // namespace runeline::detail
