// JPEG through libjpeg.
#pragma once

#include <array>
#include <csetjmp>
#include <cstdio>
#include <string_view>

// jpeglib.h needs <cstdio> before it, and jerror.h needs jpeglib.h.
#include <jpeglib.h>

#include <jerror.h>

#include "runeline/io/detail/image/raster.hpp"

namespace runeline::detail {

/// libjpeg reports errors by `longjmp`, so no function between `decode` and it has a local with a destructor.
class JpegDecoder {
public:
    explicit JpegDecoder(std::string_view bytes) : bytes_(bytes) {
        jpeg_.err = jpeg_std_error(&errors_);
        jpeg_.client_data = this;
        errors_.error_exit = on_error;
        errors_.emit_message = on_message;
    }
    JpegDecoder(const JpegDecoder&) = delete;
    JpegDecoder& operator=(const JpegDecoder&) = delete;
    ~JpegDecoder() { jpeg_destroy_decompress(&jpeg_); }

    void decode(Raster& raster) {
        if (setjmp(escape_) != 0) {  // NOLINT(cert-err52-cpp)
            throw_invalid("the JPEG is damaged or of an unusual kind: ", cause_.data());
        }
        jpeg_create_decompress(&jpeg_);
        jpeg_mem_src(&jpeg_, reinterpret_cast<const unsigned char*>(bytes_.data()),
                     static_cast<unsigned long>(bytes_.size()));
        jpeg_save_markers(&jpeg_, JPEG_APP0 + 1, 0xFFFF);
        jpeg_read_header(&jpeg_, TRUE);
        read_orientation(raster);
        raster.allocate(jpeg_.image_width, jpeg_.image_height, jpeg_.num_components);
        jpeg_start_decompress(&jpeg_);
        require(jpeg_.output_components == raster.channels && raster.channels <= 4 && raster.channels != 2,
                "the JPEG has ", raster.channels, " colour components; grey, RGB and CMYK can be read");
        while (jpeg_.output_scanline < jpeg_.output_height) {
            JSAMPROW row = raster.row(jpeg_.output_scanline);
            jpeg_read_scanlines(&jpeg_, &row, 1);
        }
        if (raster.channels == 4) {
            inks_to_colours(raster);
        }
    }

private:
    void read_orientation(Raster& raster) const {
        for (jpeg_saved_marker_ptr marker = jpeg_.marker_list; marker != nullptr; marker = marker->next) {
            const std::string_view data(reinterpret_cast<const char*>(marker->data), marker->data_length);
            if (data.size() > 6 && data.starts_with("Exif")) {
                raster.orientation = exif_orientation(data.substr(6));
            }
        }
    }

    /// CMYK becomes opaque RGBA. Adobe's files, which are nearly all of them, store the inks inverted.
    void inks_to_colours(Raster& raster) const {
        const auto light = [&](std::size_t offset) {
            return jpeg_.saw_Adobe_marker != 0 ? raster.samples[offset] : 255 - raster.samples[offset];
        };
        for (std::size_t offset = 0; offset < raster.samples.size(); offset += 4) {
            for (std::size_t channel = offset; channel < offset + 3; ++channel) {
                raster.samples[channel] = static_cast<std::uint8_t>(light(channel) * light(offset + 3) / 255);
            }
            raster.samples[offset + 3] = 255;
        }
    }

    [[noreturn]] static void on_error(j_common_ptr jpeg) {
        auto* self = static_cast<JpegDecoder*>(jpeg->client_data);
        jpeg->err->format_message(jpeg, self->cause_.data());
        std::longjmp(self->escape_, 1);  // NOLINT(cert-err52-cpp)
    }

    /// libjpeg only warns when pixels are lost, and fills in grey. Other warnings are quirks of ordinary cameras.
    static void on_message(j_common_ptr jpeg, int level) {
        const int code = jpeg->err->msg_code;
        if (level < 0 && (code == JWRN_JPEG_EOF || code == JWRN_HIT_MARKER || code == JWRN_HUFF_BAD_CODE ||
                          code == JWRN_MUST_RESYNC)) {
            on_error(jpeg);
        }
    }

    std::string_view bytes_;
    jpeg_decompress_struct jpeg_{};
    jpeg_error_mgr errors_{};
    std::jmp_buf escape_{};
    std::array<char, JMSG_LENGTH_MAX> cause_{};
};

}  // namespace runeline::detail
