// PNG through libpng.
#pragma once

#include <png.h>

#include <array>
#include <csetjmp>
#include <cstdio>
#include <cstring>
#include <string>
#include <string_view>

#include "runeline/io/detail/image/raster.hpp"

namespace runeline::detail {

/// libpng reports errors by `longjmp`, so no function between `decode` and it has a local with a destructor.
class PngDecoder {
public:
    explicit PngDecoder(std::string_view bytes)
        : rest_(bytes),
          png_(png_create_read_struct(PNG_LIBPNG_VER_STRING, this, on_error, on_warning)),
          info_(png_create_info_struct(png_)) {}
    PngDecoder(const PngDecoder&) = delete;
    PngDecoder& operator=(const PngDecoder&) = delete;
    ~PngDecoder() { png_destroy_read_struct(&png_, &info_, nullptr); }

    void decode(Raster& raster) {
        require(info_ != nullptr, "libpng did not start: it is out of memory, or not version ", PNG_LIBPNG_VER_STRING);
        if (setjmp(png_jmpbuf(png_)) != 0) {  // NOLINT(cert-err52-cpp)
            throw_invalid("the PNG is damaged: ", cause_.data());
        }
        png_set_read_fn(png_, this, on_read);
        png_set_user_limits(png_, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
        png_read_info(png_, info_);
        Raster::check_size(png_get_image_width(png_, info_), png_get_image_height(png_, info_));
        read_pixels(raster);
        read_orientation(raster);
    }

private:
    void read_pixels(Raster& raster) {
        png_set_expand(png_);
        if (std::endian::native == std::endian::little) {
            png_set_swap(png_);
        }
        const int passes = png_set_interlace_handling(png_);
        png_read_update_info(png_, info_);
        raster.allocate(png_get_image_width(png_, info_), png_get_image_height(png_, info_),
                        png_get_channels(png_, info_));
        wide_.resize(png_get_bit_depth(png_, info_) == 16 ? raster.samples.size() : 0);
        png_bytep first = wide_.empty() ? raster.samples.data() : reinterpret_cast<png_bytep>(wide_.data());
        for (Index row = 0; row < passes * raster.height; ++row) {
            png_read_row(png_, first + to_size(row % raster.height) * png_get_rowbytes(png_, info_), nullptr);
        }
        png_read_end(png_, info_);
        raster.set_wide_samples(wide_);
    }

    void read_orientation([[maybe_unused]] Raster& raster) {
#if defined(PNG_eXIf_SUPPORTED)
        png_uint_32 size = 0;
        png_bytep exif = nullptr;
        if (png_get_eXIf_1(png_, info_, &size, &exif) != 0) {
            raster.orientation = exif_orientation({reinterpret_cast<const char*>(exif), size});
        }
#endif
    }

    static void on_read(png_structp png, png_bytep target, std::size_t count) {
        std::string_view& rest = static_cast<PngDecoder*>(png_get_io_ptr(png))->rest_;
        if (count > rest.size()) {
            png_error(png, "the file is cut short");
        }
        std::memcpy(target, rest.data(), count);
        rest.remove_prefix(count);
    }

    static void on_error(png_structp png, png_const_charp text) {
        auto& cause = static_cast<PngDecoder*>(png_get_error_ptr(png))->cause_;
        std::snprintf(cause.data(), cause.size(), "%s", text);
        png_longjmp(png, 1);
    }

    /// Warnings are about chunks that do not hold pixels, such as colour profiles.
    static void on_warning(png_structp /*png*/, png_const_charp /*text*/) {}

    std::string_view rest_;
    /// Empty unless the file has 16 bits a sample.
    std::vector<std::uint16_t> wide_;
    std::array<char, 200> cause_{};
    png_structp png_;
    png_infop info_;
};

inline std::string encode_png(const ImageView& image) {
    check_image(image);
    Raster::check_size(image.width, image.height);
    png_image header{};
    header.version = PNG_IMAGE_VERSION;
    header.width = static_cast<png_uint_32>(image.width);
    header.height = static_cast<png_uint_32>(image.height);
    constexpr std::array<png_uint_32, 3> formats{PNG_FORMAT_GRAY, PNG_FORMAT_RGB, PNG_FORMAT_BGR};
    header.format = formats[static_cast<std::size_t>(image.format)];
    header.flags = PNG_IMAGE_FLAG_FAST;
    png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(header);
    std::string bytes(size, '\0');
    // For rows that run upwards, libpng wants the lowest address.
    const std::uint8_t* first = image.row(image.stride < 0 ? image.height - 1 : 0);
    const int written = png_image_write_to_memory(&header, bytes.data(), &size, 0, first,
                                                  static_cast<png_int_32>(image.stride), nullptr);
    require(written != 0, "cannot encode the PNG: ", static_cast<const char*>(header.message));
    bytes.resize(size);
    return bytes;
}

}  // namespace runeline::detail
