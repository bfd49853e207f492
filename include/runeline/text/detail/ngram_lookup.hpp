// A back-off n-gram model that can only be asked about n-grams, as one that stays in a KenLM binary.
#pragma once

#include <algorithm>
#include <array>
#include <span>

#include "runeline/text/detail/vocabulary.hpp"

namespace runeline::detail {

inline constexpr int max_ngram_order = 32;

/// Both are log10.
struct NgramWeights {
    float probability = 0;
    float backoff = 0;
};

class NgramLookup {
public:
    virtual ~NgramLookup() = default;

    /// `words` has the last word first, and is no longer than the order. Writes the weights of the n-grams of its first
    /// one, two and more words, for as long as the model has them, and returns their number, which is at least 1.
    virtual std::size_t find(std::span<const Symbol> words, NgramWeights* found) const = 0;

    [[nodiscard]] virtual Symbol word_count() const = 0;
    [[nodiscard]] virtual std::optional<Symbol> find_word(std::string_view word) const = 0;

    /// The words are listed only once something asks for their spellings.
    /// @throws FileError if they are damaged.
    [[nodiscard]] virtual const Vocabulary& vocabulary() const = 0;
};

/// What the next word's probability depends on. An automaton keeps its state in the first place. A lookup keeps the
/// words so far, last first, up to a `no_state`.
struct NgramContext {
    static constexpr int max_lookup_order = 6;

    std::array<Symbol, max_lookup_order - 1> places{no_state, no_state, no_state, no_state, no_state};
};

/// Gives the log10 probability of `word`, and moves the context on.
RUNELINE_NOINLINE inline double step_by_lookup(const NgramLookup& lookup, int order, NgramContext& context,
                                               Symbol word) {
    std::array<Symbol, NgramContext::max_lookup_order> words{word};
    std::copy(context.places.begin(), context.places.end(), words.begin() + 1);
    const auto length = to_size(std::find(words.begin(), words.end(), no_state) - words.begin());
    std::array<NgramWeights, NgramContext::max_lookup_order> found{};
    const std::size_t matched = lookup.find(std::span(words).first(length), found.data());
    double score = found[matched - 1].probability;
    const std::size_t contexts =
        matched == length ? 0 : lookup.find(std::span(words).subspan(1, length - 1), found.data());
    for (std::size_t index = matched - 1; index < contexts; ++index) {
        score += found[index].backoff;
    }
    context = {};
    std::copy_n(words.begin(), (std::min)(matched, to_size(order - 1)), context.places.begin());
    return score;
}

}  // namespace runeline::detail
