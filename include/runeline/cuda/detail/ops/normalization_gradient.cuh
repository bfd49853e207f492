// The backward pass of batch normalisation on the Cuda device.
#pragma once

#include "runeline/cuda/detail/ops/normalization.cuh"

namespace runeline::detail::gpu {

/// The sums are the gradients of the bias and of the weight.
struct NormalizationTerms {
    template <int Width>
    using State = PlainSums<Width>;

    Standardized standardized;
    const float* output_gradient;

    template <int Width>
    RUNELINE_DEVICE void add(PlainSums<Width>& sums, const Place& place, int /*slice*/) const {
        const Pack<Width> value = standardized.at<Width>(place);
        const Pack<Width> gradient = load<Width>(output_gradient + place.offset);
        sums.first = pack_of<Width>([&](int index) { return sums.first[index] + gradient[index]; });
        sums.second = pack_of<Width>([&](int index) { return sums.second[index] + gradient[index] * value[index]; });
    }
};

/// Running statistics, which stand in below two pixels, do not depend on the input.
struct AverageSums {
    Index channels;
    const double* pixels;
    NormalizationWorkspace workspace;

    RUNELINE_DEVICE void operator()(Index channel) const {
        const double share = *pixels < 2 ? 0 : 1 / *pixels;
        workspace.means.first[channel] = static_cast<float>(workspace.sums[channel] * share);
        workspace.means.second[channel] = static_cast<float>(workspace.sums[channels + channel] * share);
    }
};

struct NormalizationGradient {
    NormalizationTerms terms;
    const float* weight;
    NormalizationWorkspace::Means means;

    template <int Width>
    [[nodiscard]] RUNELINE_DEVICE Pack<Width> at(const Place& place) const {
        const Pack<Width> value = terms.standardized.at<Width>(place);
        const Pack<Width> inverse_deviation = terms.standardized.inverse_deviation<Width>(place);
        const Pack<Width> gradient = load<Width>(terms.output_gradient + place.offset);
        const Pack<Width> scale = load<Width>(weight + place.channel);
        const Pack<Width> first = load<Width>(means.first + place.channel);
        const Pack<Width> second = load<Width>(means.second + place.channel);
        return pack_of<Width>([&](int index) {
            return (gradient[index] - first[index] - value[index] * second[index]) * scale[index] *
                   inverse_deviation[index];
        });
    }
};

template <class Engine>
void normalize_backward(const Backward<Cuda<Engine>>& call) {
    const Shape& shape = call.input.shape;
    const auto workspace = lay_out<NormalizationWorkspace>(call.workspace, shape);
    const auto saved = lay_out<SavedStatistics>(call.saved, shape.c);
    const NormalizationTerms terms{{{call.input.data}, saved.mean, saved.inverse_deviation}, call.output_gradient.data};
    sum_channels(*call.device, call.input, 1, workspace.partials, terms,
                 StoreSums{workspace.sums, narrow(shape.c), 0, call.parameter_gradients[Normalization::bias],
                           call.parameter_gradients[Normalization::weight]});
    call.all_reduce(workspace.sums, 2 * shape.c);
    if (call.input_gradient.data != nullptr) {
        for_each_index(*call.device, shape.c, AverageSums{shape.c, saved.pixels, workspace});
        write_pixels(*call.device, call.input_gradient,
                     NormalizationGradient{terms, call.parameters[Normalization::weight], workspace.means});
    }
}

template <class Engine>
void backward(const Normalization& /*normalization*/, const Backward<Cuda<Engine>>& call) {
    normalize_backward(call);
}

}  // namespace runeline::detail::gpu
