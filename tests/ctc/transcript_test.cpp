#include "runeline/ctc/text_alignment.hpp"
#include "support/spoken_scores.hpp"

namespace transcript_test {

using namespace support;

/// Each word with its frames, as "word start-end".
std::string times_of(const SpokenScores& scores, const std::string& transcript) {
    std::string times;
    for (const rl::AlignedWord& word : rl::align(scores.view(), transcript, scores.alphabet).words) {
        times += message(times.empty() ? "" : ", ", word.text, " ", word.start, "-", word.end);
    }
    return times;
}

TEST_CASE("every word of an ordinary transcript gets the time at which it is heard") {
    const std::vector<std::string> letters{"e", "h", "i", "n", "o", "s", "t", "w", "y", "'", " "};
    for (const rl::Alphabet& alphabet : {rl::Alphabet(letters), rl::Alphabet::of_tokens(letters, 3)}) {
        const SpokenScores scores(alphabet, "he's twenty one now");
        CHECK(times_of(scores, "“He’s 21, now!”") == "“He’s 0-7, 21, 10-29, now!” 32-37");
        CHECK(times_of(scores, " HE'S  — twenty-one\tnow ...") ==
              "HE'S 0-7, — 7-7, twenty-one 10-29, now 32-37, ... 37-37");
        CHECK(times_of(scores, "he's 20 1 nøw").ends_with("-29, nøw 32-37"));
        CHECK(times_of(scores, "he's   twenty\n\none  now") == "he's 0-7, twenty 10-21, one 24-29, now 32-37");
        CHECK(times_of(scores, "...") == "... 0-0");
        CHECK_REFUSED("'п' (U+043F) is not in the alphabet, which lacks 6 of the transcript's 8 letters",
                      times_of(scores, "he привет"));
    }
}

TEST_CASE("an alphabet keeps the case and the signs that it has, and needs no space") {
    const SpokenScores print(rl::Alphabet::of_characters("Aab,1 "), "Ab, 1");
    CHECK(print.alphabet.decode(rl::align(print.view(), "AB, 1", print.alphabet).labels()) == "Ab, 1");
    CHECK(times_of({rl::Alphabet::of_characters("今天很好"), "今天很好"}, "今天， 很好。") == "今天， 0-3, 很好。 4-7");
}

TEST_CASE("padding and the order of the axes change no time") {
    SpokenScores scores(rl::Alphabet::of_characters("ab "), "a b");
    scores.logits.resize(scores.logits.size() + 12, 0);
    const rl::Alignment found = rl::align(rl::View(scores.logits.data(), {4, 9}, {1, 4}), "a b", scores.alphabet);
    CHECK((found.words.at(1).start == 4 && found.words.at(1).end == 5));
    CHECK(found.log_prob > -0.01);
}

}  // namespace transcript_test
