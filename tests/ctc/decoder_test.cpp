#include "runeline/cpu/detail/ctc/frame_scan.hpp"
#include "runeline/ctc/blank_check.hpp"
#include "runeline/ctc/text_alignment.hpp"
#include "support/decoder_cases.hpp"
#include "support/heap_counter.hpp"

namespace decoder_test {

using namespace support;

TEST_CASE("the decoder's rules hold on the CPU") {
    decoder_cases::check_rules(rl::Cpu({.threads = 1}));
}

TEST_CASE("a device that wraps the CPU decodes with the CPU's search") {
    struct Wrapper : rl::Cpu {
        using Wrapped = rl::Cpu;
    };
    const std::vector<float> scores{0, 9, 0, 9, 0, 0, 0, 0, 9};
    rl::Decoder<Wrapper> decoder({.beam = 4});
    const std::span<const rl::Label> labels = decoder(rl::View(scores.data(), {3, 3}))[0][0].labels;
    CHECK(rl::Labels(labels.begin(), labels.end()) == rl::Labels{1, 2});
}

TEST_CASE("64 items, 32 beams, 80 frames and 18,385 classes overflow no index") {
    rl::Random random(2);
    std::vector<float> scores = normal_values(Index{80} * 18385, random);
    for (std::size_t frame = 0; frame < 80; ++frame) {
        scores[frame * 18385 + 18384 - frame] = 30;
    }
    rl::Decoder decoder({.beam = 32});
    const rl::Decoded decoded = decoder(rl::View(scores.data(), {64, 80, 18385}, {0, 18385, 1}));
    CHECK(decoded[63][0].labels.size() == 80);
    CHECK(decoded[63][0].labels[79] == 18305);
}

TEST_CASE("a frame's best class and its NaN are found at any place, in either order of reading") {
    for (const rl::detail::RowOrder order : {rl::detail::RowOrder::straight, rl::detail::RowOrder::in_streams}) {
        for (const Index classes : {5, 128, 600, 2100}) {
            rl::detail::FrameReader frame;
            frame.restart(rl::best_instruction_set(), rl::ScoreKind::log_probabilities, classes, order);
            std::vector<float> rows(to_size(2 * classes), -9.0F);
            for (Index place = 0; place < classes; ++place) {
                rows[to_size(place)] = -1;
                frame.expect(place % 2 == 0 ? rows.data() + classes : nullptr, 1);
                frame.read(rows.data(), 1, 0, 0);
                frame.prefetch(1000);
                CHECK(frame.best_class() == place);
                rows[to_size(place)] = std::numeric_limits<float>::quiet_NaN();
                CHECK_THROWS_AS(frame.read(rows.data(), 1, 0, 0), rl::InvalidInput);
                rows[to_size(place)] = -9;
            }
        }
    }
}

TEST_CASE("warm decoding allocates nothing") {
    rl::Random random(2);
    const std::vector<float> scores = normal_values(Index{4} * 50 * 30, random);
    rl::Decoder decoder({.beam = 8, .n_best = 3}, rl::Cpu({.threads = 1}));
    decoder(rl::View(scores.data(), {4, 50, 30}));
    const std::size_t before = heap_allocations();
    decoder(rl::View(scores.data(), {4, 50, 30}));
    CHECK(heap_allocations() == before);
}

TEST_CASE("wrong options, shapes and lengths are refused") {
    const std::vector<float> scores(6);
    CHECK_REFUSED("from 1 to 4096", rl::Decoder({.beam = 5000}));
    CHECK_REFUSED("needs a beam of at least 3", rl::Decoder({.beam = 2, .n_best = 3}));
    CHECK_REFUSED("blank index 3 is outside the 3 classes", decoder_cases::decode(rl::Cpu(), scores, 3, {.blank = 3}));
    CHECK_REFUSED("got [6]", rl::Decoder()(rl::View(scores.data(), {6})));
    CHECK_REFUSED("item 0 has a length of 3, but the scores have 2 frames",
                  rl::Decoder()(rl::View(scores.data(), {2, 3}), std::vector{3}));
    CHECK_REFUSED("got 2 lengths for 1 items", rl::Decoder()(rl::View(scores.data(), {2, 3}), std::vector{1, 1}));
}

TEST_CASE("the widest beam equals the textbook's, also among ties") {
    rl::Random random(3);
    DecodingCase(random, 7, 9).check_against_textbook(rl::Cpu(), rl::max_beam);
    const auto tied =
        decoder_cases::decode(rl::Cpu(), std::vector<float>(std::size_t{3} * 500), 500, {rl::max_beam, 2});
    CHECK((tied[0].first == rl::Labels{1} && tied[1].first == rl::Labels{2}));
}

TEST_CASE("every half and bfloat16 is widened exactly") {
    const auto check = [](auto first) {
        std::vector<decltype(first)> narrow;
        while (narrow.size() < 65536) {
            narrow.push_back({static_cast<std::uint16_t>(narrow.size())});
        }
        std::vector<float> wide(narrow.size());
        rl::detail::run_kernel<rl::detail::WidenRow>(rl::best_instruction_set(), narrow.data(), count_of(narrow),
                                                     wide.data());
        CHECK(std::equal(wide.begin(), wide.end(), narrow.begin(), [](float actual, auto score) {
            return std::bit_cast<unsigned>(actual) == std::bit_cast<unsigned>(rl::to_float(score));
        }));
    };
    check(rl::Half{});
    check(rl::BFloat16{});
}

TEST_CASE("the search's exponential is accurate, and its logarithm is never above the true one") {
    for (int step = -70800; step < 30000; step += 7) {
        const double x = step / 100.0;
        REQUIRE(std::abs(rl::detail::quick_exponential(x) / std::exp(x) - 1) < 5e-11);
        REQUIRE(rl::detail::logarithm_from_below(std::exp(x)) < x + 1e-12);
    }
    CHECK(rl::detail::quick_exponential(0) == 1);
}

TEST_CASE("tokens are grouped into words, whatever marks their starts") {
    const rl::Alphabet pieces = rl::Alphabet::of_tokens({"\u2581the", "\u2581", "c", "at", "<s>"});
    const std::vector<rl::AlignedToken> tokens{
        {5, 0, 1, 0, 0.1}, {1, 2, 4, 2, 0.9}, {2, 5, 6, 5, 0.2}, {3, 6, 7, 6, 0.8}, {4, 9, 11, 9, 0.7}};
    const std::vector<rl::AlignedWord> words = rl::words_of(tokens, pieces);
    REQUIRE(words.size() == 2);
    CHECK((words[0].text == "the" && words[0].start == 2 && words[0].end == 4 && words[0].confidence == 0.9));
    CHECK((words[1].text == "cat" && words[1].start == 6 && words[1].end == 11 && words[1].confidence == 0.7));
    CHECK(pieces.decode(rl::Labels{5, 1, 2, 2, 3, 4, 2}) == "the cat");
    CHECK(pieces.encode("the cat") == rl::Labels{1, 2, 3, 4});
}

TEST_CASE("an alignment is the best path that spells the transcript") {
    for (std::uint64_t seed = 0; seed < 100; ++seed) {
        rl::Random random(seed);
        const DecodingCase given(random, 6, 3);
        const rl::Labels labels = reference::prefix_beam_search(given.frames, given.blank, 4).back().first;
        double best = reference::never;
        reference::for_each_path(given.frames, given.blank, [&](const rl::Labels& spelt, double score) {
            best = spelt == labels ? std::max(best, score) : best;
        });
        const rl::Alignment alignment =
            rl::align(rl::View(given.scores.data(), given.extents), labels, given.blank, given.kind);
        rl::Labels path(6, given.blank);
        for (const rl::AlignedToken& token : alignment.tokens) {
            std::fill(path.begin() + token.start, path.begin() + token.end, token.label);
        }
        CHECK(alignment.log_prob == doctest::Approx(best).epsilon(1e-5));
        CHECK(reference::collapse(path, given.blank) == labels);
    }
}

TEST_CASE("a text's alignment is the best path over all of its spellings, in either case") {
    const rl::Alphabet pieces = rl::Alphabet::of_tokens({"\u2581", "\u2581a", "a", "ab", "b"});
    for (std::uint64_t seed = 0; seed < 40; ++seed) {
        rl::Random random(seed);
        const std::vector<float> logits = normal_values(Index{5} * 6, random, 2);
        const std::string text = seed % 2 == 0 ? "ab a" : "aab";
        double best = reference::never;
        reference::for_each_path(reference::log_softmax(logits.data(), 5, 6), 0,
                                 [&](const rl::Labels& spelt, double score) {
                                     best = pieces.decode(spelt) == text ? std::max(best, score) : best;
                                 });
        const rl::Alignment alignment =
            rl::align(rl::View(logits.data(), {5, 6}), seed % 2 == 0 ? " AB  A" : text, pieces);
        CHECK(pieces.decode(alignment.labels()) == text);
        CHECK(alignment.log_prob == doctest::Approx(best));
    }
    const std::vector<float> zeros(6);
    CHECK_REFUSED("no path of 1 frames spells", rl::align(rl::View(zeros.data(), {1, 6}), "ba", pieces));
    CHECK(rl::Alphabet::of_tokens({"\u2581a", "b"}).encode("b a") == rl::Labels{2, 1});
}

TEST_CASE("a token's time is where it is likely, not where it was first possible") {
    const std::vector<float> scores{0.99F, 0.01F, 0.99F, 0.01F, 0.01F, 0.99F};
    const rl::View view(scores.data(), {3, 2});
    const rl::AlignedToken token = rl::align(view, rl::Labels{1}, 0, rl::ScoreKind::probabilities).tokens.at(0);
    CHECK((token.start == 2 && token.peak == 2 && token.end == 3));
    CHECK(token.confidence == doctest::Approx(0.99));
    CHECK_REFUSED("needs 5 frames, but the scores have 3", rl::align(view, rl::Labels{1, 1, 1}));
}

TEST_CASE("the blank is the end class that lies between the others, not one that is held for long or wins by chance") {
    const auto blank_of = [](std::string_view path) {
        std::vector<float> scores(11 * path.size());
        for (std::size_t frame = 0; frame < path.size(); ++frame) {
            scores[11 * frame + to_size(path[frame] - '0')] = 9;
        }
        return rl::likely_blank(rl::View(scores.data(), {count_of(path), 11}));
    };
    CHECK(blank_of("0:1:2:3:") == 10);
    CHECK(blank_of("1:2:3000000000000:4:5:6000000000000:7:") == 10);
    CHECK(blank_of("::::::0::::::0::::::0::::::") == 0);
    CHECK(blank_of("1020:::::::::30400::::::::5060") == 0);
    for (std::uint64_t seed = 0; seed < 200; ++seed) {
        rl::Random random(seed);
        const rl::Extents extents{random.integer(1, 40), random.integer(2, 8)};
        CHECK(rl::likely_blank(rl::View(normal_values(extents.elements(), random).data(), extents)) == 0);
    }
}

}  // namespace decoder_test
