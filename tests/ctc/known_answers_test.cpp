// Published answers for other projects' scores. They need the public data in RUNELINE_DATA.
#include <numeric>

#include "runeline/ctc/blank_check.hpp"
#include "runeline/ctc/text_scorer.hpp"
#include "runeline/io/detail/json.hpp"
#include "runeline/io/json_alphabet.hpp"
#include "runeline/io/ngram_file.hpp"
#include "runeline/io/npy.hpp"
#include "runeline/io/word_list_file.hpp"
#include "support/ctc_harness.hpp"
#include "support/files.hpp"

namespace known_answers_test {

using namespace support;
using rl::detail::Json;

struct Emissions {
    Emissions(const std::string& scores_name, const std::string& alphabet_name)
        : scores(rl::read_npy(public_data() / "emissions" / (scores_name + ".npy"))),
          blank(static_cast<rl::Label>(scores.extents[1] - 1)),
          alphabet(
              rl::read_alphabet(public_data() / "emissions" / (alphabet_name + ".alphabet.txt"), blank + 1, blank)) {}

    [[nodiscard]] std::string decode(int beam, const rl::TextScorer& scorer = {}) const {
        return alphabet.decode(
            rl::Decoder({.beam = beam, .blank = blank}, rl::Cpu(), scorer)(scores.view())[0][0].labels);
    }

    [[nodiscard]] float loss(const std::string& text) const {
        const std::array targets{alphabet.encode(text)};
        return rl::CtcEvaluator()({scores.view(), {}}, {targets, blank})[0].loss;
    }

    rl::NpyArray scores;
    rl::Label blank;
    rl::Alphabet alphabet;
};

Json read_cases(const char* name) {
    return Json::parse(contents_of(public_data() / "emissions" / name));
}

std::vector<float> flattened(const Json& rows) {
    std::vector<float> values;
    for (const Json& row : rows) {
        std::copy(row.begin(), row.end(), std::back_inserter(values));
    }
    return values;
}

std::vector<float> item_of_time_major(const Json& frames, std::size_t item) {
    Json rows;
    for (const Json& frame : frames) {
        rows.push_back(frame[item]);
    }
    return flattened(rows);
}

TEST_SUITE("public-data" * doctest::skip(public_data().empty())) {
    TEST_CASE("a handwritten line") {
        const Emissions line("handwriting-line", "handwriting");
        CHECK(line.decode(0) == "the fak friend of the fomly hae tC");
        CHECK(line.decode(25) == "the fak friend of the fomcly hae tC");
        CHECK(line.loss("the fake friend of the family, like the") == doctest::Approx(28.0907218).epsilon(1e-6));
    }

    TEST_CASE("a handwritten word, alone and as the likeliest of its corpus") {
        const Emissions word("handwriting-word", "handwriting");
        rl::TextScorer scorer(word.alphabet);
        scorer.set_constraint({.lexicon = rl::read_lexicon(public_data() / "emissions/handwriting-word.corpus.txt")});
        CHECK(word.decode(0) == "aircrapt");
        CHECK(word.decode(25, scorer) == "aircraft");
    }

    TEST_CASE("LibriSpeech's 3-gram model gives KenLM's scores, and leaves a clear utterance as it is") {
        const rl::NgramModel model = rl::load_ngram_model(public_data() / "lm/librispeech-3gram.arpa");
        const std::vector<double> scores = model.log10_probabilities("the cat sat on the mat");
        CHECK(largest_difference(std::span(scores).first(6),
                                 std::array{-1.05971, -4.19448, -3.33383, -2.76726, -1.16237, -4.64589}) < 1e-5);
        CHECK(std::accumulate(scores.begin(), scores.end(), 0.0) == doctest::Approx(-19.5123));
        const Emissions speech("speech", "speech");
        rl::TextScorer scorer(speech.alphabet);
        scorer.set_language_model(model);
        CHECK(scorer.warnings().empty());
        CHECK(speech.decode(32, scorer) == speech.decode(0));
    }

    TEST_CASE("a wrong blank is noticed in real scores, and the right one is not") {
        for (const Emissions& given : {Emissions("speech", "speech"), Emissions("handwriting-line", "handwriting")}) {
            CHECK_FALSE(rl::blank_warning(given.scores.view(), {}, {.blank = given.blank}));
            CHECK(rl::blank_warning(given.scores.view(), {}, {})
                      .value_or("")
                      .find(message("class ", given.blank, " in")) != std::string::npos);
        }
    }

    TEST_CASE("either of CRNN_Tensorflow's maps gives the alphabet, with the blank last") {
        const rl::Alphabet english = rl::read_any_alphabet(public_data() / "alphabets/ord_map_en.json", 37);
        CHECK((english.blank() == 36 && english.decode(rl::Labels{0, 1, 2}) == "6xv"));
        CHECK(rl::read_any_alphabet(public_data() / "alphabets/char_dict_en.json", 37) == english);
        CHECK(rl::read_any_alphabet(public_data() / "alphabets/char_dict_cn.json", 5825).symbol(0) == "\u575E");
    }

    TEST_CASE("an utterance") {
        for (const int beam : {0, 100}) {
            CHECK(Emissions("speech", "speech").decode(beam) ==
                  "i have a good deal of will you remember and what i have set my mind upon no doubt i shall some day "
                  "achieve");
        }
    }

    TEST_CASE("warp-ctc's losses and gradients") {
        const Json known = read_cases("warpctc-loss.json");
        for (std::size_t item = 0; item < 2; ++item) {
            std::vector<float> logits = item_of_time_major(known["probs"], item);
            std::transform(logits.begin(), logits.end(), logits.begin(),
                           [](float probability) { return std::log(probability); });
            const std::array targets{known["labels"][item].get<rl::Labels>()};
            std::vector<float> gradient(logits.size());
            const float loss = rl::CtcEvaluator()({{logits.data(), {5, 6}}, {}}, {targets, 5}, gradient.data())[0].loss;
            CHECK(std::abs(loss - known["loss"][item].get<float>()) < 1e-4);
            CHECK(largest_difference(gradient, item_of_time_major(known["grad_wrt_logits"], item)) < 1e-4);
        }
    }

    TEST_CASE("WeNet's n-best list, with its best paths and times") {
        const Json known = read_cases("wenet-nbest.json");
        const std::vector<float> scores = flattened(known["probs"]);
        const rl::View view(scores.data(), {3, 3});
        rl::Decoder decoder({3, 3, 0, rl::ScoreKind::probabilities, true});
        const std::span<const rl::Hypothesis> best = decoder(view)[0];
        REQUIRE(best.size() == 3);
        for (std::size_t rank = 0; rank < best.size(); ++rank) {
            const rl::Alignment alignment = rl::align(view, best[rank].labels, 0, rl::ScoreKind::probabilities);
            std::vector<Index> times;
            for (const rl::AlignedToken& token : best[rank].tokens) {
                times.push_back(token.peak);
            }
            CHECK(labels_of(best[rank]) == known["nbest"][rank].get<rl::Labels>());
            CHECK(std::exp(best[rank].log_prob) == doctest::Approx(known["prob"][rank].get<double>()));
            CHECK(std::exp(alignment.log_prob) == doctest::Approx(known["viterbi"][rank].get<double>()));
            CHECK(times == known["times"][rank].get<std::vector<Index>>());
        }
    }

    TEST_CASE("TensorFlow's beam and greedy cases") {
        const Json known = read_cases("tensorflow-cases.json");
        const std::vector<float> logits = flattened(known["beam"]["logits"]);
        check_ranking(rl::Decoder({2, 2, 5, rl::ScoreKind::logits})(rl::View(logits.data(), {5, 6}))[0],
                      {{known["beam"]["nbest"][0], known["beam"]["log_prob"][0]},
                       {known["beam"]["nbest"][1], known["beam"]["log_prob"][1]}});
        for (std::size_t item = 0; item < 2; ++item) {
            const std::vector<float> scores = flattened(known["greedy"]["probs"][item]);
            check_ranking(rl::Decoder({0, 1, 3, rl::ScoreKind::probabilities})(
                              rl::View(scores.data(), {count_of(scores) / 4, 4}))[0],
                          {{known["greedy"]["result"][item], -known["greedy"]["neg_log_prob"][item].get<double>()}});
        }
    }

    TEST_CASE("PaddleOCR's dictionary has the blank first and the space last") {
        const rl::Alphabet alphabet = rl::read_alphabet(public_data() / "alphabets/ppocr_keys_v1.txt", 6625);
        CHECK((alphabet.symbol(0).empty() && alphabet.symbol(1) == "'" && alphabet.symbol(6624) == " "));
    }
}

}  // namespace known_answers_test
