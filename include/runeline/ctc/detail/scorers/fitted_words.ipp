// Spells a language model's words with an alphabet's characters.
#pragma once

#include <algorithm>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "runeline/ctc/detail/scorers/characters.hpp"
#include "runeline/ctc/detail/scorers/fitted_words.hpp"

namespace runeline::detail {

RUNELINE_API FittedWords::FittedWords(const NgramModel& shared, Characters given, std::vector<std::string>& warnings)
    : model(tables_of(shared)),
      characters(std::make_shared<Characters>(std::move(given))),
      spellings(characters->spellings({})),
      trie(trie_of(entries(warnings))) {
    find_limits();
}

RUNELINE_API void FittedWords::add_forms(const std::u32string& spelling, Symbol word, bool skips_listed,
                                         std::vector<TrieEntry>& found) const {
    const auto is_listed = [&](Spelling form) {
        std::transform(form.begin(), form.end(), form.begin(), [&](Symbol part) { return characters->value(part); });
        return model->vocabulary().find(encode_utf8(form)).has_value();
    };
    found.push_back({spelling, word});
    for (Spelling& form : characters->capitalised_forms(spelling)) {
        if (!skips_listed || !is_listed(form)) {
            found.push_back({std::move(form), word});
        }
    }
}

RUNELINE_API std::vector<TrieEntry> FittedWords::entries(std::vector<std::string>& warnings) const {
    std::vector<TrieEntry> found;
    Index words = 0;
    Index spelt = 0;
    for (Symbol word = 0; word < model->vocabulary().size(); ++word) {
        const std::optional<Spelling> spelling =
            model->is_mark(word) ? std::nullopt : characters->spell(model->vocabulary().word(word));
        words += model->is_mark(word) ? 0 : 1;
        if (spelling) {
            ++spelt;
            add_forms(*spelling, word, true, found);
        }
    }
    if (2 * spelt < words) {
        warnings.push_back(message("the alphabet can spell only ", spelt, " of the language model's ", words,
                                   " words; was it made for this alphabet?"));
    }
    return found;
}

RUNELINE_API WordTrie FittedWords::trie_of(std::vector<TrieEntry> words) {
    std::vector<bool> is_used(characters->size());
    for (const TrieEntry& word : words) {
        for (const Symbol symbol : word.spelling) {
            is_used[symbol] = true;
        }
    }
    bool splits_runs = false;
    for (Symbol symbol = 0; symbol < characters->size(); ++symbol) {
        const char32_t value = characters->value(symbol);
        roles.push_back({is_space(value) || (is_separator(value) && !is_used[symbol]), is_unspaced(value),
                         static_cast<float>(letters_in(value))});
        splits_runs = splits_runs || (is_used[symbol] && is_unspaced(value));
    }
    return {std::move(words), [&](Symbol word) { return model->unigram(word); }, splits_runs};
}

RUNELINE_API void FittedWords::find_limits() {
    for (std::size_t label = 0; label + 1 < spellings.starts.size(); ++label) {
        const std::span<const Symbol> symbols = spellings.of(static_cast<Label>(label));
        int count = 0;
        for (std::size_t index = 1; index < symbols.size(); ++index) {
            const LetterRole& role = roles[symbols[index]];
            count += role.parts_words || role.is_unspaced || roles[symbols[index - 1]].is_unspaced ? 1 : 0;
        }
        inner_word_ends = (std::max)(inner_word_ends, count);
    }
    const std::vector<float> bounds = weight_bounds(model->automaton, 1);
    most_log10 = bounds.empty() ? 0 : *std::max_element(bounds.begin(), bounds.end()) + 1e-3;
}

}  // namespace runeline::detail
