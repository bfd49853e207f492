// Group-norm, and the gradients of that and of layer-norm.
//
// Both bring sets of elements to a mean of 0 and a variance of 1. With z the normalised input and g the output's
// gradient times the weight, the input's gradient is (g - mean(g) - z * mean(g * z)) / deviation.
#pragma once

#include "runeline/ops/detail/composed/primitives.hpp"
#include "runeline/ops/normalization.hpp"

namespace runeline::detail {

/// Of one set of elements. The last two are mean(g) and mean(g * z).
struct Moments {
    float mean;
    float inverse_deviation;
    float gradient;
    float correlation;
};

/// An input with the moments of its sets: of each pixel if `group_channels` is 0, and otherwise of each sample's
/// groups.
struct NormalizedInput {
    HeldTensor input;
    Index group_channels;
    Moments* moments;
    const float* weight;

    [[nodiscard]] RUNELINE_HOST_DEVICE const Moments& of(const Element& element) const {
        return moments[group_channels == 0 ? (element.sample * input.shape.h + element.y) * input.shape.w + element.x
                                           : (element.sample * input.shape.c + element.channel) / group_channels];
    }

    [[nodiscard]] RUNELINE_HOST_DEVICE float centred(const Element& element) const {
        return input.data[element.offset] - of(element).mean;
    }
    [[nodiscard]] RUNELINE_HOST_DEVICE float normal(const Element& element) const {
        return centred(element) * of(element).inverse_deviation;
    }

    /// The mean over a group of what `totals` sums for each channel of each sample, with or without the weights.
    [[nodiscard]] RUNELINE_HOST_DEVICE float group_mean(Index group, const float* totals, bool weighs) const {
        const Index first = group * group_channels;
        float sum = 0;
        for (Index index = first; index < first + group_channels; ++index) {
            sum += totals[index] * (weighs ? weight[index % input.shape.c] : 1);
        }
        return sum / static_cast<float>(
                         greater<Index>(group_channels * input.shape.h * input.width(first / input.shape.c), 1));
    }
};

struct CentredSquares : NormalizedInput {
    RUNELINE_HOST_DEVICE float operator()(const Element& element) const { return centred(element) * centred(element); }
};

struct NormalizedOutput : NormalizedInput {
    const float* bias;

    RUNELINE_HOST_DEVICE float operator()(const Element& element) const {
        return normal(element) * weight[element.channel] + bias[element.channel];
    }
};

struct NormalizedProducts : NormalizedInput {
    const float* gradient;

    RUNELINE_HOST_DEVICE float operator()(const Element& element) const {
        return normal(element) * gradient[element.offset];
    }
};

struct NormalizedGradient : NormalizedInput {
    const float* gradient;

    RUNELINE_HOST_DEVICE float operator()(const Element& element) const {
        const Moments& set = of(element);
        return (gradient[element.offset] * weight[element.channel] - set.gradient - normal(element) * set.correlation) *
               set.inverse_deviation;
    }
};

/// A task sets one of one group's moments from its channels' totals.
struct GroupMoment : NormalizedInput {
    enum Which { mean, deviation, gradient, correlation };

    Which which;
    const float* totals;
    float epsilon = 0;

    RUNELINE_HOST_DEVICE void operator()(Index group) const {
        const float value = group_mean(group, totals, which >= gradient);
        Moments& set = moments[group];
        if (which == deviation) {
            set.inverse_deviation = 1 / sqrtf(value + epsilon);
        } else {
            (which == mean ? set.mean : (which == gradient ? set.gradient : set.correlation)) = value;
        }
    }
};

/// A task sets all the moments of one pixel.
struct PixelMoments : NormalizedInput {
    const float* gradient;
    float epsilon;

    RUNELINE_HOST_DEVICE void operator()(Index pixel) const {
        const Index channels = input.shape.c;
        const float* values = input.data + pixel * channels;
        float sum = 0;
        for (Index channel = 0; channel < channels; ++channel) {
            sum += values[channel];
        }
        const float share = 1 / static_cast<float>(channels);
        Moments sums{sum * share, 0, 0, 0};
        float squares = 0;
        for (Index channel = 0; channel < channels; ++channel) {
            const float deviation = values[channel] - sums.mean;
            const float weighted = gradient[pixel * channels + channel] * weight[channel];
            squares += deviation * deviation;
            sums.gradient += weighted;
            sums.correlation += weighted * deviation;
        }
        const float inverse = 1 / sqrtf(squares * share + epsilon);
        moments[pixel] = {sums.mean, inverse, sums.gradient * share, sums.correlation * share * inverse};
    }
};

/// Writes all three gradients. `measured(which, totals)` is given the channels' totals of the output's gradient, and
/// then those of its product with z.
template <class Device, class Measured>
void write_normalization_gradients(const NormalizedInput& input, const Backward<Device>& call,
                                   const SummedTerms& workspace, const Measured& measured) {
    const Device& device = *call.device;
    const float* gradient = call.output_gradient.data;
    add_channel_sums(device, gradient, call.input.shape, workspace.sums, call.parameter_gradients[1]);
    measured(GroupMoment::gradient, workspace.sums.totals);
    workspace.write(device, call.input, NormalizedProducts{input, gradient});
    add_channel_sums(device, workspace.terms, call.input.shape, workspace.sums, call.parameter_gradients[0]);
    measured(GroupMoment::correlation, workspace.sums.totals);
    if (call.input_gradient.data != nullptr) {
        write_elements(device, call.input_gradient, NormalizedGradient{input, gradient});
    }
}

/// The moments of `sets` sets, and what they are summed in.
template <class Sums>
struct MomentWorkspace {
    MomentWorkspace(BumpAllocator& allocator, const Shape& shape, Index sets)
        : moments(allocator.take<Moments>(sets)), sums(allocator, shape) {}

    Moments* moments;
    Sums sums;
};

template <PrimitiveDevice Device>
Requirements requirements(const Device& /*device*/, const LayerNormalization& /*normalization*/,
                          const Geometry& geometry) {
    return {.backward_workspace =
                workspace_bytes_of<MomentWorkspace<SummedTerms>>(geometry.input, geometry.input.pixels())};
}

template <PrimitiveDevice Device>
void backward(const LayerNormalization& normalization, const Backward<Device>& call) {
    const Shape& shape = call.input.shape;
    const auto workspace = lay_out<MomentWorkspace<SummedTerms>>(call.workspace, shape, shape.pixels());
    const NormalizedInput input{held_tensor(call.input), 0, workspace.moments, call.parameters[0]};
    for_each_element(*call.device, shape.pixels(),
                     PixelMoments{input, call.output_gradient.data, normalization.epsilon});
    write_normalization_gradients(input, call, workspace.sums,
                                  [](GroupMoment::Which /*which*/, const float* /*totals*/) {});
}

template <PrimitiveDevice Device>
Requirements requirements(const Device& /*device*/, const GroupNormalization& normalization, const Geometry& geometry) {
    const Index sets = geometry.input.n * normalization.groups;
    return {0, to_size(sets) * sizeof(Moments),
            workspace_bytes_of<MomentWorkspace<ChannelTotals>>(geometry.input, sets),
            workspace_bytes_of<SummedTerms>(geometry.input)};
}

/// The output holds the squares until their sums are known.
template <PrimitiveDevice Device>
void forward(const GroupNormalization& normalization, const Forward<Device>& call) {
    const Device& device = *call.device;
    const Shape& shape = call.input.shape;
    const Index sets = shape.n * normalization.groups;
    const auto workspace = lay_out<MomentWorkspace<ChannelTotals>>(call.workspace, shape, sets);
    Moments* const moments = call.saved == nullptr ? workspace.moments : static_cast<Moments*>(call.saved);
    const NormalizedInput input{held_tensor(call.input), shape.c / normalization.groups, moments, call.parameters[0]};
    workspace.sums.sum(device, call.input.data, shape);
    for_each_element(device, sets, GroupMoment{input, GroupMoment::mean, workspace.sums.totals});
    write_elements(device, call.output, CentredSquares{input});
    workspace.sums.sum(device, call.output.data, shape);
    for_each_element(device, sets,
                     GroupMoment{input, GroupMoment::deviation, workspace.sums.totals, normalization.epsilon});
    write_elements(device, call.output, NormalizedOutput{input, call.parameters[1]});
}

template <PrimitiveDevice Device>
void backward(const GroupNormalization& normalization, const Backward<Device>& call) {
    const Shape& shape = call.input.shape;
    const NormalizedInput input{held_tensor(call.input), shape.c / normalization.groups,
                                static_cast<Moments*>(call.saved), call.parameters[0]};
    write_normalization_gradients(
        input, call, lay_out<SummedTerms>(call.workspace, shape), [&](GroupMoment::Which which, const float* totals) {
            for_each_element(*call.device, shape.n * normalization.groups, GroupMoment{input, which, totals});
        });
}

}  // namespace runeline::detail
