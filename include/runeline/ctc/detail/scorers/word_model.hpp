// Scores text with an n-gram model of words.
//
// Inside a word, a prefix is charged the probability of the likeliest word that it could still become. That is paid
// back when the word ends and gets its real score, so it changes which prefixes survive and not a finished text's
// score. Where a script has no spaces, each word is the longest that the model knows from there on.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "runeline/ctc/detail/scorers/fitted_words.hpp"
#include "runeline/ctc/scorers/word_model.hpp"

namespace runeline::detail {

/// A scorer over a model of words. It starts empty, and copies share the tables.
class WordModel {
public:
    struct State {
        NgramContext context;
        /// The word so far as a node in the model's trie, and in that of the added words.
        StateId node = 0;
        StateId added_node = 0;
        /// What the `LetterRole`s of the word so far sum to, and its length, up to `most_length`.
        float letters = 0;
        std::uint8_t length = 0;
        bool ends_unspaced = false;
        /// Whether it may yet turn out to be several words.
        bool may_split = false;
        /// Its look-ahead, which has been charged.
        double paid = 0;
    };

    WordModel() = default;

    WordModel(const NgramModel& model, Characters characters, std::vector<std::string>& warnings);

    [[nodiscard]] bool empty() const { return fitted_ == nullptr; }

    void set_weights(const LanguageModelWeights& weights);

    /// Replaces the words that count as known though the model may lack them.
    void add_words(std::span<const std::string> words);

    /// The first word follows those that `before` spells.
    [[nodiscard]] State start(std::span<const Label> before) const {
        State state = between_words(scores_sentence_marks_ ? fitted_->model->start : fitted_->model->no_context());
        for (const Label label : before) {
            take_all(state, fitted_->spellings.of(label));
        }
        end_words(state);
        return state;
    }

    RUNELINE_ALWAYS_INLINE double extend(State& state, Label label) const {
        const std::span<const Symbol> symbols = fitted_->spellings.of(label);
        const double paid = state.paid;
        double score = 0;
        if (symbols.size() == 1 && is_plain_step(state, symbols[0])) {
            state = deeper(state, symbols[0]);
        } else {
            score = take_all(state, symbols);
        }
        state.paid = look_ahead(state);
        return score + state.paid - paid;
    }

    /// Going deeper into a word never gains, so only ending one can.
    [[nodiscard]] double upper_bound(State state) const {
        const double paid = state.paid;
        if (fitted_->inner_word_ends > 0 || (state.may_split && !(state.ends_unspaced && is_known(state)))) {
            const double most_gain = (std::max)(scale_ * (std::max)(fitted_->most_log10, 0.0) + bonus_, 0.0);
            return (fitted_->inner_word_ends + (state.may_split ? state.length : 1)) * most_gain - paid + 1e-6;
        }
        return (std::max)(end_word(state) - paid, 0.0) + 1e-6;
    }

    [[nodiscard]] double finish(State state) const {
        const double paid = state.paid;
        const double last_words = end_words(state);
        return last_words - paid + (scores_sentence_marks_ ? scale_ * fitted_->model->ending(state.context) : 0);
    }

private:
    /// Without a penalty, one word in twenty is taken to be unknown, and each of its letters to be one of ten. Under
    /// the default weights the first cancels the insertion bonus, so neither joining nor splitting such words gains.
    static constexpr double unknown_word_log10 = -1.3;
    static constexpr double unknown_letter_log10 = -1;
    /// The log10 probability of an ordinary word that is neither common nor rare.
    static constexpr float added_word_log10 = -4;
    /// A longer run that turns out to be no word is one unknown word.
    static constexpr std::uint8_t most_length = 64;

    /// Signs that part words do so inside an added word too.
    void add_pieces(const std::u32string& spelling, std::vector<TrieEntry>& entries) const;

    [[nodiscard]] State between_words(const NgramContext& context) const {
        return {context, 0, added_ == nullptr ? no_state : 0};
    }

    [[nodiscard]] bool is_added(const State& state) const {
        return state.added_node != no_state && added_->word(state.added_node) != WordTrie::no_word;
    }

    [[nodiscard]] bool is_known(const State& state) const {
        return fitted_->trie.word(state.node) != WordTrie::no_word || is_added(state);
    }

    [[nodiscard]] RUNELINE_ALWAYS_INLINE State deeper(const State& state, Symbol symbol) const {
        const LetterRole& role = fitted_->roles[symbol];
        return {state.context,
                fitted_->trie.child(state.node, symbol),
                state.added_node == no_state ? no_state : added_->child(state.added_node, symbol),
                state.letters + role.letters,
                (std::min)(static_cast<std::uint8_t>(state.length + 1), most_length),
                role.is_unspaced,
                state.may_split || may_end_before(state, symbol)};
    }

    [[nodiscard]] bool may_end_before(const State& state, Symbol symbol) const {
        return state.length > 0 && (state.ends_unspaced || fitted_->roles[symbol].is_unspaced);
    }

    /// Whether the character only makes a word longer, as most do.
    [[nodiscard]] bool is_plain_step(const State& state, Symbol symbol) const {
        const LetterRole& role = fitted_->roles[symbol];
        return !(role.parts_words || role.is_unspaced || state.ends_unspaced || state.may_split);
    }

    double take_all(State& state, std::span<const Symbol> symbols) const {
        double score = 0;
        for (const Symbol symbol : symbols) {
            score += take(state, symbol);
        }
        return score;
    }

    /// Returns the score of the words that the character ends. A run that may split never leaves the tries.
    double take(State& state, Symbol symbol) const {
        if (fitted_->roles[symbol].parts_words) {
            return end_words(state);
        }
        double score = 0;
        State next = deeper(state, symbol);
        while (next.may_split && next.node == no_state && next.added_node == no_state) {
            score += may_end_before(state, symbol) ? end_first_word(state) : split(state);
            next = deeper(state, symbol);
        }
        state = next;
        return score;
    }

    double end_words(State& state) const {
        double score = 0;
        while (state.length > 0) {
            score += end_first_word(state);
        }
        return score;
    }

    double end_first_word(State& state) const {
        return state.may_split && !is_known(state) ? split(state) : end_word(state);
    }

    /// Ends the longest known word that a run starts with, or else its shortest piece, and takes the rest anew.
    RUNELINE_COLD double split(State& state) const {
        if (state.length == most_length) {
            return end_word(state);
        }
        std::array<Symbol, most_length> room{};
        const std::span<Symbol> run(room.data(), state.length);
        state.node != no_state ? fitted_->trie.spell(state.node, run) : added_->spell(state.added_node, run);
        State prefix = between_words(state.context);
        std::size_t cut = 0;
        for (std::size_t index = 0; index < run.size(); prefix = deeper(prefix, run[index++])) {
            if (may_end_before(prefix, run[index]) && (cut == 0 || is_known(prefix))) {
                cut = index;
                state = prefix;
            }
        }
        const double first = end_word(state);
        return first + take_all(state, run.subspan(cut));
    }

    [[nodiscard]] double as_unknown(const State& state) const { return unknown_ + per_letter_ * state.letters; }

    [[nodiscard]] RUNELINE_ALWAYS_INLINE double look_ahead(const State& state) const {
        if (state.length == 0) {
            return 0;
        }
        double best = as_unknown(state);
        best = state.node == no_state ? best : (std::max)(best, scale_ * fitted_->trie.best_log10(state.node));
        return state.added_node == no_state ? best : (std::max)(best, scale_ * added_word_log10);
    }

    /// Ends the word and gives its score. Without a penalty, no word scores less than it would if the model lacked it.
    double end_word(State& state) const {
        if (state.length == 0) {
            return 0;
        }
        const NgramTables& model = *fitted_->model;
        const Symbol word = fitted_->trie.word(state.node);
        const bool is_listed = word != WordTrie::no_word;
        NgramContext context = state.context;
        double score = scale_ * (std::min)(model.step(context, is_listed ? word : model.unknown), fitted_->most_log10);
        if (penalty_) {
            score -= is_listed ? 0 : *penalty_;
        } else {
            score = is_listed ? (std::max)(score, as_unknown(state)) : as_unknown(state);
        }
        score = is_added(state) ? (std::max)(score, scale_ * added_word_log10) : score;
        state = between_words(context);
        return score + bonus_;
    }

    std::shared_ptr<const FittedWords> fitted_;
    std::shared_ptr<const WordTrie> added_;
    /// Turns a log10 probability into a score.
    double scale_ = 0;
    double bonus_ = 0;
    bool scores_sentence_marks_ = true;
    std::optional<double> penalty_;
    /// An unknown word's score before its letters, and that of each letter.
    double unknown_ = 0;
    double per_letter_ = 0;
};

}  // namespace runeline::detail

#ifndef RUNELINE_COMPILED
#include "runeline/ctc/detail/scorers/word_model.ipp"
#endif
