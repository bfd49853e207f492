// What the inference passes may ask of the Cuda device's kernels.
#pragma once

#include "runeline/cuda/device.cuh"
#include "runeline/ops/detail/descriptor.hpp"

namespace runeline::detail::gpu {

/// The operations whose kernels read and write 16-bit values on both engines.
inline constexpr OperationSet typed_everywhere = set_of<Convolution, Recurrence, Activation, Addition, Unfolding>;

/// With those that the cuDNN engine hands over in floats.
inline constexpr OperationSet typed_in_own_kernels =
    typed_everywhere | set_of<DepthwiseConvolution, Pooling, Normalization>;

template <class Engine, class Chosen>
Capabilities capabilities(const Cuda<Engine>& device, const Chosen& /*descriptor*/) {
    constexpr OperationSet typed = std::is_same_v<Engine, OwnKernels> ? typed_in_own_kernels : typed_everywhere;
    Capabilities result = common_capabilities;
    result.pooling = true;
    result.operand_type = storage_type_of(device.precision());
    result.value_type = (typed & set_of<Chosen>) != 0 ? result.operand_type : DataType::float32;
    return result;
}

}  // namespace runeline::detail::gpu
