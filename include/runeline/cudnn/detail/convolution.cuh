// Convolutions through cuDNN, and linear layers through cuBLAS.
//
// Nothing is searched, timed or cached per shape. Each pass takes the first of a fixed list of algorithms that fits the
// workspace which the plan reserved, and the library's own kernel if none does. All of them are deterministic.
#pragma once

#include <concepts>
#include <initializer_list>
#include <optional>

#include "runeline/cuda/detail/conv/convolution.cuh"
#include "runeline/cudnn/detail/linear.cuh"

namespace runeline::detail::gpu {

struct CudnnConvolutionPolicy {
    /// Workspace for cuDNN's tables, beside its copies of the tensors.
    static constexpr std::size_t table_bytes = std::size_t{1} << 20U;
};

/// Room for cuDNN to copy all three tensors into another layout, which is what its workspace is mostly for.
inline std::size_t cudnn_workspace_bytes(const Convolution& convolution, const Shape& input, const Shape& output) {
    return CudnnConvolutionPolicy::table_bytes +
           operand_bytes(convolution, input.elements() + output.elements() + filter_elements(convolution, input.c));
}

/// In the backward pass the filters, or their gradient, lie before cuDNN's workspace.
inline std::size_t filter_bytes(const Convolution& convolution, const Shape& input) {
    return operand_bytes(convolution, filter_elements(convolution, input.c));
}

/// One convolution described to cuDNN. Each pass returns false, and counts a fallback, if cuDNN cannot run it.
class CudnnConvolution {
public:
    static bool describes(const Convolution& convolution, const Shape& input, const Shape& output) {
        return pads_evenly(convolution.rows, convolution.columns) && cudnn_takes(input) && cudnn_takes(output);
    }

    CudnnConvolution(const Cuda<Cudnn>& device, const Convolution& convolution, const Shape& input, const Shape& output)
        : vendor_(device), room_(cudnn_workspace_bytes(convolution, input, output)) {
        with_.set_tensors(input, output, convolution.operand_type);
        with_.set(convolution, input.c, device.precision());
    }

    [[nodiscard]] bool forward(const ConvolutionOperands& call) const {
        const auto algorithm = first_that_fits(
            {CUDNN_CONVOLUTION_FWD_ALGO_IMPLICIT_PRECOMP_GEMM, CUDNN_CONVOLUTION_FWD_ALGO_IMPLICIT_GEMM},
            [&](cudnnConvolutionFwdAlgo_t tried, std::size_t* bytes) {
                return api_.forward_bytes(vendor_.cudnn, with_.input(), with_.filters(), with_.convolution(),
                                          with_.output(), tried, bytes);
            });
        return algorithm && ran(api_.convolve(vendor_.cudnn, &vendor_.one, with_.input(), call.input.data,
                                              with_.filters(), call.filters, with_.convolution(), *algorithm,
                                              call.workspace, room_, &vendor_.zero, with_.output(), call.output.data));
    }

    [[nodiscard]] bool input_gradient(const GradientOperands& call, const float* filters, void* workspace) const {
        const auto algorithm = first_that_fits(
            {CUDNN_CONVOLUTION_BWD_DATA_ALGO_1}, [&](cudnnConvolutionBwdDataAlgo_t tried, std::size_t* bytes) {
                return api_.input_gradient_bytes(vendor_.cudnn, with_.filters(), with_.output(), with_.convolution(),
                                                 with_.input(), tried, bytes);
            });
        return algorithm &&
               ran(api_.input_gradient(vendor_.cudnn, &vendor_.one, with_.filters(), filters, with_.output(),
                                       call.output_gradient.data, with_.convolution(), *algorithm, workspace, room_,
                                       &vendor_.zero, with_.input(), call.input_gradient.data));
    }

    [[nodiscard]] bool filter_gradient(const GradientOperands& call, float* gradient, void* workspace) const {
        const auto algorithm = first_that_fits(
            {CUDNN_CONVOLUTION_BWD_FILTER_ALGO_1}, [&](cudnnConvolutionBwdFilterAlgo_t tried, std::size_t* bytes) {
                return api_.filter_gradient_bytes(vendor_.cudnn, with_.input(), with_.output(), with_.convolution(),
                                                  with_.filters(), tried, bytes);
            });
        return algorithm &&
               ran(api_.filter_gradient(vendor_.cudnn, &vendor_.one, with_.input(), call.input.data, with_.output(),
                                        call.output_gradient.data, with_.convolution(), *algorithm, workspace, room_,
                                        &vendor_.zero, with_.filters(), gradient));
    }

private:
    template <class Algorithm, class AskBytes>
    [[nodiscard]] std::optional<Algorithm> first_that_fits(std::initializer_list<Algorithm> algorithms,
                                                           const AskBytes& ask_bytes) const {
        FallbackCounter::Cause cause = &CudnnFallbacks::declined;
        for (const Algorithm algorithm : algorithms) {
            std::size_t bytes = 0;
            if (const cudnnStatus_t status = ask_bytes(algorithm, &bytes); !is_declined(status)) {
                api_.check(status, "choosing a convolution's algorithm");
                if (bytes <= room_) {
                    return algorithm;
                }
                cause = &CudnnFallbacks::over_workspace;
            }
        }
        vendor_.fallbacks.add(cause);
        return std::nullopt;
    }

    [[nodiscard]] bool ran(cudnnStatus_t status) const { return vendor_.ran(status, "running a convolution"); }

    VendorCall vendor_;
    const VendorLibraries& api_ = vendor_.api;
    const Descriptors& with_ = vendor_.descriptors;
    std::size_t room_;
};

/// A band at the top or bottom has padding on one side only, which cuDNN cannot describe.
template <std::same_as<Cudnn> Engine>
BandRule band_rule(const Cuda<Engine>& /*device*/) {
    return {};
}

/// cuBLAS writes floats, and cuDNN the type of its operands.
inline DataType vendor_sums_type(const Convolution& convolution) {
    return convolution.linear ? DataType::float32 : convolution.operand_type;
}

/// The room for sums that may not fit the output's shape or type. Otherwise they go straight there, and it is 0.
inline std::size_t vendor_sums_bytes(const Convolution& convolution, const Shape& sums) {
    const bool apart = convolution.pools || convolution.rounds_operands();
    return apart ? aligned_size(to_size(sums.elements()) * bytes_of(vendor_sums_type(convolution))) : 0;
}

template <std::same_as<Cudnn> Engine>
std::size_t convolution_workspace(const Cuda<Engine>& device, const Convolution& convolution,
                                  const Geometry& geometry) {
    const Shape sums = convolution.sums_shape(geometry.input);
    const std::size_t library =
        convolution.linear ? CublasPolicy::workspace_bytes
                           : cudnn_workspace_bytes(convolution, operand_shape(convolution, geometry.input), sums);
    return (std::max)(convolution_workspace<OwnKernels>(device, convolution, geometry),
                      rounded_copy_bytes(convolution, geometry.input, geometry.input_type) +
                          vendor_sums_bytes(convolution, sums) + library);
}

template <std::same_as<Cudnn> Engine>
std::size_t gradient_workspace(const Cuda<Engine>& device, const Convolution& convolution, const Geometry& geometry) {
    const std::size_t library = convolution.linear
                                    ? CublasPolicy::workspace_bytes
                                    : filter_bytes(convolution, geometry.input) +
                                          cudnn_workspace_bytes(convolution, geometry.input, geometry.output);
    return (std::max)(gradient_workspace<OwnKernels>(device, convolution, geometry),
                      convolution.rounds_operands() ? 0 : library);
}

/// Whether cuDNN or cuBLAS may be handed a pass. Counts a fallback if not.
inline bool vendor_convolves(const Cuda<Cudnn>& device, const Convolution& convolution, const Shape& input,
                             const Shape& output) {
    return VendorCall::may_run(device, input,
                               convolution.linear || CudnnConvolution::describes(convolution, input, output));
}

/// After cuDNN or cuBLAS, one kernel pools, adds the bias, activates and clears the padding. False if they decline.
template <class Engine>
bool convolve_through_vendor(const Cuda<Engine>& device, const Convolution& convolution,
                             const ConvolutionOperands& call) {
    ConvolutionOperands raw = call;
    raw.input = as_operand(device, convolution, call.input, raw.workspace, call.output.overflow);
    const Shape sums = convolution.sums_shape(call.input.shape);
    const std::size_t apart = vendor_sums_bytes(convolution, sums);
    raw.output = OutTensor{apart == 0 ? call.output.data : static_cast<float*>(raw.workspace), sums};
    raw.workspace = rest_of(raw.workspace, apart);
    if (!(convolution.linear ? multiply_by_weights(VendorCall(device), convolution, raw)
                             : CudnnConvolution(device, convolution, raw.input.shape, sums).forward(raw))) {
        return false;
    }
    if (apart == 0 && call.bias == nullptr && convolution.epilogue.does_nothing()) {
        clear_padding(device, call.output);
    } else {
        write_pixels(
            device, call.output,
            FinishedSums{
                {convolution, call}, {raw.output.data, vendor_sums_type(convolution)}, sums, 1, call.output.overflow});
    }
    return true;
}

/// An output that is part of a larger tensor is left to the own kernels.
template <std::same_as<Cudnn> Engine>
void convolve(const Cuda<Engine>& device, const Convolution& convolution, const ConvolutionOperands& call) {
    const Shape input = operand_shape(convolution, call.input.shape);
    if (!VendorCall::may_run(device, input, !call.gaps.any()) ||
        !vendor_convolves(device, convolution, input, convolution.sums_shape(input)) ||
        !convolve_through_vendor(device, convolution, call)) {
        convolve<OwnKernels>(device, convolution, call);
    }
}

/// cuDNN would round a gradient to the type of its operands, so both gradients in 16 bits are left to the own kernels.
template <std::same_as<Cudnn> Engine>
void write_input_gradient(const Cuda<Engine>& device, const Convolution& convolution, const GradientOperands& call) {
    const Shape& input = call.input.shape;
    const Shape& output = call.output_gradient.shape;
    const bool handed_over = !convolution.rounds_operands() && vendor_convolves(device, convolution, input, output);
    if (handed_over && convolution.linear && multiply_for_input(VendorCall(device), convolution, call)) {
        return;
    }
    if (handed_over && !convolution.linear) {
        auto* filters = static_cast<float*>(call.workspace);
        transpose(device,
                  {call.weight, filters, convolution.channels, input.c / convolution.groups, convolution.taps()});
        void* rest = static_cast<std::byte*>(call.workspace) + filter_bytes(convolution, input);
        if (CudnnConvolution(device, convolution, input, output).input_gradient(call, filters, rest)) {
            clear_padding(device, call.input_gradient);
            return;
        }
    }
    if (input.pixels() > 0) {
        write_input_gradient<OwnKernels>(device, convolution, call);
    }
}

template <std::same_as<Cudnn> Engine>
void add_weight_gradient(const Cuda<Engine>& device, const Convolution& convolution, const GradientOperands& call) {
    const Shape& input = call.input.shape;
    const Shape& output = call.output_gradient.shape;
    const bool handed_over = !convolution.rounds_operands() && vendor_convolves(device, convolution, input, output);
    if (handed_over && convolution.linear && multiply_for_weights(VendorCall(device), convolution, call)) {
        return;
    }
    if (handed_over && !convolution.linear) {
        auto* gradient = static_cast<float*>(call.workspace);
        void* rest = static_cast<std::byte*>(call.workspace) + filter_bytes(convolution, input);
        if (CudnnConvolution(device, convolution, input, output).filter_gradient(call, gradient, rest)) {
            transpose(device, {gradient, call.weight_gradient, convolution.channels, convolution.taps(),
                               input.c / convolution.groups, true});
            return;
        }
    }
    add_weight_gradient<OwnKernels>(device, convolution, call);
}

}  // namespace runeline::detail::gpu
