// Softmax and log-softmax on the Cpu device, and the row reductions that CTC shares with them.
#pragma once

#include <cmath>
#include <limits>

#include "runeline/cpu/detail/ops/runs.hpp"
#include "runeline/cpu/detail/simd/math.hpp"
#include "runeline/ops/elementwise.hpp"

namespace runeline::detail {

inline constexpr float minus_infinity = -std::numeric_limits<float>::infinity();

/// The row's largest value, ignoring NaN.
template <class V>
RUNELINE_INLINE float row_maximum(const float* row, Index count) {
    V best(minus_infinity);
    for (Index offset = 0; offset < count; offset += V::width) {
        best = maximum(V::load(row + offset, count - offset, minus_infinity), best);
    }
    return best.largest();
}

/// The sum of exp(value - largest).
template <class V>
RUNELINE_INLINE float row_exponential_sum(const float* row, Index count, float largest) {
    V sum(0.0F);
    for (Index offset = 0; offset < count; offset += V::width) {
        sum = sum + exponential(V::load(row + offset, count - offset, minus_infinity) - largest);
    }
    return sum.sum();
}

/// target = factor * exp(row - largest)
template <class V>
RUNELINE_INLINE void write_exponentials(const float* row, Index count, float largest, float factor, float* target) {
    for (Index offset = 0; offset < count; offset += V::width) {
        (exponential(V::load(row + offset, count - offset) - largest) * factor).store(target + offset, count - offset);
    }
}

struct SoftmaxRows {
    bool logarithm = false;
    Index rows = 0;
    Index columns = 0;
    const float* source = nullptr;
    float* target = nullptr;

    template <class V>
    RUNELINE_INLINE static void run(const SoftmaxRows call) {
        for (Index start = 0; start < call.rows * call.columns; start += call.columns) {
            const float* row = call.source + start;
            const float largest = row_maximum<V>(row, call.columns);
            const float sum = row_exponential_sum<V>(row, call.columns, largest);
            if (call.logarithm) {
                subtract<V>(row, call.columns, largest, std::log(sum), call.target + start);
            } else {
                write_exponentials<V>(row, call.columns, largest, 1 / sum, call.target + start);
            }
        }
    }

private:
    template <class V>
    RUNELINE_INLINE static void subtract(const float* row, Index count, float largest, float log_sum, float* target) {
        for (Index offset = 0; offset < count; offset += V::width) {
            (V::load(row + offset, count - offset) - largest - log_sum).store(target + offset, count - offset);
        }
    }
};

struct SoftmaxGradientRow {
    bool logarithm = false;
    Index columns = 0;
    const float* output = nullptr;
    const float* output_gradient = nullptr;
    float* input_gradient = nullptr;

    template <class V>
    RUNELINE_INLINE static void run(const SoftmaxGradientRow call) {
        V sums(0.0F);
        for (Index offset = 0; offset < call.columns; offset += V::width) {
            const Index count = call.columns - offset;
            const V weight = call.logarithm ? V(1.0F) : V::load(call.output + offset, count);
            sums = multiply_add(V::load(call.output_gradient + offset, count), weight, sums);
        }
        const V total(sums.sum());
        for (Index offset = 0; offset < call.columns; offset += V::width) {
            const Index count = call.columns - offset;
            const V output = V::load(call.output + offset, count);
            const V gradient = V::load(call.output_gradient + offset, count);
            const V result = call.logarithm ? gradient - exponential(output) * total : output * (gradient - total);
            result.store(call.input_gradient + offset, count);
        }
    }
};

template <class Lazy = void>
void forward(const SoftmaxChannels& softmax, const Forward<Cpu>& call) {
    write_runs(*call.device, call.output, [&](const Run& run) {
        run_kernel<SoftmaxRows>(call.device->instruction_set(),
                                SoftmaxRows{softmax.logarithm, run.count, call.output.shape.c,
                                            start_of(call.input, run), start_of(call.output, run)});
    });
}

template <class Lazy = void>
void backward(const SoftmaxChannels& softmax, const Backward<Cpu>& call) {
    const Index columns = call.output.shape.c;
    write_runs(*call.device, call.input_gradient, [&](const Run& run) {
        for (Index start = run.pixel * columns; start < (run.pixel + run.count) * columns; start += columns) {
            run_kernel<SoftmaxGradientRow>(
                call.device->instruction_set(),
                SoftmaxGradientRow{softmax.logarithm, columns, call.output.data + start,
                                   call.output_gradient.data + start, call.input_gradient.data + start});
        }
    });
}

}  // namespace runeline::detail
