// From a network's logits to the readings of its lines, in logical order.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "runeline/cpu/detail/ctc/frame_reader.hpp"
#include "runeline/ctc/loss.hpp"
#include "runeline/ctc/text_alignment.hpp"
#include "runeline/ctc/text_scorer.hpp"
#include "runeline/models/detail/logical_search.hpp"

namespace runeline::detail {

/// Decodes a batch of lines and scores their readings. It keeps its workspace from call to call.
template <class Device, class Scorer>
class LineDecoder {
public:
    /// Dense [N, T, classes].
    using Logits = Ragged<const float, typename Device::Space>;
    using ReadingOf = std::function<Reading&(std::size_t line)>;
    using Place = std::function<void(std::size_t line, std::span<const AlignedToken> tokens)>;

    LineDecoder(const Alphabet& alphabet, const DecoderOptions& options, const Device& device, Scorer scorer);

    [[nodiscard]] Scorer& scorer() { return decoder_.scorer(); }

    /// Sets each `reading_of(line)`. With timings, it then calls `place(line, tokens)`, perhaps more than once.
    void read(const Logits& logits, const ReadingOf& reading_of, const Place& place);

    /// For one line's logits: a known text's tokens, its words as ranges of those, and the log-probability of all its
    /// paths.
    Alignment align(const Logits& logits, std::string_view text);

    /// Whether the first line's last class is the best by far in nine frames of ten.
    bool favours_last_class(const Logits& logits);

private:
    /// Turns the words' frames into places among the tokens.
    static void number_words(Alignment& alignment) {
        const auto first_from = [&](Index frame) {
            return std::partition_point(alignment.tokens.begin(), alignment.tokens.end(),
                                        [&](const AlignedToken& token) { return token.start < frame; }) -
                   alignment.tokens.begin();
        };
        for (AlignedWord& word : alignment.words) {
            word.start = first_from(word.start);
            word.end = first_from(word.end);
        }
    }

    /// One line's [T, classes] logits. They last until the next call.
    View<const float> scores_on_host(const Logits& logits, Index line) {
        const Extents extents{frames_of(logits, line), logits.values.extent(2)};
        host_scores_.resize(to_size(extents.elements()));
        device_.download(host_scores_.data(), logits.values.data() + line * logits.values.stride(0),
                         float_bytes(extents.elements()));
        return {host_scores_.data(), extents};
    }

    void keep_labels(Decoded decoded) {
        labels_.resize((std::max)(labels_.size(), decoded.size()));
        unconstrained_labels_.resize(labels_.size());
        for (std::size_t line = 0; line < decoded.size(); ++line) {
            const Hypothesis best = decoded[line].empty() ? Hypothesis{} : decoded[line][0];
            const Hypothesis free = decoded[line].unconstrained.value_or(Hypothesis{});
            labels_[line].assign(best.labels.begin(), best.labels.end());
            unconstrained_labels_[line].assign(free.labels.begin(), free.labels.end());
        }
    }

    /// The lines whose symbols a scorer has seen out of their logical order.
    [[nodiscard]] std::vector<std::size_t> lines_to_search_again(Decoded decoded) const {
        const auto reorders = [&](const Hypothesis& hypothesis) { return order_.reorders(hypothesis.labels); };
        std::vector<std::size_t> lines;
        for (std::size_t line = 0; line < decoded.size() && !is_empty(decoder_.scorer()); ++line) {
            if (order_.reorders(unconstrained_labels_[line]) ||
                std::any_of(decoded[line].begin(), decoded[line].end(), reorders)) {
                lines.push_back(line);
            }
        }
        return lines;
    }

    void set_confidences(const Logits& logits, std::size_t count, const ReadingOf& reading_of) {
        auto losses = evaluator_(logits, {std::span(labels_).first(count), alphabet_.blank()});
        for (std::size_t line = 0; line < count; ++line) {
            Reading& reading = reading_of(line);
            const bool has_others = reading.matched && alphabet_.has_several_spellings();
            const double of_all_spellings = has_others ? reading.hypotheses[0].log_prob : forbidden;
            reading.confidence =
                reading.matched ? std::exp((std::max)(-double{losses[line].loss}, of_all_spellings)) : 0;
        }
        if (reading_of(0).unconstrained) {
            losses = evaluator_(logits, {std::span(unconstrained_labels_).first(count), alphabet_.blank()});
            for (std::size_t line = 0; line < count; ++line) {
                reading_of(line).unconstrained->confidence = std::exp(-double{losses[line].loss});
            }
        }
    }

    [[nodiscard]] std::string text_of(std::span<const Label> drawn) const {
        return order_.reorders(drawn) ? alphabet_.decode(order_.logical(drawn)) : alphabet_.decode(drawn);
    }

    [[nodiscard]] std::vector<AlignedToken> logical_tokens_of(const Hypotheses& found) const {
        const Hypothesis best = found.empty() ? Hypothesis{} : found[0];
        return !best.tokens.empty() && order_.reorders(best.labels)
                   ? arranged_tokens(best.tokens, order_.logical_orders(best.labels)[0], order_)
                   : std::vector(best.tokens.begin(), best.tokens.end());
    }

    static void set_hypotheses(std::vector<ScoredText> hypotheses, Reading& reading) {
        reading.matched = !hypotheses.empty();
        reading.text = reading.matched ? hypotheses[0].text : "";
        reading.hypotheses = std::move(hypotheses);
    }

    /// A line's reading, without confidences and positions.
    [[nodiscard]] Reading summary_of(const Hypotheses& found) const {
        std::vector<ScoredText> hypotheses;
        for (const Hypothesis& hypothesis : found) {
            hypotheses.push_back({text_of(hypothesis.labels), hypothesis.log_prob, hypothesis.scorer_score});
        }
        Reading reading;
        set_hypotheses(std::move(hypotheses), reading);
        if (found.unconstrained) {
            reading.unconstrained = {text_of(found.unconstrained->labels)};
        }
        return reading;
    }

    Alphabet alphabet_;
    LabelOrder order_;
    Device device_;
    Decoder<Device, Scorer> decoder_;
    CtcEvaluator<Device> evaluator_;
    /// The labels of each line's reading, and of its best without a scorer, from left to right.
    std::vector<Labels> labels_;
    std::vector<Labels> unconstrained_labels_;
    std::vector<float> host_scores_;
};

template <class Device, class Scorer>
LineDecoder<Device, Scorer>::LineDecoder(const Alphabet& alphabet, const DecoderOptions& options, const Device& device,
                                         Scorer scorer)
    : alphabet_(alphabet),
      order_(alphabet),
      device_(device),
      decoder_(options, device, std::move(scorer)),
      evaluator_(device) {
    if (options.beam > 0) {
        decoder_.set_alphabet(alphabet);
    }
}

template <class Device, class Scorer>
void LineDecoder<Device, Scorer>::read(const Logits& logits, const ReadingOf& reading_of, const Place& place) {
    const bool places = decoder_.options().timings;
    const Decoded decoded = decoder_(logits);
    keep_labels(decoded);
    for (std::size_t line = 0; line < decoded.size(); ++line) {
        reading_of(line) = summary_of(decoded[line]);
        if (places) {
            place(line, logical_tokens_of(decoded[line]));
        }
    }
    for (const std::size_t line : lines_to_search_again(decoded)) {
        const View<const float> scores = scores_on_host(logits, static_cast<Index>(line));
        LogicalResult found = LogicalSearch(scores, alphabet_, order_, decoder_, device_).run(labels_[line]);
        labels_[line] = found.drawn.labels();
        set_hypotheses(std::move(found.hypotheses), reading_of(line));
        if (places) {
            place(line, found.tokens);
        }
    }
    set_confidences(logits, to_size(logits.values.extent(0)), reading_of);
}

template <class Device, class Scorer>
Alignment LineDecoder<Device, Scorer>::align(const Logits& logits, std::string_view text) {
    const View<const float> scores = scores_on_host(logits, 0);
    Alignment alignment = runeline::align(scores, text, alphabet_, ScoreKind::logits);
    number_words(alignment);
    const std::array targets{order_.visual(alignment.labels())};
    if (order_.reorders(targets[0])) {
        alignment.tokens = align_logical(scores, alignment.labels(), alphabet_.blank(), order_);
    }
    for (AlignedWord& word : alignment.words) {
        word.confidence = 1;
        for (Index token = word.start; token < word.end; ++token) {
            word.confidence = (std::min)(word.confidence, alignment.tokens[to_size(token)].confidence);
        }
    }
    alignment.log_prob = -double{evaluator_(logits, {targets, alphabet_.blank()})[0].loss};
    return alignment;
}

template <class Device, class Scorer>
bool LineDecoder<Device, Scorer>::favours_last_class(const Logits& logits) {
    const View<const float> scores = scores_on_host(logits, 0);
    FrameReader frame;
    frame.restart(best_instruction_set(), ScoreKind::logits, scores.extent(1));
    Index wins = 0;
    for (Index index = 0; index < scores.extent(0); ++index) {
        frame.read(&scores(index, 0), 1, 0, index);
        wins += frame.log_probability(static_cast<Label>(scores.extent(1) - 1)) > std::log(0.8) ? 1 : 0;
    }
    return 10 * wins >= 9 * scores.extent(0);
}

}  // namespace runeline::detail

#ifdef RUNELINE_COMPILED
namespace runeline::detail {

extern template class LineDecoder<Cpu, NoScorer>;
extern template class LineDecoder<Cpu, TextScorer>;

}  // namespace runeline::detail
#endif
