// Turns floats into codes, or into the floats that codes stand for.
#pragma once

#include <numeric>

#include "runeline/cpu/detail/integer/requantize.hpp"

namespace runeline::detail {

/// Turns consecutive floats into codes. Its factors and zero points repeat after `period`, a multiple of any vector.
struct QuantizeSpan {
    const float* source = nullptr;
    std::uint8_t* target = nullptr;
    Index count = 0;
    const float* factors = nullptr;
    const float* zeros = nullptr;
    Index period = 0;
    /// Is cleared if a float is NaN or infinite.
    bool* is_finite = nullptr;

    template <class Integers>
    RUNELINE_INLINE static void run(const QuantizeSpan call) {
        using V = Vector<Integers>;
        unsigned finite = ~0U;
        Index position = 0;
        for (Index index = 0; index < call.count; index += V::width) {
            const V value = V::load(call.source + index, call.count - index);
            finite &= mask_at_least(value * 0.0F, V(0.0F));
            const V scaled = value * V::load(call.factors + position) + V::load(call.zeros + position);
            store_codes(call.target + index, minimum(maximum(scaled, 0.0F), largest_code), call.count - index);
            position = position + V::width == call.period ? 0 : position + V::width;
        }
        const unsigned all = (1U << unsigned{V::width}) - 1;
        *call.is_finite = (finite & all) == all;
    }

    template <class Lazy = void>
    void on(IntegerSet set) {
        bool finite = true;
        is_finite = &finite;
        run_integer_kernel<QuantizeSpan>(set, *this);
        is_finite = nullptr;
        require(finite, "an 8-bit layer was fed NaN or infinity, which no code stands for; check the model's input");
    }
};

/// The same factor and zero point for every float.
struct UniformCodes {
    UniformCodes(float factor, float zero) {
        factors.fill(factor);
        zeros.fill(zero);
    }

    template <class Lazy = void>
    void quantize(IntegerSet set, const float* source, std::uint8_t* target, Index count) const {
        QuantizeSpan{source, target, count, factors.data(), zeros.data(), max_vector_width}.on<Lazy>(set);
    }

    std::array<float, max_vector_width> factors{};
    std::array<float, max_vector_width> zeros{};
};

inline Index quantization_period(Index channels) {
    return std::lcm(channels, max_vector_width);
}

inline Requirements requirements(const Cpu& /*cpu*/, const Quantization& /*quantization*/, const Geometry& geometry) {
    return {float_bytes(2 * quantization_period(geometry.input.c))};
}

inline void pack(const Cpu& /*cpu*/, const Quantization& /*quantization*/, const Shape& input,
                 std::span<float* const> parameters, void* packed) {
    const Index period = quantization_period(input.c);
    for (Index index = 0; index < 2 * period; ++index) {
        static_cast<float*>(packed)[index] = parameters[to_size(index / period)][index % input.c];
    }
}

template <class Lazy = void>
void forward(const Quantization& /*quantization*/, const Forward<Cpu>& call) {
    const Index channels = call.input.shape.c;
    const Index period = quantization_period(channels);
    const auto* factors = static_cast<const float*>(call.packed);
    share_runs(*call.device, call.input, [&](const Run& run) {
        std::uint8_t* target = reinterpret_cast<std::uint8_t*>(call.output.data) + run.pixel * channels;
        QuantizeSpan{start_of(call.input, run), target, run.count * channels, factors, factors + period, period}
            .on<Lazy>(call.device->integer_set());
    });
    clear_output_padding(call);
}

/// NaN stays NaN.
struct RoundToCodes {
    FakeQuantization grid;
    const float* source = nullptr;
    float* target = nullptr;
    Index count = 0;

    template <class V>
    RUNELINE_INLINE static void run(const RoundToCodes call) {
        for (Index index = 0; index < call.count; index += V::width) {
            const V steps = V::load(call.source + index, call.count - index) / call.grid.scale;
            const V clamped = minimum(largest_code - call.grid.zero, maximum(-call.grid.zero, steps));
            (((clamped + integer_rounder) - integer_rounder) * call.grid.scale)
                .store(call.target + index, call.count - index);
        }
    }
};

template <class Lazy = void>
void forward(const FakeQuantization& grid, const Forward<Cpu>& call) {
    write_runs(*call.device, call.output, [&](const Run& run) {
        run_kernel<RoundToCodes>(
            call.device->instruction_set(),
            RoundToCodes{grid, start_of(call.input, run), start_of(call.output, run), run.count * call.input.shape.c});
    });
}

/// The least and the greatest of some floats and 0.
struct FloatRange {
    template <class V>
    RUNELINE_INLINE static std::array<float, 2> run(const float* source, Index count) {
        V below(0.0F);
        V above(0.0F);
        for (Index index = 0; index < count; index += V::width) {
            const V value = V::load(source + index, count - index);
            below = maximum(0.0F - value, below);
            above = maximum(value, above);
        }
        return {-below.largest(), above.largest()};
    }
};

}  // namespace runeline::detail
