// The operands of a convolution as its GEMMs read them.
//
// A weight is [output][input][tap], as in files. Filters are [output][tap][input], which is also cuDNN's NHWC layout.
// In 16 bits, each group's channels are padded with zeros to whole chunks, in the filters and in the image alike.
#pragma once

#include "runeline/cuda/detail/ops/activation.cuh"
#include "runeline/cuda/detail/ops/transpose.cuh"
#include "runeline/ops/convolution.hpp"

namespace runeline::detail::gpu {

/// The operands of the forward pass. The bias may be null.
struct ConvolutionOperands {
    TypedInput input;
    /// Of the convolution's `operand_type`.
    const void* filters = nullptr;
    const float* bias = nullptr;
    TypedOutput output;
    void* workspace = nullptr;
    /// The output's pixels before it was cut into bands. The split is chosen by this, so cutting changes no bit.
    Index uncut_pixels = 0;
    Gaps gaps = {};
};

/// The operands of the input's gradient and the weight's.
struct GradientOperands {
    InTensor input;
    const float* weight = nullptr;
    InTensor output_gradient;
    OutTensor input_gradient;
    float* weight_gradient = nullptr;
    void* workspace = nullptr;
};

/// What follows the first `used` bytes of a workspace, aligned for a vendor's library. Null stays null.
inline void* rest_of(void* workspace, std::size_t used) {
    return workspace == nullptr ? nullptr : static_cast<std::byte*>(workspace) + aligned_size(used);
}

/// An image's shape with its channels padded as the convolution's operands need.
inline Shape operand_shape(const Convolution& convolution, Shape image) {
    image.c = convolution.groups * padded_for(convolution.operand_type, image.c / convolution.groups);
    return image;
}

inline Index filter_elements(const Convolution& convolution, Index input_channels) {
    return convolution.channels * convolution.taps() *
           padded_for(convolution.operand_type, input_channels / convolution.groups);
}

inline std::size_t operand_bytes(const Convolution& convolution, Index elements) {
    return aligned_size(to_size(elements) * bytes_of(convolution.operand_type));
}

/// The workspace that `as_operand` takes. It is 0 for an image that is an operand as it is.
inline std::size_t rounded_copy_bytes(const Convolution& convolution, const Shape& image,
                                      DataType type = DataType::float32) {
    const Shape padded = operand_shape(convolution, image);
    return type == convolution.operand_type && padded == image ? 0 : operand_bytes(convolution, padded.elements());
}

/// Reads an image as if each group of its channels were followed by zeros.
struct PaddedChannels {
    InValues image;
    int channels;
    Divisor padded_channels;
    int groups;
    PixelGrid grid;

    template <int Width>
    [[nodiscard]] RUNELINE_DEVICE Pack<Width> at(const Place& place) const {
        const Division group = padded_channels.divide(place.channel);
        const Index pixel = (place.sample * grid.height.value() + place.y) * grid.width.value() + place.x;
        const Index first = (pixel * groups + group.quotient) * channels + group.remainder;
        return pack_of<Width>(
            [&](int index) { return group.remainder + index < channels ? image.load<1>(first + index)[0] : 0; });
    }
};

/// The image itself, or a copy in the operands' type and shape, which it takes off the front of `workspace`.
template <class Engine>
InTensor as_operand(const Cuda<Engine>& device, const Convolution& convolution, const TypedInput& image,
                    void*& workspace, const OverflowReport& overflow = {}) {
    const Shape padded = operand_shape(convolution, image.shape);
    const std::size_t bytes = rounded_copy_bytes(convolution, image.shape, image.type);
    if (bytes == 0) {
        return {image.data, padded, image.widths, image.host_widths};
    }
    const TypedOutput copy({static_cast<float*>(workspace), padded, image.widths, image.host_widths},
                           convolution.operand_type, overflow);
    workspace = rest_of(workspace, bytes);
    if (padded == image.shape) {
        write_packs<4>(device, copy, Activated{{}, image.values()});
    } else {
        write_packs<4>(
            device, copy,
            PaddedChannels{image.values(), narrow(image.shape.c / convolution.groups),
                           Divisor(padded.c / convolution.groups), narrow(convolution.groups), PixelGrid(copy)});
    }
    return copy.as_const();
}

}  // namespace runeline::detail::gpu
