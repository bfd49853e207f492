// Transposed convolution on the kernels of the plain one, whose two passes change places.
#pragma once

#include "runeline/ops/detail/composed/primitives.hpp"
#include "runeline/ops/upsampling.hpp"

namespace runeline::detail {

struct WithBias {
    const float* sums;
    const float* bias;

    RUNELINE_HOST_DEVICE float operator()(const Element& element) const {
        return sums[element.offset] + bias[element.channel];
    }
};

template <class Device>
Requirements reversed_requirements(const Device& device, const TransposedConvolution& transposed, const Shape& input,
                                   const Shape& output) {
    return requirements(device, transposed.reversed(input.c), Geometry{output, input, true});
}

template <PrimitiveDevice Device>
Requirements requirements(const Device& device, const TransposedConvolution& transposed, const Geometry& geometry) {
    const Requirements plain = reversed_requirements(device, transposed, geometry.input, geometry.output);
    return {0, 0, plain.backward_workspace,
            (std::max)({plain.backward_workspace, aligned_size(plain.packed) + plain.forward_workspace,
                        workspace_bytes_of<ChannelTotals>(geometry.output)})};
}

template <PrimitiveDevice Device>
void forward(const TransposedConvolution& transposed, const Forward<Device>& call) {
    if (call.output.shape.elements() == 0) {
        return;
    }
    const std::array<float*, 1> no_gradient{};
    Backward<Device> plain;
    static_cast<LayerContext<Device>&>(plain) = call;
    plain.input = {nullptr, call.output.shape, call.output.widths, call.output.host_widths};
    plain.output_gradient = call.input;
    plain.input_gradient = call.output;
    plain.parameter_gradients = no_gradient;
    backward(transposed.reversed(call.input.shape.c), plain);
    if (transposed.convolution.bias) {
        write_elements(*call.device, call.output, WithBias{call.output.data, call.parameters[1]});
    }
}

/// Convolves the output's gradient.
template <class Device>
void write_transposed_input_gradient(const TransposedConvolution& transposed, const Backward<Device>& call) {
    const Convolution reversed = transposed.reversed(call.input.shape.c);
    const auto& gradient = call.output_gradient;
    // An `AnyTensor` serves inputs and outputs alike, and nothing writes through this one.
    const AnyTensor source{const_cast<float*>(gradient.data), DataType::float32, gradient.shape, gradient.widths,
                           gradient.host_widths};
    Forward<Device> plain;
    static_cast<LayerContext<Device>&>(plain) = call;
    plain.input = gradient;
    plain.inputs = {&source, 1};
    plain.output = call.input_gradient;
    plain.uncut_pixels = plain.output.shape.pixels();
    plain.packed = call.workspace;
    plain.workspace =
        static_cast<std::byte*>(call.workspace) +
        aligned_size(reversed_requirements(*call.device, transposed, call.input.shape, gradient.shape).packed);
    pack_filters(*call.device, reversed, gradient.shape, FilterPiece{call.parameters[0], 0, reversed.channels},
                 plain.packed);
    pack_bias(*call.device, reversed, gradient.shape, nullptr, plain.packed);
    forward(reversed, plain);
}

template <PrimitiveDevice Device>
void backward(const TransposedConvolution& transposed, const Backward<Device>& call) {
    const Shape& output = call.output_gradient.shape;
    if (output.elements() == 0) {
        call.device->clear(call.input_gradient.data,
                           call.input_gradient.data == nullptr ? 0 : float_bytes(call.input.shape.elements()));
        return;
    }
    if (transposed.convolution.bias) {
        add_channel_sums(*call.device, call.output_gradient.data, output,
                         lay_out<ChannelTotals>(call.workspace, output), call.parameter_gradients[1]);
    }
    Backward<Device> plain = call;
    std::swap(plain.input, plain.output_gradient);
    plain.input_gradient = {nullptr, output};
    backward(transposed.reversed(call.input.shape.c), plain);
    if (call.input_gradient.data != nullptr) {
        write_transposed_input_gradient(transposed, call);
    }
}

}  // namespace runeline::detail
