// Eight-bit images.
#pragma once

#include <algorithm>
#include <cstdint>
#include <type_traits>
#include <vector>

#include "runeline/core/view.hpp"

namespace runeline {

/// The channels of a pixel, one byte each, in the order in which memory holds them.
enum class PixelFormat { grey, rgb, bgr };

/// The bytes of one pixel: 1 or 3.
RUNELINE_HOST_DEVICE constexpr Index channels_of(PixelFormat format) {
    return format == PixelFormat::grey ? 1 : 3;
}

/// A view of 8-bit pixels in `Space`, which it does not own. The channels are interleaved.
template <class Space>
struct PitchedImage {
    /// The top left pixel.
    const std::uint8_t* data = nullptr;
    Index width = 0;
    Index height = 0;
    PixelFormat format = PixelFormat::grey;
    /// Bytes from one row to the next; 0 for rows without gaps.
    Index stride = 0;

    /// The first pixel of row `y`, which is not checked.
    [[nodiscard]] RUNELINE_HOST_DEVICE const std::uint8_t* row(Index y) const {
        return data + y * (stride == 0 ? width * channels_of(format) : stride);
    }
};

/// A view of pixels on the host. A `cv::Mat` fits as `{mat.data, mat.cols, mat.rows, PixelFormat::bgr,
/// Index(mat.step)}`.
using ImageView = PitchedImage<Host>;

/// A rectangle of pixels, from its top left corner.
struct Box {
    Index x = 0;
    Index y = 0;
    Index width = 0;
    Index height = 0;
};

/// An image that owns its pixels, in rows without gaps.
struct Image {
    Index width = 0;
    Index height = 0;
    PixelFormat format = PixelFormat::grey;
    std::vector<std::uint8_t> pixels;

    /// An image whose every byte is `value`, which by default is white.
    static Image filled(Index width, Index height, PixelFormat format = PixelFormat::grey, std::uint8_t value = 255) {
        return {width, height, format,
                std::vector<std::uint8_t>(detail::to_size(width * height * channels_of(format)), value)};
    }

    /// The first pixel of row `y`, which is not checked.
    [[nodiscard]] std::uint8_t* row(Index y) { return pixels.data() + y * width * channels_of(format); }

    /// A view that lasts until the pixels are resized or destroyed.
    operator ImageView() const {  // NOLINT(google-explicit-constructor): as a string converts to its view.
        return {pixels.data(), width, height, format, 0};
    }
};

namespace detail {

template <class Space = Host>
void check_image(const std::type_identity_t<PitchedImage<Space>>& image) {
    require(image.width > 0 && image.height > 0, "the image is empty: ", image.width, "x", image.height, " pixels");
    require(image.data != nullptr, "the image's data pointer is null");
    const Index row_bytes = image.width * channels_of(image.format);
    require(image.stride == 0 || image.stride >= row_bytes || image.stride <= -row_bytes, "the image's stride of ",
            image.stride, " bytes is less than a row of ", row_bytes, " bytes");
}

/// The part of `box` that is inside the image, since detectors' boxes often overhang a little.
template <class Space>
PitchedImage<Space> crop(const PitchedImage<Space>& image, const Box& box) {
    check_image<Space>(image);
    const auto clipped = [](Index start, Index length, Index extent) {
        constexpr Index limit = Index{1} << 40U;
        const Index end = std::clamp(start, -limit, limit) + std::clamp<Index>(length, 0, limit);
        return (std::min)(end, extent) - std::clamp<Index>(start, 0, extent);
    };
    const Index width = clipped(box.x, box.width, image.width);
    const Index height = clipped(box.y, box.height, image.height);
    require(width > 0 && height > 0, "the box of ", box.width, "x", box.height, " pixels at (", box.x, ", ", box.y,
            ") holds no pixel of the ", image.width, "x", image.height, " image");
    const Index channels = channels_of(image.format);
    const std::uint8_t* corner = image.row(std::max<Index>(box.y, 0)) + std::max<Index>(box.x, 0) * channels;
    return {corner, width, height, image.format, image.stride == 0 ? image.width * channels : image.stride};
}

/// ITU-R BT.601 luma in 1,024ths.
RUNELINE_HOST_DEVICE inline int fixed_point_luma(const std::uint8_t* pixel, PixelFormat format) {
    if (format == PixelFormat::grey) {
        return 1024 * pixel[0];
    }
    const int red = pixel[format == PixelFormat::rgb ? 0 : 2];
    const int blue = pixel[format == PixelFormat::rgb ? 2 : 0];
    return 306 * red + 601 * pixel[1] + 117 * blue;
}

/// Luma from 0 to 255. Equal channels give exactly their own value.
RUNELINE_HOST_DEVICE inline float luma(const std::uint8_t* pixel, PixelFormat format) {
    return format == PixelFormat::grey ? static_cast<float>(pixel[0])
                                       : static_cast<float>(fixed_point_luma(pixel, format)) / 1024;
}

}  // namespace detail
}  // namespace runeline
