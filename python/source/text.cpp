// Alphabets, language models, scorers and subtitles.
#include "bindings.hpp"
#include "runeline/ctc/text_scorer.hpp"
#include "runeline/io/alphabet_file.hpp"
#include "runeline/io/ngram_file.hpp"
#include "runeline/io/subtitles.hpp"
#include "runeline/io/word_list_file.hpp"
#ifdef RUNELINE_PYTHON_HAS_IO
#include "runeline/io/json_alphabet.hpp"
#endif

namespace bindings {
namespace {

using Symbols = std::vector<std::string>;
using WeightedWords = std::vector<std::pair<std::string, std::optional<double>>>;
using WordTuples = std::vector<std::tuple<std::string, rl::Index, rl::Index, double>>;

Symbols symbols_but_blank(const rl::Alphabet& alphabet) {
    Symbols symbols;
    for (rl::Label label = 0; label < alphabet.classes(); ++label) {
        symbols.insert(symbols.end(), label == alphabet.blank() ? 0 : 1, alphabet.symbol(label));
    }
    return symbols;
}

rl::AlphabetFitter fitter_of_file(const std::filesystem::path& path) {
#ifdef RUNELINE_PYTHON_HAS_IO
    return rl::alphabet_fitter(path);
#else
    return
        [path](rl::Index classes, std::optional<rl::Label> blank) { return rl::read_alphabet(path, classes, blank); };
#endif
}

rl::AlphabetFitter fitter_of_list(const Symbols& symbols, bool are_tokens) {
    return [=](rl::Index classes, std::optional<rl::Label> blank) {
        rl::Alphabet fitted = rl::alphabet_for(symbols, classes, blank);
        return are_tokens ? rl::Alphabet::of_tokens(symbols_but_blank(fitted), fitted.blank()) : fitted;
    };
}

void bind_alphabet(nb::module_& module) {
    using State = std::tuple<Symbols, rl::Label, bool>;
    nb::class_<rl::Alphabet>(module, "Alphabet")
        .def_prop_ro("classes", &rl::Alphabet::classes)
        .def_prop_ro("blank", &rl::Alphabet::blank)
        .def("encode", &rl::Alphabet::encode)
        .def("decode", [](const rl::Alphabet& self, const rl::Labels& labels) { return self.decode(labels); })
        .def("is_same", [](const rl::Alphabet& self, const rl::Alphabet& other) { return self == other; })
        .def("__getstate__",
             [](const rl::Alphabet& self) { return State(symbols_but_blank(self), self.blank(), self.has_tokens()); })
        .def("__setstate__", [](rl::Alphabet* self, const State& state) {
            const auto& [symbols, blank, are_tokens] = state;
            new (self)
                rl::Alphabet(are_tokens ? rl::Alphabet::of_tokens(symbols, blank) : rl::Alphabet(symbols, blank));
        });
    nb::class_<rl::AlphabetFitter>(module, "AlphabetFitter")
        .def_static("of_file", fitter_of_file, Unlocked())
        .def_static("of_list", fitter_of_list)
        .def("fit", [](const rl::AlphabetFitter& self, rl::Index classes, std::optional<rl::Label> blank) {
            return self(classes, blank);
        });
}

void bind_scorer(nb::module_& module) {
    nb::class_<rl::NgramModel>(module, "NgramModel")
        .def_static("load", rl::load_ngram_model, Unlocked())
        .def_prop_ro("order", &rl::NgramModel::order)
        .def_prop_ro("words", &rl::NgramModel::words)
        .def("log10_probabilities", &rl::NgramModel::log10_probabilities);
    nb::enum_<rl::LanguageModelUnit>(module, "Unit")
        .value("auto", rl::LanguageModelUnit::automatic)
        .value("tokens", rl::LanguageModelUnit::tokens)
        .value("words", rl::LanguageModelUnit::words);
    using Scorer = rl::TextScorer;
    using Text = std::optional<std::string>;
    nb::class_<Scorer>(module, "Scorer")
        .def(nb::init<const rl::Alphabet&>())
        .def("set_language_model", &Scorer::set_language_model, Unlocked())
        .def("set_weights",
             [](Scorer& self, double weight, double bonus, std::optional<double> penalty, bool marks) {
                 self.set_weights({weight, bonus, penalty, marks});
             })
        .def(
            "set_hot_words",
            [](Scorer& self, const WeightedWords& given) {
                std::vector<rl::HotWord> words;
                for (const auto& [text, weight] : given) {
                    words.push_back({text, weight});
                }
                self.set_hot_words(words);
            },
            Unlocked())
        .def(
            "set_constraint",
            [](Scorer& self, const Text& allowed, const Text& pattern, const std::optional<Symbols>& lexicon,
               std::optional<double> min_match) {
                self.set_constraint({allowed, pattern, lexicon, min_match});
            },
            Unlocked())
        .def("set_preceding_labels", [](Scorer& self, const rl::Labels& labels) { self.set_preceding_labels(labels); })
        .def("warnings", &Scorer::warnings);
}

WeightedWords read_weighted_words(const std::filesystem::path& path) {
    WeightedWords words;
    for (const rl::HotWord& word : rl::read_hot_words(path)) {
        words.emplace_back(word.text, word.weight);
    }
    return words;
}

std::vector<rl::AlignedWord> aligned_words(const WordTuples& given) {
    std::vector<rl::AlignedWord> words;
    for (const auto& [text, start, end, confidence] : given) {
        words.push_back({text, start, end, confidence});
    }
    return words;
}

}  // namespace

void bind_text(nb::module_& module) {
    bind_alphabet(module);
    bind_scorer(module);
    module.def("read_lexicon", rl::read_lexicon);
    module.def("read_hot_words", read_weighted_words);
    module.def("to_srt", [](const WordTuples& words, double seconds) {
        return rl::to_srt(rl::cues_of(aligned_words(words), seconds));
    });
    module.def("to_webvtt", [](const WordTuples& words, double seconds) {
        return rl::to_webvtt(rl::cues_of(aligned_words(words), seconds));
    });
    module.def("to_ctm", [](const WordTuples& words, double seconds, std::string_view recording) {
        return rl::to_ctm(aligned_words(words), seconds, recording);
    });
}

}  // namespace bindings
