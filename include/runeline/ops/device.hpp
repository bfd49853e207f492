// What a device must provide, and the base of one that wraps another.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <utility>

#include "runeline/memory/source.hpp"
#include "runeline/ops/context.hpp"

namespace runeline {

/// A copyable handle to whatever runs kernels, such as a thread pool or a stream. Its members move bytes:
///
/// - `Space` marks views of its memory, and is `Host` if the host may read them. `space()` gives one.
/// - `memory()` allocates there.
/// - `upload(target, source, bytes)` copies from the host, and `download` to it once all earlier work is done.
/// - `clear(target, bytes)` writes zeros, and `synchronize()` waits for all earlier work.
///
/// For each descriptor `Op` of `runeline::ops` that it runs, it has these functions in its own namespace. Only
/// `forward` is needed, and a network may name only the operations that have it:
///
///     void forward(const Op&, const ops::Forward<Device>&)
///     void backward(const Op&, const ops::Backward<Device>&)
///     ops::Requirements requirements(const Device&, const Op&, const ops::Geometry&)
///     void pack(const Device&, const Op&, const Shape& input, std::span<float* const> parameters, void* packed)
///     ops::Capabilities capabilities(const Device&, const Op&)
///
/// These are optional too. Without them, the library goes through the members above, and makes no row bands:
///
///     void import_batch(const Device&, const View<const float, AnySpace>& nchw, const Tensor<float, Space>& nhwc)
///     void clear_padding(const Device&, const Tensor<float, Space>&)
///     void copy_floats(const Device&, float* target, const float* source, Index count)
///     ops::BandRule band_rule(const Device&)
template <class Device>
concept ComputeDevice = std::copy_constructible<Device> && requires(Device device, void* data, std::size_t bytes) {
    typename Device::Space;
    { device.memory() } -> std::same_as<MemorySource>;
    device.upload(data, data, bytes);
    device.download(data, data, bytes);
    device.clear(data, bytes);
    device.synchronize();
    { device.space() } -> std::same_as<typename Device::Space>;
};

/// The base of a device that is `Inner` but for the operations that it has a `forward` of its own for. It takes such an
/// operation over whole: `Inner`'s `requirements`, `pack`, `capabilities` and `backward` no longer apply to it.
template <ComputeDevice Inner>
class DeviceAdaptor : public Inner {
public:
    using Wrapped = Inner;

    DeviceAdaptor() = default;
    explicit DeviceAdaptor(Inner inner) : Inner(std::move(inner)) {}
};

namespace ops {

/// The sizes of one call of an operation.
struct Geometry {
    /// The shape of the first input.
    Shape input;
    Shape output;
    bool training = false;
    /// The type of the first input's elements.
    DataType input_type = DataType::float32;
    /// The values of the program's `SizeTable`. Null where only `Requirements::packed` is asked for.
    const Index* sizes = nullptr;
};

/// The bytes that a kernel needs beside its tensors. None may shrink as an extent grows.
struct Requirements {
    /// The parameters as `pack` rearranges them. It depends on the channels alone. If it is not 0, a model keeps only
    /// the packed copy.
    std::size_t packed = 0;
    /// What the forward pass of training keeps for the backward pass.
    std::size_t saved = 0;
    std::size_t forward_workspace = 0;
    std::size_t backward_workspace = 0;
};

/// What the inference passes may ask of a kernel beyond the plain operation.
struct Capabilities {
    /// It applies its descriptor's `epilogue`.
    bool epilogue = false;
    /// It writes an output with `Gaps`, and a concatenation passes over inputs that have no data.
    bool output_gaps = false;
    /// It may be run on a few rows at a time.
    bool row_bands = false;
    /// It packs filters as its descriptor's `weight_type`.
    bool half_weights = false;
    /// It applies its descriptor's `pool`.
    bool pooling = false;
    /// The type to which it would round the operands of its products. The precision pass puts it into the descriptor.
    DataType operand_type = DataType::float32;
    /// A type that it reads and writes in inference, in any mix with floats.
    DataType value_type = DataType::float32;
};

/// How a device wants a tensor cut into row bands: none smaller than `least_bytes`, and about `most_bands` at most.
struct BandRule {
    bool allowed = false;
    std::size_t least_bytes = 0;
    std::size_t most_bands = SIZE_MAX;
    /// Whether bands are only for a call that cannot keep to a memory limit without them. Packing must then be the same
    /// with and without.
    bool only_under_limit = false;
};

}  // namespace ops

namespace detail {

/// The base of the library's devices, so that argument-dependent lookup finds their kernels in any order of includes.
struct DeviceBase {};

/// What the kernels of all the library's own devices can do.
inline constexpr Capabilities common_capabilities{true, true, true, true};

template <class Device>
concept WrapsDevice = requires {
    typename Device::Wrapped;
};

template <class Device>
struct Innermost {
    using Type = Device;
};

template <WrapsDevice Device>
struct Innermost<Device> : Innermost<typename Device::Wrapped> {};

/// The device under all of its adaptors.
template <class Device>
using InnermostDevice = typename Innermost<Device>::Type;

/// A loss's context as the device under all adaptors sees it.
template <class Device>
LossContext<InnermostDevice<Device>> on_innermost(const LossContext<Device>& context) {
    return rebind<InnermostDevice<Device>>(context, context.device);
}

}  // namespace detail
}  // namespace runeline
