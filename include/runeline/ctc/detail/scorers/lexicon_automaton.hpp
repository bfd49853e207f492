// Compiles a lexicon to a deterministic automaton that accepts sequences of its words.
//
// A hyphen may lie inside a word or part two, and Chinese has nothing between its words, so a text can be at several
// places of the trie at once. A state is the set of those places, with what the last gap allows.
#pragma once

#include <algorithm>
#include <optional>
#include <span>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "runeline/ctc/detail/scorers/characters.hpp"
#include "runeline/ctc/detail/scorers/work_limit.hpp"

namespace runeline::detail {

class LexiconCompiler {
public:
    /// `words` only tell whether the lexicon has one case, and whether it is one of codes. `add` each of them.
    LexiconCompiler(const Alphabet& alphabet, const Characters& characters, const std::vector<bool>& usable,
                    std::span<const std::string_view> words)
        : exact_(characters), letters_(alphabet, !is_of_mixed_case(words)), passes_numbers_(!is_of_codes(words)) {
        constexpr std::size_t least_words_of_a_dictionary = 1000;
        hyphen_ = words.size() < least_words_of_a_dictionary ? std::nullopt : letters_.find(U'-');
        forms_.resize(letters_.size());
        for (Symbol symbol = 0; symbol < characters.size(); ++symbol) {
            if (usable[symbol]) {
                forms_[letters_.find(characters.value(symbol)).value_or(0)].push_back(symbol);
            }
        }
    }

    /// Adds a word, or returns false if the usable characters cannot spell it.
    bool add(std::string_view word) {
        const Spelling spelling = letters_.spell(word).value_or(Spelling());
        bool added = add_spelling(spelling);
        for (const Spelling& form : letters_.capitalised_forms(spelling)) {
            added = add_spelling(form) || added;
        }
        return added;
    }

    /// Adds a word as it is, in small letters, and in the capitalised forms of both.
    void add_in_any_case(std::string_view word) {
        add(word);
        add(in_lower_case(word));
    }

    [[nodiscard]] bool passes_numbers() const { return passes_numbers_; }

    /// A state that accepts has an arc for the symbol past the last character.
    Automaton finish(WorkLimit& limit) && {
        add_ordinal_endings();
        const Trie trie(std::move(entries_));
        for (const Gap gap : {Gap::at_start, Gap::after_word, Gap::between_words, Gap::broken_word}) {
            state_of({static_cast<char32_t>(gap)});
        }
        Automaton result;
        while (result.size() < places_.size()) {
            const Places& places = *places_[result.size()];
            limit.spend(places.size() - std::min<std::size_t>(places.size(), 2));
            add_arcs(trie, places, result);
        }
        return result;
    }

private:
    /// What may follow besides the letters of the words that are under way. All but the last are states' numbers too.
    enum class Gap : char32_t { at_start, after_word, between_words, broken_word, none };

    /// A `Gap`, and then the trie's states, the shallowest first.
    using Places = std::u32string;

    static bool is_of_mixed_case(std::span<const std::string_view> words) {
        WordCaseCensus census;
        std::for_each(words.begin(), words.end(), [&](std::string_view word) { census.add(word); });
        return census.is_mixed();
    }

    static bool is_of_codes(std::span<const std::string_view> words) {
        const auto has_digit = [](std::string_view word) { return word.find_first_of("0123456789") != word.npos; };
        return 2 * std::count_if(words.begin(), words.end(), has_digit) >= count_of(words);
    }

    bool add_spelling(const Spelling& spelling) {
        const auto is_usable = [&](Symbol letter) { return !forms_[letter].empty(); };
        const bool fits = !spelling.empty() && std::all_of(spelling.begin(), spelling.end(), is_usable);
        entries_.resize(entries_.size() + (fits ? 1 : 0), {spelling});
        return fits;
    }

    /// They hang in the trie below a symbol that is no letter, and which a digit stands for.
    void add_ordinal_endings() {
        for (const std::string_view ending : {"st", "nd", "rd", "th", "ST", "ND", "RD", "TH"}) {
            if (add_spelling(letters_.spell(ending).value_or(Spelling()))) {
                entries_.back().spelling.insert(0, 1, letters_.size());
            }
        }
    }

    StateId state_of(Places places) {
        const auto [entry, is_new] = numbers_.try_emplace(std::move(places), static_cast<StateId>(numbers_.size()));
        places_.resize(places_.size() + (is_new ? 1 : 0), &entry->first);
        return entry->second;
    }

    /// Where a letter leads if it is taken to lie between words. A number does not start inside a word.
    [[nodiscard]] Gap gap_after(Gap gap, char32_t letter) const {
        const bool is_of_number = passes_numbers_ && is_digit(letter) && gap != Gap::after_word;
        if (gap == Gap::none || !(is_separator(letter) || is_of_number)) {
            return Gap::none;
        }
        return gap == Gap::at_start && is_separator(letter) ? gap : Gap::between_words;
    }

    [[nodiscard]] Places step(const Trie& trie, const Places& from, Symbol letter) const {
        const auto gap = static_cast<Gap>(from[0]);
        const char32_t value = letters_.value(letter);
        if (gap == Gap::broken_word) {
            return {};
        }
        Gap next_gap = gap_after(gap, value);
        Places next(1, 0);
        const Arc* endings = trie.automaton.view().find(0, letters_.size());
        if (next_gap != Gap::none && is_digit(value) && endings != nullptr) {
            next += static_cast<char32_t>(endings->next);
        }
        const auto go_on = [&](StateId node) {
            if (const Arc* arc = trie.automaton.view().find(node, letter)) {
                next.append(trie.automaton.arcs_of(arc->next).empty() ? 0 : 1, arc->next);
                if (!trie.ending_at(arc->next).empty() && next_gap != Gap::between_words) {
                    next_gap = is_unspaced(value) || is_separator(value) ? Gap::between_words : Gap::after_word;
                }
            }
        };
        if (gap != Gap::none && (gap != Gap::after_word || is_unspaced(value))) {
            go_on(0);
        }
        std::for_each(from.begin() + 1, from.end(), go_on);
        const bool breaks_word = letter == hyphen_ && next.size() == 1 && next_gap == Gap::none;
        next_gap = breaks_word ? Gap::broken_word : next_gap;
        next[0] = static_cast<char32_t>(next_gap);
        return next;
    }

    /// A state inside a word has arcs only for the letters that go on with it, and falls back to its gap's state.
    void add_arcs(const Trie& trie, const Places& places, Automaton& result) {
        const auto gap = static_cast<Gap>(places[0]);
        const bool is_gap = places.size() == 1;
        for (const Symbol letter : letters_to_try(trie, places)) {
            const Places next = forms_[letter].empty() ? Places() : step(trie, places, letter);
            if (next.size() > 1 || (next.size() == 1 && static_cast<Gap>(next[0]) != Gap::none)) {
                const StateId target = state_of(next);
                for (const Symbol form : forms_[letter]) {
                    result.arcs.push_back({form, target});
                }
            }
        }
        std::sort(result.arcs.begin() + result.states.back().first_arc, result.arcs.end(),
                  [](const Arc& one, const Arc& other) { return one.symbol < other.symbol; });
        if (is_gap && gap != Gap::at_start) {
            result.arcs.push_back({exact_.size(), 0});
        }
        result.close_state(is_gap || gap == Gap::none ? no_state : static_cast<StateId>(gap));
    }

    [[nodiscard]] Spelling letters_to_try(const Trie& trie, const Places& places) const {
        Spelling letters(places.size() == 1 ? letters_.size() : 0, 0);
        std::iota(letters.begin(), letters.end(), 0);
        for (const StateId node : std::u32string_view(places).substr(1)) {
            for (const Arc& arc : trie.automaton.arcs_of(node)) {
                letters += static_cast<char32_t>(arc.symbol);
            }
        }
        letters.append(hyphen_ ? 1 : 0, static_cast<char32_t>(hyphen_.value_or(0)));
        std::sort(letters.begin(), letters.end());
        letters.erase(std::unique(letters.begin(), letters.end()), letters.end());
        return letters;
    }

    /// What the result's arcs are over.
    const Characters& exact_;
    /// What the trie is over. They ignore case if the lexicon does.
    Characters letters_;
    bool passes_numbers_;
    /// The hyphen with which a line of running text may end inside a word. None for a short list of words.
    std::optional<Symbol> hyphen_;
    /// For each of those letters, the usable characters that it stands for.
    std::vector<std::vector<Symbol>> forms_;
    std::vector<TrieEntry> entries_;
    std::unordered_map<Places, StateId> numbers_;
    std::vector<const Places*> places_;
};

}  // namespace runeline::detail
