// The GEMMs of linear and recurrent layers, through cuBLAS. It reads a row-major matrix as its transpose.
#pragma once

#include "runeline/cuda/detail/conv/gradients.cuh"
#include "runeline/cudnn/device.cuh"

namespace runeline::detail::gpu {

struct CublasPolicy {
    /// cuBLAS's manual recommends this for cards before Hopper. With less than it wants, it takes another algorithm.
    static constexpr std::size_t workspace_bytes = std::size_t{4} << 20U;
};

/// One group's part of a linear layer's tensors.
struct LinearGroup {
    LinearGroup(const Convolution& linear, const Shape& input)
        : rows(narrow(input.pixels())),
          input_pitch(narrow(input.c)),
          output_pitch(narrow(linear.channels)),
          inputs(narrow(input.c / linear.groups)),
          outputs(narrow(linear.channels / linear.groups)) {}

    [[nodiscard]] Index first_weight(Index group) const { return group * inputs * outputs; }

    int rows;
    int input_pitch;
    int output_pitch;
    int inputs;
    int outputs;
};

inline void set_blas_workspace(const VendorCall& vendor, void* workspace) {
    vendor.api.check(vendor.api.set_blas_workspace(vendor.cublas, workspace, CublasPolicy::workspace_bytes),
                     "taking its workspace");
}

/// Runs `multiply(group)`, which returns cuBLAS's status, for each group. False if cuBLAS declines the first. Declining
/// a later one is an error, since the own kernel would add the earlier groups' gradients again.
template <class Multiply>
bool multiply_groups(const VendorCall& vendor, const Convolution& linear, void* workspace, const char* doing,
                     const Multiply& multiply) {
    set_blas_workspace(vendor, workspace);
    if (!vendor.ran(multiply(0), doing)) {
        return false;
    }
    for (Index group = 1; group < linear.groups; ++group) {
        vendor.api.check(multiply(group), doing);
    }
    return true;
}

/// The input has the type of the operands, and the output holds floats. The layer has one group.
inline bool multiply_by_weights(const VendorCall& vendor, const Convolution& linear, const ConvolutionOperands& call) {
    const LinearGroup part(linear, call.input.shape);
    const cudaDataType type = linear.operand_type == DataType::float16 ? CUDA_R_16F : CUDA_R_16BF;
    set_blas_workspace(vendor, call.workspace);
    const cublasStatus_t status =
        linear.rounds_operands()
            ? vendor.api.multiply_mixed(vendor.cublas, CUBLAS_OP_T, CUBLAS_OP_N, part.outputs, part.rows, part.inputs,
                                        &vendor.one, call.filters, type, part.inputs, call.input.data, type,
                                        part.inputs, &vendor.zero, call.output.data, CUDA_R_32F, part.outputs)
            : vendor.api.multiply(vendor.cublas, CUBLAS_OP_T, CUBLAS_OP_N, part.outputs, part.rows, part.inputs,
                                  &vendor.one, static_cast<const float*>(call.filters), part.inputs, call.input.data,
                                  part.inputs, &vendor.zero, call.output.data, part.outputs);
    return vendor.ran(status, "running a linear layer");
}

inline bool multiply_for_input(const VendorCall& vendor, const Convolution& linear, const GradientOperands& call) {
    const LinearGroup part(linear, call.input.shape);
    return multiply_groups(vendor, linear, call.workspace, "finding a linear layer's input gradient", [&](Index group) {
        return vendor.api.multiply(vendor.cublas, CUBLAS_OP_N, CUBLAS_OP_N, part.inputs, part.rows, part.outputs,
                                   &vendor.one, call.weight + part.first_weight(group), part.inputs,
                                   call.output_gradient.data + group * part.outputs, part.output_pitch, &vendor.zero,
                                   call.input_gradient.data + group * part.inputs, part.input_pitch);
    });
}

inline bool multiply_for_weights(const VendorCall& vendor, const Convolution& linear, const GradientOperands& call) {
    const LinearGroup part(linear, call.input.shape);
    return multiply_groups(
        vendor, linear, call.workspace, "finding a linear layer's weight gradient", [&](Index group) {
            return vendor.api.multiply(vendor.cublas, CUBLAS_OP_N, CUBLAS_OP_T, part.inputs, part.outputs, part.rows,
                                       &vendor.one, call.input.data + group * part.inputs, part.input_pitch,
                                       call.output_gradient.data + group * part.outputs, part.output_pitch, &vendor.one,
                                       call.weight_gradient + part.first_weight(group), part.inputs);
        });
}

}  // namespace runeline::detail::gpu
