// What a layer, a loss and a device's kernel are handed when they run.
#pragma once

#include <cstddef>
#include <span>

#include "runeline/core/random.hpp"
#include "runeline/core/tensor.hpp"
#include "runeline/ops/rules.hpp"

namespace runeline {

/// Sums an array in the device's memory over all processes that train together. Alone, it leaves the array as it is.
struct AllReduce {
    void (*sum)(void* communicator, double* values, Index count) = nullptr;
    void* communicator = nullptr;

    void operator()(double* values, Index count) const {
        if (sum != nullptr) {
            sum(communicator, values, count);
        }
    }
};

/// What both passes of a layer see. Every pointer is into the device's memory.
template <class Device>
struct LayerContext {
    Device* device = nullptr;
    Tensor<const float, typename Device::Space> input;
    /// In the order that the layer declared them. Only state that is not trainable may be written, and only in
    /// training.
    std::span<float* const> parameters;
    /// At least the bytes that the layer asked for. Its contents do not last from one pass to the next.
    void* workspace = nullptr;
    bool training = false;
    /// Differs by seed, step and layer, and is the same in both passes. Take `random.child(sample)` for each sample.
    RandomKey random;
    AllReduce all_reduce;
};

/// What a layer's forward pass is handed.
template <class Device>
struct ForwardContext : LayerContext<Device> {
    /// Write every pixel within the widths. After a user's layer, the library zeroes the padding.
    Tensor<float, typename Device::Space> output;
};

/// What a layer's backward pass is handed.
template <class Device>
struct BackwardContext : LayerContext<Device> {
    Tensor<const float, typename Device::Space> output;
    Tensor<const float, typename Device::Space> output_gradient;
    /// Overwrite it, unless its data is null, which means that nothing before this layer trains.
    Tensor<float, typename Device::Space> input_gradient;
    /// Add to these. Null for parameters that are not trainable.
    std::span<float* const> parameter_gradients;
};

/// What a loss is handed. Every pointer is into the device's memory.
template <class Device>
struct LossContext {
    Device* device = nullptr;
    /// The network's output.
    Tensor<const float, typename Device::Space> output;
    /// Write one per sample. Infinity means that the sample cannot be used, and goes with a zero gradient.
    float* losses = nullptr;
    /// Write `gradient_scale` times the gradient of each sample's loss, with zeros in the padding.
    Tensor<float, typename Device::Space> gradient;
    float gradient_scale = 1;
    void* workspace = nullptr;
};

namespace ops {

/// A `Tensor` whose element type is known only at run time.
struct AnyTensor {
    void* data = nullptr;
    DataType type = DataType::float32;
    Shape shape;
    const std::int32_t* widths = nullptr;
    const std::int32_t* host_widths = nullptr;

    /// `T` must be the element type, and `Space` the device's.
    template <class T, class Space = Host>
    [[nodiscard]] Tensor<T, Space> as() const {
        return {static_cast<T*>(data), shape, widths, host_widths};
    }
};

/// The floats that lie after each pixel, and after each sample, of a tensor that is written into a larger one.
struct Gaps {
    Index pixel = 0;
    Index sample = 0;

    /// The floats of all the gaps before a pixel. `pixel_number` counts through the whole batch.
    [[nodiscard]] RUNELINE_HOST_DEVICE constexpr Index before(Index pixel_number, Index sample_number) const {
        return pixel_number * pixel + sample_number * sample;
    }
    [[nodiscard]] constexpr bool any() const { return pixel != 0 || sample != 0; }
};

/// Where a kernel reports a value that is too large for fp16.
struct OverflowReport {
    /// In the device's memory. The first operation to overflow replaces its 0 by `mark`. Null if nothing is in fp16.
    std::uint32_t* first = nullptr;
    std::uint32_t mark = 0;
};

/// What a device's forward kernel is handed. The kernel must leave zeros in the output's padding.
template <class Device>
struct Forward : ForwardContext<Device> {
    /// All the inputs, of which `input` is the first. They hold floats unless the operation `reads_any_type`, or the
    /// kernel's `Capabilities` name a `value_type`.
    std::span<const AnyTensor> inputs;
    /// The type of the elements that `output` points to.
    DataType output_type = DataType::float32;
    /// None unless the kernel's `Capabilities` allow them.
    Gaps output_gaps;
    /// The output's pixels before it was cut into parts or bands. A device that chooses its order of summation by size
    /// chooses by this, so that cutting changes no bit.
    Index uncut_pixels = 0;
    /// The parameters as `pack` left them.
    void* packed = nullptr;
    /// Memory that lasts until the backward pass. Null in inference.
    void* saved = nullptr;
    /// The values of the program's `SizeTable`, on the host.
    const Index* sizes = nullptr;
    OverflowReport overflow = {};
};

/// What a device's backward kernel is handed. The kernel must leave zeros in the gradients' padding. A convolution or
/// a recurrent layer that is frozen has null `parameter_gradients`, and such a convolution no data in its `input`.
template <class Device>
struct Backward : BackwardContext<Device> {
    /// The gradients of all the inputs, of which `input_gradient` is the first. One that is not needed has no data.
    std::span<const AnyTensor> input_gradients;
    /// All the inputs, of which `input` is the first. They have no data unless the operation `backward_reads_input`.
    std::span<const AnyTensor> inputs;
    /// The values of the program's `SizeTable`, on the host.
    const Index* sizes = nullptr;
    /// What the forward pass saved. The backward pass may overwrite it.
    void* saved = nullptr;
};

}  // namespace ops

namespace detail {

template <class Space, class T, class OldSpace>
Tensor<T, Space> in_space(const Tensor<T, OldSpace>& tensor) {
    return {tensor.data, tensor.shape, tensor.widths, tensor.host_widths};
}

/// Each `rebind` gives the same call as another device type sees it.
template <class To, class From>
LayerContext<To> rebind(const LayerContext<From>& call, To* device) {
    return {device,          in_space<typename To::Space>(call.input),
            call.parameters, call.workspace,
            call.training,   call.random,
            call.all_reduce};
}

template <class To, class From>
Forward<To> rebind(const Forward<From>& call, To* device) {
    return {{rebind<To, From>(static_cast<const LayerContext<From>&>(call), device),
             in_space<typename To::Space>(call.output)},
            call.inputs,
            call.output_type,
            call.output_gaps,
            call.uncut_pixels,
            call.packed,
            call.saved,
            call.sizes,
            call.overflow};
}

template <class To, class From>
Backward<To> rebind(const Backward<From>& call, To* device) {
    using Space = typename To::Space;
    return {{rebind<To, From>(static_cast<const LayerContext<From>&>(call), device), in_space<Space>(call.output),
             in_space<Space>(call.output_gradient), in_space<Space>(call.input_gradient), call.parameter_gradients},
            call.input_gradients,
            call.inputs,
            call.sizes,
            call.saved};
}

template <class To, class From>
LossContext<To> rebind(const LossContext<From>& call, To* device) {
    using Space = typename To::Space;
    return {
        device,        in_space<Space>(call.output), call.losses, in_space<Space>(call.gradient), call.gradient_scale,
        call.workspace};
}

}  // namespace detail
}  // namespace runeline
