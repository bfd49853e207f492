// The Cpu device's operations that only move elements.
#pragma once

#include <algorithm>

#include "runeline/cpu/detail/ops/import_batch.hpp"
#include "runeline/ops/layout.hpp"

namespace runeline::detail {

struct UnfoldingPolicy {
    static constexpr Index task_columns = 32;
};

template <class T>
View<T> unfolded_as_image(const Unfolding& unfolding, T* data, const Shape& image) {
    return {data, {image.n, image.c, image.h, image.w}, unfolded_strides(unfolding, image)};
}

/// Copies the padding too, since a flattened vector has no width to mask it by.
template <class Lazy = void>
void forward(const Unfolding& unfolding, const Forward<Cpu>& call) {
    const Shape& shape = call.input.shape;
    const View<float> target = unfolded_as_image(unfolding, call.output.data, shape);
    const Index channel_stride = target.stride(1);
    constexpr Index block = UnfoldingPolicy::task_columns;
    const Index blocks = divide_up(shape.w, block);
    call.device->parallel_for(shape.n * blocks, [&](Index task, int /*worker*/) {
        const Index sample = task / blocks;
        const Index first = task % blocks * block;
        for (Index y = 0; y < shape.h; ++y) {
            for (Index x = first; x < (std::min)(first + block, shape.w); ++x) {
                const float* from = call.input.pixel(sample, y, x);
                float* to = &target(sample, 0, y, x);
                for (Index channel = 0; channel < shape.c; ++channel) {
                    to[channel * channel_stride] = from[channel];
                }
            }
        }
    });
}

template <class Lazy = void>
void backward(const Unfolding& unfolding, const Backward<Cpu>& call) {
    import_batch(*call.device, unfolded_as_image(unfolding, call.output_gradient.data, call.input_gradient.shape),
                 call.input_gradient);
}

/// Copies the padding too, which holds zeros.
template <class Lazy = void>
void copy_channels(const Forward<Cpu>& call, const Tensor<const float>& part, Index first_channel) {
    if (part.data == nullptr) {
        return;
    }
    share_runs(*call.device, Tensor<const float>{part.data, part.shape}, [&](const Run& run) {
        for (Index pixel = run.pixel; pixel < run.pixel + run.count; ++pixel) {
            const Index offset = pixel * call.output.shape.c + call.output_gaps.before(pixel, run.sample);
            std::copy_n(part.data + pixel * part.shape.c, part.shape.c, call.output.data + offset + first_channel);
        }
    });
}

template <class Lazy = void>
void forward(const Concatenation& /*concatenation*/, const Forward<Cpu>& call) {
    Index first_channel = 0;
    for (const AnyTensor& part : call.inputs) {
        copy_channels(call, part.as<const float>(), first_channel);
        first_channel += part.shape.c;
    }
}

template <class Lazy = void>
void backward(const Concatenation& /*concatenation*/, const Backward<Cpu>& call) {
    Index first_channel = 0;
    for (const AnyTensor& part : call.input_gradients) {
        if (part.data != nullptr) {
            const View<const float> whole = view_of(call.output_gradient, Kind::image);
            const auto [n, c, h, w] = part.shape;
            import_batch(*call.device, {whole.data() + first_channel, {n, c, h, w}, whole.strides()}, part.as<float>());
        }
        first_channel += part.shape.c;
    }
}

}  // namespace runeline::detail
