// Compiles a `TextScorer`'s language model, hot words and constraint.
#pragma once

#include <cmath>
#include <memory>
#include <numbers>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "runeline/ctc/detail/scorers/constraint_compiler.hpp"
#include "runeline/ctc/detail/scorers/hot_word_compiler.hpp"
#include "runeline/ctc/detail/scorers/number_census.hpp"
#include "runeline/ctc/detail/scorers/token_model.hpp"
#include "runeline/ctc/text_scorer.hpp"
#include "runeline/text/detail/ngram_expansion.hpp"

namespace runeline {

RUNELINE_API TextScorer::Basis::Basis(const Alphabet& given)
    : alphabet(given),
      characters(std::make_shared<detail::Characters>(given)),
      in_one_case(std::make_shared<detail::Characters>(given, true)),
      by_first_character(characters->size() + 2) {
    const detail::SpellingTable spellings = characters->spellings({});
    for (Label label = 0; label < alphabet.classes(); ++label) {
        (spellings.of(label).empty() ? by_first_character.back() : by_first_character[spellings.of(label)[0]])
            .push_back(label);
    }
}

RUNELINE_API TextScorer::TextScorer() : favoured_(std::make_shared<Words>()) {}

RUNELINE_API TextScorer::TextScorer(const Alphabet& alphabet)
    : basis_(std::make_shared<Basis>(alphabet)), tokens_(alphabet.blank()), favoured_(std::make_shared<Words>()) {}

RUNELINE_API void TextScorer::set_language_model(const NgramModel& model, LanguageModelUnit unit) {
    const Alphabet& alphabet = basis().alphabet;
    const detail::NgramTables& tables = *tables_of(model);
    detail::Characters characters(alphabet, !detail::has_mixed_case(tables));
    const bool of_tokens =
        unit == LanguageModelUnit::automatic ? is_of_tokens(tables, alphabet) : unit == LanguageModelUnit::tokens;
    std::vector<std::string> warnings;
    auto track =
        of_tokens ? detail::fit_token_model(detail::as_automaton(model), alphabet, characters.ignores_case(), warnings)
                  : nullptr;
    words_ = of_tokens ? detail::WordModel() : detail::WordModel(model, std::move(characters), warnings);
    words_.add_words(*favoured_);
    unknown_ = tables.unknown;
    typical_log10_ = of_tokens ? detail::typical_log10(tables) : 0;
    set_part(Tokens::ngrams, std::move(track), std::move(warnings));
    set_weights(weights_);
}

RUNELINE_API void TextScorer::set_weights(const LanguageModelWeights& weights) {
    const double penalty = weights.unknown_penalty.value_or(0);
    require(weights.weight >= 0 && weights.weight <= detail::max_weight,
            "the language model's weight must be from 0 to 100, got ", weights.weight);
    require(std::abs(weights.insertion_bonus) <= detail::max_weight,
            "the insertion bonus must be from -100 to 100, got ", weights.insertion_bonus);
    require(penalty >= 0 && penalty <= detail::max_weight,
            "the unknown-word penalty is taken off, so it must be from 0 to 100; got ", penalty);
    weights_ = weights;
    words_.set_weights(weights);
    const double scale = weights.weight * std::numbers::ln10;
    const bool penalises = weights.unknown_penalty.has_value();
    tokens_.set_weights(Tokens::ngrams, {scale, weights.insertion_bonus, unknown_,
                                         penalises ? -penalty : scale * typical_log10_, penalises});
}

RUNELINE_API void TextScorer::set_hot_words(std::span<const HotWord> words) {
    std::vector<std::string> warnings;
    auto track = words.empty() ? nullptr : detail::HotWordCompiler::compile(*basis().in_one_case, words, warnings);
    for (std::string& word : warnings) {
        word = "the alphabet cannot spell the hot word " + in_quotes(word);
    }
    auto favoured = std::make_shared<const Words>(detail::favoured_words(words));
    if (with_lexicon_ != nullptr && *favoured != *favoured_) {
        compile_constraint(*with_lexicon_, *favoured);
    }
    words_.add_words(*favoured);
    favoured_ = std::move(favoured);
    set_part(Tokens::hot_words, std::move(track), std::move(warnings));
}

RUNELINE_API void TextScorer::set_constraint(const Constraint& constraint) {
    const double least = constraint.min_match.value_or(constraint.pattern ? 1e-4 : 0);
    require(least >= 0 && least <= 1, "the least match is a ratio of probabilities from 0 to 1, got ", least);
    const bool constrains = constraint.allowed || constraint.pattern || constraint.lexicon;
    constrains ? compile_constraint(constraint, *favoured_) : set_part(Tokens::constraint, nullptr, {});
    with_lexicon_ = constraint.lexicon ? std::make_shared<Constraint>(constraint) : nullptr;
    min_match_ = constrains ? std::optional(least) : std::nullopt;
}

RUNELINE_API std::vector<std::string> TextScorer::warnings() const {
    std::vector<std::string> all;
    for (const std::vector<std::string>& part : warnings_) {
        all.insert(all.end(), part.begin(), part.end());
    }
    return all;
}

RUNELINE_API bool TextScorer::keeps(std::span<const Label> match, std::span<const Label> unconstrained) const {
    const detail::NumberCensus found(match, basis_->alphabet);
    const detail::NumberCensus read(unconstrained, basis_->alphabet);
    return !found.has_number || (found.letters > 0 ? read.digits > 0 : read.digits > read.letters);
}

RUNELINE_API void TextScorer::check(Index classes, Label blank) const {
    if (basis_ != nullptr) {
        require(basis_->alphabet.classes() == classes, "the scorer's alphabet has ", basis_->alphabet.classes(),
                " classes, but the scores have ", classes);
        require(basis_->alphabet.blank() == blank, "the scorer's alphabet has its blank at ", basis_->alphabet.blank(),
                ", but the decoder's blank is ", blank);
    }
}

RUNELINE_API const TextScorer::Basis& TextScorer::basis() const {
    require(basis_ != nullptr, "this TextScorer has no alphabet; construct it from one");
    return *basis_;
}

RUNELINE_API void TextScorer::set_preceding_labels(std::span<const Label> labels) {
    static_cast<void>(basis().alphabet.decode(labels));
    preceding_.assign(labels.begin(), labels.end());
}

RUNELINE_API std::shared_ptr<const Labels> TextScorer::labels_with_arcs(const detail::Automaton& automaton) const {
    const std::vector<Labels>& by_character = basis().by_first_character;
    std::vector<bool> has_arc(by_character.size());
    has_arc.back() = true;
    for (const detail::Arc& arc : automaton.arcs) {
        has_arc[arc.symbol] = true;
    }
    Labels labels;
    for (std::size_t symbol = 0; symbol < has_arc.size(); ++symbol) {
        labels.insert(labels.end(), by_character[symbol].begin(),
                      has_arc[symbol] ? by_character[symbol].end() : by_character[symbol].begin());
    }
    std::sort(labels.begin(), labels.end());
    return std::make_shared<Labels>(std::move(labels));
}

RUNELINE_API void TextScorer::compile_constraint(const Constraint& constraint, const Words& hot_words) {
    std::vector<std::string> warnings;
    detail::ConstraintCompiler compiler(basis().alphabet, *basis().characters, warnings);
    auto track = compiler.compile(constraint, hot_words);
    auto possible = labels_with_arcs(*track->automaton);
    set_part(Tokens::constraint, std::move(track), std::move(warnings));
    possible_ = std::move(possible);
    passes_numbers_ = compiler.passes_numbers() && !constraint.pattern;
}

RUNELINE_API void TextScorer::set_part(Tokens::Part part, std::shared_ptr<const detail::TrackTables> track,
                                       std::vector<std::string> warnings) {
    tokens_.set(part, std::move(track));
    warnings_[part] = std::move(warnings);
}

}  // namespace runeline
