// The luma of a picture's rows, a block of pixels at a time.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>

#include "runeline/core/image.hpp"
#include "runeline/cpu/detail/simd/vector.hpp"

namespace runeline::detail {

/// Loops of this fixed length are vectorised at -O2.
inline constexpr std::size_t luma_block_pixels = 64;

/// Values of `fixed_point_luma`. Being integers, they are the same on every instruction set.
using LumaBlock = std::array<int, luma_block_pixels>;

/// The block that starts at column `x` of row `y`. Past the row's end it repeats the last pixel.
struct ReadLumas {
    template <class /*V*/>
    RUNELINE_INLINE static LumaBlock run(const ImageView& image, Index x, Index y) {
        const std::uint8_t* first = image.row(y) + x * channels_of(image.format);
        const std::size_t count = (std::min)(to_size(image.width - x), luma_block_pixels);
        if (image.format == PixelFormat::grey) {
            return lumas_of<PixelFormat::grey, 1>(first, count);
        }
        return image.format == PixelFormat::rgb ? lumas_of<PixelFormat::rgb, 3>(first, count)
                                                : lumas_of<PixelFormat::bgr, 3>(first, count);
    }

private:
    template <PixelFormat Format, std::size_t Channels>
    RUNELINE_INLINE static LumaBlock lumas_of(const std::uint8_t* first, std::size_t count) {
        std::array<std::uint8_t, Channels * luma_block_pixels> levels{};
        if (count == luma_block_pixels) {
            std::memcpy(levels.data(), first, levels.size());
        } else {
            std::copy_n(first, Channels * count, levels.data());
        }
        LumaBlock lumas{};
        for (std::size_t pixel = 0; pixel < luma_block_pixels; ++pixel) {
            lumas[pixel] = fixed_point_luma(&levels[Channels * pixel], Format);
        }
        std::fill(lumas.begin() + static_cast<Index>(count), lumas.end(), lumas[count - 1]);
        return lumas;
    }
};

/// The lightest luma of row `y` less its darkest, in 1,024ths.
struct RowContrast {
    template <class V>
    RUNELINE_INLINE static int run(const ImageView& image, Index y) {
        int darkest = 255 * 1024;
        int lightest = 0;
        for (Index x = 0; x < image.width; x += Index{luma_block_pixels}) {
            for (const int value : ReadLumas::run<V>(image, x, y)) {
                darkest = value < darkest ? value : darkest;
                lightest = value > lightest ? value : lightest;
            }
        }
        return lightest - darkest;
    }
};

}  // namespace runeline::detail
