// Greedy and beam decoding of CTC scores, from this library or any other.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "runeline/cpu/detail/ctc/decoding.hpp"
#include "runeline/ctc/alignment.hpp"
#include "runeline/ctc/detail/aligner.hpp"
#include "runeline/cuda/declaration.hpp"

namespace runeline {

/// A batch's hypotheses, with one entry for each item.
using Decoded = std::span<const Hypotheses>;

/// Greedy decoding and prefix beam search over batches of CTC scores. Use one per thread; it keeps its workspace from
/// call to call.
template <class Device = Cpu, CtcScorer Scorer = NoScorer>
class Decoder {
public:
    using Space = typename Device::Space;

    /// Sets up the search that `options` describe.
    /// @throws InvalidInput if an option is out of range, or the beam is wider than the device takes.
    explicit Decoder(const DecoderOptions& options = {}, Device device = {}, Scorer scorer = {})
        : options_(detail::checked_options(options)), scorer_(std::move(scorer)), engine_(std::move(device), options) {}

    /// Decodes [N, T, classes] or [T, classes] scores of `float`, `Half` or `BFloat16`, with any strides. Frames past
    /// an item's length are never read. Without lengths, an item ends before its last frames of one value, which are
    /// padding. The result lasts until this decoder's next call.
    ///
    /// Equal to unpruned prefix beam search at the same width, but for prefixes less than 1e-308 times as probable as
    /// the best, which are dropped. Allocates nothing once warm.
    /// @throws InvalidInput naming item, frame and class if a score cannot be of its kind.
    template <class T>
    Decoded operator()(const View<T, Space>& scores, std::span<const std::int32_t> lengths = {}) {
        const Alphabet* const known = alphabet();
        auto checked = detail::checked_scores<const T, Space>(
            {known == nullptr ? scores : detail::with_classes_last(scores, known->classes()), lengths}, options_.blank);
        check_fit(checked.values.extent(2));
        DecoderOptions search = detail::search_options(options_, scorer_, known);
        results_.resize(detail::to_size(checked.values.extent(0)));
        lists_.resize((std::max)(lists_.size(), results_.size()));
        engine_.decode(search, scorer_, checked, std::span(lists_).first(results_.size()));
        for (std::size_t item = 0; item < results_.size(); ++item) {
            lists_[item].add_up_spellings(merger_, known);
            results_[item] = lists_[item].matching(scorer_, options_.n_best);
            if constexpr (!Engine::finds_timings) {
                add_timings(search, checked, item);
            }
        }
        return results_;
    }

    /// Decodes scores that carry their own lengths, such as a `Runner`'s output.
    template <class T>
    Decoded operator()(const Ragged<T, Space>& scores) {
        return (*this)(scores.values, scores.lengths);
    }

    /// Gives the decoder an alphabet, so that the hypotheses that spell one text become one, and scores may also be [N,
    /// classes, T]. A `TextScorer` brings its own.
    /// @throws InvalidInput if its blank is not the decoder's.
    void set_alphabet(Alphabet alphabet) {
        detail::check_alphabet_blank(alphabet, options_);
        alphabet_ = std::move(alphabet);
    }

    /// The scorer, which may be changed between calls.
    [[nodiscard]] Scorer& scorer() { return scorer_; }
    /// The scorer, for reading.
    [[nodiscard]] const Scorer& scorer() const { return scorer_; }
    /// The options that the decoder was made with.
    [[nodiscard]] const DecoderOptions& options() const { return options_; }

private:
    using Engine = detail::DecodeEngine<detail::InnermostDevice<Device>, Scorer>;

    [[nodiscard]] const Alphabet* alphabet() const { return alphabet_ ? &*alphabet_ : detail::alphabet_of(scorer_); }

    void check_fit(Index class_count) const {
        detail::check_beam_for(scorer_, options_);
        detail::check_scorer(scorer_, class_count, options_.blank);
        detail::check_alphabet_size(alphabet(), class_count);
    }

    /// Fetches only the classes that a hypothesis uses, and aligns it with those on the host.
    template <class T>
    void add_timings(const DecoderOptions& search, const Ragged<const T, Space>& scores, std::size_t item) {
        const auto align_in = [&](detail::HypothesisList& list, const Hypothesis& hypothesis) {
            const std::span<const Label> columns = aligner_.columns_for(hypothesis.labels, options_.blank);
            aligner_.align(hypothesis.labels, options_.blank,
                           engine_.log_probabilities(search, scores, static_cast<Index>(item), columns),
                           list.tokens_of(hypothesis));
        };
        if (!options_.timings) {
            return;
        }
        for (const Hypothesis& hypothesis : results_[item]) {
            align_in(lists_[item].best, hypothesis);
        }
        if (results_[item].unconstrained) {
            align_in(lists_[item].unconstrained, *results_[item].unconstrained);
        }
    }

    DecoderOptions options_;
    Scorer scorer_;
    Engine engine_;
    std::optional<Alphabet> alphabet_;
    detail::SpellingMerger merger_;
    detail::ColumnAligner aligner_;
    std::vector<detail::ItemResults> lists_;
    std::vector<Hypotheses> results_;
};

}  // namespace runeline
