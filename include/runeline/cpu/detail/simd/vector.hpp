// The vector type that every CPU kernel is written over, and the run-time choice of its width.
#pragma once

#include <array>
#include <cstring>
#include <type_traits>
#include <utility>

#include "runeline/core/half.hpp"
#include "runeline/core/index.hpp"
#include "runeline/cpu/detail/simd/native.hpp"

namespace runeline::detail {

/// One SIMD register of floats. A float converts to a vector of that value in every lane.
template <class Primitives>
struct Vector {
    static constexpr int width = Primitives::width;
    using Floats = typename Primitives::Floats;
    using Words = typename Primitives::Words;
    /// Whether every product is rounded before it is added, so that all instruction sets give the same bits.
    static constexpr bool is_unfused = requires { &Primitives::keep_unfused; };

    Floats lanes;

    Vector() = default;
    RUNELINE_INLINE Vector(float value) {  // NOLINT(google-explicit-constructor): lets formulas hold constants.
        Primitives::broadcast(lanes, value);
    }

    RUNELINE_INLINE static Vector load(const float* source) {
        Vector result;
        Floats loaded;
        std::memcpy(&loaded, source, sizeof(Floats));
        result.lanes = loaded;
        return result;
    }

    RUNELINE_INLINE static Vector load_bytes(const std::uint8_t* source) {
        Vector result;
        Primitives::load_bytes(result.lanes, source);
        return result;
    }

    RUNELINE_INLINE static Vector load_halves(const Half* source) {
        Vector result;
        Primitives::load_halves(result.lanes, source);
        return result;
    }

    /// Reads at most `count` floats, which must be positive, and puts `fill` in the other lanes.
    RUNELINE_INLINE static Vector load(const float* source, Index count, float fill = 0) {
        if (count >= width) {
            return load(source);
        }
        Vector result(fill);
        Primitives::load_first(result.lanes, source, static_cast<int>(count));
        return result;
    }

    RUNELINE_INLINE void store(float* target) const {
        const Floats stored = lanes;
        std::memcpy(target, &stored, sizeof(Floats));
    }

    /// Writes at most `count` floats, which must be positive.
    RUNELINE_INLINE void store(float* target, Index count) const {
        if (count >= width) {
            store(target);
        } else {
            Primitives::store_first(target, lanes, static_cast<int>(count));
        }
    }

    RUNELINE_INLINE friend Vector operator+(const Vector& left, const Vector& right) {
        return of(left.lanes + right.lanes);
    }
    RUNELINE_INLINE friend Vector operator-(const Vector& left, const Vector& right) {
        return of(left.lanes - right.lanes);
    }
    RUNELINE_INLINE friend Vector operator*(const Vector& left, const Vector& right) {
        Floats product = left.lanes * right.lanes;
        if constexpr (is_unfused) {
            Primitives::keep_unfused(product);
        }
        return of(product);
    }
    RUNELINE_INLINE friend Vector operator/(const Vector& left, const Vector& right) {
        return of(left.lanes / right.lanes);
    }

    /// `left * right + addend`, fused where the instruction set can.
    RUNELINE_INLINE friend Vector multiply_add(const Vector& left, const Vector& right, const Vector& addend) {
        if constexpr (is_unfused) {
            return left * right + addend;
        } else {
            Vector result = of(addend.lanes);
            Primitives::multiply_add(result.lanes, left.lanes, right.lanes);
            return result;
        }
    }

    RUNELINE_INLINE friend Vector square_root(const Vector& value) {
        Vector result;
        Primitives::square_root(result.lanes, value.lanes);
        return result;
    }

    /// Gives `right` if either is NaN.
    RUNELINE_INLINE friend Vector maximum(const Vector& left, const Vector& right) {
        Vector result;
        Primitives::maximum(result.lanes, left.lanes, right.lanes);
        return result;
    }

    /// Gives `right` if either is NaN.
    RUNELINE_INLINE friend Vector minimum(const Vector& left, const Vector& right) {
        Vector result;
        Primitives::minimum(result.lanes, left.lanes, right.lanes);
        return result;
    }

    /// `left > right ? chosen : otherwise` in each lane.
    RUNELINE_INLINE friend Vector where_greater(const Vector& left, const Vector& right, const Vector& chosen,
                                                const Vector& otherwise) {
        Vector result = of(otherwise.lanes);
        Primitives::take_where_greater(result.lanes, left.lanes, right.lanes, chosen.lanes);
        return result;
    }

    /// One bit per lane, set where `left >= right`.
    RUNELINE_INLINE friend unsigned mask_at_least(const Vector& left, const Vector& right) {
        return Primitives::mask_at_least(left.lanes, right.lanes);
    }

    [[nodiscard]] RUNELINE_INLINE float sum() const {
        float total = 0;
        for (int lane = 0; lane < width; ++lane) {
            total += lanes[lane];
        }
        return total;
    }

    /// The even lanes of `first` and then those of `second`, and the same of the odd lanes.
    RUNELINE_INLINE friend std::array<Vector, 2> deinterleaved(const Vector& first, const Vector& second) {
        std::array<Vector, 2> parts{0.0F, 0.0F};
        if constexpr (requires { &Primitives::deinterleave; }) {
            Primitives::deinterleave(parts[0].lanes, parts[1].lanes, first.lanes, second.lanes);
        } else {
            for (int lane = 0; lane < 2 * width; ++lane) {
                parts[to_size(lane % 2)].lanes[lane / 2] = (lane < width ? first : second).lanes[lane % width];
            }
        }
        return parts;
    }

    /// The largest lane. None may be NaN.
    [[nodiscard]] RUNELINE_INLINE float largest() const { return Primitives::largest(lanes); }

    /// The lanes' bits, moved towards or away from the exponent field.
    template <unsigned Left, unsigned Right>
    [[nodiscard]] RUNELINE_INLINE Vector shifted() const {
        Words words;
        std::memcpy(&words, &lanes, sizeof(Words));
        return of_bits((words << Left) >> Right);
    }

    /// Adds the lanes' bits as unsigned integers.
    [[nodiscard]] RUNELINE_INLINE Vector plus_bits(const Vector& other) const {
        Words words;
        Words other_words;
        std::memcpy(&words, &lanes, sizeof(Words));
        std::memcpy(&other_words, &other.lanes, sizeof(Words));
        return of_bits(words + other_words);
    }

private:
    RUNELINE_INLINE static Vector of(const Floats& values) {
        Vector result;
        result.lanes = values;
        return result;
    }

    RUNELINE_INLINE static Vector of_bits(const Words& words) {
        Floats values;
        std::memcpy(&values, &words, sizeof(Words));
        return of(values);
    }
};

/// Calls `visit(index)` for each index below `Count`, as a constant, so that arrays stay in registers.
template <std::size_t Count, class Visit>
RUNELINE_INLINE void unrolled(const Visit& visit) {
    [&]<std::size_t... Indices>(std::index_sequence<Indices...> /*all*/) RUNELINE_INLINE_LAMBDA {
        (visit(std::integral_constant<std::size_t, Indices>()), ...);
    }
    (std::make_index_sequence<Count>());
}

/// The widest vector of any instruction set, in floats.
inline constexpr Index max_vector_width = 16;

template <class Kernel, class... Arguments>
RUNELINE_ENTRY auto run_baseline(const Arguments&... arguments) {
    return Kernel::template run<Vector<BaselinePrimitives>>(arguments...);
}

template <class Kernel, class... Arguments>
RUNELINE_ENTRY RUNELINE_AVX2 auto run_avx2(const Arguments&... arguments) {
    return Kernel::template run<Vector<Avx2Primitives>>(arguments...);
}

template <class Kernel, class... Arguments>
RUNELINE_ENTRY RUNELINE_AVX512 auto run_avx512(const Arguments&... arguments) {
    return Kernel::template run<Vector<Avx512Primitives>>(arguments...);
}

/// Calls `Kernel::run<V>(arguments...)` with the vector type of `set`.
///
/// Call it inside a thread's task, and mark every function that touches a vector `RUNELINE_INLINE`: code that is
/// not inlined into the entry point is built for the baseline.
///
/// Whatever calls it must be a template, if only over an unused `Lazy`, or every file that includes the caller
/// instantiates the kernel three times. A deduced return type here would do that even to templates.
template <class Kernel, class... Arguments>
auto run_kernel(InstructionSet set, const Arguments&... arguments)
    -> decltype(Kernel::template run<Vector<BaselinePrimitives>>(arguments...)) {
    if (set == InstructionSet::avx2) {
        return run_avx2<Kernel>(arguments...);
    }
    if constexpr (builds_avx512) {
        if (set == InstructionSet::avx512) {
            return run_avx512<Kernel>(arguments...);
        }
    }
    return run_baseline<Kernel>(arguments...);
}

}  // namespace runeline::detail
