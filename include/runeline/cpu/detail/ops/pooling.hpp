// Max and average pooling on the Cpu device, vectorised over the channels.
#pragma once

#include <algorithm>

#include "runeline/cpu/detail/ops/runs.hpp"
#include "runeline/cpu/detail/simd/vector.hpp"
#include "runeline/ops/pooling.hpp"

namespace runeline::detail {

/// The inputs under one window, for one vector of channels.
struct PoolWindow {
    /// The position of the window's first input, in floats from the start of the tensor.
    Index offset = 0;
    Index rows = 0;
    Index columns = 0;
    Index row_stride = 0;
    Index column_stride = 0;
    Index count = 0;
    float share = 1;

    [[nodiscard]] Index at(Index row, Index column) const { return offset + row * row_stride + column * column_stride; }

    /// A NaN anywhere in the window comes out, so that it is found where the output is checked.
    template <class V>
    RUNELINE_INLINE V largest(const float* input) const {
        V best = V::load(input + offset, count);
        V poison = best;
        for (Index row = 0; row < rows; ++row) {
            for (Index column = 0; column < columns; ++column) {
                const V value = V::load(input + at(row, column), count);
                best = maximum(value, best);
                poison = poison + value;
            }
        }
        return minimum(best, maximum(best, poison));
    }

    template <class V>
    RUNELINE_INLINE V mean(const float* input) const {
        V sum(0.0F);
        for (Index row = 0; row < rows; ++row) {
            for (Index column = 0; column < columns; ++column) {
                sum = sum + V::load(input + at(row, column), count);
            }
        }
        return sum * share;
    }

    /// Gives `gradient` to the first largest input. Finding it again costs less than storing its position.
    template <class V>
    RUNELINE_INLINE void route(const float* input, const V& gradient, float* target) const {
        const V best = largest<V>(input);
        V left = gradient;
        for (Index row = 0; row < rows; ++row) {
            for (Index column = 0; column < columns; ++column) {
                const Index position = at(row, column);
                const V taken = where_greater(best, V::load(input + position, count), 0.0F, left);
                left = left - taken;
                (V::load(target + position, count) + taken).store(target + position, count);
            }
        }
    }

    template <class V>
    RUNELINE_INLINE void spread(const V& gradient, float* target) const {
        for (Index row = 0; row < rows; ++row) {
            for (Index column = 0; column < columns; ++column) {
                float* position = target + at(row, column);
                multiply_add(gradient, V(share), V::load(position, count)).store(position, count);
            }
        }
    }
};

/// Pools one run of output pixels. Forward, it writes `output`; backward, it adds `gradient` into `input_gradient`.
template <bool IsBackward>
struct PoolRun {
    Pooling pooling;
    Tensor<const float> input;
    Run pixels;
    float* output = nullptr;
    const float* gradient = nullptr;
    float* input_gradient = nullptr;

    template <class V>
    RUNELINE_INLINE static void run(const PoolRun call) {
        const Shape& shape = call.input.shape;
        const Pooling& pooling = call.pooling;
        const Index width = call.input.width(call.pixels.sample);
        const PoolRange rows = pool_range(pooling.rows, call.pixels.y, shape.h, pooling.counts_padding);
        const Index first_pixel = (call.pixels.sample * shape.h + rows.begin) * shape.w;
        for (Index pixel = 0; pixel < call.pixels.count; ++pixel) {
            const PoolRange columns = pool_range(pooling.columns, call.pixels.x + pixel, width, pooling.counts_padding);
            PoolWindow window{(first_pixel + columns.begin) * shape.c,
                              rows.end - rows.begin,
                              columns.end - columns.begin,
                              shape.w * shape.c,
                              shape.c,
                              shape.c};
            window.share = pooling.average ? 1 / static_cast<float>(rows.divisor * columns.divisor) : 1;
            for (; window.count > 0; window.count -= V::width, window.offset += V::width) {
                apply<V>(call, window, (pixel + 1) * shape.c - window.count);
            }
        }
    }

private:
    template <class V>
    RUNELINE_INLINE static void apply(const PoolRun& call, const PoolWindow& window, Index position) {
        if constexpr (!IsBackward) {
            const V value = call.pooling.average ? window.mean<V>(call.input.data) : window.largest<V>(call.input.data);
            value.store(call.output + position, window.count);
        } else if (call.pooling.average) {
            window.spread(V::load(call.gradient + position, window.count), call.input_gradient);
        } else {
            window.route(call.input.data, V::load(call.gradient + position, window.count), call.input_gradient);
        }
    }
};

template <class Lazy = void>
void forward(const Pooling& pooling, const Forward<Cpu>& call) {
    write_runs(*call.device, call.output, [&](const Run& run) {
        run_kernel<PoolRun<false>>(call.device->instruction_set(),
                                   PoolRun<false>{pooling, call.input, run, start_of(call.output, run)});
    });
}

/// A task owns the input rows of one output row, or a whole sample where windows overlap between rows.
template <class Lazy = void>
void backward(const Pooling& pooling, const Backward<Cpu>& call) {
    const Shape& input = call.input.shape;
    const Shape& output = call.output_gradient.shape;
    const Index bands = pooling.rows.size <= pooling.rows.stride ? output.h : 1;
    const auto first_row = [&](Index band) {
        return band == bands ? input.h : std::clamp<Index>(pooling.rows.source(band, 0), 0, input.h);
    };
    call.device->parallel_for(input.n * bands, [&](Index task, int /*worker*/) {
        const Index sample = task / bands;
        std::fill(call.input_gradient.pixel(sample, first_row(task % bands), 0),
                  call.input_gradient.pixel(sample, first_row(task % bands + 1), 0), 0.0F);
        const Index pixels = output.h / bands * output.w;
        for_each_run(call.output_gradient, task * pixels, (task + 1) * pixels, [&](const Run& run) {
            const PoolRun<true> pool{
                pooling, call.input, run, nullptr, start_of(call.output_gradient, run), call.input_gradient.data};
            run_kernel<PoolRun<true>>(call.device->instruction_set(), pool);
        });
    });
}

}  // namespace runeline::detail
