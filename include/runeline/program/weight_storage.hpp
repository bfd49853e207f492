// The precision in which a model keeps its weights.
#pragma once

namespace runeline {

/// How a model keeps its weights. Arithmetic is always done in float.
enum class WeightStorage {
    full,
    /// Halves the filters of convolutions and linear layers, and rounds them to about three digits. Biases, depthwise
    /// filters and recurrent layers stay in float.
    half
};

}  // namespace runeline
