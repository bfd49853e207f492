// The arithmetic that a GPU multiplies in. It needs no CUDA header.
#pragma once

#include "runeline/core/data_type.hpp"

namespace runeline {

/// What the operands of convolutions, products and recurrent layers are rounded to. Sums are always floats.
enum class Precision {
    /// Float throughout, on the multiply-add units.
    full,
    /// Ten bits of mantissa, on tensor cores. Weights and activations stay floats in memory.
    tf32,
    /// Halves, on tensor cores and in memory, for inference only. A call waits for the GPU, and throws `Overflow` if a
    /// value was past 65,504.
    fp16,
    /// Bfloat16, on tensor cores, and in inference in memory too. Training keeps its weights and activations as floats.
    bf16
};

namespace detail {

/// The 16-bit type of a precision, or float.
constexpr DataType storage_type_of(Precision precision) {
    if (precision == Precision::fp16) {
        return DataType::float16;
    }
    return precision == Precision::bf16 ? DataType::bfloat16 : DataType::float32;
}

}  // namespace detail
}  // namespace runeline
