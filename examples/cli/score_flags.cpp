#include "score_flags.hpp"

#include "console.hpp"
#include "encoding_flag.hpp"
#include "runeline/io/file_kind.hpp"
#include "runeline/text/words.hpp"

namespace cli {

namespace rl = runeline;

namespace {

rl::ScoreKind score_kind_named(const std::string& input) {
    if (input == "auto" || input == "logits") {
        return input == "auto" ? rl::ScoreKind::automatic : rl::ScoreKind::logits;
    }
    return input == "probs" ? rl::ScoreKind::probabilities : rl::ScoreKind::log_probabilities;
}

}  // namespace

void ScoreFlags::declare(Arguments& arguments) {
    arguments.text("--alphabet", alphabet,
                   "Symbols as text, JSON, YAML or a tokeniser; without it, class numbers are printed",
                   Presence::optional);
    declare_encoding(arguments, encoding);
    arguments.optional_integer("--blank", blank,
                               "The blank's class, -1 being the last; by default the alphabet or the scores tell",
                               {INT32_MIN, INT32_MAX});
    declare_layout(arguments);
}

void ScoreFlags::declare_layout(Arguments& arguments) {
    arguments.choice("--input", input, "What the scores are; by default they tell",
                     {"auto", "logits", "log-probs", "probs"});
    arguments.flag("--time-major", time_major, "The array is [frames, items, classes]");
    arguments.text("--lengths", lengths, "Each item's frame count, as text or .npy", Presence::optional);
}

rl::ScoreFile ScoreFlags::open(const std::string& path) const {
    const auto label = blank ? std::optional(static_cast<rl::Label>(*blank)) : std::nullopt;
    rl::ScoreFile file(path,
                       {alphabet, encoding_of_flag(encoding), lengths, score_kind_named(input), label, time_major});
    for (const std::string& note : file.notes()) {
        print_note(note);
    }
    if (const std::optional<std::string>& warning = file.warning()) {
        print_warning(*warning);
    }
    return file;
}

bool is_array_file(const std::string& path) {
    std::error_code ignored;
    return std::filesystem::is_regular_file(path, ignored) && rl::identify_file(path).kind == rl::FileKind::npy;
}

std::vector<std::string> read_transcripts(const std::string& path, const std::string& encoding, rl::Index items) {
    std::vector<std::string> lines = rl::read_lines(path, encoding_of_flag(encoding));
    while (std::ssize(lines) > items && rl::split_words(lines.back()).empty()) {
        lines.pop_back();
    }
    if (items == 1 && lines.size() > 1) {
        std::for_each(lines.begin() + 1, lines.end(), [&](const std::string& line) { lines[0] += " " + line; });
        lines.resize(1);
    }
    rl::require(std::ssize(lines) == items, path, ": it has ", lines.size(), lines.size() == 1 ? " line" : " lines",
                ", but the scores have ", items, items == 1 ? " item" : " items");
    return lines;
}

}  // namespace cli
