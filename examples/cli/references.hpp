// The true texts of some scores' items, and the errors of what was decoded.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "runeline/ctc/decoder.hpp"
#include "runeline/text/error_rates.hpp"
#include "runeline/text/utf8.hpp"
#include "score.hpp"
#include "score_flags.hpp"

namespace cli {

/// Case is ignored if the alphabet has only one.
class References {
public:
    References(const std::string& path, const ScoreFlags& flags, const runeline::ScoreFile& scores)
        : path_(path),
          texts_(read_transcripts(path, flags.encoding, scores.items())),
          alphabet_(scores.alphabet().value()),
          ignores_case_(has_one_case(alphabet_)) {}

    [[nodiscard]] Score score(runeline::Decoded decoded) const {
        Score result;
        for (std::size_t item = 0; item < decoded.size(); ++item) {
            const std::string text = decoded[item].empty() ? "" : alphabet_.decode(decoded[item][0].labels);
            runeline::with_file_name(runeline::message(path_, ":", item + 1),
                                     [&] { result.rates.add(compared(texts_[item]), compared(text)); });
            result.unmatched += decoded[item].empty() ? 1 : 0;
        }
        return result;
    }

private:
    static bool has_one_case(const runeline::Alphabet& alphabet) {
        std::string all;
        for (runeline::Label label = 0; label < alphabet.classes(); ++label) {
            all += alphabet.text(label);
        }
        const auto kinds_in = [](const std::string& text) {
            const std::u32string characters = runeline::decode_utf8(text);
            return std::set<char32_t>(characters.begin(), characters.end()).size();
        };
        const std::size_t second_sigma = all.find("\xCF\x82") == std::string::npos ? 0 : 1;
        return kinds_in(all) <= kinds_in(runeline::in_lower_case(all)) + second_sigma;
    }

    [[nodiscard]] std::string compared(const std::string& text) const {
        return ignores_case_ ? runeline::in_lower_case(text) : text;
    }

    std::string path_;
    std::vector<std::string> texts_;
    runeline::Alphabet alphabet_;
    bool ignores_case_;
};

}  // namespace cli
