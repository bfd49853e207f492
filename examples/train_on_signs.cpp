// Deepens a `small` recogniser of print, and teaches it photographs too, from a mixture of two sources of synthetic
// lines. A start that is deep already is polished instead, mostly on print and at a low rate.
#include <utf8proc.h>

#include <algorithm>
#include <iostream>
#include <runeline/data/line_trainer.hpp>
#include <runeline/data/synthesis.hpp>
#include <runeline/io/text_file.hpp>
#include <runeline/models/networks.hpp>
#include <runeline/runeline.hpp>

namespace {

namespace rl = runeline;

struct Stage {
    double rate;
    rl::Index tenths_of_print;
    rl::Index longest_print;
};

constexpr Stage deepening{1.5e-3, 3, 28};
constexpr Stage polishing{2e-4, 7, 44};

/// Signs show a word or two, and most are in capitals.
rl::TextSource words_of_signs(const std::vector<std::string>& corpus) {
    const rl::TextSource plain = rl::text_from_corpus(corpus, {.max_length = 24, .decorates = false});
    const rl::TextSource decorated = rl::text_from_corpus(corpus, {.max_length = 24});
    const auto generate = [=](rl::RandomKey key) {
        rl::Random random(key.child(0));
        const std::string line = (random.chance(0.7F) ? plain : decorated).generate(key.child(1));
        const std::vector<std::string_view> words = rl::split_words(line);
        const std::string_view word = words.front().size() < 4 && random.chance(0.7F) ? words.back() : words.front();
        std::u32string text = rl::decode_utf8(random.chance(0.9F) ? word : line);
        const float style = random.uniform();
        for (std::size_t index = 0; index < text.size(); ++index) {
            if (style < 0.5F || (style < 0.75F && (index == 0 || text[index - 1] == ' '))) {
                text[index] = char32_t(utf8proc_toupper(utf8proc_int32_t(text[index])));
            }
        }
        return rl::encode_utf8(text);
    };
    return {generate, decorated.characters};
}

/// Draws lines ahead and deals them out by their widths, so that a batch holds little padding. What it gives depends
/// on the keys before, so it needs a loader of one thread.
struct SortedMixture {
    rl::LineGenerator sign;
    rl::LineGenerator print;
    rl::Index tenths_of_print = 0;
    std::vector<rl::LabelledLine> waiting = {};
    bool rises = false;

    rl::LabelledLine operator()(rl::RandomKey key) {
        if (waiting.empty()) {
            for (rl::Index index = 0; index < 192; ++index) {
                waiting.push_back((index % 10 < tenths_of_print ? print : sign)(key.child(index)));
            }
            rises = !rises;
            std::ranges::sort(waiting, {}, [&](const rl::LabelledLine& line) {
                return double(line.image.width) / double(rises ? -line.image.height : line.image.height);
            });
        }
        rl::LabelledLine line = std::move(waiting.back());
        waiting.pop_back();
        return line;
    }
};

/// `models::Medium` without its dropout, which only slows a training whose lines never repeat.
using Net = rl::Sequential<rl::models::MediumFeatures, rl::Columns, rl::Named<"rnn", rl::Bidirectional<rl::Lstm<128>>>,
                           rl::Named<"classifier", rl::Linear<rl::classes>>>;

/// The new layers start faint, so that the network starts with about the results that it had.
rl::LineNetwork<> deepened(const rl::ModelFile& start) {
    rl::LineNetwork<> network = rl::from_scratch<Net>(start.line_format()->preprocessing);
    network.adopt_weights = [trained = start.weights()](const rl::Alphabet& /*alphabet*/, rl::Weights& weights) {
        for (auto& [name, weight] : weights) {
            if (trained.contains(name)) {
                weight = trained.at(name);
            } else if (name.ends_with("1.weight")) {
                std::ranges::fill(weight.values, 0.2F);
            }
        }
    };
    return network;
}

std::vector<std::filesystem::path> fonts_listed_in(const char* path) {
    const std::vector<std::string> lines = rl::read_lines(path);
    return {lines.begin(), lines.end()};
}

}  // namespace

int main(int count, char** arguments) try {
    rl::require(count == 7, "usage: train_on_signs START CORPUS PRINT_FONT_LIST SIGN_FONT_LIST LINES OUT.safetensors");
    const rl::ModelFile start(arguments[1]);
    rl::require(start.line_format().has_value(), arguments[1], ": this model does not read text");
    const std::vector<std::string> corpus = rl::read_lines(arguments[2]);
    const Stage stage = start.weights().contains("cnn.deeper2.0.weight") ? polishing : deepening;
    const auto print =
        rl::synthesize(rl::text_from_corpus(corpus, {stage.longest_print}), fonts_listed_in(arguments[3]));
    const auto signs = rl::synthesize(words_of_signs(corpus), fonts_listed_in(arguments[4]), rl::LineLook::photo);
    const auto make_mixture = [&] {
        return SortedMixture{signs.make_generator(), print.make_generator(), stage.tenths_of_print};
    };
    rl::LineTrainer lines(deepened(start), {},
                          {.batch = 16,
                           .optimizer = rl::AdamW{.learning_rate = stage.rate, .beta2 = 0.98, .weight_decay = 0.03},
                           .alphabet = start.line_format()->alphabet,
                           .start_share = 0,
                           .synthetic = rl::SyntheticLines{make_mixture, print.characters},
                           .synthetic_epoch = std::stoll(arguments[5]),
                           .loader_threads = 1});
    for (double sum = 0; !lines.done();) {
        sum += lines.step().loss;
        if (const rl::Index steps = lines.trainer().steps(); steps % 2000 == 0 || lines.done()) {
            std::cout << "step " << steps << ": loss " << std::exchange(sum, 0) / double((steps - 1) % 2000 + 1)
                      << std::endl;
            const rl::LineFormat& format = lines.line_format();
            rl::save_model<rl::models::Medium>(arguments[6], {format.input(), format.alphabet.classes()},
                                               lines.trainer().weights(), format);
        }
    }
    return 0;
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
}
