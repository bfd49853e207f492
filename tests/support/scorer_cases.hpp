// Each scorer against the unpruned search, and its scores against their definitions, on any device.
#pragma once

#include <functional>

#include "support/ctc_harness.hpp"
#include "support/reference_scorers.hpp"

namespace support::scorer_cases {

/// What the scorer has added to a prefix, and with `ends` to a whole text.
template <class Scorer>
double score_of(const Scorer& scorer, const rl::Labels& labels, bool ends) {
    auto state = scorer.start();
    double sum = 0;
    for (std::size_t index = 0; index < labels.size() && sum > reference::never; ++index) {
        sum += scorer.extend(state, labels[index]);
    }
    return ends && sum > reference::never ? sum + scorer.finish(state) : sum;
}

template <class Scorer>
reference::Ranking unpruned_search(const DecodingCase& given, int beam, const Scorer& scorer) {
    reference::SearchRules rules;
    rules.score_of = [&](const rl::Labels& prefix) { return score_of(scorer, prefix, false); };
    std::map<rl::Labels, double> totals;
    for (const auto& entry : reference::prefix_beam_search(given.frames, given.blank, to_size(beam), rules)) {
        totals[entry.first] = entry.second - score_of(scorer, entry.first, false) + score_of(scorer, entry.first, true);
    }
    const reference::Ranking ranking = reference::ranked(totals, totals.size());
    const rl::Alphabet* alphabet = rl::detail::alphabet_of(scorer);
    return alphabet == nullptr ? ranking : reference::by_text(ranking, *alphabet);
}

/// Scores, an alphabet of letters, signs and longer pieces, and a scorer that is put together part by part.
struct ScorerCase {
    explicit ScorerCase(std::uint64_t seed)
        : random(seed),
          symbols(symbols_for(seed)),
          given(random, random.integer(0, 14), count_of(symbols) + 1),
          alphabet(symbols, given.blank),
          scorer(alphabet),
          weights{random.uniform(0, 1.5F), random.uniform(-1, 3), random.uniform(0, 5)} {
        weights.unknown_penalty = seed % 5 < 2 ? std::nullopt : weights.unknown_penalty;
        scorer.set_weights(weights);
    }

    /// The many signs of the largest alphabet are in no word, so they crowd out the classes that a scorer wants.
    static Words symbols_for(std::uint64_t seed) {
        Words chosen{"a", "b", " ", "c"};
        if (seed % 3 > 0) {
            chosen.insert(chosen.end(), {"ab", " b", ",", "d", seed % 2 == 0 ? "c a" : "ca"});
        }
        for (int sign = 0; seed % 3 == 2 && sign < 23; ++sign) {
            chosen.push_back(rl::encode_utf8(std::u32string(1, static_cast<char32_t>(0x2030 + sign))));
        }
        return chosen;
    }

    void add_token_model() {
        const RandomModel model(to_size(random.integer(0, 999)), {"a", "b", "c", "ab", "<space>"},
                                to_size(random.integer(1, 4)));
        scorer.set_language_model(model.parsed(), rl::LanguageModelUnit::tokens);
        scores_spellings = alphabet.has_several_spellings();
        definitions.emplace_back([model, this](const rl::Labels& labels) {
            Words tokens;
            for (const rl::Label label : labels) {
                tokens.push_back(alphabet.symbol(label) == " " ? "<space>" : alphabet.symbol(label));
            }
            return model.score(tokens, weights, true);
        });
    }

    void add_word_model() {
        const RandomModel model(to_size(random.integer(0, 999)), {"a", "ab", "abc", "ba", "cab", "cc", "zzz"},
                                to_size(random.integer(1, 4)));
        scorer.set_language_model(model.parsed(), rl::LanguageModelUnit::words);
        add_definition([model, this](const std::string& text) {
            double sum = model.score(words_in(text), weights);
            Words before;
            for (const std::string& word : words_in(text)) {
                sum += is_hot(word) ? std::max(model.shortfall_below(-4, before, word, weights), 0.0) : 0;
                before.push_back(word);
            }
            return sum;
        });
    }

    void add_hot_words() {
        std::vector<rl::HotWord> words{{"ab"}, {"b"}, {"a b"}, {"abab"}, {"b c"}, {"ca"}};
        for (rl::HotWord& word : words) {
            word.weight = random.uniform(-2, 6);
        }
        scorer.set_hot_words(words);
        hot_words = words;
        add_definition([words](const std::string& text) { return hot_word_score(text, words); });
    }

    /// The bits of `parts` choose allowed characters, a pattern and a lexicon.
    void add_constraint(unsigned parts) {
        const Words lexicon{"a", "ab", "abc", "ba", "cab"};
        const auto chosen = [&](unsigned bit, auto part) {
            return (parts & bit) != 0 ? std::optional(part) : std::nullopt;
        };
        scorer.set_constraint(
            {chosen(1, std::string("ab ")), chosen(2, std::string("[^c]{1,4}|c.*")), chosen(4, lexicon), 0.0});
        add_definition([=, this](const std::string& text) {
            const Words words = words_in(text);
            const std::size_t length = rl::decode_utf8(text).size();
            const bool allowed = text.find_first_not_of("ab ") == std::string::npos;
            const bool matches =
                text.starts_with('c') || (length >= 1 && length <= 4 && text.find('c') == std::string::npos);
            const bool listed = !words.empty() && std::all_of(words.begin(), words.end(), [&](const std::string& word) {
                return std::count(lexicon.begin(), lexicon.end(), word) == 1 || is_hot(word);
            });
            return (parts & ~((allowed ? 1U : 0U) | (matches ? 2U : 0U) | (listed ? 4U : 0U))) == 0 ? 0
                                                                                                    : reference::never;
        });
    }

    /// Whether it is a word of a hot word that is favoured.
    [[nodiscard]] bool is_hot(const std::string& word) const {
        return std::any_of(hot_words.begin(), hot_words.end(), [&](const rl::HotWord& phrase) {
            return phrase.weight >= 0 && (" " + phrase.text + " ").find(" " + word + " ") != std::string::npos;
        });
    }

    void add_definition(const std::function<double(const std::string&)>& of_text) {
        definitions.emplace_back(
            [of_text, this](const rl::Labels& labels) { return of_text(alphabet.decode(labels)); });
    }

    [[nodiscard]] double defined_score(const rl::Labels& labels) const {
        double sum = 0;
        for (const auto& definition : definitions) {
            sum += definition(labels);
        }
        return sum;
    }

    /// Random texts show that the scorer forbids no more than it should.
    void check_definitions() {
        for (int trial = 0; trial < 30; ++trial) {
            const rl::Labels labels = random_target(random, random.integer(0, 6), alphabet.classes(), alphabet.blank());
            const double expected = defined_score(labels);
            CAPTURE(alphabet.decode(labels));
            REQUIRE((score_of(scorer, labels, true) == expected ||
                     std::abs(score_of(scorer, labels, true) - expected) < 1e-4));
        }
    }

    /// Returns how many hypotheses there were.
    template <class Device>
    std::size_t check(const Device& device) {
        check_definitions();
        const int beam = random.pick(std::array{1, 2, 3, 8, 30});
        rl::Decoder<Device, rl::TextScorer> decoder({beam, beam, given.blank, given.kind}, device, scorer);
        const rl::Hypotheses found = decoder(DeviceArray(device, given.scores).view(given.extents))[0];
        check_ranking(found, unpruned_search(given, beam, scorer));
        for (const rl::Hypothesis& hypothesis : found) {
            REQUIRE((scores_spellings ||
                     hypothesis.scorer_score == doctest::Approx(defined_score(labels_of(hypothesis))).epsilon(1e-4)));
        }
        REQUIRE(found.unconstrained.has_value() == scorer.min_match().has_value());
        if (found.unconstrained) {
            check_ranking({&*found.unconstrained, 1},
                          {reference::by_text(reference::prefix_beam_search(given.frames, given.blank, to_size(beam)),
                                              alphabet)[0]});
        }
        return found.size();
    }

    rl::Random random;
    Words symbols;
    DecodingCase given;
    rl::Alphabet alphabet;
    rl::TextScorer scorer;
    rl::LanguageModelWeights weights;
    std::vector<rl::HotWord> hot_words;
    /// Whether the spellings of one text differ in score, so that only their sum can be checked.
    bool scores_spellings = false;
    std::vector<std::function<double(const rl::Labels&)>> definitions;
};

/// `prepare(ScorerCase&, seed)` adds the parts.
template <class Device, class Prepare>
void check_seeded(const Device& device, std::uint64_t cases, const Prepare& prepare) {
    std::size_t hypotheses = 0;
    for (std::uint64_t seed = 0; seed < cases / one_case_in; ++seed) {
        CAPTURE(seed);
        ScorerCase chosen(seed);
        prepare(chosen, static_cast<unsigned>(seed));
        hypotheses += chosen.check(device);
    }
    CHECK(hypotheses > cases / one_case_in);
}

template <class Device>
void check_token_scorers(const Device& device, std::uint64_t cases) {
    SUBCASE("an n-gram model of tokens") {
        check_seeded(device, cases, [](ScorerCase& chosen, unsigned /*seed*/) { chosen.add_token_model(); });
    }
    SUBCASE("hot words") {
        check_seeded(device, cases, [](ScorerCase& chosen, unsigned /*seed*/) { chosen.add_hot_words(); });
    }
    SUBCASE("allowed characters, a pattern and a lexicon, alone and together") {
        check_seeded(device, 3 * cases, [](ScorerCase& chosen, unsigned seed) { chosen.add_constraint(1 + seed % 7); });
    }
    SUBCASE("all of them at once") {
        check_seeded(device, cases, [](ScorerCase& chosen, unsigned seed) {
            chosen.add_token_model();
            chosen.add_hot_words();
            chosen.add_constraint(1 + seed % 7);
        });
    }
    SUBCASE("hot words and weights change from call to call") {
        const rl::Alphabet alphabet = rl::Alphabet::of_characters("ab");
        const DeviceArray scores(device, std::vector{0.0F, 2.0F, 1.0F});
        rl::Decoder<Device, rl::TextScorer> decoder({256}, device, rl::TextScorer(alphabet));
        for (const double weight : {3.0, 0.5, 2.0}) {
            decoder.scorer().set_hot_words(std::array{rl::HotWord{"b", weight}});
            CHECK(alphabet.decode(decoder(scores.view({1, 3}))[0][0].labels) == (weight > 1 ? "b" : "a"));
        }
        decoder.scorer().set_hot_words({});
        CHECK(decoder(scores.view({1, 3}))[0][0].scorer_score == 0);
    }
}

}  // namespace support::scorer_cases
