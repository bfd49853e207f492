// PBM, PGM and PPM, in binary and in text. stb_image reads neither PBM, which scanners write, nor the text forms.
#pragma once

#include <algorithm>
#include <charconv>
#include <string_view>

#include "runeline/io/detail/image/raster.hpp"

namespace runeline::detail {

class PnmDecoder {
public:
    /// `bytes` starts with "P1" to "P6".
    explicit PnmDecoder(std::string_view bytes) : type_(bytes[1] - '0'), rest_(bytes.substr(2)) {}

    void decode(Raster& raster) {
        const Index width = next_number();
        const Index height = next_number();
        const bool bitmap = type_ % 3 == 1;
        const Index white = bitmap ? 1 : next_number();
        require(white >= 1 && white <= 65535, "the PNM's largest value must be from 1 to 65535, got ", white);
        raster.allocate(width, height, type_ % 3 == 0 ? 3 : 1);
        if (type_ > 3) {
            next_byte();
        }
        if (white == 65535) {
            require(rest_.size() >= raster.samples.size(), "the PNM is damaged: the file is cut short");
            std::vector<std::uint16_t> wide(raster.samples.size());
            std::generate(wide.begin(), wide.end(),
                          [&] { return static_cast<std::uint16_t>((std::min)(next_sample(white), white)); });
            raster.set_wide_samples(wide);
            return;
        }
        for (Index y = 0; y < height; ++y) {
            for (Index x = 0; x < width * raster.channels; ++x) {
                const Index value = bitmap ? 1 - next_bit(x) : (std::min)(next_sample(white), white);
                raster.row(y)[x] = static_cast<std::uint8_t>((value * 255 + white / 2) / white);
            }
        }
    }

private:
    unsigned next_byte() {
        require(!rest_.empty(), "the PNM is damaged: the file is cut short");
        const auto byte = static_cast<unsigned char>(rest_.front());
        rest_.remove_prefix(1);
        return byte;
    }

    void skip_spaces_and_comments() {
        while (!rest_.empty() && std::string_view(" \t\r\n\v\f#").find(rest_.front()) != std::string_view::npos) {
            rest_.remove_prefix(rest_.front() == '#' ? (std::min)(rest_.find_first_of("\r\n"), rest_.size()) : 1);
        }
    }

    Index next_number(std::size_t most_digits = 18) {
        skip_spaces_and_comments();
        Index value = -1;
        const char* end =
            std::from_chars(rest_.data(), rest_.data() + (std::min)(rest_.size(), most_digits), value).ptr;
        require(value >= 0, "the PNM is damaged: ", rest_.empty() ? "the file is cut short" : "a number is missing");
        rest_.remove_prefix(static_cast<std::size_t>(end - rest_.data()));
        return value;
    }

    /// 1 is black. Binary rows start on a byte.
    Index next_bit(Index x) {
        if (type_ == 1) {
            return std::min<Index>(next_number(1), 1);
        }
        bits_ = x % 8 == 0 ? next_byte() : bits_ << 1U;
        return (bits_ >> 7U) & 1U;
    }

    Index next_sample(Index white) {
        if (type_ <= 3) {
            return next_number();
        }
        const Index first = next_byte();
        return white < 256 ? first : first * 256 + next_byte();
    }

    int type_;
    std::string_view rest_;
    unsigned bits_ = 0;
};

}  // namespace runeline::detail
