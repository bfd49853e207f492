// The two gradients of a convolution, as implicit GEMMs. The cuDNN engine overloads the three functions at the end.
//
// Their operands are floats in memory. For bfloat16, each GEMM first rounds its own into the workspace.
#pragma once

#include "runeline/cuda/detail/conv/implicit_gemm.cuh"

namespace runeline::detail::gpu {

/// Writes im2col^T x output gradient, as [split][group][input][tap][output].
struct WeightGradientProblem {
    static constexpr bool runs_along_depth = false;

    const void* left_data;
    const void* right_data;
    Im2col left;
    /// The first group's columns of the gradient. The other groups' lie beside them.
    Matrix right;
    /// A group's channels without any padding.
    int inputs;
    int outputs;
    int taps;
    int groups;
    float* partials;

    [[nodiscard]] RUNELINE_DEVICE Index left_start(const GemmPart& part) const {
        return Index{part.group} * left.channels.value();
    }

    [[nodiscard]] RUNELINE_DEVICE Index right_start(const GemmPart& part) const {
        return Index{part.group} * right.columns;
    }

    template <int Width>
    RUNELINE_DEVICE void write(const GemmPart& part, int row, int column, const float* results, int /*pitch*/) const {
        if (const Division tap = left.channels.divide(row); tap.remainder < inputs) {
            const Index input = (Index{part.split} * groups + part.group) * inputs + tap.remainder;
            store(load<Width>(results), partials + (input * taps + tap.quotient) * outputs + column);
        }
    }
};

inline GemmShape weight_gradient_shape(const Convolution& convolution, const Shape& input, const Shape& output) {
    const GemmShape forward = implicit_gemm_shape(convolution, input, output);
    const bool aligned = forward.is_16_bit() || (forward.aligned && forward.columns % 4 == 0);
    return {forward.depth, forward.columns, forward.rows, forward.groups, aligned, forward.operand_type};
}

inline GemmPlan weight_gradient_plan(const Cuda<>& device, const GemmShape& shape) {
    return {shape, context_of(device).card.multiprocessors, shape.rows > GemmPolicy::SquareTile::rows};
}

/// The filters of the input's gradient, which are [group][input][tap][output].
inline std::size_t transposed_filter_bytes(const Convolution& convolution, const GemmShape& shape) {
    return operand_bytes(convolution, shape.groups * shape.columns * shape.depth);
}

/// The two GEMMs run one after the other, and share their workspace.
template <class Engine>
std::size_t gradient_workspace(const Cuda<Engine>& device, const Convolution& convolution, const Geometry& geometry) {
    const GemmShape inputs = implicit_gemm_shape(convolution, geometry.output, geometry.input);
    const GemmShape weights = weight_gradient_shape(convolution, geometry.input, geometry.output);
    return rounded_copy_bytes(convolution, geometry.output) +
           (std::max)(transposed_filter_bytes(convolution, inputs) + partials_bytes(device, inputs),
                      rounded_copy_bytes(convolution, geometry.input) +
                          float_bytes(weight_gradient_plan(device, weights).splits * weights.elements()));
}

template <class Engine>
void write_input_gradient(const Cuda<Engine>& device, const Convolution& convolution, const GradientOperands& call) {
    void* filters = call.workspace;
    const InTensor gradient = as_operand(device, convolution, call.output_gradient, filters);
    const GemmShape shape = implicit_gemm_shape(convolution, gradient.shape, call.input.shape);
    transpose(device, {call.weight, filters, convolution.groups, convolution.channels / convolution.groups,
                       shape.columns * convolution.taps(), false, 1, convolution.operand_type,
                       gradient.shape.c / convolution.groups});
    run_implicit_gemm(device,
                      {gradient.data,
                       Im2col::of_output(convolution, gradient, call.input_gradient),
                       filters,
                       shape,
                       call.input.shape,
                       {},
                       call.input_gradient},
                      rest_of(filters, transposed_filter_bytes(convolution, shape)));
}

/// The splits' sums are added in order, with no atomics, so a run gives the same bits every time.
template <class Engine>
void add_weight_gradient(const Cuda<Engine>& device, const Convolution& convolution, const GradientOperands& call) {
    const GemmShape shape = weight_gradient_shape(convolution, call.input.shape, call.output_gradient.shape);
    if (shape.depth == 0) {
        return;
    }
    void* workspace = call.workspace;
    const InTensor gradient = as_operand(device, convolution, call.output_gradient, workspace);
    const InTensor input = as_operand(device, convolution, call.input, workspace);
    const Index inputs = call.input.shape.c / shape.groups;
    const WeightGradientProblem problem{
        input.data,
        gradient.data,
        Im2col::of_input(convolution, input, gradient),
        {narrow(shape.depth), narrow(gradient.shape.c / shape.groups), narrow(gradient.shape.c)},
        narrow(inputs),
        narrow(shape.columns),
        narrow(convolution.taps()),
        narrow(shape.groups),
        static_cast<float*>(workspace)};
    const GemmPlan plan = weight_gradient_plan(device, shape);
    if (shape.is_16_bit()) {
        run_tensor_gemm<BFloat16>(device, problem, shape, plan);
    } else {
        run_float_gemm(device, problem, shape, plan);
    }
    transpose(device, {problem.partials, call.weight_gradient, shape.groups, inputs * convolution.taps(), shape.columns,
                       true, plan.splits});
}

}  // namespace runeline::detail::gpu
