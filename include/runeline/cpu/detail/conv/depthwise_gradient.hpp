// The gradient of a depthwise convolution's weights and bias, vectorised over the channels.
#pragma once

#include "runeline/cpu/detail/conv/im2col.hpp"

namespace runeline::detail {

/// Adds one run's part of the gradient to `sums`, which is [tap][channel] and then the bias.
struct DepthwiseGradientRun {
    const Im2col* im2col = nullptr;
    const float* gradient = nullptr;
    Run pixels;
    float* sums = nullptr;

    template <class V>
    RUNELINE_INLINE static void run(const DepthwiseGradientRun call) {
        const Tensor<const float>& input = call.im2col->source.tensor;
        const Index size = call.im2col->columns.window.size;
        for (Index channel = 0; channel < input.shape.c; channel += V::width) {
            for (Index tap_row = 0; tap_row < call.im2col->rows.window.size; ++tap_row) {
                const Index y = call.im2col->rows.source(call.pixels.y, tap_row, input.shape.h);
                for (Index tap = 0; y >= 0 && tap < size;) {
                    const Row row{input.pixel(call.pixels.sample, y, 0) + channel, channel, tap,
                                  call.sums + (tap_row * size + tap) * input.shape.c + channel};
                    tap += size - tap >= 5 ? add_taps<V, 5>(call, row)
                                           : (size - tap >= 3 ? add_taps<V, 3>(call, row) : add_taps<V, 1>(call, row));
                }
            }
            add_bias<V>(call, channel);
        }
    }

private:
    /// One vector of channels in one row of the input, and the first of the taps that slide along it.
    struct Row {
        const float* input;
        Index channel;
        Index tap;
        float* sums;
    };

    /// Neighbouring taps share each load of the gradient, and their sums do not wait for each other. Returns `Taps`.
    template <class V, std::size_t Taps>
    RUNELINE_INLINE static Index add_taps(const DepthwiseGradientRun& call, const Row& row) {
        const Window window = call.im2col->columns.window;
        const Index channels = call.im2col->source.count;
        const Index count = channels - row.channel;
        const Index width = call.im2col->source.tensor.width(call.pixels.sample);
        std::array<V, Taps> sums;
        unrolled<Taps>([&](auto tap) RUNELINE_INLINE_LAMBDA { sums[tap] = 0.0F; });
        const float* gradients = call.gradient + row.channel;
        Index first = window.source(call.pixels.x, row.tap);
        for (Index left = call.pixels.count; left > 0; --left, first += window.stride, gradients += channels) {
            const V gradient = V::load(gradients, count);
            unrolled<Taps>([&](auto tap) RUNELINE_INLINE_LAMBDA {
                if (const Index x = first + Index{tap} * window.dilation; to_size(x) < to_size(width)) {
                    sums[tap] = multiply_add(V::load(row.input + x * channels, count), gradient, sums[tap]);
                }
            });
        }
        unrolled<Taps>([&](auto tap) RUNELINE_INLINE_LAMBDA {
            float* total = row.sums + Index{tap} * channels;
            (V::load(total, count) + sums[tap]).store(total, count);
        });
        return Index{Taps};
    }

    template <class V>
    RUNELINE_INLINE static void add_bias(const DepthwiseGradientRun& call, Index channel) {
        const Index channels = call.im2col->source.count;
        V sum(0.0F);
        for (Index offset = 0; offset < call.pixels.count; ++offset) {
            sum = sum + V::load(call.gradient + offset * channels + channel, channels - channel);
        }
        float* total = call.sums + call.im2col->taps() * channels + channel;
        (V::load(total, channels - channel) + sum).store(total, channels - channel);
    }
};

}  // namespace runeline::detail
