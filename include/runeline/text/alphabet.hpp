// Maps text to class indices and back.
#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "runeline/core/error.hpp"
#include "runeline/core/index.hpp"
#include "runeline/text/utf8.hpp"

namespace runeline {

/// A class index.
using Label = std::int32_t;
/// A sequence of class indices, such as a transcript.
using Labels = std::vector<Label>;

/// The symbol of each class of a CTC model. A symbol is any non-empty UTF-8 string; the blank has none.
class Alphabet {
public:
    /// An alphabet whose symbols spell themselves.
    /// @param symbols every class but the blank, in order.
    /// @param blank the class index at which the blank is inserted.
    /// @throws InvalidInput if a symbol is empty or not UTF-8, or the blank is out of range.
    explicit Alphabet(std::vector<std::string> symbols = {}, Label blank = 0)
        : Alphabet(std::move(symbols), blank, false) {}

    /// An alphabet for a vocabulary whose symbols are not all what they spell. The marks of sub-words ("▁", "Ġ", "##",
    /// "@@" and "</w>") part or join words, and "|" is a space if nothing else is. Byte tokens join into characters.
    /// "<unk>" spells "⁇", and other special tokens such as "<s>" nothing. Spaces at the ends of a text, and repeated
    /// ones, are dropped.
    static Alphabet of_tokens(std::vector<std::string> tokens, Label blank = 0) {
        return {std::move(tokens), blank, true};
    }

    /// One class for each distinct one of `characters`, in order of first appearance.
    static Alphabet of_characters(std::string_view characters, Label blank = 0);

    /// The number of symbols plus one for the blank.
    [[nodiscard]] Index classes() const { return detail::count_of(entries_); }
    /// The blank's class.
    [[nodiscard]] Label blank() const { return blank_; }

    /// A class's symbol as it was listed; empty for the blank.
    /// @throws InvalidInput if there is no such class.
    [[nodiscard]] const std::string& symbol(Label label) const { return entry(label).symbol; }

    /// What a class spells alone: its symbol, unless the alphabet is `of_tokens`. Part of a character is "⁇".
    [[nodiscard]] const std::string& text(Label label) const { return entry(label).text; }

    /// The bytes that a class spells alone. Those of a byte token need not be UTF-8.
    [[nodiscard]] const std::string& bytes(Label label) const { return entry(label).bytes; }

    /// Whether the alphabet was made by `of_tokens`.
    [[nodiscard]] bool has_tokens() const { return has_tokens_; }

    /// Whether different labels may give one text, as sub-words, repeated symbols and separate accents do.
    [[nodiscard]] bool has_several_spellings() const { return has_several_spellings_; }

    /// The labels that spell `whole`. It takes the longest matching text at each position; of equal ones, the first.
    /// Accents may be composed in the text and separate in the alphabet, or the other way round.
    /// @throws InvalidInput naming the first character that no symbol covers.
    [[nodiscard]] Labels encode(std::string_view whole) const;

    /// Joins the labels' texts, with accents composed (NFC). Repeats are kept: collapsing them is the decoder's work.
    [[nodiscard]] std::string decode(std::span<const Label> labels) const;

    /// Overwrites `key` with bytes that the spellings of one text share. It allocates only to grow `key`.
    void write_text_key(std::span<const Label> labels, std::string& key) const;

    /// A copy whose symbols have their accents composed (NFC), as labelled sets have them. A symbol of one code point
    /// stays, since it may be listed beside its composed form.
    [[nodiscard]] Alphabet with_composed_accents() const;

    /// Whether both have the same symbols in the same classes, and spell them alike.
    friend bool operator==(const Alphabet& one, const Alphabet& other) {
        return one.has_tokens_ == other.has_tokens_ && one.entries_ == other.entries_;
    }

private:
    struct Entry {
        std::string symbol;
        std::string text;
        std::string bytes;
        /// The bytes with their accents apart, which unlike composed ones can be joined as they are.
        std::string key;

        bool operator==(const Entry&) const = default;
    };

    using Match = std::pair<const std::string, Label>;

    Alphabet(std::vector<std::string> symbols, Label blank, bool are_tokens);

    /// Of equal texts the first counts, but a byte token gives way to any other.
    void add(Entry added);

    [[nodiscard]] const Entry& entry(Label label) const {
        require(label >= 0 && label < classes(), "class ", label, " is outside an alphabet of ", classes(), " classes");
        return entries_[detail::to_size(label)];
    }

    template <std::string Entry::*part>
    void join(std::span<const Label> labels, std::string& joined) const {
        joined.clear();
        for (const Label label : labels) {
            for (const char byte : entry(label).*part) {
                if (byte != ' ' || !has_tokens_ || (!joined.empty() && joined.back() != ' ')) {
                    joined.push_back(byte);
                }
            }
        }
        if (has_tokens_ && joined.ends_with(' ')) {
            joined.pop_back();
        }
    }

    [[nodiscard]] std::string in_own_characters(std::string_view whole) const;

    /// With the space that the first piece starts with, or the last one ends with.
    [[nodiscard]] std::string with_word_marks(std::string whole) const;

    [[nodiscard]] const Match* longest_match(std::string_view rest) const;

    /// Byte tokens may have taken the first bytes of the character at `offset`.
    [[noreturn]] static void reject_character(std::string_view whole, std::size_t offset);

    std::vector<Entry> entries_;
    bool has_tokens_;
    bool has_several_spellings_;
    bool has_partial_characters_ = false;
    bool marks_word_starts_ = false;
    bool marks_word_ends_ = false;
    Label blank_;
    /// By what they spell, composed.
    std::map<std::string, Label, std::less<>> labels_;
    std::set<char32_t> characters_;
    std::size_t longest_ = 0;
};

}  // namespace runeline

#ifndef RUNELINE_COMPILED
#include "runeline/text/detail/alphabet.ipp"
#endif
