// Every operation as its definition reads, in double precision, one sample at a time.
#pragma once

#include <array>
#include <numbers>
#include <numeric>

#include "runeline/program/detail/program.hpp"
#include "support/reference_batch.hpp"

namespace reference {

namespace ops = rl::ops;

/// What an operation needs beside its input.
struct Operands {
    const Parameters& parameters;
    const Sample& second;
    rl::RandomKey sample_key;
    bool training;
};

/// Counts the windows by sliding one along.
inline Index window_count(const ops::Window& window, Index inputs, bool rounds_up = false) {
    const Index extent = (window.size - 1) * window.dilation + 1;
    const Index limit = inputs + window.pad_after;
    Index count = 0;
    for (Index start = -window.pad_before; inputs > 0; start += window.stride, ++count) {
        const bool partial = rounds_up && start < inputs && start + extent < limit + window.stride;
        if (start + extent > limit && !partial) {
            break;
        }
    }
    return count;
}

inline double logistic(double x) {
    return 1 / (1 + std::exp(-x));
}

inline double function_at(const ops::Activation& activation, double x) {
    const double hard = std::clamp(x / 6 + 0.5, 0.0, 1.0);
    switch (activation.function) {
    case ops::Function::relu:
        return std::max(x, 0.0);
    case ops::Function::relu6:
        return std::clamp(x, 0.0, 6.0);
    case ops::Function::leaky_relu:
        return x > 0 ? x : x * activation.slope;
    case ops::Function::sigmoid:
        return logistic(x);
    case ops::Function::tanh:
        return std::tanh(x);
    case ops::Function::hard_sigmoid:
        return hard;
    case ops::Function::hard_swish:
        return x * hard;
    case ops::Function::silu:
        return x * logistic(x);
    case ops::Function::gelu:
        return x * (1 + std::erf(x / std::numbers::sqrt2)) / 2;
    default:
        return x;
    }
}

inline double activate(const ops::Activation& activation, double x) {
    return function_at(activation, x) * activation.scale + activation.shift;
}

template <class Value>
Sample generate(Index c, Index h, Index w, const Value& value) {
    Sample output(c, h, w);
    output.for_each([&](Index channel, Index y, Index x) { output(channel, y, x) = value(channel, y, x); });
    return output;
}

template <class Value>
Sample generate_like(const Sample& input, const Value& value) {
    return generate(input.c, input.h, input.w, value);
}

inline Sample evaluate(const ops::Convolution& convolution, const Sample& input, const Operands& operands) {
    const ops::Window rows = convolution.rows;
    const ops::Window columns = convolution.columns;
    const Index group_inputs = input.c / convolution.groups;
    return generate(
        convolution.channels, window_count(rows, input.h), window_count(columns, input.w),
        [&](Index c, Index y, Index x) {
            double sum = convolution.bias ? operands.parameters[1][to_size(c)] : 0;
            const double* weight = &operands.parameters[0][to_size(c * group_inputs * rows.size * columns.size)];
            const Index first = c / (convolution.channels / convolution.groups) * group_inputs;
            for (Index channel = first; channel < first + group_inputs; ++channel) {
                for (Index i = 0; i < rows.size; ++i) {
                    for (Index j = 0; j < columns.size; ++j, ++weight) {
                        const Index source_y = y * rows.stride - rows.pad_before + i * rows.dilation;
                        const Index source_x = x * columns.stride - columns.pad_before + j * columns.dilation;
                        sum += input.contains(source_y, source_x) ? *weight * input(channel, source_y, source_x) : 0;
                    }
                }
            }
            return activate(convolution.epilogue, sum);
        });
}

inline Sample evaluate(const ops::DepthwiseConvolution& depthwise, const Sample& input, const Operands& operands) {
    return evaluate(depthwise.convolution, input, operands);
}

inline Sample evaluate(const ops::Pooling& pooling, const Sample& input, const Operands& /*operands*/) {
    const ops::Window rows = pooling.rows;
    const ops::Window columns = pooling.columns;
    const Index height = window_count(rows, input.h, pooling.rounds_up);
    return generate(input.c, height, window_count(columns, input.w, pooling.rounds_up), [&](Index c, Index y, Index x) {
        double largest = -double{infinity};
        double sum = 0;
        int divisor = 0;
        for (Index tap = 0; tap < rows.size * columns.size; ++tap) {
            const Index source_y = y * rows.stride - rows.pad_before + tap / columns.size;
            const Index source_x = x * columns.stride - columns.pad_before + tap % columns.size;
            if (input.contains(source_y, source_x)) {
                largest = std::max(largest, input(c, source_y, source_x));
                sum += input(c, source_y, source_x);
                ++divisor;
            } else if (pooling.counts_padding && source_y < input.h + rows.pad_after &&
                       source_x < input.w + columns.pad_after) {
                ++divisor;
            }
        }
        return pooling.average ? sum / divisor : largest;
    });
}

/// By the running statistics; `run_operation` puts a training batch's in their place.
inline Sample evaluate(const ops::Normalization& normalization, const Sample& input, const Operands& operands) {
    return generate_like(input, [&](Index c, Index y, Index x) {
        const auto parameter = [&](std::size_t which) { return operands.parameters[which][to_size(c)]; };
        const double normalized = (input(c, y, x) - parameter(2)) / std::sqrt(parameter(3) + normalization.epsilon);
        return activate(normalization.epilogue, normalized * parameter(0) + parameter(1));
    });
}

inline Sample evaluate(const ops::LayerNormalization& normalization, const Sample& input, const Operands& operands) {
    return generate_like(input, [&](Index c, Index y, Index x) {
        double sum = 0;
        double squares = 0;
        for (Index other = 0; other < input.c; ++other) {
            sum += input(other, y, x);
            squares += std::pow(input(other, y, x), 2);
        }
        const double mean = sum / static_cast<double>(input.c);
        const double deviation =
            std::sqrt(squares / static_cast<double>(input.c) - mean * mean + normalization.epsilon);
        return (input(c, y, x) - mean) / deviation * operands.parameters[0][to_size(c)] +
               operands.parameters[1][to_size(c)];
    });
}

/// weight * values + bias
inline std::vector<double> affine(const std::vector<double>& weight, const std::vector<double>& values,
                                  std::vector<double> bias) {
    for (std::size_t index = 0; index < weight.size(); ++index) {
        bias[index / values.size()] += weight[index] * values[index % values.size()];
    }
    return bias;
}

inline void advance_cell(ops::Cell cell, const std::vector<double>& from_input, const std::vector<double>& from_hidden,
                         std::vector<double>& hidden, std::vector<double>& state) {
    const std::size_t size = hidden.size();
    for (std::size_t unit = 0; unit < size; ++unit) {
        const auto gate = [&](std::size_t which) {
            return from_input[which * size + unit] + from_hidden[which * size + unit];
        };
        if (cell == ops::Cell::lstm) {
            state[unit] = logistic(gate(1)) * state[unit] + logistic(gate(0)) * std::tanh(gate(2));
            hidden[unit] = logistic(gate(3)) * std::tanh(state[unit]);
        } else {
            const double candidate =
                std::tanh(from_input[2 * size + unit] + logistic(gate(0)) * from_hidden[2 * size + unit]);
            hidden[unit] = (1 - logistic(gate(1))) * candidate + logistic(gate(1)) * hidden[unit];
        }
    }
}

inline Sample evaluate(const ops::Recurrence& recurrence, const Sample& input, const Operands& operands) {
    const Index directions = recurrence.bidirectional ? 2 : 1;
    Sample output(directions * recurrence.hidden, 1, input.w);
    for (Index direction = 0; direction < directions; ++direction) {
        const auto* own = &operands.parameters[to_size(4 * direction)];
        std::vector<double> hidden(to_size(recurrence.hidden));
        std::vector<double> state = hidden;
        for (Index step = 0; step < input.w; ++step) {
            const Index frame = direction == 0 ? step : input.w - 1 - step;
            const Sample features = generate(input.c, 1, 1, [&](Index c, Index, Index) { return input(c, 0, frame); });
            advance_cell(recurrence.cell, affine(own[0], features.values, own[2]), affine(own[1], hidden, own[3]),
                         hidden, state);
            for (Index unit = 0; unit < recurrence.hidden; ++unit) {
                output(direction * recurrence.hidden + unit, 0, frame) = hidden[to_size(unit)];
            }
        }
    }
    return output;
}

inline Sample evaluate(const ops::Activation& activation, const Sample& input, const Operands& /*operands*/) {
    return generate_like(input, [&](Index c, Index y, Index x) { return activate(activation, input(c, y, x)); });
}

inline Sample evaluate(const ops::SoftmaxChannels& softmax, const Sample& input, const Operands& /*operands*/) {
    return generate_like(input, [&](Index c, Index y, Index x) {
        double sum = 0;
        for (Index other = 0; other < input.c; ++other) {
            sum += std::exp(input(other, y, x) - input(c, y, x));
        }
        return softmax.logarithm ? -std::log(sum) : 1 / sum;
    });
}

inline Sample evaluate(const ops::GatedLinearUnit& /*unit*/, const Sample& input, const Operands& /*operands*/) {
    const Index half = input.c / 2;
    return generate(half, input.h, input.w,
                    [&](Index c, Index y, Index x) { return input(c, y, x) * logistic(input(half + c, y, x)); });
}

inline Sample evaluate(const ops::RandomDrop& drop, const Sample& input, const Operands& operands) {
    return generate_like(input, [&](Index c, Index y, Index x) {
        const bool kept = operands.sample_key.uniform((x * input.h + y) * input.c + c) >= drop.rate;
        return operands.training ? (kept ? input(c, y, x) / (1 - double{drop.rate}) : 0) : input(c, y, x);
    });
}

inline Sample evaluate(const ops::Addition& addition, const Sample& input, const Operands& operands) {
    return generate_like(input, [&](Index c, Index y, Index x) {
        return activate(addition.epilogue, input(c, y, x) + operands.second(c, y, x));
    });
}

/// Both are reshapes of [c][h][w].
inline Sample evaluate(const ops::Unfolding& unfolding, const Sample& input, const Operands& /*operands*/) {
    Sample output(input.c * input.h * (unfolding.keeps_columns ? 1 : input.w), 1,
                  unfolding.keeps_columns ? input.w : 1);
    output.values = input.values;
    return output;
}

inline Sample evaluate(const ops::PixelFlattening& /*flattening*/, const Sample& input, const Operands& /*operands*/) {
    return generate(input.c * input.h * input.w, 1, 1, [&](Index index, Index /*y*/, Index /*x*/) {
        return input(index % input.c, index / input.c / input.w, index / input.c % input.w);
    });
}

inline Sample evaluate(const ops::Concatenation& /*concatenation*/, const Sample& input, const Operands& operands) {
    return generate(input.c + operands.second.c, input.h, input.w, [&](Index c, Index y, Index x) {
        return c < input.c ? input(c, y, x) : operands.second(c - input.c, y, x);
    });
}

/// Each input pixel adds its filters to the output.
inline Sample evaluate(const ops::TransposedConvolution& transposed, const Sample& input, const Operands& operands) {
    const ops::Convolution& convolution = transposed.convolution;
    const auto extent = [](const ops::Window& window, Index inputs, Index extra) {
        return inputs == 0
                   ? 0
                   : std::max<Index>(window.source(inputs - 1, window.size - 1) + 1 - window.pad_after + extra, 0);
    };
    Sample output =
        generate(convolution.channels, extent(convolution.rows, input.h, transposed.extra_rows),
                 extent(convolution.columns, input.w, transposed.extra_columns),
                 [&](Index c, Index, Index) { return convolution.bias ? operands.parameters[1][to_size(c)] : 0; });
    const Index outputs = convolution.channels / convolution.groups;
    input.for_each([&](Index c, Index y, Index x) {
        for (Index index = 0; index < outputs * convolution.taps(); ++index) {
            const Index tap = index % convolution.taps();
            const Index row = convolution.rows.source(y, tap / convolution.columns.size);
            const Index column = convolution.columns.source(x, tap % convolution.columns.size);
            if (output.contains(row, column)) {
                output(c / (input.c / convolution.groups) * outputs + index / convolution.taps(), row, column) +=
                    input(c, y, x) * operands.parameters[0][to_size(c * outputs * convolution.taps() + index)];
            }
        }
    });
    return output;
}

inline Sample evaluate(const ops::Upsampling& upsampling, const Sample& input, const Operands& /*operands*/) {
    const auto share = [&](Index source, Index output, Index factor, Index inputs) {
        const double place = std::clamp((static_cast<double>(output) + 0.5) / static_cast<double>(factor) - 0.5, 0.0,
                                        static_cast<double>(inputs - 1));
        return upsampling.linear ? std::max(1 - std::abs(place - static_cast<double>(source)), 0.0)
                                 : (output / factor == source ? 1.0 : 0.0);
    };
    return generate(input.c, input.h * upsampling.rows, input.w * upsampling.columns, [&](Index c, Index y, Index x) {
        double sum = 0;
        for (Index row = 0; row < input.h; ++row) {
            for (Index column = std::max<Index>(x / upsampling.columns - 1, 0);
                 column < std::min(x / upsampling.columns + 2, input.w); ++column) {
                sum += share(row, y, upsampling.rows, input.h) * share(column, x, upsampling.columns, input.w) *
                       input(c, row, column);
            }
        }
        return sum;
    });
}

inline Sample evaluate(const ops::GroupNormalization& normalization, const Sample& input, const Operands& operands) {
    const Index channels = input.c / normalization.groups;
    std::vector<double> means(to_size(normalization.groups));
    std::vector<double> variances = means;
    const auto count = static_cast<double>(channels * input.h * input.w);
    input.for_each([&](Index c, Index y, Index x) { means[to_size(c / channels)] += input(c, y, x) / count; });
    const auto centred = [&](Index c, Index y, Index x) { return input(c, y, x) - means[to_size(c / channels)]; };
    input.for_each(
        [&](Index c, Index y, Index x) { variances[to_size(c / channels)] += std::pow(centred(c, y, x), 2) / count; });
    return generate_like(input, [&](Index c, Index y, Index x) {
        return centred(c, y, x) / std::sqrt(variances[to_size(c / channels)] + normalization.epsilon) *
                   operands.parameters[0][to_size(c)] +
               operands.parameters[1][to_size(c)];
    });
}

inline Sample evaluate(const ops::GlobalPooling& pooling, const Sample& input, const Operands& /*operands*/) {
    const Index count = input.h * input.w;
    return generate(input.c, 1, 1, [&](Index c, Index, Index) {
        const auto first = input.values.begin() + c * count;
        return count == 0 ? 0
                          : (pooling.average ? std::accumulate(first, first + count, 0.0) / static_cast<double>(count)
                                             : *std::max_element(first, first + count));
    });
}

inline Sample evaluate(const ops::ChannelScaling& /*scaling*/, const Sample& input, const Operands& operands) {
    return generate_like(input, [&](Index c, Index y, Index x) { return input(c, y, x) * operands.second(c, 0, 0); });
}

inline Sample evaluate(const ops::Attention& attention, const Sample& input, const Operands& /*operands*/) {
    const Index features = input.c / 3;
    const Index size = features / attention.heads;
    return generate(features, 1, input.w, [&](Index c, Index, Index query) {
        double sum = 0;
        double weights = 0;
        for (Index key = 0; key < (attention.causal ? query + 1 : input.w); ++key) {
            double score = 0;
            for (Index index = c / size * size; index < (c / size + 1) * size; ++index) {
                score += input(index, 0, query) * input(features + index, 0, key);
            }
            const double weight = std::exp(score / std::sqrt(static_cast<double>(size)));
            sum += weight * input(2 * features + c, 0, key);
            weights += weight;
        }
        return sum / weights;
    });
}

/// The one user layer of the tests, `support::Scale`.
inline Sample evaluate(const rl::detail::UserOperation& /*operation*/, const Sample& input, const Operands& operands) {
    return generate_like(
        input, [&](Index c, Index y, Index x) { return input(c, y, x) * operands.parameters[0][to_size(c)]; });
}

/// Only imported graphs have the strided operations and conversions, and ONNX's node tests are their reference.
template <class Descriptor>
requires ops::StridedOperation<Descriptor> || std::same_as<Descriptor, ops::Conversion> Sample
evaluate(const Descriptor& /*descriptor*/, const Sample& /*input*/, const Operands& /*operands*/) {
    throw std::logic_error(message("there is no reference for ", Descriptor::type));
}

/// Replaces the running mean and variance by the batch's, if it has two pixels or more. Returns its pixel count.
inline Index use_batch_statistics(const Batch& batch, Parameters& parameters) {
    Index pixels = 0;
    for (const Sample& sample : batch) {
        pixels += sample.h * sample.w;
    }
    for (std::size_t moment = 2; moment <= 3 && pixels >= 2; ++moment) {
        std::fill(parameters[moment].begin(), parameters[moment].end(), 0.0);
        for (const Sample& sample : batch) {
            sample.for_each([&](Index c, Index y, Index x) {
                const double term =
                    moment == 2 ? sample(c, y, x) : std::pow(sample(c, y, x) - parameters[2][to_size(c)], 2);
                parameters[moment][to_size(c)] += term / static_cast<double>(pixels);
            });
        }
    }
    return pixels;
}

inline Batch run_operation(const rl::detail::Descriptor& descriptor, const Batch& input, const Batch& second,
                           Parameters parameters, rl::RandomKey key, bool training) {
    if (training && std::holds_alternative<ops::Normalization>(descriptor)) {
        use_batch_statistics(input, parameters);
    }
    Batch output;
    for (std::size_t sample = 0; sample < input.size(); ++sample) {
        const Operands operands{parameters, second[sample], key.child(static_cast<Index>(sample)), training};
        rl::detail::visit_descriptor(
            [&]<class Chosen>(const Chosen& chosen) {
                if constexpr ((rl::detail::set_of<Chosen> & rl::detail::integer_operations) == 0) {
                    output.push_back(evaluate(chosen, input[sample], operands));
                }
            },
            descriptor);
    }
    return output;
}

/// Runs a program that no pass has touched.
inline Batch run_program(const rl::detail::Program& program, const Parameters& parameters, const Batch& input,
                         rl::RandomKey key, bool training) {
    std::vector<Batch> values{input};
    for (const rl::detail::Operation& operation : program.operations) {
        const auto first = parameters.begin() + static_cast<Index>(operation.first_parameter);
        values.push_back(run_operation(
            operation.descriptor, values[operation.inputs[0]], values[operation.inputs.back()],
            {first, first + static_cast<Index>(operation.parameter_count)}, key.child(count_of(values) - 1), training));
    }
    return values.back();
}

}  // namespace reference
