// Numbers the characters that an alphabet's classes spell. Scorers that work on text walk a class a character at a
// time.
#pragma once

#include <algorithm>
#include <numeric>
#include <optional>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "runeline/ops/detail/token_automaton.hpp"
#include "runeline/text/detail/letters.hpp"
#include "runeline/text/detail/normal_form.hpp"
#include "runeline/text/detail/token_text.hpp"
#include "runeline/text/detail/trie.hpp"

namespace runeline::detail {

inline std::string in_lower_case(std::string_view text) {
    if (find_invalid_utf8(text) != std::string_view::npos) {
        return std::string(text);
    }
    std::u32string characters = decode_utf8(text);
    std::transform(characters.begin(), characters.end(), characters.begin(), lower_case);
    return encode_utf8(characters);
}

/// A byte that is only part of a character counts as a character of its own, among the surrogates, which no text has.
inline constexpr char32_t first_stray_byte = 0xDC00;

constexpr bool is_stray_byte(char32_t character) {
    return lies_in(character, first_stray_byte, first_stray_byte + 0xFF);
}

inline std::u32string stray_bytes_of(char32_t character) {
    std::u32string bytes;
    for (const char byte : encode_utf8({&character, 1})) {
        bytes += static_cast<char32_t>(first_stray_byte + static_cast<unsigned char>(byte));
    }
    return bytes;
}

inline std::u32string characters_of_class(const Alphabet& alphabet, Label label) {
    std::string_view bytes = alphabet.bytes(label);
    if (bytes == alphabet.text(label)) {
        return decode_utf8(composed(bytes));
    }
    std::u32string found;
    while (!bytes.empty()) {
        const CodePoint next = first_code_point(bytes);
        found += next.bytes == 0 ? first_stray_byte + static_cast<unsigned char>(bytes[0]) : next.value;
        bytes.remove_prefix(std::max<std::size_t>(next.bytes, 1));
    }
    return found;
}

/// Whether a list of words tells capitals from small letters. A few stray words of the other case do not count.
class WordCaseCensus {
public:
    void add(std::string_view word) {
        word.remove_prefix(word.size() > 3 && word.starts_with(word_start_mark) ? 3 : 0);
        const char32_t first = word.empty() ? 0 : first_code_point(word).value;
        capitalised_ += lower_case(first) != first ? 1 : 0;
        small_ += is_plain_small_letter(first) ? 1 : 0;
    }

    [[nodiscard]] bool is_mixed() const {
        return 200 * (std::min)(capitalised_, small_) > (std::max)(capitalised_, small_);
    }

private:
    Index capitalised_ = 0;
    Index small_ = 0;
};

class Characters {
public:
    /// An alphabet of one case always ignores case. Letters are taken in their composed form.
    explicit Characters(const Alphabet& alphabet, bool ignores_case = false) : blank_(alphabet.blank()) {
        std::vector<std::u32string> texts;
        CaseCensus census;
        for (Label label = 0; label < alphabet.classes(); ++label) {
            for (const char32_t character : texts.emplace_back(characters_of_class(alphabet, label))) {
                census.add(character);
                has_parts_ = has_parts_ || is_combining(character) || is_stray_byte(character);
            }
        }
        ignores_case_ = ignores_case || !census.is_mixed();
        for (std::u32string& text : texts) {
            for (char32_t& character : text) {
                character = add(character);
            }
            spellings_.push_back(std::move(text));
        }
        find_capitals();
    }

    /// Symbols from this one up are free for other uses.
    [[nodiscard]] Symbol size() const { return static_cast<Symbol>(values_.size()); }
    [[nodiscard]] bool ignores_case() const { return ignores_case_; }

    /// A symbol's character, in lower case if case is ignored.
    [[nodiscard]] char32_t value(Symbol symbol) const { return values_[symbol]; }

    [[nodiscard]] std::optional<Symbol> find(char32_t character) const {
        const auto found = symbols_.find(ignores_case_ ? lower_case(character) : character);
        return found == symbols_.end() ? std::nullopt : std::optional(found->second);
    }

    /// Whether some letters take several classes, as with separate accents or byte tokens.
    [[nodiscard]] bool has_parts() const { return has_parts_; }

    /// Spells a character as its own symbol, or those of a letter and its marks, or those of its bytes.
    [[nodiscard]] std::optional<Spelling> spell(char32_t character) const {
        if (const std::optional<Symbol> symbol = find(character); symbol || !has_parts_) {
            return symbol ? std::optional(Spelling{*symbol}) : std::nullopt;
        }
        const auto has = [&](char32_t part) { return find(part).has_value(); };
        Spelling parts = equivalent_in(character, has).value_or(stray_bytes_of(character));
        for (char32_t& part : parts) {
            const std::optional<Symbol> symbol = find(part);
            if (!symbol) {
                return std::nullopt;
            }
            part = *symbol;
        }
        return parts;
    }

    /// Spells a text. None if it is not UTF-8, or has a character that no class spells.
    [[nodiscard]] std::optional<Spelling> spell(std::string_view text) const {
        if (find_invalid_utf8(text) != std::string_view::npos) {
            return std::nullopt;
        }
        Spelling spelling;
        for (const char32_t character : decode_utf8(composed(text))) {
            if (const std::optional<Symbol> symbol = find(character)) {
                spelling += static_cast<char32_t>(*symbol);
            } else if (const std::optional<Spelling> parts = spell(character)) {
                spelling += *parts;
            } else {
                return std::nullopt;
            }
        }
        return spelling;
    }

    /// The word as it starts a sentence, and as it stands in a heading, where those differ from it.
    [[nodiscard]] std::vector<Spelling> capitalised_forms(const Spelling& word) const {
        std::vector<Spelling> forms;
        if (ignores_case_) {
            return forms;
        }
        Spelling form = word;
        for (const std::size_t count : {std::size_t{1}, word.size()}) {
            const Spelling before = form;
            for (std::size_t index = 0; index < count && index < form.size(); ++index) {
                form[index] = capitals_[form[index]];
            }
            forms.resize(forms.size() + (form == before ? 0 : 1), form);
        }
        return forms;
    }

    /// Each label's characters as `convert` turns them, with `ending` for the blank.
    template <class Convert>
    [[nodiscard]] SpellingTable spellings(const Spelling& ending, const Convert& convert) const {
        SpellingTable table;
        for (std::size_t label = 0; label < spellings_.size(); ++label) {
            table.add(label == to_size(blank_) ? ending : convert(spellings_[label]));
        }
        return table;
    }

    [[nodiscard]] SpellingTable spellings(const Spelling& ending) const {
        return spellings(ending, [](const Spelling& spelling) { return spelling; });
    }

private:
    Symbol add(char32_t character) {
        const auto [entry, is_new] = symbols_.emplace(ignores_case_ ? lower_case(character) : character, size());
        if (is_new) {
            values_.push_back(entry->first);
        }
        return entry->second;
    }

    void find_capitals() {
        capitals_.resize(size());
        std::iota(capitals_.begin(), capitals_.end(), 0);
        for (Symbol symbol = 0; symbol < size(); ++symbol) {
            const std::optional<Symbol> lower = find(lower_case(values_[symbol]));
            if (lower && *lower != symbol && !is_plain_small_letter(values_[symbol])) {
                capitals_[*lower] = symbol;
            }
        }
    }

    Label blank_;
    bool ignores_case_ = false;
    bool has_parts_ = false;
    std::vector<char32_t> values_;
    /// For each symbol, its capital or itself.
    std::vector<Symbol> capitals_;
    std::unordered_map<char32_t, Symbol> symbols_;
    std::vector<Spelling> spellings_;
};

}  // namespace runeline::detail
