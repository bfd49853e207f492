// BMP files in RLE8 and RLE4, which stb_image does not take.
#pragma once

#include <algorithm>
#include <string_view>

#include "runeline/io/detail/image/raster.hpp"

namespace runeline::detail {

class RunLengthBmp {
public:
    explicit RunLengthBmp(std::string_view bytes) : bytes_(bytes) {}

    [[nodiscard]] bool is_compressed() const {
        constexpr std::size_t info_header = 40;
        return bytes_.size() >= 14 + info_header && number(14, 4) >= info_header &&
               (number(30, 4) == 1 || number(30, 4) == 2);
    }

    /// Pixels that the runs skip have the palette's first colour.
    void decode(Raster& raster) {
        has_nibbles_ = number(30, 4) == 2;
        raster.allocate(static_cast<std::int32_t>(number(18, 4)), static_cast<std::int32_t>(number(22, 4)), 3);
        palette_ = bytes_.substr((std::min)(14 + number(14, 4), bytes_.size()));
        for (y_ = raster.height - 1; y_ >= 0; --y_) {
            for (x_ = 0; x_ < raster.width;) {
                put(raster, 0, 0);
            }
        }
        position_ = number(10, 4);
        x_ = 0;
        for (y_ = 0; y_ < raster.height && read_run(raster);) {
        }
    }

private:
    [[nodiscard]] std::size_t number(std::size_t offset, std::size_t count) const {
        require(offset <= bytes_.size() && count <= bytes_.size() - offset,
                "the BMP is damaged: the file is cut short");
        std::size_t value = 0;
        while (count-- > 0) {
            value = (value << 8U) | static_cast<unsigned char>(bytes_[offset + count]);
        }
        return value;
    }

    std::size_t next() { return number(position_++, 1); }

    /// Writes pixel `index` of a run, from its byte. Some writers pad a row, so pixels past its end are dropped.
    void put(Raster& raster, std::size_t byte, std::size_t index) {
        const std::size_t colour = has_nibbles_ ? (index % 2 == 0 ? byte >> 4U : byte & 15U) : byte;
        require(4 * colour + 3 <= palette_.size(), "the BMP is damaged: its palette is cut short");
        if (x_ < raster.width) {
            const std::string_view blue_first = palette_.substr(4 * colour, 3);
            std::copy(blue_first.rbegin(), blue_first.rend(), raster.row(raster.height - 1 - y_) + 3 * x_);
        }
        ++x_;
    }

    /// False at the end of the bitmap.
    bool read_run(Raster& raster) {
        const std::size_t count = next();
        const std::size_t code = next();
        for (std::size_t index = 0; index < count; ++index) {
            put(raster, code, index);
        }
        if (count == 0 && code == 0) {
            x_ = 0;
            ++y_;
        } else if (count == 0 && code == 2) {
            x_ += static_cast<Index>(next());
            y_ += static_cast<Index>(next());
        } else if (count == 0 && code > 2) {
            const std::size_t per_byte = has_nibbles_ ? 2 : 1;
            for (std::size_t index = 0; index < code; ++index) {
                put(raster, number(position_ + index / per_byte, 1), index);
            }
            position_ += (code + 2 * per_byte - 1) / (2 * per_byte) * 2;
        }
        return count != 0 || code != 1;
    }

    std::string_view bytes_;
    std::string_view palette_;
    bool has_nibbles_ = false;
    std::size_t position_ = 0;
    Index x_ = 0;
    /// From the bottom.
    Index y_ = 0;
};

}  // namespace runeline::detail
