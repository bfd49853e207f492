// A back-off n-gram model as a weighted automaton.
#pragma once

#include <memory>
#include <optional>

#include "runeline/text/detail/ngram_lookup.hpp"
#include "runeline/text/detail/vocabulary.hpp"

namespace runeline::detail {

/// An arc is an n-gram and weighs its log10 probability. A state is an n-gram below the highest order, and falls back
/// to its longest suffix. State 0 is the empty context, with an arc for every word.
struct NgramTables {
    Vocabulary own_words;
    Automaton automaton;
    /// If this is set, it stands in for the two above, which are empty. `listed` is then the number of its n-grams.
    std::shared_ptr<const NgramLookup> lookup;
    Index listed = 0;
    int order = 0;
    Symbol unknown = 0;
    /// None if the model has no "</s>".
    std::optional<Symbol> end;
    NgramContext start;

    [[nodiscard]] const Vocabulary& vocabulary() const { return lookup == nullptr ? own_words : lookup->vocabulary(); }
    [[nodiscard]] Symbol word_count() const { return lookup == nullptr ? own_words.size() : lookup->word_count(); }

    [[nodiscard]] std::optional<Symbol> find(std::string_view word) const {
        return lookup == nullptr ? own_words.find(word) : lookup->find_word(word);
    }

    /// Finds the unknown word and the sentence marks, once the automaton is complete. The vocabulary must hold "<unk>"
    /// or "<UNK>".
    void find_marks() {
        const std::optional<Symbol> found = find_unknown();
        require(found.has_value(), "the model has no <unk>");
        unknown = *found;
        end = find("</s>");
        start = no_context();
        if (const std::optional<Symbol> beginning = find("<s>")) {
            step(start, *beginning);
        }
    }

    [[nodiscard]] std::optional<Symbol> find_unknown() const {
        const std::optional<Symbol> lower_case = find("<unk>");
        return lower_case ? lower_case : find("<UNK>");
    }

    [[nodiscard]] bool is_mark(Symbol symbol) const {
        return symbol == unknown || symbol == end || vocabulary().word(symbol) == "<s>";
    }

    [[nodiscard]] NgramContext no_context() const {
        NgramContext context;
        context.places[0] = lookup == nullptr ? 0 : no_state;
        return context;
    }

    /// Gives the log10 probability of `word`, and moves the context on.
    double step(NgramContext& context, Symbol word) const {
        return lookup == nullptr ? automaton.view().step(context.places[0], word)
                                 : step_by_lookup(*lookup, order, context, word);
    }

    [[nodiscard]] float unigram(Symbol symbol) const {
        NgramContext context;
        return lookup == nullptr ? automaton.arcs[symbol].weight : static_cast<float>(step(context, symbol));
    }

    [[nodiscard]] double ending(NgramContext context) const { return end ? step(context, *end) : 0; }
};

}  // namespace runeline::detail
