// TIFF through libtiff.
#pragma once

#include <tiffio.h>

#include <algorithm>
#include <array>
#include <cstdarg>
#include <cstdio>
#include <string_view>
#include <vector>

#include "runeline/io/detail/image/raster.hpp"

namespace runeline::detail {

class TiffDecoder {
public:
    explicit TiffDecoder(std::string_view bytes) : bytes_(bytes), tiff_(open()) {}
    TiffDecoder(const TiffDecoder&) = delete;
    TiffDecoder& operator=(const TiffDecoder&) = delete;
    ~TiffDecoder() {
        if (tiff_ != nullptr) {
            TIFFClose(tiff_);
        }
    }

    /// Where each page's directory is. A thumbnail or a mask is not a page, unless the file has nothing else.
    std::vector<std::uint64_t> page_offsets() {
        check(tiff_ != nullptr);
        const std::uint64_t first = TIFFCurrentDirOffset(tiff_);
        std::vector<std::uint64_t> offsets;
        for (bool has_more = true; has_more;) {
            if ((field<std::uint32_t>(TIFFTAG_SUBFILETYPE) & (FILETYPE_REDUCEDIMAGE | FILETYPE_MASK)) == 0) {
                offsets.push_back(TIFFCurrentDirOffset(tiff_));
            }
            has_more = TIFFLastDirectory(tiff_) == 0;
            cause_[0] = '\0';
            check(!has_more || TIFFReadDirectory(tiff_) != 0);
        }
        return offsets.empty() ? std::vector{first} : offsets;
    }

    void decode(Raster& raster, std::uint64_t offset) {
        check(tiff_ != nullptr && (offset == TIFFCurrentDirOffset(tiff_) || TIFFSetSubDirectory(tiff_, offset) != 0));
        const auto width = field<std::uint32_t>(TIFFTAG_IMAGEWIDTH);
        const auto height = field<std::uint32_t>(TIFFTAG_IMAGELENGTH);
        if (TIFFIsTiled(tiff_) != 0) {
            Raster::check_size(field<std::uint32_t>(TIFFTAG_TILEWIDTH), field<std::uint32_t>(TIFFTAG_TILELENGTH));
        }
        raster.orientation = field<std::uint16_t>(TIFFTAG_ORIENTATION);
        cause_[0] = '\0';
        if (const Index channels = wide_channels(); channels != 0) {
            raster.allocate(width, height, channels);
            read_wide(raster);
        } else if (is_plain_grey()) {
            raster.allocate(width, height, 1);
            read_grey(raster);
        } else {
            raster.allocate(width, height, 4);
            read_converted(raster);
        }
    }

private:
    /// 1 or 3 for plain grey or RGB rows of 16 bits, which libtiff's conversion would cut to their high bytes. Else 0.
    [[nodiscard]] Index wide_channels() const {
        const auto channels = field<std::uint16_t>(TIFFTAG_SAMPLESPERPIXEL);
        const bool plain = field<std::uint16_t>(TIFFTAG_BITSPERSAMPLE) == 16 && TIFFIsTiled(tiff_) == 0 &&
                           field<std::uint16_t>(TIFFTAG_PLANARCONFIG) == PLANARCONFIG_CONTIG &&
                           field<std::uint16_t>(TIFFTAG_SAMPLEFORMAT) == SAMPLEFORMAT_UINT;
        const auto colours = field<std::uint16_t>(TIFFTAG_PHOTOMETRIC);
        return plain && ((channels == 1 && colours == PHOTOMETRIC_MINISBLACK) ||
                         (channels == 3 && colours == PHOTOMETRIC_RGB))
                   ? channels
                   : 0;
    }

    /// Rows of one or eight bits, as scanners write them, which libtiff's conversion would make eight times as large.
    [[nodiscard]] bool is_plain_grey() const {
        const auto bits = field<std::uint16_t>(TIFFTAG_BITSPERSAMPLE);
        std::uint16_t colours = 0;
        return (bits == 1 || bits == 8) && field<std::uint16_t>(TIFFTAG_SAMPLESPERPIXEL) == 1 &&
               TIFFIsTiled(tiff_) == 0 && TIFFGetField(tiff_, TIFFTAG_PHOTOMETRIC, &colours) == 1 &&
               colours <= PHOTOMETRIC_MINISBLACK && field<std::uint16_t>(TIFFTAG_COMPRESSION) != COMPRESSION_OJPEG;
    }

    void read_grey(Raster& raster) const {
        const bool is_bilevel = field<std::uint16_t>(TIFFTAG_BITSPERSAMPLE) == 1;
        const unsigned inversion = field<std::uint16_t>(TIFFTAG_PHOTOMETRIC) == PHOTOMETRIC_MINISWHITE ? 255 : 0;
        const auto width = to_size(raster.width);
        std::vector<std::uint8_t> stored(is_bilevel ? (width + 7) / 8 : width);
        check(TIFFScanlineSize64(tiff_) == stored.size());
        for (std::uint32_t y = 0; y < raster.height; ++y) {
            check(TIFFReadScanline(tiff_, stored.data(), y, 0) == 1 && cause_[0] == '\0');
            std::uint8_t* row = raster.row(y);
            for (std::size_t x = 0; x < width; ++x) {
                const unsigned level = is_bilevel ? 255 * ((unsigned{stored[x / 8]} >> (7 - x % 8)) & 1U) : stored[x];
                row[x] = static_cast<std::uint8_t>(level ^ inversion);
            }
        }
    }

    void read_wide(Raster& raster) const {
        const auto row_samples = to_size(raster.width * raster.channels);
        check(TIFFScanlineSize64(tiff_) == row_samples * sizeof(std::uint16_t));
        std::vector<std::uint16_t> wide(raster.samples.size());
        for (std::uint32_t row = 0; row < raster.height; ++row) {
            check(TIFFReadScanline(tiff_, wide.data() + row * row_samples, row, 0) == 1);
        }
        raster.set_wide_samples(wide);
    }

    /// Asking for the file's own orientation gives the rows as stored; libtiff can mirror them but not turn them.
    void read_converted(Raster& raster) const {
        std::vector<std::uint32_t> pixels(to_size(raster.width * raster.height));
        const int read =
            TIFFReadRGBAImageOriented(tiff_, static_cast<std::uint32_t>(raster.width),
                                      static_cast<std::uint32_t>(raster.height), pixels.data(), raster.orientation, 1);
        check(read != 0 && cause_[0] == '\0');
        unpack(pixels, stores_plain_alpha(), raster);
    }

    void check(bool succeeded) const {
        require(succeeded, "the TIFF is damaged or of an unusual kind", cause_[0] == '\0' ? "" : ": ", cause_.data());
    }

    template <class T>
    [[nodiscard]] T field(ttag_t tag) const {
        T value = 0;
        TIFFGetFieldDefaulted(tiff_, tag, &value);
        return value;
    }

    /// libtiff premultiplies colours by their alpha, but passes grey on as it is stored.
    [[nodiscard]] bool stores_plain_alpha() const {
        std::uint16_t count = 0;
        std::uint16_t* kinds = nullptr;
        TIFFGetFieldDefaulted(tiff_, TIFFTAG_EXTRASAMPLES, &count, &kinds);
        return count > 0 && kinds[0] == EXTRASAMPLE_UNASSALPHA && field<std::uint16_t>(TIFFTAG_SAMPLESPERPIXEL) == 2;
    }

    static void unpack(const std::vector<std::uint32_t>& pixels, bool plain_alpha, Raster& raster) {
        std::uint8_t* target = raster.samples.data();
        for (const std::uint32_t pixel : pixels) {
            const std::uint32_t alpha = pixel >> 24U;
            const std::uint32_t divisor = plain_alpha || alpha == 0 ? 255 : alpha;
            for (const unsigned shift : {0U, 8U, 16U}) {
                *target++ = static_cast<std::uint8_t>((std::min)(255U, ((pixel >> shift) & 0xFFU) * 255 / divisor));
            }
            *target++ = static_cast<std::uint8_t>(alpha);
        }
    }

    /// Before version 4.5 libtiff has only process-wide handlers, which are not ours to set; it then prints the cause.
    TIFF* open() {
#if TIFFLIB_VERSION >= 20221213
        TIFFOpenOptions* options = TIFFOpenOptionsAlloc();
        TIFFOpenOptionsSetErrorHandlerExtR(options, on_error, this);
        TIFFOpenOptionsSetWarningHandlerExtR(options, on_error, nullptr);
        TIFF* tiff = TIFFClientOpenExt("image", "rm", this, on_read, on_read, on_seek, on_close, on_size, nullptr,
                                       nullptr, options);
        TIFFOpenOptionsFree(options);
        return tiff;
#else
        return TIFFClientOpen("image", "rm", this, on_read, on_read, on_seek, on_close, on_size, nullptr, nullptr);
#endif
    }

    /// Keeps the first error. Warnings come without a decoder, and are dropped.
    static int on_error(TIFF* /*tiff*/, void* decoder, const char* /*module*/, const char* format, va_list arguments) {
        if (auto* self = static_cast<TiffDecoder*>(decoder); self != nullptr && self->cause_[0] == '\0') {
            std::vsnprintf(self->cause_.data(), self->cause_.size(), format, arguments);
        }
        return 1;
    }

    static tmsize_t on_read(thandle_t handle, void* target, tmsize_t count) {
        auto& self = *static_cast<TiffDecoder*>(handle);
        const auto start = static_cast<std::size_t>(std::min<toff_t>(self.position_, self.bytes_.size()));
        const std::size_t copied = self.bytes_.copy(static_cast<char*>(target), static_cast<std::size_t>(count), start);
        self.position_ += copied;
        return static_cast<tmsize_t>(copied);
    }

    static toff_t on_seek(thandle_t handle, toff_t offset, int origin) {
        auto& self = *static_cast<TiffDecoder*>(handle);
        const toff_t base = origin == SEEK_CUR ? self.position_ : self.bytes_.size();
        self.position_ = origin == SEEK_SET ? offset : base + offset;
        return self.position_;
    }

    static int on_close(thandle_t /*handle*/) {
        return 0;
    }
    static toff_t on_size(thandle_t handle) {
        return static_cast<TiffDecoder*>(handle)->bytes_.size();
    }

    std::string_view bytes_;
    toff_t position_ = 0;
    std::array<char, 200> cause_{};
    TIFF* tiff_;
};

}  // namespace runeline::detail
