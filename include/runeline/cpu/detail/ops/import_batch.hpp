// Copies a caller's batch into a network's input on the Cpu device.
#pragma once

#include "runeline/cpu/detail/ops/runs.hpp"

namespace runeline::detail {

struct ImportBatchPolicy {
    /// But for a colour picture's three, up to this many channels are copied one at a time, so that the longer axis is
    /// innermost.
    static constexpr Index most_planar_channels = 4;
};

struct StridedPixels {
    const float* data = nullptr;
    Index channel_stride = 0;
    Index pixel_stride = 0;
};

inline void copy_strided(const StridedPixels source, Index pixels, Index channels, float* target) {
    if (channels == 3) {
        for (Index index = 0; index < pixels; ++index, target += 3) {
            const float* pixel = source.data + index * source.pixel_stride;
            target[0] = pixel[0];
            target[1] = pixel[source.channel_stride];
            target[2] = pixel[2 * source.channel_stride];
        }
        return;
    }
    if (channels <= ImportBatchPolicy::most_planar_channels) {
        for (Index channel = 0; channel < channels; ++channel) {
            for (Index pixel = 0; pixel < pixels; ++pixel) {
                target[pixel * channels + channel] =
                    source.data[pixel * source.pixel_stride + channel * source.channel_stride];
            }
        }
        return;
    }
    for (Index pixel = 0; pixel < pixels; ++pixel) {
        for (Index channel = 0; channel < channels; ++channel) {
            *target++ = source.data[pixel * source.pixel_stride + channel * source.channel_stride];
        }
    }
}

/// Copies any strided [N, C, H, W] view into a tensor. The view's padding is never read.
RUNELINE_NOINLINE inline void import_batch(const Cpu& cpu, const View<const float>& source,
                                           const Tensor<float>& target) {
    const Index channels = target.shape.c;
    const Index channel_stride = source.stride(1);
    const Index column_stride = source.stride(3);
    write_runs(cpu, target, [&](const Run& run) {
        const float* from = &source(run.sample, 0, run.y, run.x);
        float* to = start_of(target, run);
        if (column_stride == channels && (channel_stride == 1 || channels == 1)) {
            std::copy_n(from, run.count * channels, to);
            return;
        }
        copy_strided({from, channel_stride, column_stride}, run.count, channels, to);
    });
}

}  // namespace runeline::detail
