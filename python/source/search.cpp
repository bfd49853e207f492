// Decoding, streaming, alignment and the loss.
#include "bindings.hpp"
#include "runeline/ctc/decoder.hpp"
#include "runeline/ctc/loss.hpp"
#include "runeline/ctc/stream.hpp"
#include "runeline/ctc/text_alignment.hpp"
#include "runeline/ctc/text_scorer.hpp"
#include "runeline/io/score_fit.hpp"

namespace bindings {
namespace {

using Span = std::tuple<std::string, rl::Index, rl::Index, double>;
using Token = std::tuple<rl::Label, std::string, rl::Index, rl::Index, rl::Index, double>;

std::string text_of(const SharedAlphabet& alphabet, std::span<const rl::Label> labels) {
    std::string numbers;
    for (const rl::Label label : alphabet ? std::span<const rl::Label>() : labels) {
        numbers += rl::message(numbers.empty() ? "" : " ", label);
    }
    return alphabet ? alphabet->decode(labels) : numbers;
}

std::vector<Span> spans_of(const std::vector<rl::AlignedWord>& words) {
    std::vector<Span> spans;
    spans.reserve(words.size());
    for (const rl::AlignedWord& word : words) {
        spans.emplace_back(word.text, word.start, word.end, word.confidence);
    }
    return spans;
}

std::vector<Token> tokens_of(std::span<const rl::AlignedToken> found, const SharedAlphabet& alphabet) {
    std::vector<Token> tokens;
    for (const rl::AlignedToken& token : found) {
        tokens.emplace_back(token.label, alphabet ? alphabet->symbol(token.label) : rl::message(token.label),
                            token.start, token.end, token.peak, token.confidence);
    }
    return tokens;
}

/// A copy that outlives its decoder. Its parts become Python objects only when they are asked for.
struct KeptHypothesis {
    rl::Labels labels;
    std::vector<rl::AlignedToken> tokens;
    double log_prob = 0;
    double scorer_score = 0;
    SharedAlphabet alphabet;
};

template <class Tuples>
nb::list named_tuples(const char* type_name, const Tuples& tuples) {
    const nb::object type = nb::module_::import_("runeline._spans").attr(type_name);
    nb::list list;
    for (const auto& fields : tuples) {
        list.append(std::apply([&](const auto&... values) { return type(values...); }, fields));
    }
    return list;
}

void bind_hypothesis(nb::module_& module) {
    using Self = KeptHypothesis;
    using State = std::tuple<rl::Labels, std::vector<Token>, double, double, std::optional<SharedAlphabet>>;
    nb::class_<Self>(module, "Hypothesis", "One reading of an item.")
        .def_ro("labels", &Self::labels)
        .def_ro("log_prob", &Self::log_prob)
        .def_ro("scorer_score", &Self::scorer_score)
        .def_prop_ro("score", [](const Self& self) { return self.log_prob + self.scorer_score; })
        .def_prop_ro("text", [](const Self& self) { return text_of(self.alphabet, self.labels); })
        .def_prop_ro("tokens",
                     [](const Self& self) { return named_tuples("Token", tokens_of(self.tokens, self.alphabet)); })
        .def_prop_ro("words",
                     [](const Self& self) {
                         return named_tuples("Word", self.alphabet ? spans_of(rl::words_of(self.tokens, *self.alphabet))
                                                                   : std::vector<Span>());
                     })
        .def("__repr__",
             [](const Self& self) {
                 return nb::str("Hypothesis(text={!r}, log_prob={:.6g}, scorer_score={:.6g})")
                     .format(text_of(self.alphabet, self.labels), self.log_prob, self.scorer_score);
             })
        .def("__getstate__",
             [](const Self& self) {
                 return State(self.labels, tokens_of(self.tokens, self.alphabet), self.log_prob, self.scorer_score,
                              self.alphabet);
             })
        .def("__setstate__", [](Self* self, const State& state) {
            const auto& [labels, tokens, log_prob, scorer_score, alphabet] = state;
            new (self) Self{labels, {}, log_prob, scorer_score, alphabet.value_or(nullptr)};
            for (const auto& [label, text, start, end, peak, confidence] : tokens) {
                self->tokens.push_back({label, start, end, peak, confidence});
            }
        });
}

/// The settings of a search, and the maker of its results.
struct Search {
    rl::DecoderOptions options;
    SharedAlphabet alphabet;
    /// A subclass of `list` with the attribute `unconstrained`.
    nb::object list_type;

    [[nodiscard]] nb::object kept(const rl::Hypothesis& found) const {
        return nb::cast(KeptHypothesis{{found.labels.begin(), found.labels.end()},
                                       {found.tokens.begin(), found.tokens.end()},
                                       found.log_prob,
                                       found.scorer_score,
                                       alphabet});
    }

    [[nodiscard]] nb::object listed(const rl::Hypotheses& item) const {
        auto list = nb::borrow<nb::list>(list_type());
        for (const rl::Hypothesis& found : item) {
            list.append(kept(found));
        }
        if (item.unconstrained) {
            list.attr("unconstrained") = kept(*item.unconstrained);
        }
        return list;
    }
};

struct BatchSearch {
    Search search;
    rl::Decoder<rl::Cpu, rl::TextScorer> decoder;

    nb::list decode(const Array& scores, const Lengths& lengths) {
        nb::list items;
        for (const rl::Hypotheses& item :
             unlocked([&] { return with_view(scores, [&](const auto& view) { return decoder(view, lengths); }); })) {
            items.append(search.listed(item));
        }
        return items;
    }
};

struct StreamSearch {
    Search search;
    rl::DecoderStream<rl::TextScorer> stream;

    [[nodiscard]] std::pair<std::string, std::string> texts_of(const rl::PartialResult& partial) const {
        return {text_of(search.alphabet, partial.stable), text_of(search.alphabet, partial.best)};
    }
};

void bind_decoders(nb::module_& module) {
    using Scorer = std::optional<rl::TextScorer>;
    nb::class_<Search>(module, "Search")
        .def("__init__", [](Search* self, const rl::DecoderOptions& options,
                            const std::optional<SharedAlphabet>& alphabet, const nb::object& list_type) {
            new (self) Search{options, alphabet.value_or(nullptr), list_type};
        });
    nb::class_<BatchSearch>(module, "BatchSearch")
        .def("__init__",
             [](BatchSearch* self, const Search& search, const rl::Cpu& cpu, const Scorer& scorer) {
                 new (self) BatchSearch{search, rl::Decoder(search.options, cpu, scorer.value_or(rl::TextScorer()))};
             })
        .def("decode", &BatchSearch::decode);
    using Stream = StreamSearch;
    nb::class_<Stream>(module, "StreamSearch")
        .def("__init__",
             [](Stream* self, const Search& search, const Scorer& scorer) {
                 new (self) Stream{search, rl::DecoderStream(search.options, scorer.value_or(rl::TextScorer()))};
             })
        .def("feed",
             [](Stream& self, const Array& chunk) {
                 return unlocked([&] {
                     return self.texts_of(with_view(chunk, [&](const auto& view) { return self.stream.feed(view); }));
                 });
             })
        .def("settle",
             [](Stream& self, std::size_t open_labels) { return self.texts_of(self.stream.settle(open_labels)); })
        .def("finish", [](Stream& self) { return self.search.listed(self.stream.finish()); });
}

void bind_options(nb::module_& module) {
    nb::enum_<rl::ScoreKind>(module, "Kind")
        .value("auto", rl::ScoreKind::automatic)
        .value("logits", rl::ScoreKind::logits)
        .value("log_probs", rl::ScoreKind::log_probabilities)
        .value("probs", rl::ScoreKind::probabilities);
    nb::class_<rl::DecoderOptions>(module, "Options")
        .def("__init__", [](rl::DecoderOptions* self, int beam, int n_best, rl::Label blank, rl::ScoreKind kind,
                            bool timings, const std::tuple<double, double, double>& pruning) {
            new (self) rl::DecoderOptions{
                beam, n_best,  blank,
                kind, timings, std::apply([](auto... limits) { return rl::Pruning{limits...}; }, pruning)};
        });
}

/// What some scores tell: the alphabet, the blank, whether the last two axes are exchanged, and any warning.
using Fit = std::tuple<std::optional<rl::Alphabet>, rl::Label, bool, std::optional<std::string>>;

Fit fit_scores(const Array& scores, const Lengths& lengths, const std::optional<rl::AlphabetFitter>& alphabet,
               rl::ScoreKind kind, std::optional<rl::Label> blank) {
    const nb::gil_scoped_release released;
    return with_view(scores, [&]<class T>(const rl::View<const T>& view) {
        const rl::ScoreFit<T> fit(view, {alphabet.value_or(nullptr), lengths, kind, blank, false});
        return Fit(fit.alphabet(), fit.blank(), fit.view().strides() != view.strides(), fit.warning());
    });
}

template <class Align>
nb::tuple aligned(const Array& scores, const SharedAlphabet& alphabet, bool groups_words, const Align& align) {
    const rl::Alignment found = unlocked([&] { return with_view(scores, align); });
    const auto words = groups_words && alphabet ? rl::words_of(found.tokens, *alphabet) : found.words;
    return nb::make_tuple(KeptHypothesis{found.labels(), found.tokens, found.log_prob, 0, alphabet},
                          named_tuples("Word", spans_of(words)));
}

void bind_alignment(nb::module_& module) {
    module.def("align_text",
               [](const Array& scores, std::string_view text, const SharedAlphabet& alphabet, rl::ScoreKind kind) {
                   return aligned(scores, alphabet, false,
                                  [&](const auto& view) { return rl::align(view, text, *alphabet, kind); });
               });
    module.def("align_labels", [](const Array& scores, const rl::Labels& labels,
                                  const std::optional<SharedAlphabet>& alphabet, rl::Label blank, rl::ScoreKind kind) {
        return aligned(scores, alphabet.value_or(nullptr), true,
                       [&](const auto& view) { return rl::align(view, labels, blank, kind); });
    });
}

void bind_loss(nb::module_& module) {
    using Logits = nb::ndarray<const float, nb::ndim<3>, nb::c_contig, nb::device::cpu>;
    using Gradient = std::optional<nb::ndarray<float, nb::ndim<3>, nb::c_contig, nb::device::cpu>>;
    const auto evaluate = [](rl::CtcEvaluator<>& self, const Logits& logits, const Lengths& lengths,
                             const std::vector<rl::Labels>& targets, rl::Label blank, const Gradient& gradient) {
        const nb::gil_scoped_release released;
        rl::require(!gradient || gradient->size() == logits.size(), "the gradient must have the logits' shape");
        const rl::View<const float> dense(logits.data(), view_of<float>(logits).extents());
        std::vector<float> losses;
        for (const rl::CtcItemLoss& item :
             self({dense, lengths}, {targets, blank}, gradient ? gradient->data() : nullptr)) {
            losses.push_back(item.loss);
        }
        return losses;
    };
    nb::class_<rl::CtcEvaluator<>>(module, "CtcEvaluator").def(nb::init<rl::Cpu>()).def("evaluate", evaluate);
}

}  // namespace

void bind_search(nb::module_& module) {
    bind_hypothesis(module);
    bind_options(module);
    bind_decoders(module);
    module.def("fit_scores", fit_scores);
    bind_alignment(module);
    bind_loss(module);
}

}  // namespace bindings
