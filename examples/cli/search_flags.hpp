// The flags that `decode`, `read` and `eval` share: the beam, its pruning and the scorers.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "command.hpp"
#include "runeline/ctc/text_scorer.hpp"
#include "runeline/ops/decoding.hpp"

namespace cli {

class SearchFlags {
public:
    void declare(Arguments& arguments);

    [[nodiscard]] bool has_scorer() const;
    [[nodiscard]] bool has_language_model() const { return !model_file_.empty(); }
    [[nodiscard]] runeline::LanguageModelWeights weights() const;

    /// @throws UsageError if the flags contradict each other.
    [[nodiscard]] runeline::DecoderOptions options() const;

    /// Reads the files, and prints the scorer's warnings.
    [[nodiscard]] runeline::TextScorer scorer_for(const runeline::Alphabet& alphabet) const;

private:
    [[nodiscard]] bool has_constraint() const;
    [[nodiscard]] bool has_hot_words() const;
    [[nodiscard]] runeline::Constraint constraint() const;
    [[nodiscard]] std::vector<runeline::HotWord> hot_words() const;

    std::optional<std::int64_t> beam_;
    std::int64_t n_best_ = 1;
    std::optional<double> token_cutoff_;
    std::optional<double> blank_skip_;
    std::optional<double> margin_;

    std::string model_file_;
    std::string unit_ = "auto";
    std::optional<double> model_weight_;
    std::optional<double> insertion_bonus_;
    std::optional<double> unknown_penalty_;

    std::vector<std::string> hot_words_;
    std::string hot_words_file_;
    std::optional<double> hot_word_weight_;

    std::string allowed_;
    std::string pattern_;
    std::string lexicon_file_;
    std::optional<double> min_match_;
};

}  // namespace cli
