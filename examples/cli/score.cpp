#include "score.hpp"

namespace cli {
namespace {

namespace rl = runeline;
using rl::message;

constexpr std::size_t shown_confusions = 10;

rl::Index edits_of(std::string_view truth, std::string_view text) {
    return rl::character_distance(rl::comparable_text(truth), rl::comparable_text(text));
}

using SymbolCount = std::pair<char32_t, rl::Index>;

std::vector<SymbolCount> commonest_first(const rl::MissingSymbols& missing) {
    std::vector<SymbolCount> symbols(missing.counts().begin(), missing.counts().end());
    std::stable_sort(symbols.begin(), symbols.end(),
                     [](const SymbolCount& one, const SymbolCount& other) { return one.second > other.second; });
    return symbols;
}

rl::Index occurrences_of(const rl::MissingSymbols& missing) {
    rl::Index total = 0;
    for (const auto& [symbol, count] : missing.counts()) {
        total += count;
    }
    return total;
}

std::string times(rl::Index count) {
    return count == 1 ? "once" : message(count, " times");
}

std::string text_of_edits(const rl::EditRates& edits) {
    return message(percent(edits.insertions), " insertions, ", percent(edits.deletions), " deletions, ",
                   percent(edits.substitutions), " substitutions");
}

std::string json_of_edits(const rl::EditRates& edits) {
    JsonObject object;
    object.number("insertions", edits.insertions).number("deletions", edits.deletions);
    return object.number("substitutions", edits.substitutions).finish();
}

std::string text_of_confusion(const rl::Confusion& confusion) {
    using rl::in_quotes;
    if (confusion.truth.empty() || confusion.prediction.empty()) {
        return message(in_quotes(confusion.truth + confusion.prediction),
                       confusion.truth.empty() ? " added (" : " missed (", confusion.count, ")");
    }
    return message(in_quotes(confusion.truth), " as ", in_quotes(confusion.prediction), " (", confusion.count, ")");
}

}  // namespace

void Score::add(rl::Index sample, std::string_view label, const rl::Reading& reading) {
    const std::string truth = counted(label);
    std::string text = counted(reading.text);
    rates.add(truth, text);
    missing.add(label);
    if (ignores_case) {
        missing.forget_other_cases();
    }
    unmatched += reading.matched ? 0 : 1;
    if (const rl::Index edits = edits_of(truth, text); edits > 0) {
        const auto place =
            std::find_if(worst.begin(), worst.end(), [&](const WrongLine& line) { return line.edits < edits; });
        worst.insert(place, {sample, text, edits, reading.confidence});
        worst.resize(std::min(worst.size(), most_wrong_lines));
    }
    if (closest) {
        for (const rl::ScoredText& hypothesis : reading.hypotheses) {
            text = edits_of(truth, counted(hypothesis.text)) < edits_of(truth, text) ? counted(hypothesis.text) : text;
        }
        closest->add(truth, text);
    }
}

std::string Score::summary() const {
    return message(
        rates.samples(), rates.samples() == 1 ? " line: " : " lines: ", percent(rates.character_error()),
        " character error, ", percent(rates.word_error()), " word error, ", percent(rates.sequence_error()),
        " sequence error", unmatched == 0 ? "" : message(", ", unmatched, " with no match"),
        closest ? ", " + percent(closest->character_error()) + " character error of the closest hypotheses" : "",
        missing.counts().empty()
            ? ""
            : message("; the model's alphabet lacks ", occurrences_of(missing), " of the labels' characters"));
}

std::string Score::missing_text() const {
    constexpr std::size_t most_shown = 30;
    const std::vector<SymbolCount> symbols = commonest_first(missing);
    if (symbols.empty()) {
        return {};
    }
    std::string text =
        message("the model's alphabet lacks ", symbols.size(), symbols.size() == 1 ? " symbol" : " symbols",
                " that the labels hold, so it must get those wrong:");
    for (std::size_t index = 0; index < std::min(symbols.size(), most_shown); ++index) {
        text += message(index == 0 ? " " : ", ", rl::describe_code_point(symbols[index].first), " ",
                        times(symbols[index].second));
    }
    text += symbols.size() > most_shown ? message(" and ", symbols.size() - most_shown, " more") : "";
    const auto in_other_case = std::count_if(symbols.begin(), symbols.end(), [&](const SymbolCount& symbol) {
        return missing.has_other_case(symbol.first);
    });
    if (in_other_case == std::ssize(symbols)) {
        return text + ". Only the letter case differs; write the labels in the model's case";
    }
    return message(text,
                   in_other_case == 0 ? "" : message(". It has ", in_other_case, " of them in the other letter case"),
                   ". Use a model that has them, or add them with train --from");
}

std::vector<std::string> Score::details() const {
    std::string confusions;
    for (const rl::Confusion& confusion : rates.confusions(shown_confusions)) {
        confusions += (confusions.empty() ? "" : ", ") + text_of_confusion(confusion);
    }
    return {"characters: " + text_of_edits(rates.characters()), "words: " + text_of_edits(rates.words()),
            "characters, as the lines' mean over the longer of truth and prediction: " +
                text_of_edits(rates.characters_per_sample()),
            "commonest confusions: " + (confusions.empty() ? "none" : confusions)};
}

void Score::print(bool json) const {
    JsonObject object;
    add_to(object);
    print_result(json ? object.finish() : summary());
    for (const std::string& line : json ? std::vector<std::string>() : details()) {
        print_result(line);
    }
}

void Score::add_to(JsonObject& object) const {
    object.integer("samples", rates.samples());
    object.number("cer", rates.character_error());
    object.number("wer", rates.word_error());
    object.number("sequence_error", rates.sequence_error());
    object.integer("left_out", std::ssize(problems));
    object.integer("unmatched", unmatched);
    if (closest) {
        object.number("oracle_cer", closest->character_error());
    }
    object.raw("characters", json_of_edits(rates.characters())).raw("words", json_of_edits(rates.words()));
    object.raw("characters_per_sample", json_of_edits(rates.characters_per_sample()));
    object.raw("missing_symbols", json_list(commonest_first(missing), [](const SymbolCount& each) {
                   return JsonObject()
                       .text("symbol", rl::encode_utf8({&each.first, 1}))
                       .integer("count", each.second)
                       .finish();
               }));
    object.raw("confusions", json_list(rates.confusions(shown_confusions), [](const rl::Confusion& each) {
                   return JsonObject()
                       .text("truth", each.truth)
                       .text("prediction", each.prediction)
                       .integer("count", each.count)
                       .finish();
               }));
}

}  // namespace cli
