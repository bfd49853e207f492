// Small value types for kernels: arrays in registers, wide loads, and division by a run-time constant.
#pragma once

#include <cmath>
#include <cstdint>
#include <limits>

#include "runeline/core/index.hpp"
#include "runeline/cuda/detail/runtime/runtime.cuh"

#define RUNELINE_DEVICE __device__ __forceinline__

namespace runeline::detail::gpu {

inline constexpr float infinity = std::numeric_limits<float>::infinity();
inline constexpr float not_a_number = std::numeric_limits<float>::quiet_NaN();

/// Kernels count pixels, columns and blocks in 32 bits, with room to round up. Element offsets have 64.
inline constexpr Index max_count = (Index{1} << 31U) - (Index{1} << 24U);

inline int narrow(Index count) {
    require(count <= max_count, "the CUDA device takes at most ", max_count,
            " pixels, frames or weights per filter in one tensor, got ", count, "; use a smaller batch");
    return static_cast<int>(count);
}

/// `std::array` is not callable in kernels. Indexed only by unrolled loops, this one stays in registers.
template <class T, int Size, std::size_t Alignment = alignof(T)>
struct alignas(Alignment) Array {
    T values[std::size_t{Size}];  // NOLINT(modernize-avoid-c-arrays)

    RUNELINE_DEVICE T& operator[](int index) { return values[index]; }
    RUNELINE_DEVICE const T& operator[](int index) const { return values[index]; }
};

/// Neighbouring floats that one instruction moves.
template <int Width>
using Pack = Array<float, Width, Width * sizeof(float)>;

template <int Width>
RUNELINE_DEVICE Pack<Width> load(const float* source) {
    return *reinterpret_cast<const Pack<Width>*>(source);
}

template <int Width>
RUNELINE_DEVICE Pack<Width> load_or_zero(const float* base, Index offset, bool present) {
    Pack<Width> values{};
    if (present) {
        values = load<Width>(base + offset);
    }
    return values;
}

template <int Width, std::size_t Alignment>
RUNELINE_DEVICE void store(const Array<float, Width, Alignment>& values, float* target) {
    *reinterpret_cast<Pack<Width>*>(target) = values;
}

/// The pack of `element(0)`, `element(1)` and so on.
template <int Width, class Element>
RUNELINE_DEVICE Pack<Width> pack_of(const Element& element) {
    Pack<Width> values;
#pragma unroll
    for (int index = 0; index < Width; ++index) {
        values[index] = element(index);
    }
    return values;
}

template <int Width, std::size_t Alignment>
RUNELINE_DEVICE Pack<Width> sum_of(const Array<float, Width, Alignment>& first,
                                   const Array<float, Width, Alignment>& second) {
    return pack_of<Width>([&](int index) { return first[index] + second[index]; });
}

struct Division {
    int quotient;
    int remainder;
};

/// Divides by one multiplication and a shift, where the GPU's own division takes some twenty instructions.
class Divisor {
public:
    /// 0 stands for 1, since nothing is divided by the extent of an empty tensor.
    explicit Divisor(Index value = 1) : value_(narrow(greater<Index>(value, 1))) {
        const auto exact = static_cast<std::uint64_t>(value_);
        while ((std::uint64_t{1} << shift_) < exact) {
            ++shift_;
        }
        multiplier_ = static_cast<unsigned>((((std::uint64_t{1} << shift_) - exact) << 32U) / exact + 1);
    }

    [[nodiscard]] RUNELINE_HOST_DEVICE int value() const { return value_; }

    /// `dividend` must not be negative.
    [[nodiscard]] RUNELINE_DEVICE Division divide(int dividend) const {
        const auto bits = static_cast<unsigned>(dividend);
        const auto quotient = static_cast<int>((__umulhi(bits, multiplier_) + bits) >> shift_);
        return {quotient, dividend - quotient * value_};
    }

private:
    int value_;
    unsigned shift_ = 0;
    unsigned multiplier_ = 0;
};

}  // namespace runeline::detail::gpu
