// What an alphabet lacks to spell some labels.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <utility>

#include "runeline/data/labelled_set.hpp"
#include "runeline/text/alphabet.hpp"

namespace runeline {

/// Counts the characters of texts that an alphabet cannot spell. `Alphabet::encode` is the judge, so a letter that the
/// alphabet has in parts, or within a longer symbol, is not missing.
class MissingSymbols {
public:
    /// Starts with no text counted.
    explicit MissingSymbols(Alphabet alphabet = Alphabet()) : alphabet_(std::move(alphabet)) {}

    /// Counts the characters of `text` that the alphabet cannot spell.
    /// @throws InvalidInput if `text` is not UTF-8.
    void add(std::string_view text);

    /// How often each missing character occurred.
    [[nodiscard]] const std::map<char32_t, Index>& counts() const { return counts_; }

    /// Whether the alphabet has the character as a capital or a small letter instead.
    [[nodiscard]] bool has_other_case(char32_t character) const;

    /// Drops those that it has so from the counts, for a comparison that ignores case.
    void forget_other_cases() {
        std::erase_if(counts_, [&](const auto& entry) { return has_other_case(entry.first); });
    }

private:
    [[nodiscard]] bool encodes(std::string_view text) const;

    /// Tries the letter twice over, since a sub-word may have it only at the start of a word.
    bool spells(const std::u32string& letter);

    /// Counts what the alphabet lacks of a letter and its marks.
    void add_letter(const std::u32string& letter);

    Alphabet alphabet_;
    std::map<std::u32string, bool> spelt_;
    std::map<char32_t, Index> counts_;
};

/// Extends `known` by every character of the labels and of `extra` that it cannot spell, in order.
Alphabet alphabet_covering(const LabelledSet& set, const Alphabet& known = Alphabet(), std::string_view extra = {});

}  // namespace runeline

#ifndef RUNELINE_COMPILED
#include "runeline/data/detail/missing_symbols.ipp"
#endif
