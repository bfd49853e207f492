// The extents of a batch, and the kinds of data that flow between layers.
#pragma once

#include <string>

#include "runeline/core/index.hpp"
#include "runeline/core/message.hpp"

namespace runeline {

/// Batch size, channels, height and width. A sequence has height 1 and its frames as width; a vector has both 1.
struct Shape {
    Index n = 1;
    Index c = 1;
    Index h = 1;
    Index w = 1;

    [[nodiscard]] RUNELINE_HOST_DEVICE constexpr Index pixels() const { return n * h * w; }
    [[nodiscard]] RUNELINE_HOST_DEVICE constexpr Index elements() const { return pixels() * c; }

    friend constexpr bool operator==(const Shape&, const Shape&) = default;
};

/// "32x1x32x800"
inline std::string to_string(const Shape& shape) {
    return message(shape.n, "x", shape.c, "x", shape.h, "x", shape.w);
}

/// What one sample is. At the API an image is [N, C, H, W], a sequence [N, T, C] and a vector [N, C].
enum class Kind { image, sequence, vector };

/// What a network takes. A width of 0 may change from call to call and from sample to sample. An imported
/// graph may leave its channels and height open in the same way.
struct Input {
    Kind kind = Kind::image;
    Index channels = 1;
    Index height = 32;
    Index width = 0;

    static constexpr Input image(Index channels, Index height, Index width = 0) {
        return {Kind::image, channels, height, width};
    }
    static constexpr Input sequence(Index features) { return {Kind::sequence, features, 1, 0}; }
    static constexpr Input vector(Index features) { return {Kind::vector, features, 1, 1}; }

    friend constexpr bool operator==(const Input&, const Input&) = default;
};

}  // namespace runeline
