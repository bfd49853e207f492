// The built-in scorers, in any combination: a language model, hot words and a constraint.
#pragma once

#include <algorithm>
#include <array>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "runeline/cpu/detail/ctc/item_search.hpp"
#include "runeline/ctc/detail/scorers/word_model.hpp"
#include "runeline/ctc/scorers/constraint.hpp"
#include "runeline/ctc/scorers/hot_words.hpp"
#include "runeline/ctc/scorers/word_model.hpp"
#include "runeline/text/ngram_model.hpp"

namespace runeline {

/// What the words of a language model are.
enum class LanguageModelUnit {
    /// Tokens, if nearly all are single characters or the alphabet's symbols.
    automatic,
    /// The alphabet's characters or sub-words.
    tokens,
    /// Whole words. Only on the CPU.
    words
};

/// A `CtcScorer` that sums a language model, hot words and a constraint. It starts empty. Each setter changes one part,
/// and leaves the scorer as it was if it throws. Copies share what has been compiled, so give each thread a copy.
class TextScorer {
public:
    /// What a prefix's next score depends on.
    struct State {
        detail::TokenAutomaton::State tokens;
        detail::WordModel::State words;
    };

    /// Makes a scorer without an alphabet, which stays empty.
    TextScorer();

    /// Makes an empty scorer for the classes of `alphabet`.
    explicit TextScorer(const Alphabet& alphabet);

    /// Replaces the language model. Case is ignored if either the model or the alphabet has only one.
    void set_language_model(const NgramModel& model, LanguageModelUnit unit = LanguageModelUnit::automatic);

    /// Replaces the language model's weights.
    /// @throws InvalidInput if a weight is beyond 100, or `weight` or `unknown_penalty` is negative.
    void set_weights(const LanguageModelWeights& weights);

    /// Replaces the hot words, which match in either case. Those that are favoured also count as words of a model of
    /// words, and of the lexicon, which is compiled again. Any that the alphabet cannot spell gets a warning.
    /// @throws InvalidInput if one is empty or its weight is beyond 100.
    void set_hot_words(std::span<const HotWord> words);

    /// Replaces the constraint. One with no part takes it away.
    /// @throws InvalidInput if the pattern has a mistake, or no text that the alphabet spells can meet it.
    void set_constraint(const Constraint& constraint);

    /// Replaces the text that came before, such as the last utterance's. A model of words scores the first words after
    /// it.
    /// @throws InvalidInput if a label is not of the alphabet.
    void set_preceding_labels(std::span<const Label> labels);

    /// What looks wrong with the parts as they now are, such as a language model that barely overlaps the alphabet.
    [[nodiscard]] std::vector<std::string> warnings() const;

    /// The state of the empty prefix.
    [[nodiscard]] State start() const {
        return {tokens_.view().start(), words_.empty() ? detail::WordModel::State{} : words_.start(preceding_)};
    }

    /// Moves `state` on by `label`, and gives what that adds to the score.
    RUNELINE_ALWAYS_INLINE double extend(State& state, Label label) const {
        const double score = tokens_.view().extend(state.tokens, label);
        return !words_.empty() && score > detail::forbidden ? score + words_.extend(state.words, label) : score;
    }

    /// At least what any label can add after `state`.
    [[nodiscard]] double upper_bound(const State& state) const {
        return tokens_.view().upper_bound(state.tokens) + (words_.empty() ? 0 : words_.upper_bound(state.words));
    }

    /// What ending the text at `state` adds.
    [[nodiscard]] double finish(const State& state) const {
        return tokens_.view().finish(state.tokens) + (words_.empty() ? 0 : words_.finish(state.words));
    }

    /// Under a constraint, calls `visit` for each label that may follow `state`. Otherwise returns false.
    template <class Visit>
    [[nodiscard]] bool for_each_allowed(const State& state, const Visit& visit) const {
        if (!min_match_) {
            return false;
        }
        const std::vector<Labels>& labels = basis_->by_first_character;
        std::for_each(labels.back().begin(), labels.back().end(), visit);
        tokens_.tables(Tokens::constraint)
            ->automaton->for_each_way_on(state.tokens.constraint, [&](const detail::Arc& arc) {
                std::for_each(labels[arc.symbol].begin(), labels[arc.symbol].end(), visit);
            });
        return true;
    }

    /// Under a constraint, the only labels that any state allows, in ascending order. Otherwise it is empty.
    [[nodiscard]] std::span<const Label> possible_labels() const {
        return min_match_ ? std::span<const Label>(*possible_) : std::span<const Label>();
    }

    /// A constraint's least ratio to the unconstrained best, or none without a constraint.
    [[nodiscard]] std::optional<double> min_match() const { return min_match_; }
    /// Whether `keeps` is to be asked about each final match.
    [[nodiscard]] bool reviews_matches() const { return with_lexicon_ != nullptr && passes_numbers_; }

    /// Whether a final match stays. A lexicon lets a number through that is read, but makes none of what is read as
    /// letters.
    [[nodiscard]] bool keeps(std::span<const Label> match, std::span<const Label> unconstrained) const;

    /// Whether it adds nothing at present.
    [[nodiscard]] bool empty() const { return tokens_.empty() && words_.empty(); }
    /// The alphabet that it was made for, or null.
    [[nodiscard]] const Alphabet* alphabet() const { return basis_ == nullptr ? nullptr : &basis_->alphabet; }

    /// Checks that it fits scores with these classes and this blank.
    /// @throws InvalidInput if it does not.
    void check(Index classes, Label blank) const;

    /// The tables that a GPU's search walks.
    /// @throws InvalidInput if the scorer has a model of whole words.
    friend const detail::OwnedTokenAutomaton& token_automaton_of(const TextScorer& scorer) {
        require(scorer.words_.empty(),
                "a language model of whole words runs only on the CPU. Decode there, or use a model of "
                "characters or sub-words");
        return scorer.tokens_;
    }

private:
    using Tokens = detail::OwnedTokenAutomaton;
    using Words = std::vector<std::string>;

    struct Basis {
        explicit Basis(const Alphabet& given);

        Alphabet alphabet;
        std::shared_ptr<const detail::Characters> characters;
        std::shared_ptr<const detail::Characters> in_one_case;
        /// The labels that start with each character; then an empty list for the symbol that ends a text, and last the
        /// labels that spell nothing.
        std::vector<Labels> by_first_character;
    };

    [[nodiscard]] const Basis& basis() const;

    [[nodiscard]] std::shared_ptr<const Labels> labels_with_arcs(const detail::Automaton& automaton) const;
    void compile_constraint(const Constraint& constraint, const Words& hot_words);

    void set_part(Tokens::Part part, std::shared_ptr<const detail::TrackTables> track,
                  std::vector<std::string> warnings);

    std::shared_ptr<const Basis> basis_;
    Tokens tokens_;
    detail::WordModel words_;
    /// The words of the hot words that have no negative weight.
    std::shared_ptr<const Words> favoured_;
    /// The constraint, if new hot words change it.
    std::shared_ptr<const Constraint> with_lexicon_;
    std::shared_ptr<const Labels> possible_;
    Labels preceding_;
    LanguageModelWeights weights_;
    detail::Symbol unknown_ = 0;
    double typical_log10_ = 0;
    bool passes_numbers_ = false;
    std::optional<double> min_match_;
    std::array<std::vector<std::string>, Tokens::parts> warnings_;
};

}  // namespace runeline

#ifdef RUNELINE_COMPILED
namespace runeline::detail {

extern template class ItemSearch<TextScorer>;
extern template void ItemSearch<TextScorer>::feed(const float*, const View<const float>&, Index, Index);
extern template void ItemSearch<TextScorer>::feed(const Half*, const View<const Half>&, Index, Index);
extern template void ItemSearch<TextScorer>::feed(const BFloat16*, const View<const BFloat16>&, Index, Index);

}  // namespace runeline::detail
#endif

#ifndef RUNELINE_COMPILED
#include "runeline/ctc/detail/text_scorer.ipp"
#endif
