// The two ends of squeeze-and-excitation: a pool over all of a sample, and a factor for each of its channels.
#pragma once

#include "runeline/ops/rules.hpp"

namespace runeline::ops {

/// The mean or the maximum of each channel, as a vector. The first maximum takes the gradient. No pixels give 0.
struct GlobalPooling {
    static constexpr std::string_view type = "global_pooling";

    bool average = true;

    static constexpr Traits traits() { return {}; }

    template <class Visitor>
    void fields(Visitor&& visit) {
        visit("average", average);
    }
};

inline Shape output_shape(const GlobalPooling& /*pooling*/, const InputShapes& inputs) {
    return {inputs[0].n, inputs[0].c, 1, 1};
}

inline Kind output_kind(const GlobalPooling& /*pooling*/, Kind /*input*/) {
    return Kind::vector;
}

/// Multiplies each pixel of the first input by the second, which is a vector.
struct ChannelScaling {
    static constexpr std::string_view type = "scale_channels";

    static constexpr Traits traits() { return {.inputs = 2, .in_place = true, .backward_reads_input = true}; }

    template <class Visitor>
    void fields(Visitor&& /*visit*/) {}
};

inline void check_shapes(const ChannelScaling& /*scaling*/, const InputShapes& inputs) {
    require(inputs[1] == Shape{inputs[0].n, inputs[0].c, 1, 1}, "it needs a factor for each channel of each sample");
}

}  // namespace runeline::ops
