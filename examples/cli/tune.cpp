// runeline tune: finds a language model's weights on held-out scores or lines.
#include "line_reader.hpp"
#include "references.hpp"
#include "runeline/data/set_reader.hpp"
#include "runeline/text/number.hpp"
#include "weight_search.hpp"

namespace cli {
namespace {

namespace rl = runeline;

class TuneCommand final : public Command {
public:
    void declare(Arguments& arguments) override {
        arguments.text("DATA", data_, "Held-out CTC scores as .npy, or a labelled set of lines", Presence::required);
        arguments.text("--references", references_file_, "The true texts of the scores, one line an item",
                       Presence::optional);
        scores_.declare_layout(arguments);
        reader_.declare(arguments);
    }

    int run(const Common& common) override {
        if (!reader_.search.has_language_model()) {
            throw UsageError("give the language model whose weights are to be found, with --lm");
        }
        const std::unique_ptr<Backend> backend = open_backend(common);
        is_array_file(data_) || !references_file_.empty() ? tune_on_scores(*backend, common)
                                                          : tune_on_lines(*backend, common);
        return exit_done;
    }

private:
    void tune_on_scores(Backend& backend, const Common& common) {
        reader_.imported.pass_alphabet_to(scores_);
        if (scores_.alphabet.empty() || references_file_.empty() || !reader_.model.empty()) {
            throw UsageError("scores need --alphabet and --references, and no --model");
        }
        rl::DecoderOptions options = reader_.search.options();
        const rl::ScoreFile scores = scores_.open(data_);
        options.blank = scores.blank();
        options.input = scores.kind();
        const References references(references_file_, scores_, scores);
        rl::TextScorer scorer = reader_.search.scorer_for(scores.alphabet().value());
        search(common, [&](const rl::LanguageModelWeights& weights) {
            scorer.set_weights(weights);
            const std::unique_ptr<Decoding> decoding = backend.decoding(options, scorer);
            return references
                .score(rl::with_file_name(data_,
                                          [&] { return decoding->decode(scores.array(), scores.scores().lengths); }))
                .rates;
        });
    }

    void tune_on_lines(Backend& backend, const Common& common) const {
        const rl::LabelledSet set = rl::read_labelled_set(data_, reader_.imported.encoding());
        print_note(rl::message("Read ", data_, " as ", set.form(), "."));
        LineReader reader(reader_, backend);
        bool is_first = true;
        search(common, [&](const rl::LanguageModelWeights& weights) {
            reader.scorer().set_weights(weights);
            const Score score = reader.score(set);
            if (std::exchange(is_first, false)) {
                print_left_out("Left out", score.problems);
            }
            rl::require(score.rates.samples() > 0, data_, ": none of its images could be read");
            return score.rates;
        });
    }

    void search(const Common& common, const WeightSearch::Measure& measure) const {
        Progress progress("Trying weights", WeightSearch::usual_trials);
        int trials = 0;
        WeightSearch weights(reader_.search.weights(), [&](const rl::LanguageModelWeights& tried) {
            progress.update(std::min(trials++, WeightSearch::usual_trials - 1));
            return measure(tried);
        });
        weights.run();
        progress.clear();
        if (common.json) {
            print_result(json_of(weights.best())
                             .raw("before", json_of(weights.first()).finish())
                             .integer("trials", trials)
                             .finish());
        } else {
            print_result("before: " + text_of(weights.first()));
            print_result("best:   " + text_of(weights.best()));
        }
    }

    static JsonObject json_of(const WeightSearch::Trial& trial) {
        JsonObject object;
        object.number("lm_weight", trial.weights.weight).number("insertion_bonus", trial.weights.insertion_bonus);
        return object.number("wer", trial.word_error).number("cer", trial.character_error);
    }

    static std::string text_of(const WeightSearch::Trial& trial) {
        return rl::message(percent(trial.word_error), " word error and ", percent(trial.character_error),
                           " character error with --lm-weight ", rl::number_text(trial.weights.weight, 4),
                           " --insertion-bonus ", rl::number_text(trial.weights.insertion_bonus, 4));
    }

    std::string data_;
    std::string references_file_;
    ScoreFlags scores_;
    ReaderFlags reader_;
};

}  // namespace

std::unique_ptr<Command> make_tune() {
    return std::make_unique<TuneCommand>();
}

}  // namespace cli
