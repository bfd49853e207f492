// The project's own readers, each as a function of any bytes, for libFuzzer and for the seeded mutation tests.
#pragma once

#include <fstream>

#include "runeline/ctc/text_scorer.hpp"
#include "runeline/data/set_reader.hpp"
#include "runeline/io/caffemodel.hpp"
#include "runeline/io/image_file.hpp"
#include "runeline/io/json_alphabet.hpp"
#include "runeline/io/model_file.hpp"
#include "runeline/io/ngram_file.hpp"
#include "runeline/io/npy.hpp"
#include "runeline/io/onnx_file.hpp"
#include "runeline/io/word_list_file.hpp"
#include "runeline/memory/limited.hpp"
#include "runeline/nn/runner.hpp"

namespace fuzz {

namespace rl = runeline;
using Path = std::filesystem::path;

/// Enough for any seed, and little enough to keep a run short.
inline constexpr std::size_t memory_limit = std::size_t{1} << 20U;

inline void run_on_ones(const rl::Model<rl::AnyNet>& model, rl::Index batch) {
    const rl::Input& input = model.input();
    const auto chosen = [](rl::Index extent) { return extent == 0 ? 8 : extent; };
    const rl::Shape shape{batch == 0 ? 2 : batch, chosen(input.channels), chosen(input.height), chosen(input.width)};
    rl::Runner runner(model, rl::Limited<>(memory_limit), rl::Cpu({.threads = 1}));
    if (runner.plan(shape).parts() == 1) {
        const std::vector<float> ones(rl::detail::to_size(shape.elements()), 1);
        runner(rl::detail::view_of(rl::Tensor<const float>{ones.data(), shape}, input.kind));
    }
}

inline void read_onnx(const Path& path) {
    const rl::ImportedGraph graph = rl::OnnxFile(path).graph();
    run_on_ones(graph.model(rl::Cpu({.threads = 1}), rl::WeightStorage::full, memory_limit), graph.batch());
}

inline void read_safetensors(const Path& path) {
    rl::load_state_dict(path);
    run_on_ones(rl::ModelFile(path).model(rl::Cpu({.threads = 1}), rl::WeightStorage::full, memory_limit), 1);
}

inline void read_pattern(const Path& path) {
    rl::TextScorer(rl::Alphabet::of_characters("ABZ09 é-"))
        .set_constraint({.pattern = rl::read_file(path, memory_limit)});
}

inline void read_alphabet(const Path& path) {
    const rl::Alphabet alphabet = rl::read_any_alphabet(path);
    static_cast<void>(alphabet.encode(alphabet.decode(rl::Labels{0, static_cast<rl::Label>(alphabet.classes() - 1)})));
    static_cast<void>(rl::read_any_alphabet(path, alphabet.classes() + 1));
}

inline void read_words(const Path& path) {
    rl::TextScorer scorer(rl::Alphabet::of_characters("abAB09 é-天气"));
    scorer.set_constraint({.lexicon = rl::read_lexicon(path)});
    scorer.set_hot_words(rl::read_hot_words(path));
}

/// Asks the model about words, and then lists all of its n-grams.
inline void read_kenlm(const Path& path) {
    const rl::NgramModel model = rl::load_ngram_model(path);
    static_cast<void>(model.log10_probabilities("a b a a c z b a"));
    rl::TextScorer(rl::Alphabet::of_characters("abc ")).set_language_model(model, rl::LanguageModelUnit::tokens);
}

/// A header may claim a picture that is slow to fill, so those of a BMP are cut to a byte each.
inline void read_picture(const Path& path) {
    std::string bytes = rl::read_file(path, memory_limit);
    if (bytes.starts_with("BM") && bytes.size() > 26) {
        bytes.replace(19, 3, 3, '\0').replace(23, 3, 3, '\0');
    }
    rl::decode_image(std::as_bytes(std::span(bytes)));
}

/// Each may throw the library's own errors, and nothing else.
inline std::map<std::string, void (*)(const Path&)> readers() {
    return {
        {"alphabet", read_alphabet},
        {"arpa", [](const Path& path) { static_cast<void>(rl::load_ngram_model(path).log10_probabilities("a b z")); }},
        {"caffemodel", [](const Path& path) { rl::load_caffemodel(path); }},
        {"image", read_picture},
        {"kenlm", read_kenlm},
        {"labels", [](const Path& path) { rl::read_labelled_set(path); }},
        {"npy", [](const Path& path) { rl::read_npy(path); }},
        {"onnx", read_onnx},
        {"pattern", read_pattern},
        {"safetensors", read_safetensors},
        {"words", read_words}};
}

/// Puts the bytes into the file `path`, and says whether the reader refused them.
inline bool is_refused(void (*read)(const Path&), const Path& path, std::string_view bytes) {
    std::ofstream(path, std::ios::binary) << bytes;
    try {
        read(path);
    } catch (const rl::Error&) {
        return true;
    } catch (const rl::OutOfMemory&) {
        return true;
    }
    return false;
}

}  // namespace fuzz
