// A model's errors on a labelled set.
#pragma once

#include "console.hpp"
#include "runeline/data/missing_symbols.hpp"
#include "runeline/models/reading.hpp"
#include "runeline/text/error_rates.hpp"

namespace cli {

struct WrongLine {
    runeline::Index sample = 0;
    std::string prediction;
    runeline::Index edits = 0;
    double confidence = 0;
};

struct Score {
    static constexpr std::size_t most_wrong_lines = 100;

    runeline::ErrorRates rates;
    std::vector<std::string> problems;
    /// Lines for which no text met the constraint. They count as empty.
    std::int64_t unmatched = 0;
    /// The error rates of each line's closest hypothesis, if several are listed.
    std::optional<runeline::ErrorRates> closest = {};
    /// The lines with the most edits, most first.
    std::vector<WrongLine> worst = {};
    /// The labels' characters that the model's alphabet cannot spell.
    runeline::MissingSymbols missing = runeline::MissingSymbols();
    bool ignores_case = false;

    /// A label or a reading as it is counted.
    [[nodiscard]] std::string counted(std::string_view text) const {
        return ignores_case ? runeline::in_lower_case(text) : std::string(text);
    }

    void add(runeline::Index sample, std::string_view label, const runeline::Reading& reading);
    /// The error rates in one line of text.
    [[nodiscard]] std::string summary() const;
    /// The kinds of edits and the commonest confusions, a line each.
    [[nodiscard]] std::vector<std::string> details() const;
    /// Names those characters, with how often each occurs. Empty if there are none.
    [[nodiscard]] std::string missing_text() const;
    void add_to(JsonObject& object) const;

    /// Prints the summary and the details, or one JSON object.
    void print(bool json) const;
};

/// A page that needs no other file, with the figures and the worst lines.
std::string html_report(const Score& score, const runeline::LabelledSet& set, const std::string& title);

}  // namespace cli
