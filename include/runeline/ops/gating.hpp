// The gated linear unit, in which one half of the channels gates the other.
#pragma once

#include <string_view>

#include "runeline/ops/rules.hpp"

namespace runeline::ops {

/// The first half of each pixel's channels times the sigmoid of the second half.
struct GatedLinearUnit {
    static constexpr std::string_view type = "glu";

    static constexpr Traits traits() { return {.backward_reads_input = true}; }

    template <class Visitor>
    void fields(Visitor&& /*visit*/) {}
};

inline void check_shapes(const GatedLinearUnit& /*unit*/, const InputShapes& inputs) {
    require(inputs[0].c % 2 == 0, "Glu needs an even number of channels, got ", inputs[0].c);
}

RUNELINE_COLD inline void check(const GatedLinearUnit& unit, InputTypes inputs) {
    if (inputs[0].fixed_channels) {
        check_shapes(unit, {std::span(&inputs[0].shape, 1)});
    }
}

inline Shape output_shape(const GatedLinearUnit& /*unit*/, const InputShapes& inputs) {
    const Shape& input = inputs[0];
    return {input.n, input.c / 2, input.h, input.w};
}

}  // namespace runeline::ops
