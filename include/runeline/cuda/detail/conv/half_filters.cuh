// Convolutions whose filters are kept in half precision. They are widened into the workspace, some outputs at a time.
#pragma once

#include "runeline/core/half.hpp"
#include "runeline/cuda/detail/conv/implicit_gemm.cuh"

namespace runeline::detail::gpu {

struct HalfFilterPolicy {
    /// The widened filters take about 2 MiB of the workspace.
    static constexpr Index most_floats = Index{1} << 19U;
};

struct WidenFilters {
    const Half* halves;
    float* filters;

    RUNELINE_DEVICE void operator()(Index index) const { filters[index] = to_float(halves[index]); }
};

/// The convolution of as many outputs as are widened at once, in whole tiles.
inline Convolution widened_part(Convolution convolution, Index input_channels) {
    if (convolution.groups == 1) {
        const Index tiles = std::max<Index>(
            HalfFilterPolicy::most_floats / (input_channels * convolution.taps()) / GemmPolicy::TallTile::columns, 1);
        convolution.channels = (std::min)(convolution.channels, tiles * GemmPolicy::TallTile::columns);
    }
    return convolution;
}

template <class Engine>
std::size_t half_convolution_bytes(const Cuda<Engine>& device, const Convolution& convolution,
                                   const Geometry& geometry) {
    const Convolution part = widened_part(convolution, geometry.input.c);
    return aligned_size(float_bytes(filter_elements(part, geometry.input.c))) +
           convolution_workspace(device, part, geometry);
}

template <class Engine>
void convolve_with_halves(const Cuda<Engine>& device, const Convolution& convolution,
                          const ConvolutionOperands& whole) {
    const auto* const halves = static_cast<const Half*>(whole.filters);
    const Index inputs = whole.input.shape.c;
    Convolution part = widened_part(convolution, inputs);
    ConvolutionOperands call = whole;
    call.filters = whole.workspace;
    call.workspace = rest_of(whole.workspace, float_bytes(filter_elements(part, inputs)));
    for (Index first = 0; first < convolution.channels && whole.output.shape.pixels() > 0; first += part.channels) {
        part.channels = (std::min)(part.channels, convolution.channels - first);
        call.bias = whole.bias == nullptr ? nullptr : whole.bias + first;
        call.output.data = whole.output.data + first;
        call.output.shape.c = part.channels;
        call.gaps.pixel = whole.gaps.pixel + convolution.channels - part.channels;
        const WidenFilters widen{halves + first * inputs * convolution.taps(), static_cast<float*>(whole.workspace)};
        for_each_index(device, filter_elements(part, inputs), widen);
        convolve(device, part, call);
    }
}

}  // namespace runeline::detail::gpu
