// Batch normalisation on the Cuda device. Statistics take one pass and ignore the padding.
#pragma once

#include "runeline/cuda/detail/ops/activation.cuh"
#include "runeline/cuda/detail/ops/channel_sums.cuh"
#include "runeline/memory/detail/workspace.hpp"
#include "runeline/ops/detail/saved_statistics.hpp"

namespace runeline::detail::gpu {

struct NormalizationWorkspace {
    NormalizationWorkspace(BumpAllocator& allocator, const Shape& shape)
        : partials(allocator.take<Totals>(partial_totals_count(shape))),
          sums(allocator.take<double>(2 * shape.c + 1)),
          means{allocator.take(shape.c), allocator.take(shape.c)} {}

    Totals* partials;
    /// The first sums, the second sums and the number of pixels, as the all-reduce takes them.
    double* sums;
    /// The means of the gradient, and of the gradient times the normalised input.
    struct Means {
        float* first;
        float* second;
    } means;
};

/// Welford's update, which loses nothing when the mean is far larger than the deviation. It runs on the distance from
/// the thread's first pixel, so that the float mean has no large part to round.
template <int Width>
struct Moments {
    float count = 0;
    Pack<Width> origin{};
    Pack<Width> mean{};
    Pack<Width> squares{};

    /// The sum and the sum of squares.
    [[nodiscard]] RUNELINE_DEVICE Totals totals(int index) const {
        const double centre = double{origin[index]} + mean[index];
        return {count * centre, squares[index] + count * centre * centre};
    }
};

struct MomentTerms {
    template <int Width>
    using State = Moments<Width>;

    const float* input;

    template <int Width>
    RUNELINE_DEVICE void add(Moments<Width>& moments, const Place& place, int /*slice*/) const {
        const Pack<Width> value = load<Width>(input + place.offset);
        moments.count += 1;
        const float share = __fdividef(1, moments.count);
#pragma unroll
        for (int index = 0; index < Width; ++index) {
            moments.origin[index] = moments.count == 1 ? value[index] : moments.origin[index];
            const float distance = value[index] - moments.origin[index];
            const float change = distance - moments.mean[index];
            moments.mean[index] += change * share;
            moments.squares[index] += change * (distance - moments.mean[index]);
        }
    }
};

struct StoreSums {
    double* sums;
    int channels;
    double pixels;
    /// The sums are also added to these, unless they are null.
    float* first_gradient = nullptr;
    float* second_gradient = nullptr;

    RUNELINE_DEVICE void operator()(int /*slice*/, int channel, const Totals& totals) const {
        sums[channel] = totals.first;
        sums[channels + channel] = totals.second;
        if (channel == 0) {
            sums[Index{2} * channels] = pixels;
        }
        if (first_gradient != nullptr) {
            first_gradient[channel] += static_cast<float>(totals.first);
            second_gradient[channel] += static_cast<float>(totals.second);
        }
    }
};

struct UpdateStatistics {
    Normalization normalization;
    Index channels;
    const double* sums;
    SavedStatistics saved;
    float* running_mean;
    float* running_variance;

    RUNELINE_DEVICE void operator()(Index channel) const {
        const double pixels = normalization.frozen ? 0 : sums[2 * channels];
        const double mean = pixels < 2 ? running_mean[channel] : sums[channel] / pixels;
        const double variance =
            pixels < 2 ? running_variance[channel] : greater(sums[channels + channel] / pixels - mean * mean, 0.0);
        saved.mean[channel] = static_cast<float>(mean);
        saved.inverse_deviation[channel] = static_cast<float>(1 / sqrt(variance + normalization.epsilon));
        if (channel == 0) {
            *saved.pixels = pixels;
        }
        if (pixels >= 2 && isfinite(static_cast<float>(variance))) {
            const auto unbiased = static_cast<float>(variance * pixels / (pixels - 1));
            running_mean[channel] += normalization.momentum * (static_cast<float>(mean) - running_mean[channel]);
            running_variance[channel] += normalization.momentum * (unbiased - running_variance[channel]);
        }
    }
};

/// (input - mean) / deviation
struct Standardized {
    InValues input;
    const float* mean;
    /// The inverse deviation if `epsilon` is 0, and otherwise the variance that it is added to.
    const float* spread;
    float epsilon = 0;

    template <int Width>
    [[nodiscard]] RUNELINE_DEVICE Pack<Width> inverse_deviation(const Place& place) const {
        const Pack<Width> given = load<Width>(spread + place.channel);
        return epsilon == 0 ? given : pack_of<Width>([&](int index) { return rsqrtf(given[index] + epsilon); });
    }

    template <int Width>
    [[nodiscard]] RUNELINE_DEVICE Pack<Width> at(const Place& place) const {
        const Pack<Width> value = input.load<Width>(place.offset);
        const Pack<Width> centre = load<Width>(mean + place.channel);
        const Pack<Width> scale = inverse_deviation<Width>(place);
        return pack_of<Width>([&](int index) { return (value[index] - centre[index]) * scale[index]; });
    }
};

struct Normalized {
    Standardized standardized;
    const float* weight;
    const float* bias;
    Activation epilogue;

    template <int Width>
    [[nodiscard]] RUNELINE_DEVICE Pack<Width> at(const Place& place) const {
        const Pack<Width> value = standardized.at<Width>(place);
        const Pack<Width> scale = load<Width>(weight + place.channel);
        const Pack<Width> shift = load<Width>(bias + place.channel);
        return activate<Width>(epilogue,
                               pack_of<Width>([&](int index) { return value[index] * scale[index] + shift[index]; }));
    }
};

template <class Engine>
Standardized standardized_by_batch(const Normalization& normalization, const Forward<Cuda<Engine>>& call) {
    const Shape& shape = call.input.shape;
    const auto workspace = lay_out<NormalizationWorkspace>(call.workspace, shape);
    const auto saved = lay_out<SavedStatistics>(call.saved, shape.c);
    sum_channels(*call.device, call.input, 1, workspace.partials, MomentTerms{call.input.data},
                 StoreSums{workspace.sums, narrow(shape.c), static_cast<double>(valid_pixels(call.input))});
    call.all_reduce(workspace.sums, 2 * shape.c + 1);
    for_each_index(
        *call.device, shape.c,
        UpdateStatistics{normalization, shape.c, workspace.sums, saved, call.parameters[Normalization::running_mean],
                         call.parameters[Normalization::running_variance]});
    return {{call.input.data}, saved.mean, saved.inverse_deviation};
}

template <class Engine>
void normalize(const Normalization& normalization, const Forward<Cuda<Engine>>& call) {
    const Standardized standardized =
        call.training ? standardized_by_batch(normalization, call)
                      : Standardized{typed_input(call).values(), call.parameters[Normalization::running_mean],
                                     call.parameters[Normalization::running_variance], normalization.epsilon};
    write_pixels(*call.device, typed_output(call),
                 Normalized{standardized, call.parameters[Normalization::weight], call.parameters[Normalization::bias],
                            normalization.epilogue});
}

inline Requirements normalization_requirements(const Geometry& geometry) {
    if (!geometry.training) {
        return {};
    }
    const std::size_t workspace = workspace_bytes_of<NormalizationWorkspace>(geometry.input);
    return {0, workspace_bytes_of<SavedStatistics>(geometry.input.c), workspace, workspace};
}

template <class Engine>
Requirements requirements(const Cuda<Engine>& /*device*/, const Normalization& /*normalization*/,
                          const Geometry& geometry) {
    return normalization_requirements(geometry);
}

template <class Engine>
void forward(const Normalization& normalization, const Forward<Cuda<Engine>>& call) {
    normalize(normalization, call);
}

}  // namespace runeline::detail::gpu
