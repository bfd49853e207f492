// Max and average pooling on the Cuda device. Gradients are gathered by each input, so nothing needs an atomic.
#pragma once

#include "runeline/cuda/detail/ops/pixelwise.cuh"
#include "runeline/ops/pooling.hpp"

namespace runeline::detail::gpu {

/// The inputs under one output.
struct PoolWindow {
    PoolRange rows;
    PoolRange columns;

    [[nodiscard]] RUNELINE_DEVICE float share() const {
        return __fdividef(1, static_cast<float>(rows.divisor * columns.divisor));
    }

    [[nodiscard]] RUNELINE_DEVICE int position_of(int y, int x) const {
        return (y - static_cast<int>(rows.begin)) * static_cast<int>(columns.end - columns.begin) + x;
    }
};

template <int Width>
struct PoolResult {
    Pack<Width> values;
    /// Where each maximum lies in its window.
    Array<int, Width> positions;
};

/// Gives the sums or the maxima of `read(y, x)` over a window. NaN counts as the largest value.
template <int Width, class Read>
RUNELINE_DEVICE PoolResult<Width> combine(bool average, const PoolWindow& window, const Read& read) {
    PoolResult<Width> result{};
    bool is_first = !average;
    for (auto y = static_cast<int>(window.rows.begin); y < static_cast<int>(window.rows.end); ++y) {
        for (auto x = static_cast<int>(window.columns.begin); x < static_cast<int>(window.columns.end); ++x) {
            const Pack<Width> value = read(y, x);
#pragma unroll
            for (int index = 0; index < Width; ++index) {
                const bool wins = is_first || value[index] > result.values[index] || isnan(value[index]);
                const float larger = wins ? value[index] : result.values[index];
                result.values[index] = average ? result.values[index] + value[index] : larger;
                result.positions[index] = wins ? window.position_of(y, x) : result.positions[index];
            }
            is_first = false;
        }
    }
    return result;
}

/// The averages or the maxima of `read(y, x)` over a window.
template <int Width, class Read>
RUNELINE_DEVICE Pack<Width> pool_window(bool average, const PoolWindow& window, const Read& read) {
    const Pack<Width> values = combine<Width>(average, window, read).values;
    const float factor = average ? window.share() : 1;
    return pack_of<Width>([&](int index) { return values[index] * factor; });
}

struct Pooled {
    Pooling pooling;
    TypedInput input;

    [[nodiscard]] RUNELINE_DEVICE PoolWindow window_of(const Pixel& output) const {
        return {pool_range(pooling.rows, output.y, input.shape.h, pooling.counts_padding),
                pool_range(pooling.columns, output.x, input.width(output.sample), pooling.counts_padding)};
    }

    /// The input in the sample and the channels of `place`.
    template <int Width>
    [[nodiscard]] RUNELINE_DEVICE Pack<Width> read(const Place& place, int y, int x) const {
        const Shape& shape = input.shape;
        return input.values().load<Width>(((place.sample * shape.h + y) * shape.w + x) * shape.c + place.channel);
    }

    template <int Width>
    [[nodiscard]] RUNELINE_DEVICE Pack<Width> at(const Place& place) const {
        return pool_window<Width>(pooling.average, window_of(place),
                                  [&](int y, int x) { return read<Width>(place, y, x); });
    }
};

/// The outputs [begin, end) whose windows hold one input, on one axis.
struct CoveringOutputs {
    RUNELINE_DEVICE CoveringOutputs(const Window& window, const Divisor& stride, int input, Index outputs) {
        const auto last_start = static_cast<int>(input + window.pad_before);
        const int first_start = greater(last_start - static_cast<int>(window.size) + 1, 0);
        begin = stride.divide(first_start + stride.value() - 1).quotient;
        end = lesser(stride.divide(last_start).quotient + 1, static_cast<int>(outputs));
    }

    int begin = 0;
    int end = 0;
};

/// Maxima are found again from the input, which the cache holds, so the forward pass saves nothing.
struct PoolingGradient {
    Pooled pooled;
    Divisor row_stride;
    Divisor column_stride;
    InTensor output_gradient;

    template <int Width>
    [[nodiscard]] RUNELINE_DEVICE Pack<Width> at(const Place& place) const {
        const CoveringOutputs rows(pooled.pooling.rows, row_stride, place.y, output_gradient.shape.h);
        const CoveringOutputs columns(pooled.pooling.columns, column_stride, place.x,
                                      output_gradient.width(place.sample));
        Pack<Width> sum{};
        for (int y = rows.begin; y < rows.end; ++y) {
            for (int x = columns.begin; x < columns.end; ++x) {
                const Pack<Width> gradient = load<Width>(output_gradient.pixel(place.sample, y, x) + place.channel);
                const Pack<Width> shares = shares_of<Width>(pooled.window_of({place.sample, y, x}), place);
                sum = pack_of<Width>([&](int index) { return sum[index] + gradient[index] * shares[index]; });
            }
        }
        return sum;
    }

    template <int Width>
    [[nodiscard]] RUNELINE_DEVICE Pack<Width> shares_of(const PoolWindow& window, const Place& place) const {
        if (pooled.pooling.average) {
            return pack_of<Width>([&](int /*index*/) { return window.share(); });
        }
        const PoolResult<Width> maxima =
            combine<Width>(false, window, [&](int y, int x) { return pooled.read<Width>(place, y, x); });
        const int own = window.position_of(place.y, place.x);
        return pack_of<Width>([&](int index) { return maxima.positions[index] == own ? 1.0F : 0.0F; });
    }
};

template <class Engine>
void pool(const Pooling& pooling, const Forward<Cuda<Engine>>& call) {
    write_pixels(*call.device, typed_output(call), Pooled{pooling, typed_input(call)});
}

template <class Engine>
void unpool(const Pooling& pooling, const Backward<Cuda<Engine>>& call) {
    write_pixels(*call.device, call.input_gradient,
                 PoolingGradient{{pooling, call.input},
                                 Divisor(pooling.rows.stride),
                                 Divisor(pooling.columns.stride),
                                 call.output_gradient});
}

template <class Engine>
void forward(const Pooling& pooling, const Forward<Cuda<Engine>>& call) {
    pool(pooling, call);
}

template <class Engine>
void backward(const Pooling& pooling, const Backward<Cuda<Engine>>& call) {
    unpool(pooling, call);
}

}  // namespace runeline::detail::gpu
