#include "runeline/text/alphabet.hpp"
#include "runeline/text/error_rates.hpp"
#include "support/checks.hpp"

namespace text_test {

using namespace support;

TEST_CASE("UTF-8 of every length survives the round trip") {
    const std::string text = "a\u00E9\u4E2D\U0001F600";
    CHECK(rl::decode_utf8(text) == U"a\u00E9\u4E2D\U0001F600");
    CHECK(rl::encode_utf8(rl::decode_utf8(text)) == text);
}

TEST_CASE("overlong forms, surrogates and stray bytes are not UTF-8") {
    for (const std::string bytes :
         {"\xC0\xAF", "\xE0\x80\xAF", "\xED\xA0\x80", "\xF4\x90\x80\x80", "\x80", "\xE4\xB8", "\xC3("}) {
        CHECK(rl::detail::find_invalid_utf8("ok" + bytes) == 2);
    }
}

TEST_CASE("the blank may be at any index, and a hyphen is an ordinary symbol") {
    CHECK(rl::Alphabet::of_characters("ab-", 0).encode("a-b") == rl::Labels{1, 3, 2});
    CHECK(rl::Alphabet::of_characters("ab-", 1).encode("a-b") == rl::Labels{0, 3, 2});
    CHECK(rl::Alphabet::of_characters("ab-ba", 3).decode(rl::Labels{0, 2, 1, 1}) == "a-bb");
    CHECK_REFUSED("outside an alphabet of 4 classes", rl::Alphabet::of_characters("abc", 4));
}

TEST_CASE("encoding takes the longest symbol") {
    const rl::Alphabet alphabet({"c", "h", "ch", "\u4E2D"});
    CHECK(alphabet.encode("cchh\u4E2D") == rl::Labels{1, 3, 2, 4});
}

TEST_CASE("an alphabet names what it cannot encode, decode or hold") {
    const rl::Alphabet alphabet = rl::Alphabet::of_characters("ab");
    CHECK_REFUSED("'\uFF1A' (U+FF1A) is not in the alphabet", alphabet.encode("a\uFF1A"));
    CHECK_REFUSED("class 3 is outside", alphabet.decode(rl::Labels{3}));
    CHECK_REFUSED("class 2 is empty", rl::Alphabet({"a", ""}));
    CHECK_REFUSED("not UTF-8", rl::Alphabet({"\xFF"}));
}

TEST_CASE("error rates are all edits over all of the truth") {
    rl::ErrorRates rates;
    rates.add("kitten on a mat", "sitting on a mat");
    rates.add("\u4E2D\u6587", "\u4E2D");
    rates.add("yes", "yes");
    CHECK(rates.samples() == 3);
    CHECK(rates.character_error() == doctest::Approx(4.0 / 20));
    CHECK(rates.word_error() == doctest::Approx(2.0 / 6));
    rl::ErrorRates spaced;
    spaced.add("one\u00A0two\u3000three", "one two three");
    CHECK(spaced.word_error() == 0);
    CHECK(rates.sequence_error() == doctest::Approx(2.0 / 3));
}

TEST_CASE("errors are split by their kind, in both normalisations, and the commonest are named") {
    rl::ErrorRates rates;
    rates.add("abcd", "xabcdy");
    rates.add("hello", "he11");
    const rl::EditRates all = rates.characters();
    const rl::EditRates each = rates.characters_per_sample();
    CHECK(largest_difference(std::vector{all.insertions, all.deletions, all.substitutions},
                             std::vector{2. / 9, 1. / 9, 2. / 9}) < 1e-12);
    CHECK(largest_difference(std::vector{each.insertions, each.deletions, each.substitutions},
                             std::vector{1. / 6, 0.1, 0.2}) < 1e-12);
    CHECK(rates.words().substitutions == 1);
    rates.add("l", "1");
    const rl::Confusion top = rates.confusions(1).at(0);
    CHECK((top.truth == "l" && top.prediction == "1" && top.count == 2));
}

TEST_CASE("an empty truth gives finite rates") {
    rl::ErrorRates rates;
    CHECK(rates.character_error() == 0);
    rates.add("", "ab");
    CHECK(rates.character_error() == 2);
}

TEST_CASE("two texts are aligned character by character") {
    std::string steps;
    for (const rl::CharacterPair& pair : rl::align_characters("xab\u00E9", "abez")) {
        steps += pair.truth + ">" + pair.prediction + " ";
    }
    CHECK(steps == "x> a>a b>b >e \u00E9>z ");
    CHECK(rl::character_distance("xab\u00E9", "abez") == 3);
    CHECK(rl::single_spaced(" a\u3000\tb ") == "a b");
}

}  // namespace text_test
