// Global pools and the scaling of channels, with their gradients.
#pragma once

#include "runeline/ops/detail/composed/primitives.hpp"
#include "runeline/ops/excitation.hpp"

namespace runeline::detail {

/// A value for each channel of each sample, divided by the number of that sample's pixels.
struct PerPixel {
    const float* totals;
    HeldTensor pixels;

    RUNELINE_HOST_DEVICE float operator()(const Element& element) const {
        const Index count = greater<Index>(pixels.shape.h * pixels.width(element.sample), 1);
        return totals[element.sample * pixels.shape.c + element.channel] / static_cast<float>(count);
    }
};

/// A task has one channel of one sample. NaN wins.
struct FindMaximum {
    HeldTensor input;
    float* maxima;
    /// Each one's offset in the input. Null in inference.
    Index* winners;

    RUNELINE_HOST_DEVICE void operator()(Index task) const {
        const Index sample = task / input.shape.c;
        const float* best = nullptr;
        for (Index y = 0; y < input.shape.h; ++y) {
            for (Index x = 0; x < input.width(sample); ++x) {
                const float* value = input.pixel(sample, y, x) + task % input.shape.c;
                const bool is_number = *value >= 0 || -*value > 0;
                best = best == nullptr || *value > *best || !is_number ? value : best;
            }
        }
        maxima[task] = best == nullptr ? 0 : *best;
        if (winners != nullptr) {
            winners[task] = best == nullptr ? -1 : best - input.data;
        }
    }
};

struct MaximumGradient {
    Index channels;
    const Index* winners;
    const float* gradient;

    RUNELINE_HOST_DEVICE float operator()(const Element& element) const {
        const Index task = element.sample * channels + element.channel;
        return winners[task] == element.offset ? gradient[task] : 0;
    }
};

template <PrimitiveDevice Device>
Requirements requirements(const Device& /*device*/, const GlobalPooling& pooling, const Geometry& geometry) {
    return pooling.average ? Requirements{.forward_workspace = workspace_bytes_of<ChannelTotals>(geometry.input)}
                           : Requirements{.saved = to_size(geometry.output.elements()) * sizeof(Index)};
}

template <PrimitiveDevice Device>
void forward(const GlobalPooling& pooling, const Forward<Device>& call) {
    if (pooling.average) {
        const auto sums = lay_out<ChannelTotals>(call.workspace, call.input.shape);
        sums.sum(*call.device, call.input.data, call.input.shape);
        write_elements(*call.device, call.output, PerPixel{sums.totals, held_tensor(call.input)});
    } else {
        for_each_element(*call.device, call.output.shape.elements(),
                         FindMaximum{held_tensor(call.input), call.output.data, static_cast<Index*>(call.saved)});
    }
}

template <PrimitiveDevice Device>
void backward(const GlobalPooling& pooling, const Backward<Device>& call) {
    if (pooling.average) {
        write_elements(*call.device, call.input_gradient,
                       PerPixel{call.output_gradient.data, held_tensor(call.input_gradient)});
    } else {
        write_elements(
            *call.device, call.input_gradient,
            MaximumGradient{call.input.shape.c, static_cast<const Index*>(call.saved), call.output_gradient.data});
    }
}

struct ScaledChannels {
    Index channels;
    const float* values;
    const float* factors;

    RUNELINE_HOST_DEVICE float operator()(const Element& element) const {
        return values[element.offset] * factors[element.sample * channels + element.channel];
    }
};

struct ElementProducts {
    const float* left;
    const float* right;

    RUNELINE_HOST_DEVICE float operator()(const Element& element) const {
        return left[element.offset] * right[element.offset];
    }
};

template <PrimitiveDevice Device>
Requirements requirements(const Device& /*device*/, const ChannelScaling& /*scaling*/, const Geometry& geometry) {
    return {.backward_workspace = workspace_bytes_of<SummedTerms>(geometry.input)};
}

template <PrimitiveDevice Device>
void forward(const ChannelScaling& /*scaling*/, const Forward<Device>& call) {
    write_elements(*call.device, call.output,
                   ScaledChannels{call.input.shape.c, call.input.data, static_cast<const float*>(call.inputs[1].data)});
}

template <PrimitiveDevice Device>
void backward(const ChannelScaling& /*scaling*/, const Backward<Device>& call) {
    if (call.input_gradients[1].data != nullptr) {
        auto workspace = lay_out<SummedTerms>(call.workspace, call.input.shape);
        workspace.write(*call.device, call.input, ElementProducts{call.input.data, call.output_gradient.data});
        workspace.sums.totals = static_cast<float*>(call.input_gradients[1].data);
        workspace.sums.sum(*call.device, workspace.terms, call.input.shape);
    }
    if (call.input_gradient.data != nullptr) {
        write_elements(*call.device, call.input_gradient,
                       ScaledChannels{call.input.shape.c, call.output_gradient.data,
                                      static_cast<const float*>(call.inputs[1].data)});
    }
}

}  // namespace runeline::detail
