#include <set>

#include "runeline/data/detail/synthesis/font.hpp"
#include "runeline/data/detail/synthesis/line_renderer.hpp"
#include "runeline/data/detail/synthesis/shaping.hpp"
#include "runeline/data/detail/synthesis/text_generator.hpp"
#include "runeline/data/line_trainer.hpp"
#include "runeline/data/synthesis.hpp"
#include "runeline/data/text_generator.hpp"
#include "runeline/models/recognizer.hpp"
#include "support/files.hpp"
#include "support/user_parts.hpp"

namespace data_test {

using namespace support;

TEST_CASE("augmentation depends on its key alone, keeps the line legible, and takes any size") {
    rl::Recognizer recognizer(in_repository("examples/data/latin.safetensors"));
    const rl::Image image = rl::read_image(in_repository("examples/data/samples/scan.png"));
    rl::ErrorRates rates;
    for (std::uint64_t seed = 0; seed < 12; ++seed) {
        const rl::RandomKey key(seed);
        rates.add(recognizer(image).text, recognizer(rl::augment(image, key)).text);
        rates.add(recognizer(image).text, recognizer(rl::augment(image, key, rl::Augmentation::photo)).text);
        CHECK(rl::augment(image, key).pixels == rl::augment(image, key).pixels);
        CHECK(rl::augment(image, key).pixels != rl::augment(image, key.child(0)).pixels);
        CHECK(rl::augment(rl::Image::filled(1, 1, rl::PixelFormat::rgb), key).pixels.size() >= 3);
    }
    CHECK(rates.character_error() < 0.05);
}

TEST_CASE("a shift moves the whole picture a little, and keeps its size and colours") {
    rl::Image image = rl::Image::filled(40, 32, rl::PixelFormat::rgb);
    image.row(16)[20 * 3 + 1] = 7;
    std::set<std::pair<rl::Index, rl::Index>> moves;
    for (std::uint64_t seed = 0; seed < 200; ++seed) {
        const rl::Image moved = rl::augment(image, rl::RandomKey(seed), rl::Augmentation::shift);
        REQUIRE(moved.pixels.size() == image.pixels.size());
        CHECK(std::count(moved.pixels.begin(), moved.pixels.end(), 7) == 1);
        const rl::Index place = std::find(moved.pixels.begin(), moved.pixels.end(), 7) - moved.pixels.begin();
        CHECK(place % 3 == 1);
        moves.emplace(place / 3 % 40 - 20, place / 3 / 40 - 16);
    }
    CHECK(moves.size() == 15);
    CHECK(*moves.begin() == std::pair<rl::Index, rl::Index>{-2, -1});
    CHECK(*moves.rbegin() == std::pair<rl::Index, rl::Index>{2, 1});
}

TEST_CASE("a shift repeats the edges, also of a picture that is narrower than the move") {
    rl::Image image = rl::Image::filled(2, 64);
    for (Index y = 0; y < image.height; ++y) {
        image.row(y)[0] = 1;
        image.row(y)[1] = 2;
    }
    std::set<std::pair<int, int>> rows;
    for (std::uint64_t seed = 0; seed < 100; ++seed) {
        const rl::Image moved = rl::augment(image, rl::RandomKey(seed), rl::Augmentation::shift);
        rows.emplace(moved.pixels.front(), moved.pixels.back());
    }
    CHECK(rows == std::set<std::pair<int, int>>{{1, 1}, {1, 2}, {2, 2}});
}

TEST_CASE("a pattern gives texts that match it, from all of its characters") {
    const rl::TextSource source = rl::text_from_pattern("[A-C]{2}(-|\u00E9)\\d{1,2}");
    std::set<char32_t> seen;
    for (std::uint64_t seed = 0; seed < 200; ++seed) {
        const std::u32string text = rl::decode_utf8(source.generate(rl::RandomKey(seed)));
        REQUIRE((text.size() >= 4 && text.size() <= 5 && text[1] >= U'A' && text.back() <= U'9'));
        seen.insert(text.begin(), text.end());
    }
    CHECK(rl::encode_utf8(std::u32string(seen.begin(), seen.end())) == source.characters);
    CHECK_REFUSED("too long for a line", rl::text_from_pattern("(a{1000}){1000}").generate({}));
}

TEST_CASE("decorated text covers printable ASCII, and never starts, ends or doubles a space") {
    const std::vector<std::string> corpus{"the quick  brown fox jumps", "", "extraordinarily"};
    const rl::detail::TextGenerator generator(corpus, {.max_length = 30});
    std::set<char> seen;
    for (std::uint64_t seed = 0; seed < 30000; ++seed) {
        const std::string line = generator(rl::RandomKey(seed));
        REQUIRE((!line.empty() && line.size() <= 30 && (" " + line + " ").find("  ") == std::string::npos));
        seen.insert(line.begin(), line.end());
    }
    CHECK(seen.size() == 95);
}

TEST_CASE("plain text holds only the corpus's words") {
    const std::vector<std::string> corpus{"\u00FCber", "alles"};
    for (std::uint64_t seed = 0; seed < 50; ++seed) {
        const std::string line = rl::detail::TextGenerator(corpus, {.decorates = false})(rl::RandomKey(seed));
        for (const std::string_view word : rl::split_words(line)) {
            CHECK((word == corpus[0] || word == corpus[1]));
        }
    }
    CHECK_REFUSED("holds no word", rl::detail::TextGenerator(std::vector<std::string>{" "}));
}

std::vector<fs::path> test_font() {
    return {RUNELINE_TEST_FONT};
}

TEST_SUITE("font" * doctest::skip(!fs::exists(test_font()[0]))) {
    TEST_CASE("a rendered line shows its text, and depends on its key alone") {
        rl::detail::LineRenderer renderer(test_font());
        rl::Recognizer recognizer(in_repository("examples/data/latin.safetensors"));
        const std::string text = "Five \"boxing\" wizards, 42%";
        rl::ErrorRates rates;
        for (std::uint64_t seed = 0; seed < 12; ++seed) {
            const rl::Image image = renderer(text, rl::RandomKey(seed));
            rates.add(text, recognizer(image).text);
            CHECK(image.pixels == rl::detail::LineRenderer(test_font())(text, rl::RandomKey(seed)).pixels);
        }
        CHECK(rates.character_error() < 0.03);
    }

    TEST_CASE("Arabic letters join and run from the right, round a number that does not") {
        rl::detail::Font font(test_font()[0]);
        font.set_shape({});
        const std::vector<rl::detail::ShapedGlyph> glyphs = font.shaped(U"\u0628\u0628\u0628 12");
        std::vector<std::size_t> clusters;
        std::set<unsigned> shapes;
        for (const rl::detail::ShapedGlyph& glyph : glyphs) {
            clusters.push_back(glyph.cluster);
            shapes.insert(glyph.index);
        }
        CHECK(clusters == std::vector<std::size_t>{4, 5, 3, 2, 1, 0});
        CHECK(shapes.size() == 6);
        CHECK(font.shaped(U"\u0644\u0627").size() == 1);
    }

    TEST_CASE("a rendered right-to-left line starts at the right") {
        rl::detail::LineRenderer renderer(test_font());
        rl::Recognizer recognizer(in_repository("examples/data/latin.safetensors"));
        const std::string text = recognizer(renderer("\u05D0 2468 \u05D0 1357", rl::RandomKey(1))).text;
        CHECK_MESSAGE((text.find("1357") < text.find("2468") && text.find("2468") != std::string::npos), text);
    }

    TEST_CASE_FIXTURE(ScratchFolder, "a missing glyph and a broken font are named") {
        CHECK_REFUSED("no font has '\u4E2D' (U+4E2D)", rl::detail::LineRenderer(test_font())("a\u4E2D", {}));
        CHECK_FILE_REFUSED("bad.ttf: this is not a font",
                           rl::detail::LineRenderer(std::vector{write("bad.ttf", "text")}));
    }
}

struct TinySet : ScratchFolder {
    TinySet() {
        for (Index line = 0; line < 5; ++line) {
            rl::Image image = rl::Image::filled(20 + 4 * line, 8);
            std::fill_n(image.row(line), 9, 0);
            texts.emplace_back(line % 2 == 0 ? "b\u00E9" : "a");
            rl::write_png(*this / message(line, ".png"), image);
        }
    }

    [[nodiscard]] rl::LineTrainer<> make_trainer(int threads) const {
        rl::LabelledSet set;
        for (const std::string& text : texts) {
            set.add((*this / message(set.size(), ".png")).string(), text);
        }
        return {rl::from_scratch<TinyReader>({8}),
                set,
                {.epochs = 3, .batch = 2, .loader_threads = threads},
                {},
                rl::Cpu({threads})};
    }

    std::vector<std::string> texts;
};

TEST_CASE_FIXTURE(TinySet, "line training takes every sample each epoch, with the same result on any threads") {
    const auto train = [&](int threads) {
        rl::LineTrainer<> lines = make_trainer(threads);
        std::size_t seen = 0;
        while (!lines.done()) {
            seen += lines.step().sample_losses.size();
        }
        CHECK(seen == 15);
        CHECK(lines.line_format().alphabet == rl::Alphabet({"a", "b", "\u00E9"}));
        return lines.trainer().weights();
    };
    CHECK(train(1) == train(3));
}

TEST_CASE_FIXTURE(TinySet, "a very wide line trains in a step of its own, with the same result on any threads") {
    rl::write_png(*this / "5.png", rl::Image::filled(2100, 8));
    texts.emplace_back("a");
    const auto train = [&](int threads) {
        rl::LineTrainer<> lines = make_trainer(threads);
        std::multiset<Index> sizes;
        while (lines.trainer().steps() < lines.steps_per_epoch()) {
            sizes.insert(lines.step().lines);
        }
        CHECK(sizes == std::multiset<Index>{1, 1, 2, 2});
        return lines.trainer().weights();
    };
    CHECK(train(1) == train(3));
}

TEST_CASE_FIXTURE(TinySet, "right-to-left labels are learnt as their mirror image from left to right would be") {
    const auto train = [&](const std::string& text) {
        texts.assign(5, text);
        rl::LineTrainer<> lines = make_trainer(1);
        CHECK(lines.step().symbols > 0);
        return lines.trainer().weights();
    };
    CHECK(train("\u05D0\u05D0\u05D1") == train("baa"));
}

TEST_CASE("a new network keeps the margins of pictures in a fixed frame, unless it is told otherwise") {
    const auto set_of = [](bool one_size) {
        rl::LabelledSet set("made up", {}, [one_size](const std::string& name) {
            return rl::Image::filled(one_size ? 40 : 40 + count_of(name), 32);
        });
        while (set.size() < 32) {
            set.add(message(set.size()), "a");
        }
        return set;
    };
    const auto trims = [](const rl::LineNetwork<>& network, const rl::LabelledSet& set) {
        return rl::LineTrainer<>(network, set).line_format().preprocessing.trims_margins;
    };
    CHECK(!trims(rl::from_scratch<TinyReader>(), set_of(true)));
    CHECK(trims(rl::from_scratch<TinyReader>(), set_of(false)));
    CHECK(trims(rl::from_scratch<TinyReader>({}), set_of(true)));
    rl::LabelledSet set = set_of(true);
    CHECK(rl::augmentation_for(set) == rl::Augmentation::scan);
    while (set.size() <= 8000) {
        set.add("more", "a");
    }
    CHECK(rl::augmentation_for(set) == rl::Augmentation::shift);
}

TEST_CASE_FIXTURE(TinySet, "a new recogniser starts out reading four frames in five as blank") {
    const rl::LineTrainer<> lines = make_trainer(1);
    const rl::Model model = lines.trainer().model();
    rl::Runner runner(model);
    const std::vector<float> paper(std::size_t{8} * 20);
    const float* logits = runner(rl::View(paper.data(), {1, 1, 8, 20})).values.data();
    const double all =
        std::accumulate(logits, logits + 4, 0.0, [](double sum, double logit) { return sum + std::exp(logit); });
    CHECK(std::abs(std::exp(double{logits[0]}) / all - 0.8) < 0.1);
}

TEST_CASE_FIXTURE(TinySet, "a recogniser whose last layer has no bias trains too") {
    using Unbiased = rl::Sequential<rl::Columns, rl::Linear<rl::classes, rl::NoBias>>;
    rl::LabelledSet set;
    set.add((*this / "1.png").string(), texts[1]);
    rl::LineTrainer lines(rl::from_scratch<Unbiased>({8}), set);
    CHECK(lines.step().loss > 0);
}

TEST_CASE_FIXTURE(TinySet, "samples that cannot be used are left out with the reason") {
    texts[0] = "aaaaaa";
    write("1.png", "\x89PNG");
    const rl::LineTrainer<> lines = make_trainer(2);
    CHECK(lines.samples() == 3);
    REQUIRE(lines.left_out().size() == 2);
    CHECK(lines.left_out().too_long.at(0).find("0.png: its label needs 11 frames, but its 20x8 pixels give 10") !=
          std::string::npos);
    CHECK(lines.left_out().unreadable.at(0).ends_with("1.png: the PNG is damaged: the file is cut short"));
    texts.resize(2);
    CHECK_REFUSED("no sample can be used", make_trainer(1));
}

}  // namespace data_test
