// Fits an n-gram model of words to an alphabet.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "runeline/ctc/detail/scorers/word_trie.hpp"
#include "runeline/ops/detail/token_automaton.hpp"
#include "runeline/text/ngram_model.hpp"

namespace runeline::detail {

class Characters;

/// What a character does in a text of words.
struct LetterRole {
    /// White space, or a sign that is in none of the model's words.
    bool parts_words = false;
    /// A word may start or end beside it.
    bool is_unspaced = false;
    /// How many letters it counts as in a word that the model lacks.
    float letters = 0;
};

/// The tables of a model of words that no weight or hot word changes.
struct FittedWords {
    FittedWords(const NgramModel& shared, Characters given, std::vector<std::string>& warnings);

    /// Adds a word's spelling and its capitalised forms. With `skips_listed`, a form that is a word of its own in the
    /// model is left out.
    void add_forms(const std::u32string& spelling, Symbol word, bool skips_listed, std::vector<TrieEntry>& found) const;

    std::shared_ptr<const NgramTables> model;
    std::shared_ptr<const Characters> characters;
    SpellingTable spellings;
    std::vector<LetterRole> roles;
    WordTrie trie;
    /// The most words that any one class can end after its first character.
    int inner_word_ends = 0;
    /// At least the log10 probability of any word in any context. A lookup is held to 0, as a true distribution is.
    double most_log10 = 0;

private:
    [[nodiscard]] std::vector<TrieEntry> entries(std::vector<std::string>& warnings) const;

    /// Builds the trie, and fills `roles` on the way.
    WordTrie trie_of(std::vector<TrieEntry> words);

    void find_limits();
};

}  // namespace runeline::detail

#ifndef RUNELINE_COMPILED
#include "runeline/ctc/detail/scorers/fitted_words.ipp"
#endif
