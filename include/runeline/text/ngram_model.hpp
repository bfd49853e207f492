// A back-off n-gram language model.
#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "runeline/text/detail/ngram_tables.hpp"
#include "runeline/text/words.hpp"

namespace runeline {

/// A back-off n-gram language model, which `load_ngram_model` makes. It is immutable and copies share the tables, so
/// any number of threads and scorers may use one.
class NgramModel {
public:
    /// For the library's own loaders.
    explicit NgramModel(std::shared_ptr<const detail::NgramTables> tables) : tables_(std::move(tables)) {}

    /// The length of the longest n-grams.
    [[nodiscard]] int order() const { return tables_->order; }
    /// The size of the vocabulary, with the sentence marks and the unknown word.
    [[nodiscard]] Index words() const { return tables_->word_count(); }
    /// The number of n-grams of all orders.
    [[nodiscard]] Index ngrams() const {
        return tables_->lookup == nullptr ? detail::count_of(tables_->automaton.arcs) : tables_->listed;
    }

    /// The log10 probability of each word of a sentence after "<s>", and last that of "</s>".
    [[nodiscard]] std::vector<double> log10_probabilities(std::string_view sentence) const {
        std::vector<double> scores;
        detail::NgramContext state = tables_->start;
        for (const std::string_view word : split_words(sentence)) {
            scores.push_back(tables_->step(state, tables_->find(word).value_or(tables_->unknown)));
        }
        scores.push_back(tables_->ending(state));
        return scores;
    }

    /// For the library's own scorers and writers.
    friend const std::shared_ptr<const detail::NgramTables>& tables_of(const NgramModel& model) {
        return model.tables_;
    }

private:
    std::shared_ptr<const detail::NgramTables> tables_;
};

}  // namespace runeline
