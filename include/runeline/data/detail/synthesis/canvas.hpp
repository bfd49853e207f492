// A plane of floats for drawing and distorting lines.
#pragma once

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

#include "runeline/core/index.hpp"
#include "runeline/core/random.hpp"

namespace runeline::detail {

struct Canvas {
    Canvas(Index columns, Index rows, float value = 0)
        : width(columns), height(rows), values(to_size(columns * rows), value) {}

    [[nodiscard]] float& at(Index x, Index y) { return values[to_size(y * width + x)]; }
    [[nodiscard]] float at(Index x, Index y) const { return values[to_size(y * width + x)]; }
    [[nodiscard]] bool contains(Index x, Index y) const { return x >= 0 && x < width && y >= 0 && y < height; }

    Index width;
    Index height;
    std::vector<float> values;
};

/// Blurs along one axis, given as the step between neighbours and their number. Edge values repeat outwards.
inline void blur_axis(Canvas& canvas, const std::vector<float>& kernel, Index step, Index length) {
    const Index radius = count_of(kernel) / 2;
    std::vector<float> line(to_size(length + 2 * radius));
    for (Index index = 0; index < count_of(canvas.values) / length; ++index) {
        float* first = canvas.values.data() + (step == 1 ? index * length : index);
        for (Index position = 0; position < count_of(line); ++position) {
            line[to_size(position)] = first[std::clamp<Index>(position - radius, 0, length - 1) * step];
        }
        for (Index position = 0; position < length; ++position) {
            first[position * step] = std::inner_product(kernel.begin(), kernel.end(), line.begin() + position, 0.0F);
        }
    }
}

/// Gaussian, with `deviation` in pixels.
inline void blur(Canvas& canvas, float deviation) {
    const auto radius = static_cast<Index>(2 * deviation + 0.7F);
    if (radius == 0) {
        return;
    }
    std::vector<float> kernel;
    for (Index offset = -radius; offset <= radius; ++offset) {
        kernel.push_back(std::exp(-static_cast<float>(offset * offset) / (2 * deviation * deviation)));
    }
    const float total = std::accumulate(kernel.begin(), kernel.end(), 0.0F);
    std::transform(kernel.begin(), kernel.end(), kernel.begin(), [&](float weight) { return weight / total; });
    blur_axis(canvas, kernel, 1, canvas.width);
    blur_axis(canvas, kernel, canvas.width, canvas.height);
}

/// Nearly normal, with deviation 1, from one draw: the sum of its four 16-bit quarters.
inline float quick_noise(RandomKey key, Index counter) {
    const std::uint64_t bits = key.bits(counter);
    const std::uint64_t sum = (bits & 0xFFFFU) + ((bits >> 16U) & 0xFFFFU) + ((bits >> 32U) & 0xFFFFU) + (bits >> 48U);
    return (static_cast<float>(static_cast<std::int32_t>(sum)) - 131070) / 37837;
}

/// Wanders smoothly in [-1, 1], taking a new direction at every whole `position`.
inline float smooth_noise(RandomKey key, float position) {
    const float cell = std::floor(position);
    const float offset = position - cell;
    const float blend = offset * offset * (3 - 2 * offset);
    const auto index = static_cast<Index>(cell);
    return 2 * (key.uniform(index) * (1 - blend) + key.uniform(index + 1) * blend) - 1;
}

inline std::uint8_t to_pixel(float value) {
    return static_cast<std::uint8_t>(std::clamp(value + 0.5F, 0.0F, 255.0F));
}

}  // namespace runeline::detail
