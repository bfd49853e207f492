// Compiles hot words to Aho and Corasick's matcher.
//
// A word's bonus is paid out letter by letter, so that it stays in the beam, and is taken back if the word breaks off.
// Every character that does not continue a word is fed between two boundary symbols, so "cat" is not found in "catch".
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "runeline/ctc/detail/scorers/characters.hpp"
#include "runeline/ctc/scorers/hot_words.hpp"
#include "runeline/text/detail/normal_form.hpp"

namespace runeline::detail {

/// A word of six letters or more gets 10 when it is alone. Each further word of the list is one more that the scores
/// may resemble by chance, so a long list lowers the most that any gets, and asks for more letters.
inline double default_hot_word_weight(std::string_view text, std::size_t listed) {
    double letters = 0;
    for (const char32_t character : decode_utf8(composed(text))) {
        letters += is_separator(character) ? 0 : letters_in(character);
    }
    const double doubt = std::log(static_cast<double>(listed));
    const double share = (std::min)(letters / (6 + doubt), 1.0);
    return 10 / (1 + 0.3 * doubt) * share * share;
}

/// The words whose weight favours them, each alone.
inline std::vector<std::string> favoured_words(std::span<const HotWord> phrases) {
    std::vector<std::string> words;
    for (const HotWord& phrase : phrases) {
        for (const std::string_view word :
             split_words(phrase.weight.value_or(1) >= 0 ? phrase.text : std::string_view())) {
            words.emplace_back(word);
        }
    }
    return words;
}

class HotWordCompiler {
public:
    /// `unspellable` receives the words that the alphabet cannot spell.
    static std::shared_ptr<const TrackTables> compile(const Characters& characters, std::span<const HotWord> words,
                                                      std::vector<std::string>& unspellable) {
        const HotWordCompiler compiler(characters, words);
        const Trie trie(compiler.entries(unspellable));
        auto automaton = std::make_shared<Automaton>(with_open_root(trie.automaton, compiler.end_));
        compiler.link(trie, *automaton);
        TrackTables tables{automaton,
                           0,
                           characters.spellings({compiler.boundary_, compiler.end_},
                                                [&](const Spelling& spelling) { return compiler.bounded(spelling); }),
                           {}};
        automaton->view().step(tables.start, compiler.boundary_);
        tables.bounds = weight_bounds(*automaton, tables.spellings.longest);
        return std::make_shared<TrackTables>(std::move(tables));
    }

private:
    HotWordCompiler(const Characters& characters, std::span<const HotWord> words)
        : characters_(characters), words_(words), boundary_(characters.size()), end_(boundary_ + 1) {
        for (const HotWord& word : words) {
            require(find_invalid_utf8(word.text) == std::string::npos, "a hot word is not UTF-8");
            require(!split_words(word.text).empty(), "a hot word is empty");
            weights_.push_back(word.weight ? *word.weight : default_hot_word_weight(word.text, words.size()));
            require(std::abs(weights_.back()) <= max_weight, "the weight of the hot word ", in_quotes(word.text),
                    " must be from -100 to 100, got ", weights_.back());
        }
    }

    [[nodiscard]] Spelling bounded(const Spelling& spelling) const {
        Spelling result;
        for (const char32_t symbol : spelling) {
            result +=
                continues_word(characters_.value(symbol)) ? Spelling{symbol} : Spelling{boundary_, symbol, boundary_};
        }
        return result;
    }

    [[nodiscard]] std::vector<TrieEntry> entries(std::vector<std::string>& unspellable) const {
        std::vector<TrieEntry> found;
        for (const HotWord& word : words_) {
            if (const std::optional<Spelling> spelling = characters_.spell(word.text)) {
                Spelling whole = bounded(*spelling);
                whole.insert(0, whole.front() == boundary_ ? 0 : 1, boundary_);
                whole.append(whole.back() == boundary_ ? 0 : 1, boundary_);
                found.push_back({std::move(whole), static_cast<std::uint32_t>(&word - words_.data())});
            } else {
                unspellable.push_back(word.text);
            }
        }
        return found;
    }

    /// The root keeps whatever starts no word.
    static Automaton with_open_root(const Automaton& trie, Symbol last) {
        Automaton result;
        for (Symbol symbol = 0; symbol <= last; ++symbol) {
            const Arc* arc = trie.view().find(0, symbol);
            result.arcs.push_back({symbol, arc == nullptr ? 0 : arc->next});
        }
        result.close_state();
        for (StateId state = 1; state < trie.size(); ++state) {
            result.arcs.insert(result.arcs.end(), trie.arcs_of(state).begin(), trie.arcs_of(state).end());
            result.close_state();
        }
        return result;
    }

    /// What has been paid so far for the words that are not yet complete.
    [[nodiscard]] double advance_at(const Trie& trie, StateId state) const {
        double most = 0;
        for (const TrieEntry& entry : trie.reaching(state).subspan(trie.ending_at(state).size())) {
            const double share =
                static_cast<double>(trie.depth(state) - 1) / static_cast<double>(entry.spelling.size() - 2);
            most = (std::max)(most, weights_[entry.id] * share);
        }
        return most;
    }

    /// A word that is listed twice counts once, with its largest weight.
    [[nodiscard]] double reward_at(const Trie& trie, StateId state) const {
        double most = trie.ending_at(state).empty() ? 0 : -max_weight;
        for (const TrieEntry& entry : trie.ending_at(state)) {
            most = (std::max)(most, weights_[entry.id]);
        }
        return most;
    }

    /// Goes by depth, so that a state's longest suffix is ready before it.
    void link(const Trie& trie, Automaton& automaton) const {
        std::vector<double> advances(automaton.size());
        std::vector<double> rewards(automaton.size());
        for (StateId state = 0; state < automaton.size(); ++state) {
            for (const Arc& way : trie.automaton.arcs_of(state)) {
                StateId suffix = state == 0 ? 0 : automaton.states[state].fallback;
                if (state != 0) {
                    automaton.view().step(suffix, way.symbol);
                }
                advances[way.next] = (std::max)(advance_at(trie, way.next), advances[suffix]);
                rewards[way.next] = reward_at(trie, way.next) + rewards[suffix];
                automaton.states[way.next].fallback = suffix;
                automaton.states[way.next].fallback_weight = static_cast<float>(advances[suffix] - advances[way.next]);
                const auto arc = to_size(automaton.view().find(state, way.symbol) - automaton.arcs.data());
                automaton.arcs[arc].weight =
                    static_cast<float>(advances[way.next] - advances[state] + rewards[way.next]);
            }
        }
    }

    const Characters& characters_;
    std::span<const HotWord> words_;
    std::vector<double> weights_;
    char32_t boundary_;
    /// The symbol that ends a text. Only the root takes it, so feeding it takes back what was paid.
    char32_t end_;
};

}  // namespace runeline::detail
