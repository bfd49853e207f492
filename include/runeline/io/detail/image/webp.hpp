// WebP through libwebp. Of an animation, the first frame is read.
#pragma once

#include <webp/decode.h>
#include <webp/demux.h>

#include <algorithm>
#include <memory>
#include <string_view>

#include "runeline/io/detail/image/raster.hpp"

namespace runeline::detail {

inline int webp_orientation(const WebPDemuxer* chunks) {
    using namespace std::string_view_literals;
    WebPChunkIterator found{};
    if (WebPDemuxGetChunk(chunks, "EXIF", 1, &found) == 0) {
        return 1;
    }
    const std::string_view exif(reinterpret_cast<const char*>(found.chunk.bytes), found.chunk.size);
    WebPDemuxReleaseChunkIterator(&found);
    return exif_orientation(exif.substr(exif.starts_with("Exif\0\0"sv) ? 6 : 0));
}

inline void decode_webp(std::string_view bytes, Raster& raster) {
    const WebPData data{reinterpret_cast<const std::uint8_t*>(bytes.data()), bytes.size()};
    int width = 0;
    int height = 0;
    require(WebPGetInfo(data.bytes, data.size, &width, &height) != 0, "the WebP is damaged: its header cannot be read");
    raster.allocate(width, height, 4);
    const std::unique_ptr<WebPAnimDecoder, decltype(&WebPAnimDecoderDelete)> decoder(WebPAnimDecoderNew(&data, nullptr),
                                                                                     WebPAnimDecoderDelete);
    WebPAnimInfo canvas{};
    std::uint8_t* pixels = nullptr;
    int time = 0;
    require(decoder != nullptr && WebPAnimDecoderGetInfo(decoder.get(), &canvas) != 0 &&
                canvas.canvas_width == raster.width && canvas.canvas_height == raster.height &&
                WebPAnimDecoderGetNext(decoder.get(), &pixels, &time) != 0,
            "the WebP is damaged or cut short");
    std::copy_n(pixels, raster.samples.size(), raster.samples.data());
    raster.orientation = webp_orientation(WebPAnimDecoderGetDemuxer(decoder.get()));
}

}  // namespace runeline::detail
