// Builds an n-gram model's automaton one order at a time, in little more memory than the result takes.
#pragma once

#include <algorithm>
#include <array>
#include <memory>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "runeline/text/ngram_model.hpp"

namespace runeline::detail {

/// What KenLM too gives a word that a model without "<unk>" does not know.
inline constexpr float missing_unknown_log10 = -100;

/// Until its order is complete, an arc's `next` is the state that it leaves. Below the highest order, arc i then leads
/// to state i + 1.
class NgramBuilder {
public:
    /// The counts, by order, only reserve memory.
    explicit NgramBuilder(std::vector<std::size_t> counts) : counts_(std::move(counts)) {
        tables_->order = static_cast<int>(counts_.size());
        std::size_t total = 1;
        for (const std::size_t count : counts_) {
            total += count;
        }
        automaton_.arcs.reserve(total);
        automaton_.states.reserve(total - counts_.back() + 2);
        automaton_.states.emplace_back();
        start_order();
    }

    void add(std::span<const std::string_view> words, float log10_probability, float backoff) {
        if (order_ == 1 && words[0] == "</s>" && tables_->own_words.find(words[0])) {
            add_second_end(log10_probability, backoff);
            return;
        }
        for (const std::string_view word : words) {
            waiting_symbols_.push_back(order_ == 1 ? tables_->own_words.add(word) : symbol_of(word));
        }
        waiting_.push_back({{waiting_symbols_.back(), 0, log10_probability}, backoff});
        if (waiting_.size() == batch) {
            place_waiting();
        }
    }

    void finish_order() {
        if (order_ == 1 && !tables_->find_unknown()) {
            add(std::array{std::string_view("<unk>")}, missing_unknown_log10, 0);
        }
        place_waiting();
        const StateId parents_end = automaton_.size();
        sort_arcs();
        link_parents(parents_end);
        link_suffixes();
        first_parent_ = parents_end;
        ++order_;
        start_order();
    }

    NgramModel finish() {
        tables_->find_marks();
        return NgramModel(std::move(tables_));
    }

private:
    struct Context {
        Arc arc;
        float backoff;
    };

    static constexpr std::size_t batch = 64;

    [[nodiscard]] bool is_highest() const { return order_ >= counts_.size(); }

    void start_order() {
        first_arc_ = automaton_.arcs.size();
        contexts_ = std::vector<Context>();
        contexts_.reserve(is_highest() ? 0 : counts_[order_ - 1] + 1);
    }

    /// A common recipe for KenLM's files adds "</s>" as a copy of the line of "<s>", even where there is one. The real
    /// entry is the one with a probability, for which the copy has 0 or -99.
    void add_second_end(float log10_probability, float backoff) {
        place_waiting();
        const Symbol end = symbol_of("</s>");
        if (log10_probability < 0 && log10_probability > -99) {
            Arc& arc = is_highest() ? automaton_.arcs[end] : contexts_[end].arc;
            require(arc.weight == 0 || arc.weight <= -99 || arc.weight == log10_probability,
                    "the word \"</s>\" is listed twice, with different probabilities");
            arc.weight = log10_probability;
            if (!is_highest()) {
                contexts_[end].backoff = backoff;
            }
        }
    }

    [[nodiscard]] Symbol symbol_of(std::string_view word) const {
        const std::optional<Symbol> symbol = tables_->own_words.find(word);
        if (!symbol) {
            throw_invalid("the word ", in_quotes(word), " is not among the 1-grams");
        }
        return *symbol;
    }

    /// Narrows each waiting n-gram's arcs to the one that can be for its word at `position`. The searches take turns,
    /// so that their cache misses overlap.
    [[nodiscard]] std::array<std::span<const Arc>, batch> search_arcs(std::size_t position) const {
        std::array<std::span<const Arc>, batch> ranges;
        for (std::size_t index = 0; index < waiting_.size(); ++index) {
            const std::span<const Arc> all = automaton_.arcs_of(waiting_[index].arc.next);
            ranges[index] = position == 0 ? all.subspan(waiting_symbols_[index * order_], 1) : all;
        }
        for (bool halving = true; std::exchange(halving, false);) {
            for (std::size_t index = 0; index < waiting_.size(); ++index) {
                std::span<const Arc>& range = ranges[index];
                const std::size_t half = range.size() / 2;
                const bool upper = !range.empty() && range[half].symbol <= waiting_symbols_[index * order_ + position];
                range = {range.data() + half * static_cast<std::size_t>(upper), range.size() - half};
                halving |= range.size() > 1;
            }
        }
        return ranges;
    }

    [[noreturn]] void reject_context(std::size_t index, std::size_t length) const {
        std::string words;
        for (const Symbol symbol : std::span(waiting_symbols_).subspan(index * order_, order_)) {
            words.append(words.empty() ? "" : " ").append(tables_->own_words.word(symbol));
        }
        throw_invalid("a little before here, the first ", length, " words of ", in_quotes(words), " are not among the ",
                      length, "-grams");
    }

    /// Finds the state that each waiting n-gram leaves, a word at a time.
    void place_waiting() {
        for (std::size_t position = 0; position + 1 < order_; ++position) {
            const auto found = search_arcs(position);
            for (std::size_t index = 0; index < waiting_.size(); ++index) {
                if (found[index].empty() || found[index][0].symbol != waiting_symbols_[index * order_ + position]) {
                    reject_context(index, position + 1);
                }
                waiting_[index].arc.next = found[index][0].next;
            }
        }
        for (const Context& ngram : waiting_) {
            is_highest() ? automaton_.arcs.push_back(ngram.arc) : contexts_.push_back(ngram);
        }
        waiting_.clear();
        waiting_symbols_.clear();
    }

    static std::uint64_t key_of(const Arc& arc) { return std::uint64_t{arc.next} << 32U | arc.symbol; }

    void sort_arcs() {
        std::sort(automaton_.arcs.begin() + static_cast<std::ptrdiff_t>(first_arc_), automaton_.arcs.end(),
                  [](const Arc& one, const Arc& other) { return key_of(one) < key_of(other); });
        std::sort(contexts_.begin(), contexts_.end(),
                  [](const Context& one, const Context& other) { return key_of(one.arc) < key_of(other.arc); });
        for (const Context& context : contexts_) {
            automaton_.arcs.push_back(context.arc);
            automaton_.states.back().fallback_weight = context.backoff;
            automaton_.states.emplace_back();
        }
    }

    void link_parents(StateId parents_end) {
        const std::vector<Arc>& arcs = automaton_.arcs;
        std::size_t arc = first_arc_;
        for (StateId state = first_parent_; state < automaton_.states.size(); ++state) {
            automaton_.states[state].first_arc = static_cast<std::uint32_t>(arc);
            for (; state < parents_end && arc < arcs.size() && arcs[arc].next == state; ++arc) {
                if (arc > first_arc_ && key_of(arcs[arc]) == key_of(arcs[arc - 1])) {
                    throw_invalid("a ", order_, "-gram that ends in ",
                                  in_quotes(tables_->own_words.word(arcs[arc].symbol)), " is listed twice");
                }
            }
        }
    }

    void link_suffixes() {
        for (std::size_t index = first_arc_; index < automaton_.arcs.size(); ++index) {
            Arc& arc = automaton_.arcs[index];
            StateId suffix = order_ == 1 ? 0 : automaton_.states[arc.next].fallback;
            if (order_ > 1) {
                automaton_.view().step(suffix, arc.symbol);
            }
            arc.next = is_highest() ? suffix : static_cast<StateId>(index + 1);
            if (!is_highest()) {
                automaton_.states[arc.next].fallback = suffix;
            }
        }
    }

    std::vector<std::size_t> counts_;
    std::shared_ptr<NgramTables> tables_ = std::make_shared<NgramTables>();
    Automaton& automaton_ = tables_->automaton;
    std::size_t order_ = 1;
    std::size_t first_arc_ = 0;
    /// The first of the states that this order's arcs leave.
    StateId first_parent_ = 0;
    std::vector<Context> contexts_;
    std::vector<Context> waiting_;
    std::vector<Symbol> waiting_symbols_;
};

}  // namespace runeline::detail
