// Turns a model that can only be asked about n-grams into an automaton, by asking about all that it could have.
#pragma once

#include <vector>

#include "runeline/text/detail/ngram_builder.hpp"

namespace runeline::detail {

/// An n-gram is listed only if its first words are and its last words are, so each order's candidates follow from the
/// order below. That is quick for characters and sub-words, and out of reach for a large vocabulary.
class NgramExpansion {
public:
    /// @throws InvalidInput if it would take too long.
    RUNELINE_COLD static NgramModel of(const NgramTables& model) {
        NgramExpansion expansion(model);
        for (int order = 1; order <= model.order; ++order) {
            order == 1 ? expansion.add_words() : expansion.add_order();
            expansion.builder_.finish_order();
        }
        return expansion.builder_.finish();
    }

private:
    static constexpr double most_lookups = 4e9;

    /// The n-grams of one order, sorted by their first words and then by the last.
    struct Entry {
        Symbol word = 0;
        /// In the order below: its words but the last, and but the first.
        std::uint32_t prefix = 0;
        std::uint32_t suffix = 0;
        /// In the order above, the first that continues it.
        std::uint32_t first_child = 0;
    };

    explicit NgramExpansion(const NgramTables& model)
        : model_(model), builder_(std::vector<std::size_t>(to_size(model.order))) {}

    /// `words` has the last word first. Returns false if the model lacks them.
    bool add(std::span<const Symbol> words) {
        std::array<NgramWeights, max_ngram_order> found;
        if (model_.lookup->find(words, found.data()) != words.size()) {
            return false;
        }
        std::array<std::string_view, max_ngram_order> texts;
        std::transform(words.rbegin(), words.rend(), texts.begin(),
                       [&](Symbol word) { return model_.vocabulary().word(word); });
        builder_.add(std::span(texts).first(words.size()), found[words.size() - 1].probability,
                     found[words.size() - 1].backoff);
        return true;
    }

    RUNELINE_COLD void add_words() {
        orders_ = {{{}, {.first_child = model_.vocabulary().size()}}, {}};
        for (Symbol word = 0; word < model_.vocabulary().size(); ++word) {
            add({&word, 1});
            orders_[1].push_back({word});
        }
    }

    /// Every order but the last ends in an entry that only marks the end of the children.
    void add_order() {
        const std::size_t length = orders_.size();
        const std::vector<Entry>& shorter = orders_[length - 2];
        std::vector<Entry>& contexts = orders_[length - 1];
        for (const Entry& context : contexts) {
            lookups_ += shorter[context.suffix + 1].first_child - shorter[context.suffix].first_child;
        }
        require(lookups_ <= most_lookups, "a KenLM binary of ", model_.vocabulary().size(),
                " words cannot be listed, since it keeps no list of its n-grams; use it as a model of words, or use "
                "the ARPA file that it was built from");
        std::vector<Entry> longer;
        std::vector<Symbol> words(length);
        for (std::uint32_t index = 0; index < contexts.size(); ++index) {
            std::uint32_t place = index;
            for (std::size_t back = 1; back < length; place = orders_[length - back++][place].prefix) {
                words[back] = orders_[length - back][place].word;
            }
            contexts[index].first_child = static_cast<std::uint32_t>(longer.size());
            const std::uint32_t suffix = contexts[index].suffix;
            for (std::uint32_t next = shorter[suffix].first_child; next < shorter[suffix + 1].first_child; ++next) {
                words[0] = contexts[next].word;
                if (add(words)) {
                    longer.push_back({words[0], index, next});
                }
            }
            require(count_of(longer) <= model_.listed, "it is damaged: it holds more n-grams than it counts");
        }
        contexts.push_back({.first_child = static_cast<std::uint32_t>(longer.size())});
        orders_.push_back(std::move(longer));
    }

    const NgramTables& model_;
    NgramBuilder builder_;
    std::vector<std::vector<Entry>> orders_;
    double lookups_ = 0;
};

/// The model itself, if it is an automaton already.
RUNELINE_COLD inline NgramModel as_automaton(const NgramModel& model) {
    return tables_of(model)->lookup == nullptr ? model : NgramExpansion::of(*tables_of(model));
}

}  // namespace runeline::detail
