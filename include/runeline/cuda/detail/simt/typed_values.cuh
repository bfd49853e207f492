// Loads and stores of tensors that hold floats, halves or bfloat16.
//
// The type is chosen at run time. All threads take the same branch, which costs nothing beside the memory access.
#pragma once

#include "runeline/cuda/detail/simt/launch.cuh"

namespace runeline::detail::gpu {

/// Tensor cores are fed in chunks of this many 16-bit elements, which one instruction copies.
inline constexpr int chunk_elements = 8;

/// The length of a row of `count` operands: in 16 bits, whole chunks.
constexpr Index padded_for(DataType type, Index count) {
    return type == DataType::float32 ? count : round_up(count, chunk_elements);
}

/// Rounds to the nearest `Half` or `BFloat16`.
template <class Element>
RUNELINE_DEVICE std::uint16_t round_to(float value) {
    std::uint16_t bits = 0;
#if __CUDA_ARCH__ >= 800
    if constexpr (std::is_same_v<Element, Half>) {
        asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(value));
    } else {
        asm("cvt.rn.bf16.f32 %0, %1;" : "=h"(bits) : "f"(value));
    }
#elif defined(__CUDA_ARCH__)
    if constexpr (std::is_same_v<Element, Half>) {
        asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(value));
    } else {
        bits = to_bfloat16(value).bits;
    }
#else
    bits = std::is_same_v<Element, Half> ? to_half(value).bits : to_bfloat16(value).bits;
#endif
    return bits;
}

RUNELINE_DEVICE float widen_half(std::uint16_t bits) {
#if defined(__CUDA_ARCH__)
    float value = 0;
    asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(bits));
    return value;
#else
    return to_float(Half{bits});
#endif
}

/// Neighbouring 16-bit elements that one instruction moves.
template <int Width>
using NarrowPack = Array<std::uint16_t, Width, Width * sizeof(std::uint16_t)>;

template <int Width>
RUNELINE_DEVICE void report_overflow(const OverflowReport& report, const Pack<Width>& values) {
    float largest = 0;
#pragma unroll
    for (int index = 0; index < Width; ++index) {
        largest = fmaxf(largest, fabsf(values[index]));
    }
    if (largest >= least_infinite_half && report.first != nullptr) {
        atomicCAS(report.first, 0U, report.mark);
    }
}

/// Rounds a pack, and reports a value that a half cannot hold.
template <class Element, int Width>
RUNELINE_DEVICE NarrowPack<Width> round_pack(const Pack<Width>& values, const OverflowReport& report) {
    if constexpr (std::is_same_v<Element, Half>) {
        report_overflow<Width>(report, values);
    }
    NarrowPack<Width> rounded;
#pragma unroll
    for (int index = 0; index < Width; ++index) {
        rounded[index] = round_to<Element>(values[index]);
    }
    return rounded;
}

struct InValues {
    const void* data = nullptr;
    DataType type = DataType::float32;

    template <int Width>
    [[nodiscard]] RUNELINE_DEVICE Pack<Width> load(Index offset) const {
        if (type == DataType::float32) {
            return gpu::load<Width>(static_cast<const float*>(data) + offset);
        }
        const auto bits = *reinterpret_cast<const NarrowPack<Width>*>(static_cast<const std::uint16_t*>(data) + offset);
        if (type == DataType::float16) {
            return pack_of<Width>([&](int index) { return widen_half(bits[index]); });
        }
        return pack_of<Width>([&](int index) { return __uint_as_float(unsigned{bits[index]} << 16U); });
    }
};

struct OutValues {
    void* data = nullptr;
    DataType type = DataType::float32;
    OverflowReport overflow = {};

    template <int Width>
    RUNELINE_DEVICE void store(const Pack<Width>& values, Index offset) const {
        if (type == DataType::float32) {
            gpu::store(values, static_cast<float*>(data) + offset);
            return;
        }
        *reinterpret_cast<NarrowPack<Width>*>(static_cast<std::uint16_t*>(data) + offset) =
            type == DataType::float16 ? round_pack<Half, Width>(values, overflow)
                                      : round_pack<BFloat16, Width>(values, overflow);
    }
};

/// A tensor whose `data` points to elements of `type`, whatever its own type says.
struct TypedInput : InTensor {
    TypedInput() = default;
    TypedInput(const InTensor& tensor, DataType element = DataType::float32)  // NOLINT(google-explicit-constructor)
        : InTensor(tensor), type(element) {}

    [[nodiscard]] RUNELINE_HOST_DEVICE InValues values() const { return {data, type}; }

    DataType type = DataType::float32;
};

/// A tensor whose `data` points to elements of `type`, whatever its own type says.
struct TypedOutput : OutTensor {
    TypedOutput() = default;
    // NOLINTNEXTLINE(google-explicit-constructor)
    TypedOutput(const OutTensor& tensor, DataType element = DataType::float32, const OverflowReport& report = {})
        : OutTensor(tensor), type(element), overflow(report) {}

    [[nodiscard]] OutValues values() const { return {data, type, overflow}; }

    DataType type = DataType::float32;
    OverflowReport overflow;
};

template <class Device>
TypedInput typed_input(const Forward<Device>& call, std::size_t index = 0) {
    return {call.inputs[index].template as<const float, CudaSpace>(), call.inputs[index].type};
}

template <class Device>
TypedOutput typed_output(const Forward<Device>& call) {
    return {call.output, call.output_type, call.overflow};
}

/// Calls `work(Half{})` or `work(BFloat16{})`.
template <class Work>
void with_element(DataType type, const Work& work) {
    if (type == DataType::float16) {
        work(Half{});
    } else {
        work(BFloat16{});
    }
}

}  // namespace runeline::detail::gpu
