#include "runeline/ctc/decoder.hpp"
#include "runeline/ctc/detail/scorers/characters.hpp"
#include "runeline/io/detail/text/arpa_lines.hpp"
#include "runeline/io/ngram_file.hpp"
#include "support/scorer_cases.hpp"
#include "support/spoken_scores.hpp"

namespace default_scorers_test {

using namespace support;
using namespace support::scorer_cases;

/// A model of single words, each with a log10 probability of -2.
rl::NgramModel model_of(const Words& words) {
    rl::detail::ArpaLines lines("model", 0);
    std::string text = message("\\data\\\nngram 1=", words.size() + 1, "\n\\1-grams:\n-7 <unk>\n");
    for (const std::string& word : words) {
        text += "-2 " + word + "\n";
    }
    return lines.finish(text + "\\end\\\n");
}

std::string best_text(const rl::TextScorer& scorer, const SpokenScores& scores) {
    rl::Decoder decoder({32, 1, scores.alphabet.blank()}, rl::Cpu({.threads = 1}), scorer);
    const rl::Hypotheses found = decoder(scores.view())[0];
    return found.empty() ? "no match" : scores.alphabet.decode(found[0].labels);
}

bool takes(const rl::TextScorer& scorer, const std::string& text) {
    return score_of(scorer, scorer.alphabet()->encode(text), true) > reference::never;
}

struct Print {
    rl::Alphabet alphabet = rl::Alphabet::of_characters("abcdefghijklmnopqrstuvwxyzACEHKRTZ0123456789 ,.-'€");
    rl::TextScorer scorer{alphabet};
};

TEST_CASE_FIXTURE(Print, "a model of words or of letters mends a doubt, and leaves names, numbers and signs") {
    for (const Words& words : {Words{"the", "cat", "a", "at"}, Words{"t", "h", "e", "c", "a", "<space>"}}) {
        scorer.set_language_model(model_of(words));
        for (const char* text : {"The Zork qix vlum, at 10.45", "a 3 € 7 x y", "cat thecatx"}) {
            CHECK(best_text(scorer, {alphabet, text, 8}) == text);
        }
    }
    scorer.set_language_model(model_of({"the", "cat"}));
    CHECK(best_text(scorer, SpokenScores(alphabet, "the kat").with_rival(4, "c", -1)) == "the cat");
}

TEST_CASE_FIXTURE(Print, "a model of both cases knows its words at the start of a sentence and in a heading") {
    scorer.set_language_model(model_of({"the", "cat", "Zork"}));
    const auto score = [&](const char* text) { return score_of(scorer, alphabet.encode(text), true); };
    CHECK(score("The CAT") == score("the cat"));
    CHECK(score("zork") < score("Zork"));
}

TEST_CASE_FIXTURE(Print, "a hot word's default weight falls for short words and long lists, in either case") {
    const auto bonus = [&](const std::string& word, std::size_t others) {
        std::vector<rl::HotWord> words(others, {"zzz"});
        words.push_back({word});
        scorer.set_hot_words(words);
        return score_of(scorer, alphabet.encode(rl::detail::in_lower_case(word)), true);
    };
    CHECK(bonus("RuneLine", 0) == doctest::Approx(10));
    CHECK(bonus("cat", 0) == doctest::Approx(2.5));
    CHECK(bonus("runeline", 9999) == doctest::Approx(0.735).epsilon(0.01));
    CHECK(bonus("a", 0) < 0.3);
    CHECK(best_text(scorer, {alphabet, "he    is", 4}) == "he    is");
}

TEST_CASE_FIXTURE(Print, "hot words count as words of the lexicon and the model, whichever is set first") {
    const std::array hot{rl::HotWord{"Zorkhave"}, rl::HotWord{"rat", -1}};
    scorer.set_constraint({.lexicon = Words{"the", "Cat"}});
    scorer.set_hot_words(hot);
    CHECK((takes(scorer, "the Zorkhave") && takes(scorer, "zorkhave") && !takes(scorer, "rat")));
    scorer.set_hot_words({});
    CHECK_FALSE(takes(scorer, "Zorkhave"));
    scorer.set_constraint({});
    scorer.set_hot_words(hot);
    scorer.set_language_model(model_of({"the", "cat"}));
    scorer.set_weights({.unknown_penalty = 50});
    CHECK(best_text(scorer, {alphabet, "the zorkhave"}) == "the zorkhave");
}

TEST_CASE_FIXTURE(Print, "a lexicon takes capitals, numbers and signs, unless it is one of codes") {
    scorer.set_constraint({.lexicon = Words{"the", "cat", "well", "well-read", "red", "it's"}});
    for (const char* text : {"The CAT, 1.50 €", "1984", "well-red", "'well-read' it's", "the 3rd cat"}) {
        CHECK(takes(scorer, text));
    }
    for (const char* text : {"", "...", "thecat", "read", "the ca", "the1cat", "rd"}) {
        CHECK_FALSE(takes(scorer, text));
    }
    CHECK(best_text(scorer, {alphabet, "17.50"}) == "17.50");
    CHECK(
        best_text(scorer,
                  SpokenScores(alphabet, "rad").with_rival(0, "7", -1).with_rival(1, "4", -1).with_rival(2, "0", -1)) ==
        "red");
    scorer.set_constraint({.lexicon = Words{"the", "Zork"}});
    CHECK((takes(scorer, "The Zork THE") && !takes(scorer, "zork") && !takes(scorer, "tHe")));
    CHECK_FALSE(takes(scorer, "the Zo-"));
    scorer.set_constraint({.lexicon = Words(1000, "cattle")});
    CHECK((takes(scorer, "cattle catt-") && !takes(scorer, "catt-le") && !takes(scorer, "catt")));
    scorer.set_constraint({.lexicon = Words{"A1", "C22"}});
    CHECK((takes(scorer, "C22") && !takes(scorer, "A12") && !takes(scorer, "7")));
}

/// The longest known word at each place, or else one character.
Words longest_matches(const std::string& text, const Words& known) {
    Words words;
    for (std::size_t place = 0; place < text.size(); place += words.back().size()) {
        words.push_back(text.substr(place, 3));
        for (const std::string& word : known) {
            const bool is_longer = word.size() > words.back().size() && text.substr(place).starts_with(word);
            words.back() = is_longer ? word : words.back();
        }
    }
    return words;
}

bool is_made_of(const std::string& text, const Words& known) {
    return std::any_of(known.begin(), known.end(), [&](const std::string& word) {
        return text.starts_with(word) && (text == word || is_made_of(text.substr(word.size()), known));
    });
}

TEST_CASE("in a script without spaces, a model scores the longest words, and a lexicon takes any sequence of its own") {
    const Words known{"今天", "天", "天气很好", "气天", "今天很好今"};
    for (std::uint64_t seed = 0; seed < 100; ++seed) {
        CAPTURE(seed);
        rl::Random random(seed);
        const DecodingCase given(random, 9, 6);
        const rl::Alphabet alphabet = rl::Alphabet::of_characters("今天气很好", given.blank);
        const RandomModel model(seed, known, 2);
        const rl::LanguageModelWeights weights{1, random.uniform(0, 6),
                                               seed % 2 == 0 ? std::optional(1.0) : std::nullopt};
        rl::TextScorer scorer(alphabet);
        scorer.set_language_model(model.parsed());
        scorer.set_weights(weights);
        rl::TextScorer lexicon(alphabet);
        lexicon.set_constraint({.lexicon = known});
        for (int trial = 0; trial < 10; ++trial) {
            const std::string text = random.pick(known).substr(0, 3 * to_size(random.integer(1, 9))) +
                                     random.pick(known) +
                                     random.pick(known).substr(0, 3 * to_size(random.integer(0, 9)));
            CAPTURE(text);
            REQUIRE(score_of(scorer, alphabet.encode(text), true) ==
                    doctest::Approx(model.score(longest_matches(text, known), weights)));
            REQUIRE(takes(lexicon, text) == is_made_of(text, known));
        }
        for (const rl::TextScorer* chosen : {&scorer, &lexicon}) {
            rl::Decoder decoder({3, 3, given.blank, given.kind}, rl::Cpu({.threads = 1}), *chosen);
            check_ranking(decoder(rl::View(given.scores.data(), given.extents))[0], unpruned_search(given, 3, *chosen));
        }
    }
}

TEST_CASE("a model that writes each token as a code scores the tokens") {
    const rl::Alphabet pieces = rl::Alphabet::of_tokens({"<unk>", "▁the", "▁d", "e"}, 4);
    const RandomModel codes(1, {"e", "f", "g"}, 2);
    rl::TextScorer scorer(pieces);
    scorer.set_language_model(codes.parsed());
    CHECK(score_of(scorer, {1, 2, 3}, true) == doctest::Approx(codes.score({"e", "f", "g"}, {}, true)));
    CHECK(scorer.warnings().empty());
}

TEST_CASE("scorers find a letter that takes several classes") {
    std::vector<rl::Alphabet> alphabets{rl::Alphabet::of_tokens({"c", "e", "<0xC3>", "<0xA9>"})};
#ifdef RUNELINE_WITH_UTF8PROC
    alphabets.emplace_back(Words{"c", "e", "\u0301"});
#endif
    for (const rl::Alphabet& alphabet : alphabets) {
        for (const rl::Constraint& constraint : std::vector<rl::Constraint>{
                 {.allowed = "cé"}, {.pattern = "[cé]{2}"}, {.pattern = "c."}, {.lexicon = Words{"cé"}}}) {
            rl::TextScorer scorer(alphabet);
            scorer.set_constraint(constraint);
            CHECK(takes(scorer, "cé"));
            CHECK((constraint.allowed || !takes(scorer, "céé")));
        }
        rl::TextScorer scorer(alphabet);
        scorer.set_hot_words(std::array{rl::HotWord{"cé", 3}});
        CHECK(score_of(scorer, alphabet.encode("cé"), true) == doctest::Approx(3));
    }
}

}  // namespace default_scorers_test
