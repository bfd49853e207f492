// The activations that are cheap enough for a kernel to apply while its sums are still in registers.
#pragma once

#include <limits>
#include <optional>

#include "runeline/cpu/detail/simd/vector.hpp"
#include "runeline/ops/elementwise.hpp"

namespace runeline::detail {

struct Clamp {
    float low = -std::numeric_limits<float>::infinity();
    float high = std::numeric_limits<float>::infinity();

    /// The clamp that does all that `activation` does, if there is one.
    static std::optional<Clamp> of(const Activation& activation) {
        if (activation.rescales()) {
            return std::nullopt;
        }
        switch (activation.function) {
        case Function::identity:
            return Clamp{};
        case Function::relu:
            return Clamp{0};
        case Function::relu6:
            return Clamp{0, 6};
        default:
            return std::nullopt;
        }
    }

    /// NaN stays NaN.
    template <class V>
    [[nodiscard]] RUNELINE_INLINE V operator()(const V& value) const {
        return minimum(V(high), maximum(V(low), value));
    }
};

}  // namespace runeline::detail
