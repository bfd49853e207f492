// KenLM's binaries, as tests/fixtures/kenlm/make.py has KenLM build and score them.
#include <numeric>
#include <sstream>

#include "runeline/ctc/decoder.hpp"
#include "runeline/ctc/text_scorer.hpp"
#include "runeline/io/ngram_file.hpp"
#include "runeline/io/text_file.hpp"
#include "support/files.hpp"

namespace kenlm_test {

using namespace support;

std::filesystem::path fixture(const std::string& name) {
    return in_repository("tests/fixtures/kenlm/" + name);
}

std::vector<std::string> fields_of(const std::string& line) {
    std::vector<std::string> fields;
    std::istringstream stream(line);
    for (std::string field; std::getline(stream, field, '\t');) {
        fields.push_back(field);
    }
    return fields;
}

double score_of(const rl::NgramModel& model, const std::string& sentence) {
    const std::vector<double> scores = model.log10_probabilities(sentence);
    return std::accumulate(scores.begin(), scores.end(), 0.0);
}

TEST_CASE_FIXTURE(ScratchFolder, "every form of KenLM binary gives KenLM's scores, also once it is made compact") {
    const std::vector<std::string> rows = rl::read_lines(fixture("scores.tsv"));
    const std::vector<std::string> forms = fields_of(rows.at(0));
    REQUIRE((forms.size() == 7 && rows.size() > 40));
    for (std::size_t form = 1; form < forms.size(); ++form) {
        const rl::NgramModel model = rl::load_ngram_model(fixture(forms[form] + ".bin"));
        rl::save_ngram_model(*this / "compact", model);
        const rl::NgramModel compact = rl::load_ngram_model(*this / "compact");
        CHECK((model.order() == 4 && model.words() == 10));
        for (std::size_t row = 1; row < rows.size(); ++row) {
            const std::vector<std::string> fields = fields_of(rows[row]);
            INFO(forms[form], ": ", fields[0]);
            CHECK(std::abs(score_of(model, fields[0]) - std::stod(fields.at(form))) < 1e-4);
            CHECK(std::abs(score_of(compact, fields[0]) - std::stod(fields.at(form))) < 1e-4);
        }
    }
}

std::vector<std::pair<rl::Labels, double>> decoded_with(const std::string& file, rl::LanguageModelUnit unit) {
    rl::TextScorer scorer(rl::Alphabet::of_characters("abcdefg "));
    scorer.set_language_model(rl::load_ngram_model(fixture(file)), unit);
    rl::Random random(3);
    std::vector<float> logits(std::size_t{40} * 9);
    std::generate(logits.begin(), logits.end(), [&] { return random.uniform(-4, 4); });
    rl::Decoder decoder({.beam = 16, .n_best = 4}, rl::Cpu({.threads = 1}), scorer);
    std::vector<std::pair<rl::Labels, double>> found;
    for (const rl::Hypothesis& each : decoder(rl::View(logits.data(), {40, 9}))[0]) {
        found.emplace_back(rl::Labels(each.labels.begin(), each.labels.end()), each.score());
    }
    return found;
}

TEST_CASE("a KenLM binary decodes as its ARPA file does, as a model of words and of tokens") {
    for (const auto unit : {rl::LanguageModelUnit::words, rl::LanguageModelUnit::tokens}) {
        const auto expected = decoded_with("model.arpa", unit);
        for (const char* file : {"probing.bin", "trie-compressed.bin"}) {
            const auto found = decoded_with(file, unit);
            REQUIRE(found.size() == 4);
            for (std::size_t rank = 0; rank < found.size(); ++rank) {
                CHECK(found[rank].first == expected.at(rank).first);
                CHECK(std::abs(found[rank].second - expected.at(rank).second) < 1e-4);
            }
        }
    }
}

TEST_CASE_FIXTURE(ScratchFolder, "a KenLM binary that is cut off or foreign is refused with the cause") {
    const auto load = [&](std::string_view bytes) { return rl::load_ngram_model(write("model.bin", bytes)); };
    for (const char* file : {"probing.bin", "trie-both.bin"}) {
        const std::string whole = contents_of(fixture(file));
        for (std::size_t size = 8; size < whole.size(); size += size + 60 < whole.size() ? 37U : 1U) {
            CHECK_FILE_REFUSED("cut short", load(whole.substr(0, size)));
        }
        const auto changed = [&](std::size_t place, char byte) {
            return std::string(whole).replace(place, 1, 1, byte);
        };
        CHECK_FILE_REFUSED("not in version 5", load(changed(whole.find("version 5") + 8, '4')));
        CHECK_FILE_REFUSED("another byte order", load(changed(68, 0)));
        CHECK_FILE_REFUSED("without its words", load(changed(100, 0)));
        CHECK_FILE_REFUSED("did not finish",
                           load(std::string(whole).replace(whole.find("format"), 11, "incomplete\n")));
    }
}

}  // namespace kenlm_test
