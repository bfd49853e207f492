// Upsampling and its gradient. Each sample ends at its own width.
#pragma once

#include "runeline/ops/detail/composed/primitives.hpp"
#include "runeline/ops/upsampling.hpp"

namespace runeline::detail {

struct Upsampled {
    Upsampling upsampling;
    HeldTensor input;

    RUNELINE_HOST_DEVICE float operator()(const Element& element) const {
        const SourcePair rows = upsampling.sources(element.y, input.shape.h, upsampling.rows);
        const SourcePair columns = upsampling.sources(element.x, input.width(element.sample), upsampling.columns);
        const float upper = along(element, rows.first, columns);
        return upsampling.linear ? upper + rows.fraction * (along(element, rows.second, columns) - upper) : upper;
    }

    [[nodiscard]] RUNELINE_HOST_DEVICE float along(const Element& element, Index y, const SourcePair& columns) const {
        const float first = input.pixel(element.sample, y, columns.first)[element.channel];
        return upsampling.linear ? first + columns.fraction *
                                               (input.pixel(element.sample, y, columns.second)[element.channel] - first)
                                 : first;
    }
};

/// An input reaches its own block of outputs, and linearly half of each neighbour's.
struct UpsampledGradient {
    Upsampling upsampling;
    HeldTensor gradient;

    RUNELINE_HOST_DEVICE float operator()(const Element& element) const {
        const Index width = gradient.width(element.sample);
        float sum = 0;
        for (Index y = first(element.y, upsampling.rows); y < end(element.y, upsampling.rows, gradient.shape.h); ++y) {
            const float row_share = share(element.y, y, gradient.shape.h, upsampling.rows);
            for (Index x = first(element.x, upsampling.columns); x < end(element.x, upsampling.columns, width); ++x) {
                sum += row_share * share(element.x, x, width, upsampling.columns) *
                       gradient.pixel(element.sample, y, x)[element.channel];
            }
        }
        return sum;
    }

    [[nodiscard]] RUNELINE_HOST_DEVICE Index first(Index input, Index factor) const {
        return greater<Index>(input * factor - (upsampling.linear ? factor / 2 : 0), 0);
    }

    [[nodiscard]] RUNELINE_HOST_DEVICE Index end(Index input, Index factor, Index outputs) const {
        return lesser((input + 1) * factor + (upsampling.linear ? factor / 2 : 0), outputs);
    }

    [[nodiscard]] RUNELINE_HOST_DEVICE float share(Index input, Index output, Index outputs, Index factor) const {
        const SourcePair pair = upsampling.sources(output, outputs / factor, factor);
        return (pair.first == input ? 1 - pair.fraction : 0) + (pair.second == input ? pair.fraction : 0);
    }
};

template <PrimitiveDevice Device>
void forward(const Upsampling& upsampling, const Forward<Device>& call) {
    write_elements(*call.device, call.output, Upsampled{upsampling, held_tensor(call.input)});
}

template <PrimitiveDevice Device>
void backward(const Upsampling& upsampling, const Backward<Device>& call) {
    write_elements(*call.device, call.input_gradient, UpsampledGradient{upsampling, held_tensor(call.output_gradient)});
}

}  // namespace runeline::detail
