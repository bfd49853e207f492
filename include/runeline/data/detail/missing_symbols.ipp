// Asks an alphabet which letters of some labels it cannot spell.
#pragma once

#include <algorithm>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "runeline/data/detail/unicode.hpp"
#include "runeline/data/missing_symbols.hpp"

namespace runeline {

RUNELINE_API void MissingSymbols::add(std::string_view text) {
    if (alphabet_.classes() > 1 && encodes(text)) {
        return;
    }
    const std::u32string characters = decode_utf8(text);
    for (auto first = characters.begin(); first != characters.end();) {
        const auto end = std::find_if_not(first + 1, characters.end(), detail::is_combining_mark);
        add_letter({first, end});
        first = end;
    }
}

RUNELINE_API bool MissingSymbols::has_other_case(char32_t character) const {
    const char32_t capital = detail::upper_case(character);
    const char32_t other = capital == character ? detail::small_letter(character) : capital;
    return other != character && encodes(encode_utf8({&other, 1}));
}

RUNELINE_API bool MissingSymbols::encodes(std::string_view text) const {
    try {
        static_cast<void>(alphabet_.encode(text));
        return true;
    } catch (const InvalidInput&) {
        return false;
    }
}

RUNELINE_API bool MissingSymbols::spells(const std::u32string& letter) {
    const auto [entry, is_new] = spelt_.try_emplace(letter);
    entry->second = is_new ? encodes(encode_utf8(letter + letter)) : entry->second;
    return entry->second;
}

RUNELINE_API void MissingSymbols::add_letter(const std::u32string& letter) {
    if (spells(letter)) {
        return;
    }
    for (const char32_t character : letter) {
        if (!spells({character})) {
            ++counts_[character];
        }
    }
}

RUNELINE_API Alphabet alphabet_covering(const LabelledSet& set, const Alphabet& known, std::string_view extra) {
    MissingSymbols missing(known);
    for (Index sample = 0; sample < set.size(); ++sample) {
        missing.add(set.text(sample));
    }
    for (const char32_t character : decode_utf8(extra)) {
        missing.add(encode_utf8(std::u32string(2, character)));
    }
    std::vector<std::string> symbols;
    for (Label label = 0; label < known.classes(); ++label) {
        symbols.insert(symbols.end(), label == known.blank() ? 0 : 1, known.symbol(label));
    }
    for (const auto& entry : missing.counts()) {
        symbols.push_back(encode_utf8({&entry.first, 1}));
    }
    return known.has_tokens() ? Alphabet::of_tokens(std::move(symbols), known.blank())
                              : Alphabet(std::move(symbols), known.blank());
}

}  // namespace runeline
