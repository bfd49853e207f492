// Picks the decoder for an image by its first bytes.
#pragma once

#include <cstddef>
#include <filesystem>
#include <span>
#include <string>
#include <string_view>

#include "runeline/core/file.hpp"
#include "runeline/io/detail/image/jpeg.hpp"
#include "runeline/io/detail/image/png.hpp"
#include "runeline/io/detail/image/pnm.hpp"
#include "runeline/io/detail/image/run_length_bmp.hpp"
#include "runeline/io/detail/image/stb.hpp"
#include "runeline/io/detail/image/tiff.hpp"
#include "runeline/io/image_file.hpp"
#ifdef RUNELINE_WITH_WEBP
#include "runeline/io/detail/image/webp.hpp"
#endif

namespace runeline {
namespace detail {

inline bool is_tiff(std::string_view bytes) {
    using namespace std::string_view_literals;
    const std::string_view start = bytes.substr(0, 4);
    return start == "II*\0"sv || start == "MM\0*"sv || start == "II+\0"sv || start == "MM\0+"sv;
}

#ifndef RUNELINE_WITH_WEBP
inline void decode_webp(std::string_view /*bytes*/, Raster& /*raster*/) {
    throw_invalid("this is a WebP image, and this program was built without libwebp");
}
#endif

[[noreturn]] inline void reject_unknown_image(std::string_view bytes) {
    require(!bytes.empty(), "the file is empty");
    const std::string_view start = bytes.substr(0, 16);
    const char* kind = "not an image that can be read";
    if (start.starts_with("%PDF")) {
        kind = "a PDF";
    } else if (start.find("ftyp") == 4) {
        kind = "a HEIF or AVIF image, or a video";
    }
    throw_invalid("this is ", kind, "; the formats are PNG, JPEG, TIFF, WebP, BMP, GIF and PNM");
}

inline Raster decode_raster(std::string_view bytes, std::uint64_t page_offset) {
    Raster raster;
    if (bytes.starts_with("\x89PNG")) {
        PngDecoder(bytes).decode(raster);
    } else if (bytes.starts_with("\xFF\xD8\xFF")) {
        JpegDecoder(bytes).decode(raster);
    } else if (is_tiff(bytes)) {
        TiffDecoder(bytes).decode(raster, page_offset);
    } else if (bytes.starts_with("RIFF") && bytes.substr(0, 12).ends_with("WEBP")) {
        decode_webp(bytes, raster);
    } else if (RunLengthBmp bmp(bytes); bytes.starts_with("BM") && bmp.is_compressed()) {
        bmp.decode(raster);
    } else if (bytes.starts_with("BM") || bytes.starts_with("GIF8")) {
        StbDecoder(bytes).decode(raster);
    } else if (bytes.size() > 2 && bytes[0] == 'P' && bytes[1] >= '1' && bytes[1] <= '6') {
        PnmDecoder(bytes).decode(raster);
    } else {
        reject_unknown_image(bytes);
    }
    return raster;
}

/// Where each page of a TIFF is described. Any other file has one page.
inline std::vector<std::uint64_t> page_offsets(std::string_view bytes, const std::string& name) {
    return is_tiff(bytes) ? with_file_name(name, [&] { return TiffDecoder(bytes).page_offsets(); })
                          : std::vector<std::uint64_t>{0};
}

inline Image decode_page(std::string_view bytes, std::uint64_t offset, const std::string& name) {
    try {
        return with_file_name(name, [&] { return finish_image(decode_raster(bytes, offset)); });
    } catch (const std::bad_alloc&) {
        throw OutOfMemory(message(name, ": out of memory: the system refused the room to decode this image of ",
                                  bytes_text(bytes.size()), ". Free some memory, or scale it down"),
                          bytes.size());
    }
}

}  // namespace detail

RUNELINE_API Image decode_image(std::span<const std::byte> bytes, const std::string& name) {
    const std::vector<std::uint64_t> offsets = detail::page_offsets(detail::as_text(bytes), name);
    if (offsets.size() > 1) {
        throw_file_error(name, "the TIFF has several pages, and one picture is wanted here");
    }
    return detail::decode_page(detail::as_text(bytes), offsets[0], name);
}

RUNELINE_API ImageFile::ImageFile(const std::filesystem::path& path)
    : ImageFile(read_file(path, max_image_file_bytes), path_text(path)) {}

RUNELINE_API ImageFile::ImageFile(std::string bytes, std::string name)
    : bytes_(std::move(bytes)), name_(std::move(name)), offsets_(detail::page_offsets(bytes_, name_)) {}

RUNELINE_API Image ImageFile::page(Index index) const {
    require(index >= 0 && index < pages(), "the page must be from 0 to ", pages() - 1, ", got ", index);
    return detail::decode_page(bytes_, offsets_[detail::to_size(index)],
                               pages() == 1 ? name_ : message(name_, ", page ", index + 1));
}

RUNELINE_API Image read_image(const std::filesystem::path& path) {
    const std::string bytes = read_file(path, max_image_file_bytes);
    return decode_image(std::as_bytes(std::span(bytes)), path_text(path));
}

RUNELINE_API void write_png(const std::filesystem::path& path, const ImageView& image) {
    const std::string bytes = detail::encode_png(image);
    AtomicFile file(path);
    file.write(bytes);
    file.commit(false);
}

}  // namespace runeline
