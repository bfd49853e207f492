// Convolutions and linear layers on the Cuda device: packing, and the choice of kernels.
#pragma once

#include "runeline/cuda/detail/conv/gradients.cuh"
#include "runeline/cuda/detail/conv/half_filters.cuh"
#include "runeline/cuda/detail/ops/channel_sums.cuh"
#include "runeline/memory/detail/workspace.hpp"

namespace runeline::detail::gpu {

/// Whether the filters are halves that are widened for a float GEMM at each call.
inline bool widens_filters(const Convolution& convolution) {
    return convolution.has_half_weights() && !convolution.rounds_operands();
}

struct PackedFilters {
    PackedFilters(BumpAllocator& allocator, const Convolution& convolution, Index input_channels)
        : type(widens_filters(convolution) ? DataType::float16 : convolution.operand_type),
          filters(allocator.take<std::byte>(filter_elements(convolution, input_channels) *
                                            static_cast<Index>(bytes_of(type)))),
          bias(convolution.bias ? allocator.take(convolution.channels) : nullptr) {}

    DataType type;
    std::byte* filters;
    float* bias;
};

/// Adds the packed weights to `needs`, and the workspace in which the bias's gradient is summed before the others.
inline Requirements with_packing(Requirements needs, const Convolution& convolution, const Geometry& geometry) {
    needs.packed = workspace_bytes_of<PackedFilters>(convolution, geometry.input.c);
    needs.backward_workspace =
        (std::max)(needs.backward_workspace, to_size(partial_totals_count(geometry.output)) * sizeof(Totals));
    return needs;
}

template <class Engine>
Requirements requirements(const Cuda<Engine>& device, const Convolution& convolution, const Geometry& geometry) {
    const Requirements needs{0, 0,
                             widens_filters(convolution) ? half_convolution_bytes(device, convolution, geometry)
                                                         : convolution_workspace(device, convolution, geometry),
                             geometry.training ? gradient_workspace(device, convolution, geometry) : 0};
    return with_packing(needs, convolution, geometry);
}

template <class Engine>
void pack_filters(const Cuda<Engine>& device, const Convolution& convolution, const Shape& input,
                  const FilterPiece& piece, void* packed) {
    const auto arrays = lay_out<PackedFilters>(packed, convolution, input.c);
    const Index inputs = input.c / convolution.groups;
    const Index row = padded_for(convolution.operand_type, inputs);
    std::byte* const first = arrays.filters + to_size(piece.first * convolution.taps() * row) * bytes_of(arrays.type);
    transpose(device, {piece.weight, first, piece.count, inputs, convolution.taps(), false, 1, arrays.type, row});
}

template <class Engine>
void pack_bias(const Cuda<Engine>& device, const Convolution& convolution, const Shape& input, const float* bias,
               void* packed) {
    if (bias != nullptr) {
        copy_floats(device, lay_out<PackedFilters>(packed, convolution, input.c).bias, bias, convolution.channels);
    }
}

template <class Engine>
void forward(const Convolution& convolution, const Forward<Cuda<Engine>>& call) {
    const auto packed = lay_out<PackedFilters>(call.packed, convolution, call.input.shape.c);
    const ConvolutionOperands operands{typed_input(call), packed.filters,    packed.bias,     typed_output(call),
                                       call.workspace,    call.uncut_pixels, call.output_gaps};
    if (widens_filters(convolution)) {
        convolve_with_halves(*call.device, convolution, operands);
    } else {
        convolve(*call.device, convolution, operands);
    }
}

/// Adds to the bias's gradient, and gives what the other two gradients are found from.
template <class Engine>
GradientOperands start_backward(const Convolution& convolution, const Backward<Cuda<Engine>>& call) {
    if (convolution.bias && call.parameter_gradients[1] != nullptr) {
        add_bias_gradient(*call.device, call.output_gradient, call.parameter_gradients[1],
                          static_cast<Totals*>(call.workspace));
    }
    return {call.input,          call.parameters[0],          call.output_gradient,
            call.input_gradient, call.parameter_gradients[0], call.workspace};
}

template <class Engine>
void backward(const Convolution& convolution, const Backward<Cuda<Engine>>& call) {
    const GradientOperands gradients = start_backward(convolution, call);
    if (gradients.weight_gradient != nullptr) {
        add_weight_gradient(*call.device, convolution, gradients);
    }
    if (call.input_gradient.data != nullptr) {
        write_input_gradient(*call.device, convolution, gradients);
    }
}

}  // namespace runeline::detail::gpu
