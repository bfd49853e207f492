// Image files. They are told apart by their contents, not their names.
#pragma once

#include <cstddef>
#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "runeline/core/image.hpp"

namespace runeline {

/// The largest image file that is read.
inline constexpr std::size_t max_image_file_bytes = std::size_t{1} << 30U;

/// Decodes PNG, JPEG, TIFF, WebP, BMP, GIF or PNM to eight-bit grey or RGB, turned upright by its orientation tag.
/// Transparent parts become white, or black behind light glyphs.
/// @throws FileError starting with `name` if the image is damaged, or has more than `max_image_pixels` or several
/// pages.
Image decode_image(std::span<const std::byte> bytes, const std::string& name = "the image in memory");

/// Reads an image file of up to 1 GiB, in any format that `decode_image` takes.
/// @throws FileError
Image read_image(const std::filesystem::path& path);

/// An image file of one page, or a TIFF of several. It holds the file's bytes, and decodes a page when asked.
class ImageFile {
public:
    /// @throws FileError if it cannot be read, or a TIFF's list of pages is damaged.
    explicit ImageFile(const std::filesystem::path& path);

    /// Takes a file's bytes. Errors call them `name`.
    ImageFile(std::string bytes, std::string name);

    /// At least 1. A thumbnail is not a page.
    [[nodiscard]] Index pages() const { return detail::count_of(offsets_); }

    /// Decodes a page, counted from 0, as `decode_image` does.
    /// @throws FileError, or InvalidInput if there is no such page.
    [[nodiscard]] Image page(Index index) const;

private:
    std::string bytes_;
    std::string name_;
    std::vector<std::uint64_t> offsets_;
};

/// Writes a PNG file, whole or not at all.
/// @throws FileError
void write_png(const std::filesystem::path& path, const ImageView& image);

}  // namespace runeline

#ifndef RUNELINE_COMPILED
#include "runeline/io/detail/image_file.ipp"
#endif
