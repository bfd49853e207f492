// Sets up a `WordModel`: its tables, its weights and the words that are added to it.
#pragma once

#include <algorithm>
#include <memory>
#include <numbers>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "runeline/ctc/detail/scorers/characters.hpp"
#include "runeline/ctc/detail/scorers/word_model.hpp"

namespace runeline::detail {

RUNELINE_API WordModel::WordModel(const NgramModel& model, Characters characters, std::vector<std::string>& warnings)
    : fitted_(std::make_shared<FittedWords>(model, std::move(characters), warnings)) {}

RUNELINE_API void WordModel::set_weights(const LanguageModelWeights& weights) {
    scale_ = weights.weight * std::numbers::ln10;
    bonus_ = weights.insertion_bonus;
    scores_sentence_marks_ = weights.sentence_marks;
    penalty_ = weights.unknown_penalty;
    if (penalty_ && !empty()) {
        unknown_ = scale_ * (std::min)(fitted_->model->unigram(fitted_->model->unknown), 0.0F) - *penalty_;
    } else {
        unknown_ = scale_ * unknown_word_log10;
    }
    per_letter_ = penalty_ ? 0 : scale_ * unknown_letter_log10;
}

RUNELINE_API void WordModel::add_words(std::span<const std::string> words) {
    std::vector<TrieEntry> entries;
    for (const std::string& word : empty() ? words.first(0) : words) {
        for (const std::string& form : {word, in_lower_case(word)}) {
            add_pieces(fitted_->characters->spell(form).value_or(Spelling()), entries);
        }
    }
    const auto log10_of = [](Symbol /*word*/) { return added_word_log10; };
    added_ = entries.empty() ? nullptr : std::make_shared<WordTrie>(std::move(entries), log10_of, true);
}

RUNELINE_API void WordModel::add_pieces(const std::u32string& spelling, std::vector<TrieEntry>& entries) const {
    for (auto first = spelling.begin(); first != spelling.end(); first += first == spelling.end() ? 0 : 1) {
        const auto end =
            std::find_if(first, spelling.end(), [&](Symbol symbol) { return fitted_->roles[symbol].parts_words; });
        if (end != first) {
            fitted_->add_forms(Spelling(first, end), 0, false, entries);
        }
        first = end;
    }
}

}  // namespace runeline::detail
