// Fits an n-gram model of characters or sub-words to an alphabet.
#pragma once

#include <array>
#include <cmath>
#include <memory>
#include <string>
#include <unordered_map>
#include <unordered_set>

#include "runeline/ctc/detail/scorers/characters.hpp"
#include "runeline/text/detail/normal_form.hpp"
#include "runeline/text/detail/token_text.hpp"
#include "runeline/text/ngram_model.hpp"

namespace runeline::detail {

inline bool has_mixed_case(const NgramTables& model) {
    WordCaseCensus census;
    for (Symbol symbol = 0; symbol < model.vocabulary().size(); ++symbol) {
        census.add(model.vocabulary().word(symbol));
    }
    return census.is_mixed();
}

/// Whether nine in ten of its words are single characters, or the alphabet's symbols.
inline bool is_of_tokens(const NgramTables& model, const Alphabet& alphabet) {
    std::unordered_set<std::string> symbols;
    std::size_t longest = 4;
    for (Label label = 0; label < alphabet.classes(); ++label) {
        symbols.insert(in_lower_case(alphabet.symbol(label)));
        longest = (std::max)(longest, alphabet.symbol(label).size());
    }
    Index tokens = 0;
    Index words = 0;
    for (Symbol symbol = 0; symbol < model.vocabulary().size(); ++symbol) {
        const std::string_view word = model.vocabulary().word(symbol);
        if (!word.empty() && !is_special_token(word)) {
            ++words;
            const bool is_token = word.size() <= longest && (first_code_point(word).bytes == word.size() ||
                                                             symbols.count(in_lower_case(word)) == 1);
            tokens += is_token ? 1 : 0;
        }
    }
    return 10 * tokens >= 9 * words || 2 * tokens > (std::max)(words, Index{1000});
}

/// NeMo's models of sub-words write token i as the character 100 + i.
inline constexpr char32_t first_token_code = 100;

/// A model of real characters has some below that code, such as "a", and an alphabet of characters needs no codes.
inline bool writes_tokens_as_codes(const NgramTables& model, const Alphabet& alphabet) {
    for (Symbol symbol = 0; symbol < model.vocabulary().size(); ++symbol) {
        const std::string_view word = model.vocabulary().word(symbol);
        const CodePoint code = word.empty() ? CodePoint{} : first_code_point(word);
        const bool is_code = code.bytes == word.size() && code.value >= first_token_code &&
                             code.value - first_token_code < alphabet.classes();
        if (!is_code && !model.is_mark(symbol)) {
            return false;
        }
    }
    for (Label label = 0; label < alphabet.classes(); ++label) {
        if (decode_utf8(alphabet.text(label)).size() > 1) {
            return true;
        }
    }
    return false;
}

/// A token's number leaves out the blank.
inline std::string code_of(const Alphabet& alphabet, Label label) {
    std::string code;
    append_utf8(code, first_token_code + static_cast<char32_t>(label - (label > alphabet.blank() ? 1 : 0)));
    return code;
}

/// The mean log10 probability of a token of the model's own text, without context.
inline double typical_log10(const NgramTables& model) {
    double mass = 0;
    double sum = 0;
    for (Symbol symbol = 0; symbol < model.vocabulary().size(); ++symbol) {
        const double probability = model.is_mark(symbol) ? 0 : std::pow(10.0, model.unigram(symbol));
        mass += probability;
        sum += probability * model.unigram(symbol);
    }
    return mass > 0 ? sum / mass : 0;
}

class TokenMatcher {
public:
    TokenMatcher(const NgramTables& model, bool ignores_case) : model_(model) {
        for (Symbol symbol = 0; ignores_case && symbol < model.vocabulary().size(); ++symbol) {
            Symbol& likeliest =
                by_lower_case_.try_emplace(in_lower_case(model.vocabulary().word(symbol)), symbol).first->second;
            likeliest = model.unigram(symbol) > model.unigram(likeliest) ? symbol : likeliest;
        }
    }

    /// The model's word for a class, or its unknown word.
    [[nodiscard]] Symbol match(const std::string& symbol, const std::string& text) const {
        constexpr std::array<std::string_view, 6> space_names{"<space>", "<SPACE>", "<sp>", word_start_mark, "|", "_"};
        std::optional<Symbol> found = find(symbol);
        for (const std::string& form : {text, composed(symbol), decomposed(symbol)}) {
            found = found ? found : find(form);
        }
        for (const std::string_view name : space_names) {
            found = found || text != " " ? found : model_.vocabulary().find(name);
        }
        return found.value_or(model_.unknown);
    }

private:
    [[nodiscard]] std::optional<Symbol> find(const std::string& word) const {
        const auto found = by_lower_case_.find(in_lower_case(word));
        return found == by_lower_case_.end() ? model_.vocabulary().find(word) : found->second;
    }

    const NgramTables& model_;
    std::unordered_map<std::string, Symbol> by_lower_case_;
};

/// Classes that spell nothing pass unseen, and so does a space that the model has no word for.
inline std::shared_ptr<const TrackTables> fit_token_model(const NgramModel& shared, const Alphabet& alphabet,
                                                          bool ignores_case, std::vector<std::string>& warnings) {
    const NgramTables& model = *tables_of(shared);
    const TokenMatcher matcher(model, ignores_case);
    TrackTables tables{
        {tables_of(shared), &model.automaton}, model.start.places[0], {}, weight_bounds(model.automaton, 1)};
    const bool has_codes = writes_tokens_as_codes(model, alphabet);
    Index known = 0;
    for (Label label = 0; label < alphabet.classes(); ++label) {
        const std::string& text = alphabet.text(label);
        const Symbol word = text.empty() ? model.unknown
                            : has_codes  ? model.vocabulary().find(code_of(alphabet, label)).value_or(model.unknown)
                                         : matcher.match(alphabet.symbol(label), text);
        known += word == model.unknown ? 0 : 1;
        if (label == alphabet.blank() && model.end) {
            tables.spellings.add({*model.end});
        } else {
            tables.spellings.add(word == model.unknown && split_words(text).empty() ? Spelling() : Spelling{word});
        }
    }
    if (2 * known < std::min<Index>(alphabet.classes() - 1, shared.words() - 3) || 10 * known < alphabet.classes()) {
        warnings.push_back(message("the language model knows only ", known, " of the alphabet's ",
                                   alphabet.classes() - 1, " symbols; was it made for this alphabet?"));
    }
    return std::make_shared<TrackTables>(std::move(tables));
}

}  // namespace runeline::detail
