// Batch-norm on the Cpu device.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>

#include "runeline/cpu/detail/ops/activation.hpp"
#include "runeline/memory/detail/workspace.hpp"
#include "runeline/ops/detail/saved_statistics.hpp"

namespace runeline::detail {

struct NormalizationPolicy {
    /// Short stretches keep the float sums accurate, and their pixels in cache from one vector to the next.
    static constexpr Index stretch_pixels = 64;
    static constexpr Index least_chunk_pixels = 512;
    static constexpr Index most_chunks = 32;
};

/// Per channel, adds up `weight` and `weight * (value - centre)`, in double. Without `weights`, the weight is
/// `value - centre` itself, which gives the sums for a mean and a variance.
struct ChannelSums {
    const float* values = nullptr;
    const float* weights = nullptr;
    const float* centre = nullptr;
    Index pixels = 0;
    Index channels = 0;
    /// Laid out as [2][channels].
    double* sums = nullptr;

    template <class V>
    RUNELINE_INLINE static void run(const ChannelSums call) {
        constexpr Index stretch = NormalizationPolicy::stretch_pixels;
        for (Index first = 0; first < call.pixels; first += stretch) {
            for (Index channel = 0; channel < call.channels; channel += V::width) {
                add_stretch<V>(call, first, (std::min)(first + stretch, call.pixels), channel);
            }
        }
    }

private:
    template <class V>
    RUNELINE_INLINE static void add_stretch(const ChannelSums& call, Index first, Index last, Index channel) {
        const Index count = call.channels - channel;
        const V centre = V::load(call.centre + channel, count);
        V plain(0.0F);
        V weighted(0.0F);
        for (Index offset = first * call.channels + channel; offset < last * call.channels; offset += call.channels) {
            const V deviation = V::load(call.values + offset, count) - centre;
            const V weight = call.weights == nullptr ? deviation : V::load(call.weights + offset, count);
            plain = plain + weight;
            weighted = multiply_add(weight, deviation, weighted);
        }
        for (int lane = 0; lane < V::width && lane < count; ++lane) {
            call.sums[channel + lane] += plain.lanes[lane];
            call.sums[call.channels + channel + lane] += weighted.lanes[lane];
        }
    }
};

/// Per channel: target = (values - centre) * scale + shift + weights * weight_scale, the last term only with `weights`.
struct ChannelAffine {
    const float* values = nullptr;
    const float* weights = nullptr;
    const float* centre = nullptr;
    const float* scale = nullptr;
    const float* shift = nullptr;
    const float* weight_scale = nullptr;
    Index pixels = 0;
    Index channels = 0;
    float* target = nullptr;

    template <class V>
    RUNELINE_INLINE static void run(const ChannelAffine call) {
        for (Index start = 0; start < call.pixels * call.channels; start += call.channels) {
            for (Index channel = 0; channel < call.channels; channel += V::width) {
                const Index count = call.channels - channel;
                const V deviation =
                    V::load(call.values + start + channel, count) - V::load(call.centre + channel, count);
                V result =
                    multiply_add(deviation, V::load(call.scale + channel, count), V::load(call.shift + channel, count));
                if (call.weights != nullptr) {
                    result = multiply_add(V::load(call.weights + start + channel, count),
                                          V::load(call.weight_scale + channel, count), result);
                }
                result.store(call.target + start + channel, count);
            }
        }
    }
};

struct NormalizationWorkspace {
    NormalizationWorkspace(BumpAllocator& allocator, const Shape& shape, bool training)
        : chunks(Chunks::of(shape.pixels(), NormalizationPolicy::least_chunk_pixels, NormalizationPolicy::most_chunks)),
          scale(allocator.take(shape.c)),
          shift(allocator.take(shape.c)),
          weight_scale(allocator.take(shape.c)),
          sums(allocator.take<double>(training ? chunks.count * 2 * shape.c + 1 : 0)) {}

    Chunks chunks;
    float* scale;
    float* shift;
    float* weight_scale;
    double* sums;
};

inline Requirements requirements(const Cpu& /*cpu*/, const Normalization& /*normalization*/, const Geometry& geometry) {
    const std::size_t workspace = workspace_bytes_of<NormalizationWorkspace>(geometry.input, geometry.training);
    return {0, workspace_bytes_of<SavedStatistics>(geometry.input.c), workspace, workspace};
}

/// Leaves both sums of each channel, as [2][channels], at the start of `workspace.sums`.
template <class Lazy = void>
void sum_channels(const Cpu& cpu, const Tensor<const float>& values, const float* weights, const float* centre,
                  const NormalizationWorkspace& workspace) {
    const Index channels = values.shape.c;
    cpu.parallel_for(workspace.chunks.count, [&](Index chunk, int /*worker*/) {
        double* sums = workspace.sums + chunk * 2 * channels;
        std::fill_n(sums, 2 * channels, 0.0);
        for_each_run(values, workspace.chunks.first(chunk), workspace.chunks.last(chunk), [&](const Run& run) {
            const float* run_weights = weights == nullptr ? nullptr : weights + run.pixel * channels;
            run_kernel<ChannelSums>(cpu.instruction_set(),
                                    ChannelSums{start_of(values, run), run_weights, centre, run.count, channels, sums});
        });
    });
    for (Index chunk = 1; chunk < workspace.chunks.count; ++chunk) {
        for (Index index = 0; index < 2 * channels; ++index) {
            workspace.sums[index] += workspace.sums[chunk * 2 * channels + index];
        }
    }
}

/// Leaves each channel's sum and sum of squares, then the pixel count, over all processes in `workspace.sums`.
/// The float sums are taken about a pixel of the batch, so a mean far from zero costs the variance no digits.
template <class Lazy = void>
void sum_batch(const Forward<Cpu>& call, const NormalizationWorkspace& workspace) {
    const Index channels = call.input.shape.c;
    const auto pixels = static_cast<double>(valid_pixels(call.input));
    Index sample = 0;
    while (pixels > 0 && call.input.width(sample) == 0) {
        ++sample;
    }
    const float* centre = pixels > 0 ? call.input.pixel(sample, 0, 0) : call.parameters[Normalization::running_mean];
    sum_channels(*call.device, call.input, nullptr, centre, workspace);
    for (Index channel = 0; channel < channels; ++channel) {
        const double offset = centre[channel];
        workspace.sums[channels + channel] += offset * (2 * workspace.sums[channel] + pixels * offset);
        workspace.sums[channel] += pixels * offset;
    }
    workspace.sums[2 * channels] = pixels;
    call.all_reduce(workspace.sums, 2 * channels + 1);
}

/// A batch that is not finite leaves the running statistics as they were.
template <class Lazy = void>
void measure_batch(const Normalization& normalization, const Forward<Cpu>& call,
                   const NormalizationWorkspace& workspace, const SavedStatistics& saved) {
    const Index channels = call.input.shape.c;
    sum_batch(call, workspace);
    const double pixels = *saved.pixels = normalization.frozen ? 0 : workspace.sums[2 * channels];
    for (Index channel = 0; channel < channels; ++channel) {
        float& running_mean = call.parameters[Normalization::running_mean][channel];
        float& running_variance = call.parameters[Normalization::running_variance][channel];
        const double mean = pixels < 2 ? running_mean : workspace.sums[channel] / pixels;
        const double variance =
            pixels < 2 ? running_variance : (std::max)(workspace.sums[channels + channel] / pixels - mean * mean, 0.0);
        saved.mean[channel] = static_cast<float>(mean);
        saved.inverse_deviation[channel] = static_cast<float>(1 / std::sqrt(variance + normalization.epsilon));
        if (pixels >= 2 && std::isfinite(static_cast<float>(variance))) {
            const auto unbiased = static_cast<float>(variance * pixels / (pixels - 1));
            running_mean += normalization.momentum * (saved.mean[channel] - running_mean);
            running_variance += normalization.momentum * (unbiased - running_variance);
        }
    }
}

template <class Lazy = void>
void forward(const Normalization& normalization, const Forward<Cpu>& call) {
    const Index channels = call.input.shape.c;
    const auto workspace = lay_out<NormalizationWorkspace>(call.workspace, call.input.shape, call.training);
    const auto saved = lay_out<SavedStatistics>(call.saved, channels);
    if (call.training) {
        measure_batch(normalization, call, workspace, saved);
    }
    for (Index channel = 0; channel < channels; ++channel) {
        const float variance = call.parameters[Normalization::running_variance][channel];
        workspace.scale[channel] =
            call.parameters[Normalization::weight][channel] *
            (call.training ? saved.inverse_deviation[channel] : 1 / std::sqrt(variance + normalization.epsilon));
    }
    const float* mean = call.training ? saved.mean : call.parameters[Normalization::running_mean];
    const InstructionSet set = call.device->instruction_set();
    write_runs(*call.device, call.output, [&](const Run& run) {
        float* target = start_of(call.output, run);
        run_kernel<ChannelAffine>(
            set, ChannelAffine{start_of(call.input, run), nullptr, mean, workspace.scale,
                               call.parameters[Normalization::bias], nullptr, run.count, channels, target});
        activate_span(set, normalization.epilogue, target, nullptr, target, run.count * channels);
    });
}

/// Turns the summed gradients into the three factors of dx = (x - mean) * scale + shift + dy * weight_scale.
inline void set_gradient_factors(const Backward<Cpu>& call, const SavedStatistics& saved,
                                 const NormalizationWorkspace& workspace) {
    const Index channels = call.input.shape.c;
    const double share = *saved.pixels < 2 ? 0 : 1 / *saved.pixels;
    for (Index channel = 0; channel < channels; ++channel) {
        const double inverse = saved.inverse_deviation[channel];
        const double gain = call.parameters[Normalization::weight][channel] * inverse;
        workspace.weight_scale[channel] = static_cast<float>(gain);
        workspace.shift[channel] = static_cast<float>(-gain * workspace.sums[channel] * share);
        workspace.scale[channel] =
            static_cast<float>(-gain * inverse * inverse * workspace.sums[channels + channel] * share);
    }
}

template <class Lazy = void>
void backward(const Normalization& /*normalization*/, const Backward<Cpu>& call) {
    const Index channels = call.input.shape.c;
    const auto workspace = lay_out<NormalizationWorkspace>(call.workspace, call.input.shape, true);
    const auto saved = lay_out<SavedStatistics>(call.saved, channels);
    sum_channels(*call.device, call.input, call.output_gradient.data, saved.mean, workspace);
    for (Index channel = 0; channel < channels; ++channel) {
        call.parameter_gradients[Normalization::bias][channel] += static_cast<float>(workspace.sums[channel]);
        call.parameter_gradients[Normalization::weight][channel] +=
            static_cast<float>(workspace.sums[channels + channel] * saved.inverse_deviation[channel]);
    }
    call.all_reduce(workspace.sums, 2 * channels);
    if (call.input_gradient.data == nullptr) {
        return;
    }
    set_gradient_factors(call, saved, workspace);
    write_runs(*call.device, call.input_gradient, [&](const Run& run) {
        run_kernel<ChannelAffine>(call.device->instruction_set(),
                                  ChannelAffine{start_of(call.input, run), start_of(call.output_gradient, run),
                                                saved.mean, workspace.scale, workspace.shift, workspace.weight_scale,
                                                run.count, channels, start_of(call.input_gradient, run)});
    });
}

}  // namespace runeline::detail
