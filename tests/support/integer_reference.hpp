// Naive references of the 8-bit operations, on dense [N, H, W, C] arrays with a width for each sample.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <vector>

#include "runeline/ops/integer.hpp"

namespace integer_reference {

namespace ops = runeline::ops;
using runeline::Index;
using runeline::detail::to_size;
using Floats = std::vector<float>;

/// Codes are held as floats too. The padding holds zeros.
struct Batch {
    Batch(const runeline::Shape& extents, std::vector<std::int32_t> sample_widths)
        : shape(extents), widths(std::move(sample_widths)), values(to_size(shape.elements())) {}

    [[nodiscard]] std::size_t position(Index n, Index y, Index x, Index c) const {
        return to_size(((n * shape.h + y) * shape.w + x) * shape.c + c);
    }

    [[nodiscard]] float at(Index n, Index y, Index x, Index c) const { return values[position(n, y, x, c)]; }

    [[nodiscard]] bool holds(Index n, Index y, Index x) const {
        return y >= 0 && y < shape.h && x >= 0 && x < widths[to_size(n)];
    }

    template <class Make>
    void fill(const Make& make) {
        for (Index pixel = 0; pixel < shape.pixels(); ++pixel) {
            const Index n = pixel / shape.w / shape.h;
            const Index y = pixel / shape.w % shape.h;
            for (Index c = 0; c < shape.c && holds(n, y, pixel % shape.w); ++c) {
                values[position(n, y, pixel % shape.w, c)] = make(n, y, pixel % shape.w, c);
            }
        }
    }

    /// An empty batch of the shape that `operation` makes of this one.
    template <class Operation>
    [[nodiscard]] Batch after(const Operation& operation) const {
        std::vector<std::int32_t> new_widths = widths;
        for (std::int32_t& width : new_widths) {
            const runeline::Shape alone{1, shape.c, shape.h, width};
            width = static_cast<std::int32_t>(output_shape(operation, {{&alone, 1}}).w);
        }
        return {output_shape(operation, {{&shape, 1}}), new_widths};
    }

    runeline::Shape shape;
    std::vector<std::int32_t> widths;
    Floats values;
};

/// Rounded before it is used, whatever the compiler would fuse.
inline float product(float left, float right) {
    const volatile float result = left * right;
    return result;
}

inline float to_code(float value) {
    return std::nearbyint(std::clamp(value, 0.0F, 255.0F));
}

/// `tables` are the parameters of `form`, whose function is the identity, a leaky ReLU or hard-swish.
inline float requantize(std::int64_t sum, const ops::Requantization& form, const Floats* tables, Index channel,
                        float scale = 1) {
    const auto table = [&](std::size_t which) { return tables[which][to_size(channel)]; };
    float value = product(static_cast<float>(sum), product(scale, table(0))) + table(1);
    if (form.function == ops::Function::hard_swish) {
        value = product(value, std::clamp(product(value, 1.0F / 6) + 0.5F, 0.0F, 1.0F));
    } else if (form.function == ops::Function::leaky_relu && value <= 0) {
        value = product(value, form.slope);
    }
    value = form.activates() ? product(value, table(4)) + table(5) : value;
    value = std::clamp(value, table(2), table(3));
    return form.result == runeline::DataType::uint8 ? to_code(value) : value;
}

inline std::int64_t window_sum(const ops::IntegerConvolution& convolution, const Batch& input, const Floats& weight,
                               const Floats& zeros, const std::array<Index, 4>& place) {
    const auto [n, y, x, output] = place;
    const Index inputs = convolution.depthwise ? 1 : input.shape.c;
    const Index taps = convolution.rows.size * convolution.columns.size;
    std::int64_t sum = 0;
    for (Index tap = 0; tap < taps; ++tap) {
        const Index row = convolution.rows.source(y, tap / convolution.columns.size);
        const Index column = convolution.columns.source(x, tap % convolution.columns.size);
        for (Index index = 0; index < inputs && input.holds(n, row, column); ++index) {
            const Index channel = convolution.depthwise ? output : index;
            sum += static_cast<std::int64_t>(weight[to_size((output * inputs + index) * taps + tap)]) *
                   static_cast<std::int64_t>(input.at(n, row, column, channel) - zeros[to_size(channel)]);
        }
    }
    return sum;
}

inline Batch convolve(const ops::IntegerConvolution& convolution, Batch input, const std::vector<Floats>& parameters) {
    std::vector<Floats> zeros(to_size(input.shape.n), parameters[1]);
    Floats scales(zeros.size(), 1);
    for (std::size_t n = 0; n < zeros.size() && convolution.dynamic; ++n) {
        const std::span sample =
            std::span(input.values).subspan(n * input.values.size() / zeros.size(), input.values.size() / zeros.size());
        const float low = (std::min)(*std::min_element(sample.begin(), sample.end()), 0.0F);
        const float high = (std::max)(*std::max_element(sample.begin(), sample.end()), 0.0F);
        scales[n] = (std::max)(high / 255 - low / 255, (std::numeric_limits<float>::min)());
        zeros[n].assign(zeros[n].size(), to_code(-low / scales[n]));
        for (float& value : sample) {
            value = to_code(product(value, 1 / scales[n]) + zeros[n][0]);
        }
    }
    Batch output = input.after(convolution);
    output.fill([&](Index n, Index y, Index x, Index c) {
        return requantize(window_sum(convolution, input, parameters[0], zeros[to_size(n)], {n, y, x, c}),
                          convolution.output, &parameters[2], c, scales[to_size(n)]);
    });
    return output;
}

inline Batch pool(const ops::IntegerPooling& operation, const Batch& input) {
    const ops::Pooling& pooling = operation.pooling;
    Batch output = input.after(operation);
    output.fill([&](Index n, Index y, Index x, Index c) {
        Index sum = 0;
        Index count = 0;
        float largest = 0;
        for (Index tap = 0; tap < pooling.rows.size * pooling.columns.size; ++tap) {
            const Index row = pooling.rows.source(y, tap / pooling.columns.size);
            const Index column = pooling.columns.source(x, tap % pooling.columns.size);
            if (input.holds(n, row, column)) {
                largest = (std::max)(largest, input.at(n, row, column, c));
                sum += static_cast<Index>(input.at(n, row, column, c));
                ++count;
            }
        }
        const Index average = (2 * sum + count) / (2 * std::max<Index>(count, 1));
        return pooling.average ? static_cast<float>(average) : largest;
    });
    return output;
}

/// One frame's output, from its gates and W_hh h + b_hh. `memory` is the LSTM's cell, or the GRU's last output.
inline double cell_output(ops::Cell cell, const std::array<double, 4>& gates, const std::array<double, 4>& recurrent,
                          double& memory) {
    const auto opened = [&](std::size_t gate) { return 1 / (1 + std::exp(-gates[gate] - recurrent[gate])); };
    if (cell == ops::Cell::lstm) {
        memory = opened(1) * memory + opened(0) * std::tanh(gates[2] + recurrent[2]);
        return opened(3) * std::tanh(memory);
    }
    memory = (1 - opened(1)) * std::tanh(gates[2] + opened(0) * recurrent[2]) + opened(1) * memory;
    return memory;
}

/// The codes of each frame's state are taken from `found`, so that a rounding that falls the other way does not spread.
inline Batch recur(const ops::IntegerRecurrence& frames, const Batch& input, const std::vector<Floats>& parameters,
                   const Batch& found) {
    const Index hidden = frames.recurrence.hidden;
    Batch output = input.after(frames);
    for (Index lane = 0; lane < input.shape.n * output.shape.c; ++lane) {
        const Index n = lane / output.shape.c;
        const Index direction = lane % output.shape.c / hidden;
        const Index length = input.widths[to_size(n)];
        double memory = 0;
        for (Index step = 0; step < length; ++step) {
            const Index frame = direction == 0 ? step : length - 1 - step;
            std::array<double, 4> gates{};
            std::array<double, 4> recurrent{};
            for (Index gate = 0; gate < frames.recurrence.gate_width() / hidden; ++gate) {
                const Index row = direction * frames.recurrence.gate_width() + gate * hidden + lane % hidden;
                double sum = 0;
                for (Index unit = 0; unit < hidden && step > 0; ++unit) {
                    const float state = found.at(n, 0, frame + 2 * direction - 1, direction * hidden + unit);
                    sum += parameters[0][to_size(row * hidden + unit)] * (to_code(product(state, 127) + 128) - 128);
                }
                gates[to_size(gate)] = input.at(n, 0, frame, row);
                recurrent[to_size(gate)] = sum * parameters[1][to_size(row)] + parameters[2][to_size(row)];
            }
            output.values[output.position(n, 0, frame, lane % output.shape.c)] =
                static_cast<float>(cell_output(frames.recurrence.cell, gates, recurrent, memory));
        }
    }
    return output;
}

}  // namespace integer_reference
