// The decoders' exact pixels. tests/tool/test_read.py covers every format as another library writes it.
#include "runeline/io/image_file.hpp"

#include "runeline/io/detail/image/png.hpp"
#include "runeline/io/detail/image/raster.hpp"
#include "support/files.hpp"

namespace image_file_test {

using namespace support;
using Pixels = std::vector<std::uint8_t>;

Pixels pixels_of(const std::string& bytes) {
    return rl::decode_image(bytes_of(bytes)).pixels;
}

TEST_CASE_FIXTURE(ScratchFolder, "a PNG keeps the pixels of a strided BGR view, also upside down") {
    const Pixels pixels{1, 2, 3, 99, 4, 5, 6, 99};
    rl::write_png(*this / "a.png", {pixels.data(), 1, 2, rl::PixelFormat::bgr, 4});
    rl::write_png(*this / "b.png", {pixels.data() + 4, 1, 2, rl::PixelFormat::bgr, -4});
    CHECK(rl::read_image(*this / "a.png").pixels == Pixels{3, 2, 1, 6, 5, 4});
    CHECK(rl::read_image(*this / "b.png").pixels == Pixels{6, 5, 4, 3, 2, 1});
}

TEST_CASE("all six PNM forms are read") {
    CHECK(pixels_of("P1 # a comment\n3 1\n101") == Pixels{0, 255, 0});
    CHECK(pixels_of("P2\r\n2 1\r\n10\r\n2 10\r\n") == Pixels{51, 255});
    CHECK(pixels_of("P3 1 1 255 1 2 3") == Pixels{1, 2, 3});
    CHECK(pixels_of("P4 2 2\n\x80\x40") == Pixels{0, 255, 255, 0});
    CHECK(pixels_of("P5 1 1 65535\n\x40\xFF") == Pixels{65});
    CHECK(pixels_of("P6 1 1 255\n\n #") == Pixels{10, 32, 35});
    CHECK_FILE_REFUSED("cut short", pixels_of("P5 2 2 255\nabc"));
}

TEST_CASE("each orientation turns the image upright") {
    const std::array<Pixels, 8> expected{Pixels{1, 2, 3, 4, 5, 6}, {3, 2, 1, 6, 5, 4}, {6, 5, 4, 3, 2, 1},
                                         {4, 5, 6, 1, 2, 3},       {1, 4, 2, 5, 3, 6}, {4, 1, 5, 2, 6, 3},
                                         {6, 3, 5, 2, 4, 1},       {3, 6, 2, 5, 1, 4}};
    for (int orientation = 1; orientation <= 8; ++orientation) {
        const rl::Image image = rl::detail::upright({3, 2, rl::PixelFormat::grey, expected[0]}, orientation);
        CHECK(image.pixels == expected[to_size(orientation - 1)]);
        CHECK(image.width == (orientation <= 4 ? 3 : 2));
    }
}

TEST_CASE("transparency gets a backdrop that the glyphs show on") {
    const auto flattened = [](const Pixels& grey_and_alpha) {
        return rl::detail::without_alpha({count_of(grey_and_alpha) / 2, 1, 2, 1, grey_and_alpha}).pixels;
    };
    CHECK(flattened({0, 0, 0, 255, 0, 0}) == Pixels{255, 0, 255});
    CHECK(flattened({255, 0, 255, 255, 255, 0}) == Pixels{0, 255, 0});
    CHECK(flattened({0, 0, 255, 255, 0, 255, 255, 255}) == Pixels{255, 255, 0, 255});
}

TEST_CASE("a size past the limit is refused before allocating") {
    CHECK_FILE_REFUSED("claims 100000x100000 pixels, and the limit is 134217728", pixels_of("P5 100000 100000 255\n"));
    CHECK_FILE_REFUSED("empty: 0x5", pixels_of("P5 0 5 255\n"));
}

TEST_CASE("what is not an image is named for what it is") {
    CHECK_FILE_REFUSED("the file is empty", pixels_of(""));
    CHECK_FILE_REFUSED("this is a PDF", pixels_of("%PDF-1.7"));
    CHECK_FILE_REFUSED("the WebP is damaged", pixels_of("RIFF....WEBPVP8 "));
    CHECK_FILE_REFUSED("this is not an image that can be read", pixels_of("hello"));
}

TEST_CASE("a damaged PNG is refused, and never crashes") {
    const std::string bytes = rl::detail::encode_png(rl::Image::filled(9, 7));
    CHECK(count_refused_mutants(bytes, bytes.size(), 500, pixels_of) > 450);
}

}  // namespace image_file_test
