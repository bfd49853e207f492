#include "runeline/io/ngram_file.hpp"

#ifdef RUNELINE_WITH_ZLIB
#include <zlib.h>
#endif

#include <numeric>

#include "support/files.hpp"
#include "support/reference_scorers.hpp"

namespace ngram_file_test {

using namespace support;
using scorer_cases::RandomModel;

constexpr std::string_view bigrams =
    "\\data\\\nngram 1=4\nngram 2=2\n\n\\1-grams:\n-99\t<s>\t-0.5\n-1\t</s>\n-0.25\ta\t-0.125\n-2e0\tb\n\n"
    "\\2-grams:\n-0.75\ta b\n-0.0625\t<s> a\n\n\\end\\\n";

std::string replaced(std::string_view original, const std::string& part, const std::string& by) {
    std::string text(original);
    REQUIRE(text.find(part) != std::string::npos);
    for (std::size_t place = text.find(part); place != std::string::npos; place = text.find(part, place + by.size())) {
        text.replace(place, part.size(), by);
    }
    return text;
}

struct Models : ScratchFolder {
    [[nodiscard]] rl::NgramModel read(std::string_view bytes) const {
        return rl::load_ngram_model(write("model", bytes));
    }
};

TEST_CASE_FIXTURE(Models, "a second </s> that copies the line of <s> leaves the real one, wherever it stands") {
    const std::string longer = replaced(bigrams, "1=4", "1=5");
    for (const char* ends : {"0\t</s>\t-0.5\n-1\t</s>\n", "-1\t</s>\n-99\t</s>\t-0.5\n"}) {
        CHECK(read(replaced(longer, "-1\t</s>\n", ends)).log10_probabilities("b") ==
              read(bigrams).log10_probabilities("b"));
    }
    CHECK_FILE_REFUSED("twice, with different", read(replaced(longer, "-1\t</s>\n", "-1\t</s>\n-2\t</s>\n")));
}

#ifdef RUNELINE_WITH_ZLIB
TEST_CASE_FIXTURE(Models, "a gzipped model of several members and megabytes is read, and a damaged one is refused") {
    const std::string text = std::string(3'000'000, '\n') + std::string(bigrams);
    const std::string path = (*this / "model.gz").string();
    for (const std::string& member : {text.substr(0, text.size() - 40), text.substr(text.size() - 40)}) {
        gzFile file = gzopen(path.c_str(), "ab");
        gzwrite(file, member.data(), static_cast<unsigned>(member.size()));
        REQUIRE(gzclose(file) == Z_OK);
    }
    std::string packed = rl::read_file(path, SIZE_MAX);
    CHECK(read(packed).log10_probabilities("a b") == read(bigrams).log10_probabilities("a b"));
    CHECK_FILE_REFUSED("gzip data is cut short", read(packed.substr(0, packed.size() - 3)));
    packed[packed.size() - 6] ^= 1;
    CHECK_FILE_REFUSED("gzip data is damaged", read(packed));
}
#else
TEST_CASE_FIXTURE(Models, "without zlib, a gzipped model is refused for that") {
    CHECK_FILE_REFUSED("built without zlib", read("\x1F\x8B\x08"));
}
#endif

TEST_CASE_FIXTURE(Models, "random models score as the definition of back-off has it, also in the compact form") {
    const scorer_cases::Words words{"a", "b", "c", "d", "e", "strange"};
    for (std::uint64_t seed = 0; seed < 30; ++seed) {
        const RandomModel expected(seed, {words.begin(), words.end() - 1}, 1 + seed % 6);
        rl::save_ngram_model(*this / "compact", read(expected.arpa()));
        const rl::NgramModel model = rl::load_ngram_model(*this / "compact");
        rl::Random random(seed);
        std::string sentence;
        for (scorer_cases::Words chosen; chosen.size() < 60;
             sentence += " " + chosen.emplace_back(random.pick(words))) {
            const std::vector<double> scores = model.log10_probabilities(sentence);
            REQUIRE(std::accumulate(scores.begin(), scores.end(), 0.0) ==
                    doctest::Approx(expected.log10_probability(chosen)));
        }
    }
}

TEST_CASE_FIXTURE(Models, "ARPA files are read as toolkits and editors write them") {
    const std::vector<double> expected{-0.0625, -0.75, -0.25, -100.125, -1};
    for (const std::string& text :
         {std::string(bigrams), replaced(bigrams, "\n", "\r\n"), replaced(bigrams, "\n", "\r"),
          replaced(bigrams, "\n\n", "\n"), replaced(bigrams, "\t", "  "), replaced(bigrams, "\\end\\\n", "\\end\\"),
          replaced(bigrams, "=", " = "), replaced(bigrams, "-99", "-inf"),
          replaced(bigrams, "\\data", "\xEF\xBB\xBF\\data"), "A comment\n\n" + std::string(bigrams)}) {
        CHECK(read(text).log10_probabilities("a b a strange") == expected);
    }
    const rl::NgramModel unigrams = read("\\data\\\nngram 1=2\n\\1-grams:\n-1 a\n-3 <UNK>\n\\end\\\n");
    CHECK(unigrams.log10_probabilities("a z") == std::vector<double>{-1, -3, 0});
}

TEST_CASE_FIXTURE(Models, "a file longer than a chunk is read whole") {
    scorer_cases::Words words;
    while (words.size() < 12000) {
        words.push_back(message("word-number-", words.size()));
    }
    const RandomModel expected(1, words, 2);
    REQUIRE(expected.arpa().size() > 1 << 20);
    const std::vector<double> scores = read(replaced(expected.arpa(), "\n", "\r\n")).log10_probabilities(words.back());
    CHECK(scores[0] + scores[1] == doctest::Approx(expected.log10_probability({words.back()})));
}

TEST_CASE_FIXTURE(Models, "a faulty ARPA file is refused with its line and the cause") {
    CHECK_FILE_REFUSED("model:12: the word \"c\" is not among the 1-grams", read(replaced(bigrams, "a b", "a c")));
    CHECK_FILE_REFUSED("model:9: expected a log10 probability, got \"-2,5\"", read(replaced(bigrams, "-2e0", "-2,5")));
    CHECK_FILE_REFUSED("model:9: the word \"a\" is listed twice", read(replaced(bigrams, "\tb\n", "\ta\n")));
    CHECK_FILE_REFUSED("a 2-gram that ends in \"b\" is listed twice", read(replaced(bigrams, "<s> a", "a b")));
    CHECK_FILE_REFUSED("model:12: a 2-gram is a log10 probability, 2 words", read(replaced(bigrams, "a b", "a")));
    CHECK_FILE_REFUSED("the header counts 3999999000 2-grams, but 2 are listed",
                       read(replaced(bigrams, "2=2", "2=3999999000")));
    CHECK_FILE_REFUSED("more than the limit", read(replaced(bigrams, "2=2", "2=99999999999")));
    CHECK_FILE_REFUSED(
        "the first 2 words of \"b a b\" are not among the 2-grams",
        read(replaced(replaced(bigrams, "2=2", "2=2\nngram 3=1"), "\\end", "\\3-grams:\n-1 b a b\n\\end")));
    CHECK_FILE_REFUSED("it is cut short", read(bigrams.substr(0, bigrams.find("\\end"))));
    CHECK_FILE_REFUSED("it is not an ARPA language model", read("the cat\nsat\n"));
    CHECK_FILE_REFUSED("compressed, but not with gzip", read("BZh91AY"));
}

TEST_CASE_FIXTURE(Models, "the compact form of version 1 opens, and damage to either form is refused or harmless") {
    const std::string compact = contents_of(in_repository("tests/fixtures/ngrams-1.compact"));
    CHECK(read(compact).log10_probabilities("a b a z") == read(bigrams).log10_probabilities("a b a z"));
    const auto use = [&](const std::string& bytes) { CHECK(read(bytes).log10_probabilities("a b z").size() == 4); };
    CHECK(count_refused_mutants(compact, compact.size(), 400, use) > 390);
    CHECK(count_refused_mutants(std::string(bigrams), bigrams.size(), 400, use) > 200);
}

}  // namespace ngram_file_test
