#include "runeline/io/csv.hpp"

#include <numeric>

#include "runeline/text/number.hpp"
#include "support/files.hpp"

namespace csv_test {

using namespace support;

struct Tables : ScratchFolder {
    template <class Reader>
    static std::vector<float> all_of(Reader reader) {
        std::vector<float> all;
        std::vector<float> rows(to_size(7 * reader.columns() + 1));
        for (Index count = 0; (count = reader.read(rows)) > 0;) {
            all.insert(all.end(), rows.begin(), rows.begin() + count * reader.columns());
        }
        return all;
    }

    [[nodiscard]] std::vector<float> values(const std::string& bytes, const rl::CsvOptions& options = {}) const {
        return all_of(rl::CsvReader(write("t.csv", bytes), options));
    }
};

TEST_CASE_FIXTURE(Tables, "a table gives the same numbers however it was saved") {
    const std::vector<float> expected{1.5F, -2, 1000, 0.25F};
    for (const char* text :
         {"1.5,-2\n1e3,.25", "\xEF\xBB\xBFx,y\r\n\r\n1.5, -2\r\n,\r\n1000,+0.25\r\n", "1,5;-2\r1000;0,25\r",
          "sep=;\nMy table;;\n\"a;b\";c;\n1,5;-2;\n1E3;0,25;\n", "\"1,5\",\"-2\"\n\"1000\",\"0,25\"\n",
          "1.5\t-2\n1000\t0.25\n", "  1.5   -2\n 1000 0.25 \n", "1.5|-2\n1000|0.25\n", "1.5,\u22122\n1000,0.25\n",
          ",x,y\n7,1.5,-2\n0,1000,0.25\n"}) {
        INFO(std::string(text));
        CHECK(values(text) == expected);
    }
    CHECK(values("0,1,2\n0.5,1.0,2.0\n") == std::vector<float>{0.5F, 1, 2});
    CHECK(values("0,1,2\n3,4,5\n").size() == 6);
    CHECK(rl::CsvReader(write("t.csv", "title\n\"a;b\";c\n1;2\n")).names() == std::vector<std::string>{"a;b", "c"});
}

TEST_CASE_FIXTURE(Tables, "a long file is streamed whole in UTF-8 and in UTF-16, and shuffled by its seed") {
    std::string text;
    std::vector<float> expected;
    for (int row = 0; row < 40000; ++row) {
        text += message(row, ",", row, ".5\r\n");
        expected.insert(expected.end(), {static_cast<float>(row), static_cast<float>(row) + 0.5F});
    }
    std::string wide = "\xFE\xFF";
    for (const char character : text) {
        wide += {'\0', character};
    }
    CHECK((values(wide) == expected));
    CHECK((values(text) == expected));
    const auto shuffled = [&](std::uint64_t seed) {
        return all_of(rl::ShuffledCsv(rl::CsvReader(*this / "t.csv"), seed, 999));
    };
    std::vector<float> first = shuffled(1);
    CHECK((first == shuffled(1) && first != shuffled(2) && first[1] == first[0] + 0.5F));
    std::sort(first.begin(), first.end());
    CHECK((first == expected));
}

TEST_CASE_FIXTURE(Tables, "a sorted table is shuffled throughout, however small the window") {
    constexpr int rows = 4000;
    std::string text;
    for (int row = 0; row < rows; ++row) {
        text += message(row, "\n");
    }
    const auto mean_of = [](std::span<const float> part) {
        return std::accumulate(part.begin(), part.end(), 0.0) / static_cast<double>(part.size() * rows);
    };
    const rl::ShuffledCsv other(rl::CsvReader(write("t.csv", text)), 9, {.held_out_rows = 400});
    CHECK(std::abs(mean_of(other.held_out()) - 0.5) < 0.06);
    for (const std::size_t window_bytes : {1U, 400U, 2800U, 14400U, 99999U}) {
        rl::ShuffledCsv shuffled(rl::CsvReader(*this / "t.csv"), window_bytes, {window_bytes, 400});
        CHECK((shuffled.held_out() == other.held_out()));
        std::vector<float> all = all_of(std::move(shuffled));
        REQUIRE(all.size() == rows - 400);
        for (std::size_t first = 0; first < all.size(); first += 400) {
            CHECK(std::abs(mean_of(std::span(all).subspan(first, 400)) - 0.5) < 0.06);
        }
        all.insert(all.end(), other.held_out().begin(), other.held_out().end());
        std::sort(all.begin(), all.end());
        CHECK((all == values(text)));
    }
}

TEST_CASE("a number has at most one sign") {
    for (const char* text : {"+-5", "-+5", "--5", "++5", "+", "+ 5", "1e+-5", "1e-+5"}) {
        INFO(std::string(text));
        CHECK((!rl::parse_integer(text) && !rl::parse_decimal(text)));
    }
    CHECK((rl::parse_integer("+5") == 5 && rl::parse_decimal("-5e+1") == -50));
}

TEST_CASE_FIXTURE(Tables, "a point is taken for a decimal mark only where it cannot part thousands") {
    CHECK_FILE_REFUSED("the point in \"1.980\" may mark decimals", values("1.980;7\n"));
    CHECK_FILE_REFUSED("the point in \"1.980\" may mark decimals", values("1.980\t7\n760\t7\n"));
    std::string whole_numbers;
    for (int row = 700; row < 1000; ++row) {
        whole_numbers += message(row, ";0\n");
    }
    CHECK_FILE_REFUSED("t.csv:301: the point in \"1.000\"", values(whole_numbers + "1.000;0\n"));
    CHECK(values("1.250;0.5\n") == std::vector<float>{1.25F, 0.5F});
    CHECK(values("1.250\t7\n2.500\t7\n") == std::vector<float>{1.25F, 7, 2.5F, 7});
    CHECK(values("1.250,7\n760,7\n") == std::vector<float>{1.25F, 7, 760, 7});
}

TEST_CASE_FIXTURE(Tables, "what cannot be read, or might be misread, is refused with its place") {
    CHECK_FILE_REFUSED("t.csv:4: column 2 (y) holds \"NaN\"", values("x,y\n1,2\n\n3,NaN\n"));
    CHECK_FILE_REFUSED("t.csv:1: column 3 holds \"x\"", values("1,2,x\n3,4,5\n"));
    CHECK_FILE_REFUSED("t.csv:2: column 1 (a) holds \"NA\"", values("a,b,c\nNA,NA,3\n4,5,6\n"));
    CHECK_FILE_REFUSED("the commas may mark decimals or part columns", values("price\n1,5\n2,25\n"));
    CHECK(values("price\n1,5\n2,25\n", {.delimiter = ';'}) == std::vector<float>{1.5F, 2.25F});
    CHECK_FILE_REFUSED("t.csv:1: column 1 holds \"+-5\"", values("+-5\n3\n"));
    CHECK_FILE_REFUSED("t.csv:2: column 3 (c) is empty", values("a,b,c\n1,2,\n3,4,\n"));
    CHECK_FILE_REFUSED("t.csv:2: column 1 is empty", values("1,2\n,3\n"));
    CHECK_FILE_REFUSED("t.csv:2: it has 3 values, and the first row has 2", values("1,2\n3,4,5\n"));
    CHECK_FILE_REFUSED("too large for a float", values("1,1e39\n"));
    CHECK_FILE_REFUSED("no thousands separators", values("1,5;2\n1.234,5;3\n"));
    CHECK_FILE_REFUSED("one decimal mark", values("1.5;2\n1,234;3\n"));
    CHECK_FILE_REFUSED("\"1,234\" may mark decimals or part thousands", values("1,234;5\n"));
    CHECK(values("1,250;5\n", {.decimal_mark = ','}) == std::vector<float>{1.25F, 5});
    CHECK_FILE_REFUSED("the file has no rows", values("\n,,\n"));
    CHECK_FILE_REFUSED("no row at its start is made of numbers", values("a,b\nc,d\n"));
    CHECK_FILE_REFUSED("t.csv:1: the line is longer than", values(std::string(2000000, '1')));
}

}  // namespace csv_test
