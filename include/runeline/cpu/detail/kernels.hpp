// The Cpu device's kernels for every operation.
//
// They are templates over an unused `Lazy`, so that a file instantiates only those that it calls.
#pragma once

#include "runeline/cpu/detail/conv/convolution.hpp"
#include "runeline/cpu/detail/conv/depthwise.hpp"
#include "runeline/cpu/detail/gemm/strided_gemm.hpp"
#include "runeline/cpu/detail/integer/convolution.hpp"
#include "runeline/cpu/detail/integer/joining.hpp"
#include "runeline/cpu/detail/integer/pooling.hpp"
#include "runeline/cpu/detail/integer/recurrence.hpp"
#include "runeline/cpu/detail/ops/activation.hpp"
#include "runeline/cpu/detail/ops/dropout.hpp"
#include "runeline/cpu/detail/ops/elementwise.hpp"
#include "runeline/cpu/detail/ops/elementwise_gradient.hpp"
#include "runeline/cpu/detail/ops/gating.hpp"
#include "runeline/cpu/detail/ops/layer_normalization.hpp"
#include "runeline/cpu/detail/ops/layout.hpp"
#include "runeline/cpu/detail/ops/normalization.hpp"
#include "runeline/cpu/detail/ops/pooling.hpp"
#include "runeline/cpu/detail/ops/primitives.hpp"
#include "runeline/cpu/detail/ops/reduction.hpp"
#include "runeline/cpu/detail/ops/resample.hpp"
#include "runeline/cpu/detail/ops/softmax.hpp"
#include "runeline/cpu/detail/rnn/recurrence.hpp"
#include "runeline/cpu/detail/rnn/recurrence_gradient.hpp"
#include "runeline/ops/detail/composed/kernels.hpp"

namespace runeline::detail {

template <class Descriptor>
Capabilities capabilities(const Cpu& /*cpu*/, const Descriptor& /*descriptor*/) {
    return common_capabilities;
}

}  // namespace runeline::detail
