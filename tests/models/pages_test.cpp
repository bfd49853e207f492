// The stages of a page reader, on boxes and readings that are made up.
#include "runeline/models/detail/pages/line_search.hpp"
#include "runeline/models/page_formats.hpp"
#include "support/files.hpp"

namespace pages_test {

using namespace support;

/// A line that is 10 pixels high.
rl::FoundLine line_at(double left, double top, double width, const std::string& text) {
    return {{{{{left, top}, {left + width, top}, {left + width, top + 10}, {left, top + 10}}}}, {text, 1}};
}

void add_column(std::vector<rl::FoundLine>& lines, double left, double top, double width, const std::string& text) {
    for (int row = 0; row < 4; ++row) {
        lines.push_back(line_at(left, top + 12 * row, width, text));
    }
}

/// The order must not depend on the order before, nor on how the page is turned.
std::string arranged(std::vector<rl::FoundLine> lines) {
    std::string first;
    rl::Random random(1);
    for (const double angle : {0.0, 0.1, -0.2, 3.1}) {
        random.shuffle(lines);
        rl::Page page{0, 0, lines};
        for (rl::FoundLine& line : page.lines) {
            for (rl::Point& corner : line.box.corners) {
                corner = {corner.x * std::cos(angle) - corner.y * std::sin(angle),
                          corner.x * std::sin(angle) + corner.y * std::cos(angle)};
            }
            line.upside_down = angle > 3;
            std::rotate(line.box.corners.begin(), line.box.corners.begin() + (line.upside_down ? 2 : 0),
                        line.box.corners.end());
        }
        rl::arrange_in_columns(page.lines);
        first = angle == 0 ? page.text() : first;
        CHECK(page.text() == first);
    }
    std::replace(first.begin(), first.end(), '\n', '/');
    return first;
}

TEST_CASE("three columns are read in turn, between a heading and the columns of another section") {
    std::vector lines{line_at(0, 0, 330, "H"), line_at(0, 75, 330, "I")};
    add_column(lines, 0, 20, 100, "a");
    add_column(lines, 115, 20, 100, "b");
    add_column(lines, 230, 20, 100, "c");
    add_column(lines, 0, 90, 150, "d");
    add_column(lines, 180, 90, 150, "e");
    CHECK(arranged(lines) == "H/a/a/a/a/b/b/b/b/c/c/c/c/I/d/d/d/d/e/e/e/e");
}

TEST_CASE("a table is read row by row, and an inset after the columns that flow around it") {
    std::vector<rl::FoundLine> table;
    add_column(table, 0, 0, 150, "item");
    add_column(table, 200, 0, 40, "9");
    CHECK(arranged(table) == "item 9/item 9/item 9/item 9");
    std::vector inset{line_at(120, 48, 90, "i"), line_at(0, 48, 100, "a"), line_at(230, 48, 100, "b")};
    add_column(inset, 0, 0, 155, "a");
    add_column(inset, 175, 0, 155, "b");
    CHECK(arranged(inset) == "a/a/a/a/a/b/b/b/b/b/i");
}

TEST_CASE("right-to-left text starts with the column at the right") {
    std::vector<rl::FoundLine> lines;
    add_column(lines, 0, 0, 100, "\u05D0");
    add_column(lines, 120, 0, 100, "\u05D1");
    CHECK(arranged(lines) == "\u05D1/\u05D1/\u05D1/\u05D1/\u05D0/\u05D0/\u05D0/\u05D0");
}

TEST_CASE("a picture that reads well as one line is not searched, and a confident scrap of a page is") {
    int searches = 0;
    const rl::PageReader read(
        [](std::span<const rl::ImageView> lines) {
            std::vector<rl::Reading> readings;
            for (const rl::ImageView& line : lines) {
                readings.push_back({line.height > 100 ? "5" : "some words", 0.95});
            }
            return readings;
        },
        [&](const rl::ImageView& /*picture*/) {
            ++searches;
            return std::vector{line_at(0, 60, 80, "").box, line_at(0, 20, 80, "").box};
        });
    CHECK(read(rl::Image::filled(200, 30)).is_one_line);
    CHECK(searches == 0);
    const rl::Page page = read(rl::Image::filled(100, 200));
    CHECK(page.text() == "some words\nsome words");
    CHECK((page.lines[0].box.corners[0].y == 20 && page.lines[1].block == 1));
    CHECK_REFUSED("with `positions`", rl::tsv_of(page));
    CHECK_REFUSED("needs a recogniser", rl::PageReader({}, {}));
}

TEST_CASE("tiles are bounded, and cover little more than the picture") {
    for (const auto& [width, height] : {std::pair<Index, Index>{300, 40}, {30, 9000}, {615, 931}, {1400, 1757}}) {
        Index covered = 0;
        std::vector<float> map;
        rl::detail::search_lines(rl::Image::filled(width, height), [&](const rl::View<const float>& tile) {
            const Index pixels = tile.extent(2) * tile.extent(3);
            CHECK((pixels <= Index{768} * 256 && tile.extent(2) % 16 == 0 && tile.extent(3) % 16 == 0));
            covered += pixels;
            map.assign(to_size(pixels / 4), -9);
            return rl::View<const float>(map.data(), {1, 4, tile.extent(2) / 4, tile.extent(3) / 4});
        });
        CHECK((covered >= width * height && 2 * covered <= 3 * width * height));
    }
}

TEST_CASE("a word's box follows its line's turn") {
    rl::FoundLine line = line_at(10, 20, 100, "a\tb");
    line.reading.words = {{"a\tb", 0, 25, 0.5}};
    line.upside_down = true;
    CHECK(rl::tsv_of({200, 100, {line}}, 3).ends_with("\n5\t3\t1\t1\t1\t1\t85\t20\t25\t10\t50\ta?b\n"));
}

}  // namespace pages_test
