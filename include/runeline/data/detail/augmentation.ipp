// Draws the distortions of one line from its key, and applies them.
#pragma once

#include <array>

#include "runeline/data/augmentation.hpp"
#include "runeline/data/detail/distortions.hpp"

namespace runeline {

RUNELINE_API Image augment(const ImageView& image, RandomKey key, Augmentation kind) {
    detail::check_image(image);
    require(kind != Augmentation::none, "there is no distortion of the kind `none`");
    if (kind == Augmentation::shift) {
        return detail::shifted(image, key);
    }
    const bool photo = kind == Augmentation::photo;
    Random random(key);
    const detail::Warp warp(image, key.child(0), photo);
    const float softness = random.chance(0.5F) ? static_cast<float>(image.height) * random.uniform(0.008F, 0.025F) : 0;
    const float level = random.uniform(0.3F, 0.7F);
    const float grain = random.chance(photo ? 0.7F : 0.3F) ? random.uniform(0, 10) : 0;
    const std::array<float, 3> background = detail::edge_colour(image);
    const Index channels = channels_of(image.format);
    Image result = Image::filled(warp.width(), warp.height(), image.format);
    for (Index channel = 0; channel < channels; ++channel) {
        detail::Canvas canvas = warp.apply(image, channel, background[detail::to_size(channel)]);
        if (softness > 0) {
            detail::change_weight(canvas, softness, level);
        }
        if (photo) {
            detail::photograph(canvas, key.child(2), channel);
        }
        const RandomKey noise = key.child(1);
        for (Index pixel = 0; pixel < detail::count_of(canvas.values); ++pixel) {
            const float value =
                canvas.values[detail::to_size(pixel)] + (grain > 0 ? grain * detail::quick_noise(noise, pixel) : 0);
            result.pixels[detail::to_size(pixel * channels + channel)] = detail::to_pixel(value);
        }
    }
    return result;
}

}  // namespace runeline
