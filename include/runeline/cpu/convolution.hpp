// Convolution and linear layers on the Cpu device, one matrix product per group.
#pragma once

#include <algorithm>
#include <span>

#include "runeline/cpu/depthwise.hpp"
#include "runeline/cpu/weight_gradient.hpp"
#include "runeline/cpu/winograd/filter_gradient.hpp"

namespace runeline::detail {

/// The sizes of one group, and the choice between direct products and Winograd's.
struct Group {
    Group(const Convolution& convolution, const Shape& input)
        : inputs(input.c / convolution.groups),
          outputs(convolution.channels / convolution.groups),
          taps(convolution.taps()),
          scheme{convolution.rows.size},
          half(convolution.half),
          transforms(winograd::suits(convolution, input.c)) {}

    [[nodiscard]] Index depth() const { return taps * inputs; }
    [[nodiscard]] Index weight_offset(Index group) const { return group * outputs * depth(); }

    /// The group that takes an output's gradient to the input's.
    [[nodiscard]] Group transposed() const {
        Group result = *this;
        std::swap(result.inputs, result.outputs);
        return result;
    }

    [[nodiscard]] PackedMatrix matrix(Carver& carver) const {
        return {carver, (transforms ? scheme.points() : taps) * inputs, outputs, half};
    }

    [[nodiscard]] std::size_t matrix_bytes() const {
        Carver carver;
        static_cast<void>(matrix(carver));
        return carver.bytes();
    }

    [[nodiscard]] std::size_t product_bytes(const Cpu& cpu, const Shape& output) const {
        return transforms ? winograd::TileProduct::workspace_bytes(cpu, scheme, output, inputs)
                          : PatchProduct::workspace_bytes(cpu, output.pixels(), depth(), outputs, half);
    }

    [[nodiscard]] std::size_t weight_gradient_bytes(const Cpu& cpu, const Shape& output) const {
        return transforms ? winograd::FilterGradient::workspace_bytes(cpu, scheme, output, inputs)
                          : WeightGradient::workspace_bytes(cpu, output.pixels(), depth(), outputs);
    }

    void pack(const Cpu& cpu, const WeightLayout& weights, Index first, Index count, const PackedMatrix& target) const {
        if (transforms) {
            winograd::pack_points(cpu, scheme, weights, first, count, target);
        } else {
            pack_columns(cpu, weights, count, target, target.offset(0, first));
        }
    }

    [[nodiscard]] auto product() const { return transforms ? winograd::TileProduct::run : PatchProduct::run; }

    Index inputs;
    Index outputs;
    Index taps;
    winograd::Scheme scheme;
    bool half;
    bool transforms;
};

inline Requirements requirements(const Cpu& cpu, const Convolution& convolution, const Geometry& geometry) {
    if (convolution.is_depthwise(geometry.input.c)) {
        return Depthwise::needs(convolution, geometry);
    }
    const Group group(convolution, geometry.input);
    const Group transposed = group.transposed();
    const std::size_t for_input = transposed.matrix_bytes() + transposed.product_bytes(cpu, geometry.input);
    return {to_size(convolution.groups) * group.matrix_bytes(), 0, group.product_bytes(cpu, geometry.output),
            (std::max)(for_input, group.weight_gradient_bytes(cpu, geometry.output))};
}

inline void pack_filters(const Cpu& cpu, const Convolution& convolution, const Shape& input, const FilterPiece& piece,
                         void* packed) {
    if (convolution.is_depthwise(input.c)) {
        Depthwise::pack_taps(convolution, piece.weight, false, static_cast<float*>(packed));
        return;
    }
    const Group group(convolution, input);
    Carver carver(packed);
    for (Index index = 0; index < convolution.groups; ++index) {
        const float* weight = piece.weight + group.weight_offset(index);
        group.pack(cpu, {weight, group.depth(), group.inputs, group.taps, group.taps, 1}, piece.first,
                   piece.count / convolution.groups, group.matrix(carver));
    }
}

inline void pack_bias(const Cpu& /*cpu*/, const Convolution& convolution, const Shape& input, const float* bias,
                      void* packed) {
    if (convolution.is_depthwise(input.c)) {
        Depthwise::pack_bias(convolution, bias, static_cast<float*>(packed));
        return;
    }
    const Group group(convolution, input);
    Carver carver(packed);
    for (Index index = 0; index < convolution.groups; ++index) {
        pack_bias(bias == nullptr ? nullptr : bias + index * group.outputs, group.matrix(carver));
    }
}

inline Patches input_patches(const Convolution& convolution, const Tensor<const float>& input, Index first,
                             Index count) {
    return {{input, first, count}, {convolution.rows}, {convolution.columns}};
}

inline void forward(const Convolution& convolution, const Forward<Cpu>& call) {
    if (convolution.is_depthwise(call.input.shape.c)) {
        Depthwise::convolve(*call.device, convolution, input_patches(convolution, call.input, 0, call.input.shape.c),
                            static_cast<const float*>(call.packed), call.output);
        return;
    }
    const Group group(convolution, call.input.shape);
    Carver carver(call.packed);
    for (Index index = 0; index < convolution.groups; ++index) {
        group.product()(*call.device, input_patches(convolution, call.input, index * group.inputs, group.inputs),
                        group.matrix(carver), convolution.epilogue,
                        {call.output, index * group.outputs, group.outputs, call.output_gaps}, call.workspace);
    }
    clear_padding(*call.device, call.output, call.output_gaps);
}

/// The output's gradient, convolved with the weights transposed and their taps reversed.
inline void write_input_gradient(const Convolution& convolution, const Backward<Cpu>& call, Index index) {
    const Group group(convolution, call.input.shape);
    Carver carver(call.workspace);
    const PackedMatrix matrix = group.transposed().matrix(carver);
    const float* last_tap = call.parameters[0] + group.weight_offset(index) + group.taps - 1;
    group.pack(*call.device, {last_tap, group.taps, group.outputs, group.depth(), group.taps, -1}, 0, group.inputs,
               matrix);
    pack_bias(nullptr, matrix);
    const Patches patches{{call.output_gradient, index * group.outputs, group.outputs},
                          PatchAxis::transposed(convolution.rows),
                          PatchAxis::transposed(convolution.columns)};
    group.product()(*call.device, patches, matrix, {}, {call.input_gradient, index * group.inputs, group.inputs},
                    carver.take(0));
}

inline void backward(const Convolution& convolution, const Backward<Cpu>& call) {
    if (convolution.is_depthwise(call.input.shape.c)) {
        Depthwise::backward(convolution, call);
        return;
    }
    const Group group(convolution, call.input.shape);
    const auto add_weight_gradient = group.transforms ? winograd::FilterGradient::run : WeightGradient::run;
    for (Index index = 0; index < convolution.groups; ++index) {
        add_weight_gradient(*call.device, input_patches(convolution, call.input, index * group.inputs, group.inputs),
                            {call.output_gradient, index * group.outputs, group.outputs},
                            call.parameter_gradients[0] + group.weight_offset(index),
                            convolution.bias ? call.parameter_gradients[1] + index * group.outputs : nullptr,
                            call.workspace);
        if (call.input_gradient.data != nullptr) {
            write_input_gradient(convolution, call, index);
        }
    }
    clear_padding(*call.device, call.input_gradient);
}

}  // namespace runeline::detail
