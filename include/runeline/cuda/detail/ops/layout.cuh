// The Cuda device's operations that only move elements.
#pragma once

#include "runeline/cuda/detail/ops/activation.cuh"
#include "runeline/ops/layout.hpp"

namespace runeline::detail::gpu {

/// Reads a view of [N, C, H, W].
struct StridedImage {
    explicit StridedImage(const CudaView<const float>& view)
        : data(view.data()), strides{view.stride(0), view.stride(1), view.stride(2), view.stride(3)} {}

    template <int Width>
    [[nodiscard]] RUNELINE_DEVICE Pack<Width> at(const Place& place) const {
        const float* pixel = data + place.sample * strides.n + place.y * strides.h + place.x * strides.w;
        return pack_of<Width>([&](int index) { return pixel[(place.channel + index) * strides.c]; });
    }

    const float* data;
    Shape strides;
};

/// A feature's number is channel * height + y for columns, and (channel * height + y) * width + x when flattened.
struct Unfolded {
    InValues image;
    Shape shape;
    Divisor height;
    /// The image's width when it is flattened, and 1 when its columns are kept.
    Divisor flattened_width;

    template <int Width>
    [[nodiscard]] RUNELINE_DEVICE Pack<Width> at(const Place& place) const {
        return pack_of<Width>([&](int index) {
            const Division column = flattened_width.divide(place.channel + index);
            const Division row = height.divide(column.quotient);
            const Index pixel = (place.sample * shape.h + row.remainder) * shape.w + place.x + column.remainder;
            return image.load<1>(pixel * shape.c + row.quotient)[0];
        });
    }
};

template <class Engine>
void forward(const Unfolding& unfolding, const Forward<Cuda<Engine>>& call) {
    const Shape& shape = call.input.shape;
    write_packs<1>(
        *call.device, typed_output(call),
        Unfolded{typed_input(call).values(), shape, Divisor(shape.h), Divisor(unfolding.keeps_columns ? 1 : shape.w)});
}

template <class Engine>
void backward(const Unfolding& unfolding, const Backward<Cuda<Engine>>& call) {
    const auto [n, c, h, w] = call.input_gradient.shape;
    const CudaView<const float> image(call.output_gradient.data, {n, c, h, w},
                                      unfolded_strides(unfolding, call.input_gradient.shape));
    write_packs<1>(*call.device, call.input_gradient, StridedImage(image));
}

template <class Engine>
void copy_channels(const Forward<Cuda<Engine>>& call, const InTensor& part, Index first_channel) {
    if (part.data != nullptr) {
        const OutTensor target{call.output.data + first_channel, part.shape, part.widths, part.host_widths};
        const Gaps gaps{call.output_gaps.pixel + call.output.shape.c - part.shape.c, call.output_gaps.sample};
        write_pixels(*call.device, target, Activated{{}, {part.data}}, gaps);
    }
}

template <class Engine>
void forward(const Concatenation& /*concatenation*/, const Forward<Cuda<Engine>>& call) {
    Index first_channel = 0;
    for (const AnyTensor& part : call.inputs) {
        copy_channels(call, part.as<const float, CudaSpace>(), first_channel);
        first_channel += part.shape.c;
    }
}

template <class Engine>
void backward(const Concatenation& /*concatenation*/, const Backward<Cuda<Engine>>& call) {
    StridedImage whole(view_of(call.output_gradient, Kind::image));
    for (const AnyTensor& part : call.input_gradients) {
        if (part.data != nullptr) {
            write_packs<1>(*call.device, part.as<float, CudaSpace>(), whole);
        }
        whole.data += whole.data == nullptr ? 0 : part.shape.c;
    }
}

}  // namespace runeline::detail::gpu
