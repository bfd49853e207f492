// Turns a transcript as people write it into what an alphabet can spell of it.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "runeline/ctc/detail/scorers/characters.hpp"
#include "runeline/text/detail/normal_form.hpp"

namespace runeline::detail {

/// A letter that the alphabet lacks gives way to its other case or to its form without accents. Punctuation that it
/// lacks is left out. Whatever else it lacks, such as a digit in speech, is a wildcard, which stands for any labels.
class SpeltText {
public:
    static constexpr char32_t wildcard = UINT32_MAX;
    static constexpr std::size_t no_word = SIZE_MAX;

    /// @throws InvalidInput if the alphabet lacks most of the text's letters.
    SpeltText(std::string_view text, const Alphabet& alphabet, const Characters& characters)
        : words(split_words(text)), characters_(characters), space_(characters.find(U' ')) {
        require(find_invalid_utf8(text) == std::string_view::npos, "the transcript is not UTF-8");
        for (std::size_t word = 0; word < words.size(); ++word) {
            const char* gap = word == 0 ? words[0].data() : words[word - 1].data() + words[word - 1].size();
            add_word(word, alphabet.has_tokens() ? " " : std::string_view(gap, words[word].data()));
        }
        if (lacked_letters_ > spelt_letters_) {
            throw_invalid(describe_code_point(first_lacked_), " is not in the alphabet, which lacks ", lacked_letters_,
                          " of the transcript's ", lacked_letters_ + spelt_letters_, " letters; is it the right one?");
        }
        if (alphabet.has_tokens() && space_) {
            add_margins(*space_);
        }
    }

    /// The text's words as they are written.
    std::vector<std::string_view> words;
    Spelling symbols;
    /// For each symbol, its word, or `no_word` for a space.
    std::vector<std::size_t> word_of;
    /// The symbols at each end that may be left out.
    std::size_t margin = 0;

private:
    void add_margins(char32_t space) {
        margin = 1;
        append({space}, no_word);
        if (symbols.size() > 1) {
            symbols.insert(0, 1, space);
            word_of.insert(word_of.begin(), no_word);
        }
    }

    void append(const Spelling& more, std::size_t word) {
        symbols += more;
        word_of.resize(symbols.size(), word);
    }

    /// A dash or a slash that the alphabet lacks is heard as a gap.
    void add_word(std::size_t word, std::string_view gap_before) {
        Spelling gap = gap_of(gap_before);
        for (const char32_t character : decode_utf8(composed(words[word]))) {
            const Spelling part = spelling_of(character);
            if (!part.empty()) {
                append(symbols.empty() ? Spelling() : gap, no_word);
                append(part[0] == wildcard && gap.empty() && goes_on_with_wildcard(word) ? Spelling() : part, word);
                gap.clear();
            } else if (gap.empty() && (character == '-' || character == '/' || lies_in(character, 0x2010, 0x2015))) {
                gap = gap_of(" ");
            }
        }
    }

    [[nodiscard]] bool goes_on_with_wildcard(std::size_t word) const {
        return symbols.ends_with(wildcard) && word_of.back() == word;
    }

    /// A run of white space is one gap.
    [[nodiscard]] Spelling gap_of(std::string_view white_space) const {
        const std::string_view first =
            white_space.substr(0, white_space.empty() ? 0 : first_code_point(white_space).bytes);
        return characters_.spell(first).value_or(space_ ? Spelling{*space_} : Spelling());
    }

    Spelling spelling_of(char32_t character) {
        const std::optional<Spelling> found = nearest_spelling(character);
        if (!is_separator(character) && !is_digit(character)) {
            first_lacked_ = lacked_letters_ == 0 ? character : first_lacked_;
            ++(found ? spelt_letters_ : lacked_letters_);
        }
        constexpr std::u32string_view spoken_signs = U"#$%&+=@\u00A3\u00A5\u00A7\u00B0\u20AC";
        const bool is_silent = is_separator(character) && spoken_signs.find(character) == std::u32string_view::npos;
        return found.value_or(is_silent || is_combining(character) ? Spelling() : Spelling{wildcard});
    }

    [[nodiscard]] std::optional<Spelling> nearest_spelling(char32_t character) const {
        for (const char32_t form : {character, plain_form_of(character)}) {
            if (std::optional<Spelling> found = characters_.spell(form)) {
                return found;
            }
            for (Symbol symbol = 0; form < 0x2000 && symbol < characters_.size(); ++symbol) {
                if (lower_case(characters_.value(symbol)) == lower_case(form)) {
                    return Spelling{symbol};
                }
            }
        }
        return std::nullopt;
    }

    /// A typewriter's quote or dash, or a letter without its accents.
    static char32_t plain_form_of(char32_t character) {
        if (lies_in(character, 0x2010, 0x201F)) {
            return character < 0x2018 ? U'-' : (character < 0x201C ? U'\'' : U'"');
        }
        return normalised(std::u32string{character}, NormalForm::decomposed)[0];
    }

    const Characters& characters_;
    std::optional<Symbol> space_;
    Index spelt_letters_ = 0;
    Index lacked_letters_ = 0;
    char32_t first_lacked_ = 0;
};

}  // namespace runeline::detail
