#include "hypothesis_printer.hpp"
#include "runeline/io/subtitles.hpp"

#include "console.hpp"

namespace cli {

namespace rl = runeline;
using rl::message;

void TimedText::print(std::size_t item, std::span<const rl::AlignedWord> words) const {
    const std::vector<rl::Cue> cues = rl::cues_of(words, frame_seconds);
    const std::string name = numbers_items ? message(recording, "-", item) : recording;
    const std::string text = format == "ctm" ? rl::to_ctm(words, frame_seconds, name)
                                             : (format == "srt" ? rl::to_srt(cues) : rl::to_webvtt(cues));
    if (!text.empty()) {
        print_result(std::string_view(text).substr(0, text.size() - 1));
    }
}

std::string HypothesisPrinter::text_of(std::span<const rl::Label> labels) const {
    if (alphabet) {
        return alphabet->decode(labels);
    }
    std::string numbers;
    for (const rl::Label label : labels) {
        numbers += message(numbers.empty() ? "" : " ", label);
    }
    return numbers;
}

HypothesisPrinter::Words HypothesisPrinter::words_of(const rl::Hypothesis& hypothesis) const {
    return alphabet ? rl::words_of(hypothesis.tokens, *alphabet) : Words();
}

std::string HypothesisPrinter::json_of(const rl::Hypothesis& hypothesis, const Words& words) const {
    const auto with_frames = [](JsonObject& object, const auto& part) {
        return object.integer("start", part.start)
            .integer("end", part.end)
            .number("confidence", part.confidence)
            .finish();
    };
    const auto token_json = [&](const rl::AlignedToken& token) {
        const std::string text = alphabet ? alphabet->symbol(token.label) : message(token.label);
        return with_frames(JsonObject().integer("label", token.label).text("text", text).integer("peak", token.peak),
                           token);
    };
    JsonObject object;
    object.raw("labels", json_list(hypothesis.labels, [](rl::Label label) { return message(label); }));
    object.text("text", text_of(hypothesis.labels)).number("log_prob", hypothesis.log_prob);
    object.number("scorer_score", hypothesis.scorer_score).number("score", hypothesis.score());
    if (timings) {
        object.raw("tokens", json_list(hypothesis.tokens, token_json));
    }
    if (timings && alphabet) {
        object.raw("words", json_list(words, [&](const rl::AlignedWord& word) {
                       return with_frames(JsonObject().text("text", word.text), word);
                   }));
    }
    return object.finish();
}

void HypothesisPrinter::print_timings(std::size_t item, const rl::Hypothesis& hypothesis, const Words& words) const {
    if (timed_text) {
        timed_text->print(item, words);
        return;
    }
    const auto print_line = [&](const auto& part, const std::string& text) {
        print_result(
            message(item, '\t', part.start, '\t', part.end, '\t', rl::number_text(part.confidence, 3), '\t', text));
    };
    if (alphabet) {
        for (const rl::AlignedWord& word : words) {
            print_line(word, word.text);
        }
        return;
    }
    for (const rl::AlignedToken& token : hypothesis.tokens) {
        print_line(token, message(token.label));
    }
}

void HypothesisPrinter::print(std::size_t item, const rl::Hypotheses& hypotheses) const {
    if (json) {
        JsonObject object;
        const auto with_words = [&](const rl::Hypothesis& hypothesis) {
            return json_of(hypothesis, words_of(hypothesis));
        };
        object.raw("hypotheses", json_list(hypotheses, with_words));
        if (hypotheses.unconstrained) {
            object.boolean("matched", !hypotheses.empty()).raw("unconstrained", with_words(*hypotheses.unconstrained));
        }
        print_result(object.finish());
        return;
    }
    if (hypotheses.empty()) {
        const std::string free = hypotheses.unconstrained ? text_of(hypotheses.unconstrained->labels) : "";
        print_note(message("item ", item, ": no match; without the constraint it reads ", rl::in_quotes(free)));
    }
    if (!timings && !lists_several) {
        print_result(hypotheses.empty() ? "" : text_of(hypotheses[0].labels));
        return;
    }
    for (const rl::Hypothesis& hypothesis : hypotheses) {
        if (lists_several) {
            print_result(message(item, '\t', hypothesis.score(), '\t', text_of(hypothesis.labels)));
        }
        print_timings(item, hypothesis, words_of(hypothesis));
    }
}

void HypothesisPrinter::print_alignment(std::size_t item, const rl::Alignment& alignment) const {
    const rl::Labels labels = alignment.labels();
    const rl::Hypothesis aligned{labels, alignment.log_prob, 0, alignment.tokens};
    if (json) {
        print_result(JsonObject().raw("hypotheses", "[" + json_of(aligned, alignment.words) + "]").finish());
    } else {
        print_timings(item, aligned, alignment.words);
    }
}

void HypothesisPrinter::print_partial(std::size_t item, rl::Index frames, const rl::PartialResult& partial) const {
    JsonObject object;
    object.integer("item", static_cast<std::int64_t>(item)).integer("frames", frames);
    object.text("stable", text_of(partial.stable)).text("best", text_of(partial.best));
    print_result(json ? object.finish()
                      : message(item, '\t', frames, '\t', text_of(partial.stable), '\t', text_of(partial.best)));
}

}  // namespace cli
