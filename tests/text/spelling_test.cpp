#include "runeline/ctc/alignment.hpp"
#include "runeline/text/detail/normal_form.hpp"
#include "support/checks.hpp"

namespace spelling_test {

using namespace support;
using Words = std::vector<std::string>;

#ifdef RUNELINE_WITH_UTF8PROC
inline constexpr bool lacks_unicode_forms = false;
#else
inline constexpr bool lacks_unicode_forms = true;
#endif

Words byte_tokens() {
    Words tokens{"▁a", "▁"};
    for (int byte = 0; byte < 256; ++byte) {
        tokens.push_back(message("<0x", "0123456789ABCDEF"[byte / 16], "0123456789ABCDEF"[byte % 16], ">"));
    }
    return tokens;
}

/// The 188 printable bytes as themselves, and the others from U+0100.
Words byte_level_tokens() {
    Words tokens{"Ġa", "Ã©"};
    for (char32_t character = 0x21; character < 0x144; ++character) {
        if (character < 0x7F || (character > 0xA0 && character != 0xAD)) {
            rl::detail::append_utf8(tokens.emplace_back(), character);
        }
    }
    return tokens;
}

std::string random_text(rl::Random& random, const Words& letters) {
    std::string text = random.pick(letters);
    for (Index count = random.integer(0, 8); count > 0; --count) {
        text += (random.chance(0.3F) ? " " : "") + random.pick(letters);
    }
    return text;
}

TEST_CASE("every convention for sub-words gives back the text, and its words, without marks") {
    const Words plain{"a", "b", "é"};
    const Words any{"a", "é", "天", "😀", "|", "#"};
    const std::vector<std::pair<Words, Words>> vocabularies{{{"▁a", "▁b", "▁é", "a", "b", "é"}, plain},
                                                            {{"a▁", "b▁", "é▁", "a", "b", "é"}, plain},
                                                            {{"a</w>", "b</w>", "é</w>", "a", "b", "é"}, plain},
                                                            {{"a@@", "b@@", "é@@", "a", "b", "é"}, plain},
                                                            {{"##a", "##b", "##é", "a", "b", "é"}, plain},
                                                            {{"|", "a", "b", "é", "ab"}, plain},
                                                            {byte_tokens(), any},
                                                            {byte_level_tokens(), any}};
    rl::Random random(1);
    for (const auto& vocabulary : vocabularies) {
        const Words& tokens = vocabulary.first;
        const rl::Alphabet alphabet = rl::Alphabet::of_tokens(tokens);
        for (int trial = 0; trial < 50; ++trial) {
            const std::string text = random_text(random, vocabulary.second);
            CAPTURE(tokens[0] + ": " + text);
            const rl::Labels labels = alphabet.encode(text);
            REQUIRE(alphabet.decode(labels) == text);
            std::vector<rl::AlignedToken> aligned(labels.size());
            std::transform(labels.begin(), labels.end(), aligned.begin(),
                           [](rl::Label label) { return rl::AlignedToken{label}; });
            std::string joined;
            for (const rl::AlignedWord& word : rl::words_of(aligned, alphabet)) {
                joined += (joined.empty() ? "" : " ") + word.text;
            }
            REQUIRE(joined == text);
        }
    }
}

TEST_CASE("half a character is unknown, a line break is a space, and Maltese letters are themselves") {
    const rl::Alphabet bytes = rl::Alphabet::of_tokens(byte_tokens());
    CHECK(bytes.decode(rl::Labels{1, 3 + 0xE5, 3 + 0xA4, 3 + '\n', 3 + 'b'}) == "a⁇ b");
    CHECK(bytes.text(3 + 0xE5) == "⁇");
    CHECK(rl::Alphabet::of_tokens({"Ġ", "Ċ", "a", "|"}).decode(rl::Labels{1, 3, 4, 2}) == "Ġa Ċ");
}

TEST_CASE("any Unicode form of a text meets any form of an alphabet" * doctest::skip(lacks_unicode_forms)) {
    const Words letters{"e", "é", "ệ", "ế", "한", "が", "\u091C\u093C", "Å"};
    const std::vector<Words> alphabets{
        {"e", "é", "ệ", "ế", "한", "が", "\u095B", "\u212B", " "},
        {"e", "e\u0301", "e\u0323\u0302", "ế", "\u1112\u1161\u11AB", "か\u3099", "\u091C\u093C", "A\u030A", " "},
        {"e", "\u0301", "\u0323", "\u0302", "\u1112", "\u1161", "\u11AB", "か", "\u3099", "\u091C", "\u093C", "A",
         "\u030A", " "},
        {"e", "ê", "\u0301", "\u0323", "하", "\u11AB", "が", "\u091C", "\u093C", "Å", " "}};
    rl::Random random(2);
    for (const Words& symbols : alphabets) {
        const rl::Alphabet alphabet(symbols);
        for (int trial = 0; trial < 50; ++trial) {
            const std::string text = random_text(random, letters);
            CAPTURE(text);
            REQUIRE(alphabet.decode(alphabet.encode(text)) == text);
            REQUIRE(alphabet.encode(rl::detail::decomposed(text)) == alphabet.encode(text));
        }
    }
    CHECK_REFUSED("'è' (U+00E8) is not in the alphabet", rl::Alphabet(alphabets[2]).encode("e\u0300"));
}

}  // namespace spelling_test
