#include "search_costs.hpp"

#include <numeric>
#include <set>

#include "console.hpp"
#include "runeline/cpu/read_once.hpp"
#include "stopwatch.hpp"

namespace cli {

namespace rl = runeline;

namespace {

struct SearchSetting {
    /// The flags that choose it.
    std::string name;
    rl::DecoderOptions options;
    bool is_scored = false;
    double seconds = 0;
    /// Each item's best text, or without an alphabet its labels.
    std::vector<std::string> texts = {};
};

/// The given one comes first, and the widest exact one last.
std::vector<SearchSetting> settings_around(const rl::DecoderOptions& given, bool has_scorer) {
    const auto with_beam = [&](int beam) { return rl::DecoderOptions{beam, 1, given.blank, given.input}; };
    const int usual = given.beam == 0 ? 32 : given.beam;
    const std::string beam = rl::message("--beam ", usual);
    std::vector<SearchSetting> settings{{"as given", given, has_scorer}, {"greedy", with_beam(0)}};
    const auto add = [&](const std::string& name) -> rl::DecoderOptions& {
        return settings.emplace_back(SearchSetting{beam + name, with_beam(usual), has_scorer}).options;
    };
    if (has_scorer) {
        add(" with no scorer");
        settings.back().is_scored = false;
    }
    add(" --timings").timings = true;
    add(" --token-cutoff 0.001").pruning.token_cutoff = 0.001;
    add(" --blank-skip 0.999").pruning.blank_skip = 0.999;
    add(" --beam-margin 10").pruning.margin = 10;
    for (const int width : std::set{4, 10, 32, 100, usual}) {
        settings.push_back({rl::message("--beam ", width), with_beam(width), has_scorer});
    }
    return settings;
}

std::string best_text_of(const rl::Hypotheses& item, const std::optional<rl::Alphabet>& alphabet) {
    const std::span<const rl::Label> labels = item.empty() ? std::span<const rl::Label>() : item[0].labels;
    return alphabet ? alphabet->decode(labels) : json_list(labels, [](rl::Label label) { return rl::message(label); });
}

/// On as many threads as a decoder can use, which is one an item, and in the faster order.
double seconds_to_read(const rl::ScoreFile& scores, const rl::Cpu& cpu, double seconds) {
    const std::span<const float> values(scores.array().values);
    const rl::Index parts = std::clamp<rl::Index>(scores.items(), 1, cpu.threads());
    const std::size_t share = values.size() / static_cast<std::size_t>(parts);
    std::vector<float> largest(static_cast<std::size_t>(parts));
    const auto time_in = [&](rl::ReadOrder order) {
        const auto read_part = [&](rl::Index part, int /*worker*/) {
            const auto index = static_cast<std::size_t>(part);
            largest[index] = rl::read_once(values.subspan(index * share, share), order);
        };
        return time_calls([&] { cpu.parallel_for(parts, read_part); }, seconds / 2).least;
    };
    return std::min(time_in(rl::ReadOrder::start_to_end), time_in(rl::ReadOrder::four_quarters));
}

rl::Index differing_texts(const SearchSetting& setting, const SearchSetting& widest) {
    return std::inner_product(setting.texts.begin(), setting.texts.end(), widest.texts.begin(), rl::Index{0},
                              std::plus<>(), std::not_equal_to<>());
}

void print_cost_table(const std::vector<SearchSetting>& settings, double read_seconds) {
    const auto print_row = [](std::string name, std::string time, std::string reads, const std::string& differing) {
        name.resize(36, ' ');
        time.resize(12, ' ');
        reads.resize(differing.empty() ? reads.size() : 10, ' ');
        print_result(name + time + reads + differing);
    };
    print_row("setting", "time", "reads", "texts unlike " + settings.back().name + "'s");
    print_row("one read of the scores", milliseconds_text(read_seconds), "1", "");
    for (const SearchSetting& setting : settings) {
        const double reads = setting.seconds / read_seconds;
        print_row(setting.name, milliseconds_text(setting.seconds),
                  rl::number_text(reads < 100 ? reads : std::round(reads), reads < 100 ? 3 : 9),
                  rl::message(differing_texts(setting, settings.back()), " of ", setting.texts.size()));
    }
}

void print_cost_json(const std::vector<SearchSetting>& settings, double read_seconds) {
    const auto json_of = [&](const SearchSetting& setting) {
        JsonObject object;
        object.text("name", setting.name).number("seconds", setting.seconds);
        return object.integer("differing", differing_texts(setting, settings.back())).finish();
    };
    JsonObject object;
    object.number("seconds", settings.front().seconds).number("read_seconds", read_seconds);
    print_result(object.raw("settings", json_list(settings, json_of)).finish());
}

}  // namespace

void print_search_costs(const rl::ScoreFile& scores, const SearchFlags& flags, Backend& backend, double seconds,
                        bool json) {
    rl::DecoderOptions given = flags.options();
    given.blank = scores.blank();
    given.input = scores.kind();
    const rl::TextScorer unscored = scores.alphabet() ? rl::TextScorer(*scores.alphabet()) : rl::TextScorer();
    const rl::TextScorer scorer = scores.alphabet() ? flags.scorer_for(*scores.alphabet()) : unscored;
    std::vector<SearchSetting> settings = settings_around(given, flags.has_scorer());
    const double share = seconds / static_cast<double>(settings.size() + 1);
    const std::span<const std::int32_t> lengths = scores.scores().lengths;
    for (SearchSetting& setting : settings) {
        const std::unique_ptr<Decoding> decoding =
            backend.decoding(setting.options, setting.is_scored ? scorer : unscored);
        rl::Decoded decoded;
        setting.seconds = time_calls([&] { decoded = decoding->decode(scores.array(), lengths); }, share).least;
        for (const rl::Hypotheses& item : decoded) {
            setting.texts.push_back(best_text_of(item, scores.alphabet()));
        }
    }
    (json ? print_cost_json : print_cost_table)(settings, seconds_to_read(scores, backend.host(), share));
}

}  // namespace cli
