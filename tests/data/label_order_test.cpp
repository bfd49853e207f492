#include "runeline/io/detail/text/label_order.hpp"

#include "runeline/models/picture_reading.hpp"
#include "support/checks.hpp"

namespace label_order_test {

using namespace support;

/// In these tests A to F stand for Hebrew letters, P to R for Arabic ones, ^ and ~ for marks, and N and M for Arabic
/// digits, so that no editor reorders them.
std::string spelt(std::string_view sketch) {
    constexpr std::string_view stand_ins = "ABCDEFPQR^~NM";
    constexpr std::u32string_view meant =
        U"\u05D0\u05D1\u05D2\u05D3\u05D4\u05D5\u0628\u062A\u062C\u05B8\u05BC\u0661\u0662";
    std::string text;
    for (const char character : sketch) {
        const std::size_t place = stand_ins.find(character);
        rl::detail::append_utf8(text,
                                place == std::string_view::npos ? static_cast<char32_t>(character) : meant[place]);
    }
    return text;
}

struct Orders {
    rl::Alphabet alphabet = rl::Alphabet::of_characters(spelt("ABCDEFPQR^~NMabc0123 .,-%:/()[]"));
    rl::detail::LabelOrder order = rl::detail::LabelOrder(alphabet);

    [[nodiscard]] rl::Labels labels(std::string_view sketch) const { return alphabet.encode(spelt(sketch)); }
};

TEST_CASE_FIXTURE(Orders, "numbers, Latin words, brackets and marks go to where a picture has them, and back") {
    for (const auto& [logical, visual] :
         std::vector<std::pair<std::string, std::string>>{{"abc (12).", "abc (12)."},
                                                          {"ABC DE.", ".ED CBA"},
                                                          {"AB 120 CD", "DC 120 BA"},
                                                          {"12 AB", "BA 12"},
                                                          {"AB 1.20", "1.20 BA"},
                                                          {"AB abc cb CD", "DC abc cb BA"},
                                                          {"AB abc", "abc BA"},
                                                          {"AB ab bc.", ".ab bc BA"},
                                                          {"ab ABC bc", "ab CBA bc"},
                                                          {"ab AB CD", "DC BA ab"},
                                                          {"AB (CD) [ab]", "[ab] (DC) BA"},
                                                          {"1) AB", "BA (1"},
                                                          {"A^B^~C", "CB^~A^"},
                                                          {"AB 10-23", "10-23 BA"},
                                                          {"PQ 10-23", "23-10 QP"},
                                                          {"PQ 20%", "%20 QP"},
                                                          {"PQ NM R", "R NM QP"}}) {
        const std::string name = logical;
        INFO(name);
        CHECK(order.visual(labels(logical)) == labels(visual));
        CHECK(order.logical(labels(visual)) == labels(logical));
    }
    CHECK(order.logical(labels("^CB^A ED")) == labels("DE A^BC^"));
}

TEST_CASE("a symbol of several letters moves whole, and a bracket with no mirror image stays") {
    const rl::Alphabet alphabet({spelt("AB"), spelt("C"), "("});
    const rl::detail::LabelOrder order(alphabet);
    CHECK(order.visual({1, 3, 2}) == rl::Labels{2, 3, 1});
    CHECK(order.logical(rl::Labels{2, 3, 1}) == rl::Labels{1, 3, 2});
}

std::string random_line(rl::Random& random, const std::vector<std::string>& native,
                        const std::vector<std::string>& foreign, bool parts_foreign_words) {
    std::string line = random.pick(native);
    for (Index count = random.integer(1, 5); count > 0; --count) {
        const std::string word = random.pick(random.chance(0.5F) ? native : foreign);
        line += " " + (random.chance(0.2F) ? "(" + word + ")" : word) + (random.chance(0.2F) ? "," : "");
        line += parts_foreign_words || count == 1 ? " " + random.pick(native) : "";
    }
    return line + (random.chance(0.3F) ? "." : "");
}

TEST_CASE_FIXTURE(Orders, "a line comes back from visual order, or as one that is drawn the same") {
    const std::vector<std::vector<std::string>> scripts{{"AB", "C^D", "E^~FA^", "B"}, {"PQ", "RQP", "Q"}};
    const std::vector<std::string> foreign{"abc", "ca b", "12", "3.10", "10:23", "1/2/03", "20%", "10-21", "NM", "b2"};
    rl::Random random(3);
    for (int round = 0; round < 2000; ++round) {
        const bool is_unambiguous = round % 2 == 0;
        const std::string line = random_line(random, random.pick(scripts), foreign, is_unambiguous);
        const rl::Labels visual = order.visual(labels(line));
        INFO(line);
        CHECK((is_unambiguous ? order.logical(visual) == labels(line) : order.visual(order.logical(visual)) == visual));
    }
}

TEST_CASE("a row of right-to-left boxes is read from its right") {
    const auto box = [](double x, double y) { return rl::TextBox{{{{x, y}, {x + 9, y}, {x + 9, y + 5}, {x, y + 5}}}}; };
    const std::vector boxes{box(0, 0), box(20, 1), box(0, 10), box(20, 10)};
    const auto read = [](std::span<const rl::ImageView> /*crops*/) {
        return std::vector<rl::Reading>{{"12", 1}, {spelt("AB"), 1}, {"ab", 1}, {"12", 1}};
    };
    std::string text;
    for (const rl::FoundLine& line : rl::read_boxes(rl::Image::filled(30, 20), boxes, read)) {
        text += line.reading.text + "|";
    }
    CHECK(text == spelt("AB|12|ab|12|"));
}

}  // namespace label_order_test
