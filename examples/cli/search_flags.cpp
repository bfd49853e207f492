#include "search_flags.hpp"

#include "console.hpp"
#include "runeline/io/ngram_file.hpp"
#include "runeline/io/word_list_file.hpp"

namespace cli {

namespace rl = runeline;

void SearchFlags::declare(Arguments& arguments) {
    constexpr Presence optional = Presence::optional;
    arguments.optional_integer(
        "--beam", beam_, "The beam's width; by default 32 with a scorer, else 0, which is greedy", {0, rl::max_beam});
    arguments.integer("--n-best", n_best_, "Hypotheses per item, at most the beam's width", {1, rl::max_beam});
    arguments.text("--lm", model_file_,
                   "An n-gram language model: ARPA, gzipped or not, a KenLM binary, or from compile-lm", optional);
    arguments.choice("--lm-unit", unit_, "What its words are", {"auto", "tokens", "words"});
    arguments.optional_number("--lm-weight", model_weight_, "Multiplies its log-probabilities; 0.5 by default",
                              {0, 100});
    arguments.optional_number("--insertion-bonus", insertion_bonus_, "Added for each of its words; 1.5 by default",
                              {-100, 100});
    arguments.optional_number("--unknown-penalty", unknown_penalty_,
                              "Taken off for a word that it lacks; by default its length tells", {0, 100});
    arguments.repeated("--hot-word", hot_words_, "A word or phrase to favour; may be repeated");
    arguments.text("--hot-words", hot_words_file_, "A file of them, each perhaps followed by its weight", optional);
    arguments.optional_number("--hot-word-weight", hot_word_weight_,
                              "Their bonus; by default up to 10, by each word's length and the list's", {-100, 100});
    arguments.text("--allow", allowed_, "The only characters that the text may hold", optional);
    arguments.text("--pattern", pattern_, "A regular expression for the whole text, such as [A-Z]{2}[0-9]{5}",
                   optional);
    arguments.text("--lexicon", lexicon_file_, "A file of the only words that the text may hold", optional);
    arguments.optional_number(
        "--min-match", min_match_,
        "The least ratio of a match's probability to the unconstrained best's; by default 1e-4 with a pattern, else 0",
        {0, 1});
    arguments.optional_number("--token-cutoff", token_cutoff_, "Lossy: classes less probable than this start no prefix",
                              {0, 1});
    arguments.optional_number("--blank-skip", blank_skip_,
                              "Lossy: nor do frames whose blank is more probable than this", {0, 1});
    arguments.optional_number("--beam-margin", margin_, "Lossy: drops prefixes this far below the best score",
                              {0, 1000});
}

bool SearchFlags::has_constraint() const {
    return !allowed_.empty() || !pattern_.empty() || !lexicon_file_.empty();
}

bool SearchFlags::has_hot_words() const {
    return !hot_words_.empty() || !hot_words_file_.empty();
}

bool SearchFlags::has_scorer() const {
    return !model_file_.empty() || has_hot_words() || has_constraint();
}

rl::DecoderOptions SearchFlags::options() const {
    const auto expect = [](bool condition, const auto&... parts) {
        if (!condition) {
            throw UsageError(rl::message(parts...));
        }
    };
    const std::int64_t beam = beam_.value_or(has_scorer() ? std::max<std::int64_t>(32, n_best_) : 0);
    expect(n_best_ <= std::max<std::int64_t>(beam, 1), "--n-best ", n_best_, " needs --beam ", n_best_, " or more");
    expect(beam > 0 || !has_scorer(), "a language model, hot words and constraints need a beam; leave out --beam 0");
    expect(beam > 0 || !(token_cutoff_ || blank_skip_ || margin_),
           "--token-cutoff, --blank-skip and --beam-margin need --beam");
    expect(!model_file_.empty() || !(model_weight_ || insertion_bonus_ || unknown_penalty_ || unit_ != "auto"),
           "--lm-unit, --lm-weight, --insertion-bonus and --unknown-penalty need --lm");
    expect(has_hot_words() || !hot_word_weight_, "--hot-word-weight needs --hot-word or --hot-words");
    expect(has_constraint() || !min_match_, "--min-match needs --pattern, --lexicon or --allow");
    expect(blank_skip_.value_or(1) >= 0.5, "--blank-skip is a probability of at least 0.5");
    rl::DecoderOptions options{static_cast<int>(beam), static_cast<int>(n_best_)};
    options.pruning = {token_cutoff_.value_or(0), blank_skip_.value_or(1), margin_.value_or(options.pruning.margin)};
    return options;
}

rl::LanguageModelWeights SearchFlags::weights() const {
    const rl::LanguageModelWeights usual;
    return {model_weight_.value_or(usual.weight), insertion_bonus_.value_or(usual.insertion_bonus), unknown_penalty_};
}

rl::Constraint SearchFlags::constraint() const {
    const auto given = [](const std::string& text) { return text.empty() ? std::nullopt : std::optional(text); };
    return {given(allowed_), given(pattern_),
            lexicon_file_.empty() ? std::nullopt : std::optional(rl::read_lexicon(lexicon_file_)), min_match_};
}

std::vector<rl::HotWord> SearchFlags::hot_words() const {
    std::vector<rl::HotWord> words =
        hot_words_file_.empty() ? std::vector<rl::HotWord>() : rl::read_hot_words(hot_words_file_, hot_word_weight_);
    for (const std::string& word : hot_words_) {
        words.push_back({rl::single_spaced(word), hot_word_weight_});
    }
    return words;
}

rl::TextScorer SearchFlags::scorer_for(const rl::Alphabet& alphabet) const {
    rl::TextScorer scorer(alphabet);
    scorer.set_hot_words(hot_words());
    scorer.set_constraint(constraint());
    if (!model_file_.empty()) {
        using Unit = rl::LanguageModelUnit;
        scorer.set_language_model(rl::load_ngram_model(model_file_),
                                  unit_ == "auto" ? Unit::automatic : (unit_ == "tokens" ? Unit::tokens : Unit::words));
        scorer.set_weights(weights());
    }
    for (const std::string& warning : scorer.warnings()) {
        print_warning(warning);
    }
    return scorer;
}

}  // namespace cli
