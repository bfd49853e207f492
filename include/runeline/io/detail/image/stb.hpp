// BMP and GIF through stb_image. Of an animation, the first frame is read.
#pragma once

#include <stb_image.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <string_view>

#include "runeline/io/detail/image/raster.hpp"

namespace runeline::detail {

class StbDecoder {
public:
    explicit StbDecoder(std::string_view bytes) : bytes_(bytes), format_(bytes.starts_with("BM") ? "BMP" : "GIF") {}

    void decode(Raster& raster) {
        int width = 0;
        int height = 0;
        int channels = 0;
        const stbi_io_callbacks callbacks{on_read, on_skip, on_end};
        check(stbi_info_from_callbacks(&callbacks, this, &width, &height, &channels) != 0);
        raster.allocate(width, std::abs(Index{height}), 4);
        position_ = 0;
        const std::unique_ptr<stbi_uc, decltype(&stbi_image_free)> pixels(
            stbi_load_from_callbacks(&callbacks, this, &width, &height, &channels, 4), stbi_image_free);
        check(pixels != nullptr && width == raster.width && height == raster.height);
        std::copy_n(pixels.get(), raster.samples.size(), raster.samples.data());
    }

private:
    /// stb_image takes what is missing from a file as zeros, so running out of bytes is noticed here.
    void check(bool succeeded) const {
        require(!ran_out_, "the ", format_, " is damaged: the file is cut short");
        if (!succeeded) {
            const char* reason = stbi_failure_reason();
            throw_invalid("the ", format_,
                          " is damaged or of an unusual kind: ", reason == nullptr ? "no cause given" : reason);
        }
    }

    static int on_read(void* decoder, char* target, int count) {
        auto& self = *static_cast<StbDecoder*>(decoder);
        const std::size_t start = (std::min)(self.position_, self.bytes_.size());
        const std::size_t copied = self.bytes_.copy(target, static_cast<std::size_t>(count), start);
        self.position_ += copied;
        self.ran_out_ = self.ran_out_ || copied == 0;
        return static_cast<int>(copied);
    }

    static void on_skip(void* decoder, int count) {
        static_cast<StbDecoder*>(decoder)->position_ += static_cast<std::size_t>(count);
    }

    static int on_end(void* decoder) {
        const auto& self = *static_cast<StbDecoder*>(decoder);
        return self.position_ >= self.bytes_.size() ? 1 : 0;
    }

    std::string_view bytes_;
    const char* format_;
    std::size_t position_ = 0;
    bool ran_out_ = false;
};

}  // namespace runeline::detail
