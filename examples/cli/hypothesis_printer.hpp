// Prints what `decode` finds.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "runeline/ctc/alignment.hpp"
#include "runeline/ctc/stream.hpp"

namespace cli {

/// Words with their times in seconds, as subtitles or as CTM.
struct TimedText {
    /// "srt", "vtt" or "ctm".
    std::string format;
    double frame_seconds = 0;
    std::string recording;
    bool numbers_items = false;

    void print(std::size_t item, std::span<const runeline::AlignedWord> words) const;
};

struct HypothesisPrinter {
    /// Without an alphabet, the text is the class numbers.
    std::optional<runeline::Alphabet> alphabet;
    bool json = false;
    bool timings = false;
    bool lists_several = false;
    std::optional<TimedText> timed_text;

    void print(std::size_t item, const runeline::Hypotheses& hypotheses) const;
    void print_alignment(std::size_t item, const runeline::Alignment& alignment) const;
    void print_partial(std::size_t item, runeline::Index frames, const runeline::PartialResult& partial) const;

private:
    using Words = std::vector<runeline::AlignedWord>;

    [[nodiscard]] std::string text_of(std::span<const runeline::Label> labels) const;
    [[nodiscard]] Words words_of(const runeline::Hypothesis& hypothesis) const;
    [[nodiscard]] std::string json_of(const runeline::Hypothesis& hypothesis, const Words& words) const;
    void print_timings(std::size_t item, const runeline::Hypothesis& hypothesis, const Words& words) const;
};

}  // namespace cli
