// Convolution and linear layers on the Cpu device, one GEMM per group.
#pragma once

#include <algorithm>
#include <span>

#include "runeline/cpu/detail/conv/weight_gradient.hpp"
#include "runeline/cpu/detail/conv/winograd/filter_gradient.hpp"

namespace runeline::detail {

/// The sizes of one group, and the choice between im2col and Winograd.
struct Group {
    RUNELINE_NOINLINE Group(const Convolution& convolution, const Shape& input)
        : inputs(input.c / convolution.groups),
          outputs(convolution.channels / convolution.groups),
          taps(convolution.taps()),
          scheme{convolution.rows.size},
          half(convolution.has_half_weights()),
          uses_winograd(winograd::suits(convolution, input.c)) {}

    [[nodiscard]] Index depth() const { return taps * inputs; }
    [[nodiscard]] Index weight_offset(Index group) const { return group * outputs * depth(); }

    /// The group that takes an output's gradient to the input's.
    [[nodiscard]] Group transposed() const {
        Group result = *this;
        std::swap(result.inputs, result.outputs);
        return result;
    }

    [[nodiscard]] RUNELINE_NOINLINE PackedMatrix matrix(BumpAllocator& allocator) const {
        return {allocator, (uses_winograd ? scheme.points() : taps) * inputs, outputs, half};
    }

    [[nodiscard]] std::size_t matrix_bytes() const {
        BumpAllocator allocator;
        static_cast<void>(matrix(allocator));
        return allocator.bytes();
    }

    [[nodiscard]] RUNELINE_NOINLINE std::size_t gemm_bytes(const Cpu& cpu, const Shape& output) const {
        return uses_winograd ? winograd::BatchedGemm<>::workspace_bytes(cpu, scheme, output, inputs)
                             : Im2colGemm<>::workspace_bytes(cpu, output.pixels(), depth(), outputs, half);
    }

    [[nodiscard]] std::size_t weight_gradient_bytes(const Cpu& cpu, const Shape& output) const {
        return uses_winograd ? winograd::FilterGradient<>::workspace_bytes(cpu, scheme, output, inputs)
                             : WeightGradient<>::workspace_bytes(cpu, output.pixels(), depth(), outputs);
    }

    template <class Lazy = void>
    void pack(const Cpu& cpu, const WeightLayout& weights, Index first, Index count, const PackedMatrix& target) const {
        if (uses_winograd) {
            winograd::pack_points(cpu, scheme, weights, first, count, target);
        } else {
            pack_columns(cpu, weights, count, target, target.offset(0, first));
        }
    }

    template <class Lazy = void>
    [[nodiscard]] decltype(&Im2colGemm<>::run) gemm_function() const {
        return uses_winograd ? winograd::BatchedGemm<>::run : Im2colGemm<>::run;
    }

    Index inputs;
    Index outputs;
    Index taps;
    winograd::Scheme scheme;
    bool half;
    bool uses_winograd;
};

inline Requirements requirements(const Cpu& cpu, const Convolution& convolution, const Geometry& geometry) {
    const Group group(convolution, geometry.input);
    const Group transposed = group.transposed();
    const std::size_t for_input = transposed.matrix_bytes() + transposed.gemm_bytes(cpu, geometry.input);
    return {to_size(convolution.groups) * group.matrix_bytes(), 0, group.gemm_bytes(cpu, geometry.output),
            (std::max)(for_input, group.weight_gradient_bytes(cpu, geometry.output))};
}

template <class Lazy = void>
void pack_filters(const Cpu& cpu, const Convolution& convolution, const Shape& input, const FilterPiece& piece,
                  void* packed) {
    const Group group(convolution, input);
    BumpAllocator allocator(packed);
    for (Index index = 0; index < convolution.groups; ++index) {
        const float* weight = piece.weight + group.weight_offset(index);
        group.pack(cpu, {weight, group.depth(), group.inputs, group.taps, group.taps, 1}, piece.first,
                   piece.count / convolution.groups, group.matrix(allocator));
    }
}

inline void pack_bias(const Cpu& /*cpu*/, const Convolution& convolution, const Shape& input, const float* bias,
                      void* packed) {
    const Group group(convolution, input);
    BumpAllocator allocator(packed);
    for (Index index = 0; index < convolution.groups; ++index) {
        pack_bias(bias == nullptr ? nullptr : bias + index * group.outputs, group.matrix(allocator));
    }
}

inline Im2col im2col_of_input(const Convolution& convolution, const Tensor<const float>& input, Index first,
                              Index count) {
    return {{input, first, count}, {convolution.rows}, {convolution.columns}};
}

template <class Lazy = void>
void forward(const Convolution& convolution, const Forward<Cpu>& call) {
    const Group group(convolution, call.input.shape);
    BumpAllocator allocator(call.packed);
    for (Index index = 0; index < convolution.groups; ++index) {
        group.gemm_function()(*call.device,
                              im2col_of_input(convolution, call.input, index * group.inputs, group.inputs),
                              group.matrix(allocator), convolution.epilogue,
                              {call.output, index * group.outputs, group.outputs, call.output_gaps}, call.workspace);
    }
    clear_padding(*call.device, call.output, call.output_gaps);
}

/// The input's gradient is the output's, convolved with the weights transposed and their taps reversed.
template <class Lazy = void>
void write_input_gradient(const Convolution& convolution, const Backward<Cpu>& call, Index index) {
    const Group group(convolution, call.input.shape);
    BumpAllocator allocator(call.workspace);
    const PackedMatrix matrix = group.transposed().matrix(allocator);
    const float* last_tap = call.parameters[0] + group.weight_offset(index) + group.taps - 1;
    group.pack(*call.device, {last_tap, group.taps, group.outputs, group.depth(), group.taps, -1}, 0, group.inputs,
               matrix);
    pack_bias(nullptr, matrix);
    const Im2col im2col{{call.output_gradient, index * group.outputs, group.outputs},
                        Im2colAxis::transposed(convolution.rows),
                        Im2colAxis::transposed(convolution.columns)};
    group.gemm_function()(*call.device, im2col, matrix, {}, {call.input_gradient, index * group.inputs, group.inputs},
                          allocator.take(0));
}

template <class Lazy = void>
void backward(const Convolution& convolution, const Backward<Cpu>& call) {
    const Group group(convolution, call.input.shape);
    const auto add_weight_gradient = group.uses_winograd ? winograd::FilterGradient<>::run : WeightGradient<>::run;
    for (Index index = 0; index < convolution.groups; ++index) {
        if (call.parameter_gradients[0] != nullptr) {
            add_weight_gradient(
                *call.device, im2col_of_input(convolution, call.input, index * group.inputs, group.inputs),
                {call.output_gradient, index * group.outputs, group.outputs},
                call.parameter_gradients[0] + group.weight_offset(index),
                convolution.bias ? call.parameter_gradients[1] + index * group.outputs : nullptr, call.workspace);
        }
        if (call.input_gradient.data != nullptr) {
            write_input_gradient(convolution, call, index);
        }
    }
    clear_padding(*call.device, call.input_gradient);
}

}  // namespace runeline::detail
