// The members of `Alphabet` that know of Unicode forms and sub-word marks.
#pragma once

#include <algorithm>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "runeline/text/alphabet.hpp"
#include "runeline/text/detail/normal_form.hpp"
#include "runeline/text/detail/token_text.hpp"

namespace runeline {

RUNELINE_API Alphabet Alphabet::of_characters(std::string_view characters, Label blank) {
    std::vector<std::string> symbols;
    std::set<char32_t> seen;
    for (const char32_t character : decode_utf8(characters)) {
        if (seen.insert(character).second) {
            symbols.push_back(encode_utf8({&character, 1}));
        }
    }
    return Alphabet(std::move(symbols), blank);
}

RUNELINE_API Labels Alphabet::encode(std::string_view whole) const {
    const std::string marked = with_word_marks(in_own_characters(whole));
    Labels labels;
    for (std::string_view rest = marked; !rest.empty();) {
        const Match* found = longest_match(rest);
        if (found == nullptr && marks_word_ends_ && rest == " ") {
            break;
        }
        if (found == nullptr) {
            reject_character(marked, marked.size() - rest.size());
        }
        labels.push_back(found->second);
        rest.remove_prefix(found->first.size());
    }
    return labels;
}

RUNELINE_API std::string Alphabet::decode(std::span<const Label> labels) const {
    std::string joined;
    join<&Entry::bytes>(labels, joined);
    return detail::composed(detail::as_whole_characters(std::move(joined)));
}

RUNELINE_API void Alphabet::write_text_key(std::span<const Label> labels, std::string& key) const {
    if (has_partial_characters_) {
        join<&Entry::bytes>(labels, key);
        key = detail::as_whole_characters(std::move(key));
    } else {
        join<&Entry::key>(labels, key);
    }
}

RUNELINE_API Alphabet Alphabet::with_composed_accents() const {
    std::vector<std::string> symbols;
    for (const Entry& each : entries_) {
        if (!each.symbol.empty()) {
            symbols.push_back(decode_utf8(each.symbol).size() > 1 ? detail::composed(each.symbol) : each.symbol);
        }
    }
    return {std::move(symbols), blank_, has_tokens_};
}

RUNELINE_API Alphabet::Alphabet(std::vector<std::string> symbols, Label blank, bool are_tokens)
    : has_tokens_(are_tokens), has_several_spellings_(are_tokens), blank_(blank) {
    require(blank >= 0 && blank <= detail::count_of(symbols), "the blank index ", blank, " is outside an alphabet of ",
            symbols.size() + 1, " classes");
    const detail::TokenConventions conventions({symbols.data(), are_tokens ? symbols.size() : 0});
    symbols.emplace(symbols.begin() + blank);
    for (std::string& symbol : symbols) {
        const auto label = static_cast<Label>(entries_.size());
        require(!symbol.empty() || label == blank, "the symbol of class ", label, " is empty");
        require(detail::find_invalid_utf8(symbol) == std::string::npos, "the symbol of class ", label, " is not UTF-8");
        std::string spelt = are_tokens && label != blank ? conventions.bytes_of(symbol) : symbol;
        add({std::move(symbol), detail::as_whole_characters(spelt), spelt, spelt});
    }
}

RUNELINE_API void Alphabet::add(Entry added) {
    const bool is_whole = added.text == added.bytes;
    const std::string form = is_whole ? detail::composed(added.bytes) : added.bytes;
    const auto label = static_cast<Label>(entries_.size());
    const auto [match, is_new] = labels_.emplace(form, label);
    if (!is_new && detail::byte_of_token(symbol(match->second))) {
        match->second = label;
    }
    const std::u32string spelt = is_whole ? decode_utf8(form) : std::u32string();
    characters_.insert(spelt.begin(), spelt.end());
    has_partial_characters_ |= !is_whole;
    longest_ = (std::max)(longest_, form.size());
    has_several_spellings_ |= !is_new || spelt.size() > 1 || (!spelt.empty() && detail::is_combining(spelt[0]));
    marks_word_starts_ |= has_tokens_ && form.size() > 1 && form.starts_with(' ');
    marks_word_ends_ |= has_tokens_ && form.size() > 1 && form.ends_with(' ') && !form.starts_with(' ');
    added.key = is_whole ? detail::decomposed(added.bytes) : added.bytes;
    entries_.push_back(std::move(added));
}

RUNELINE_API std::string Alphabet::in_own_characters(std::string_view whole) const {
    if (detail::is_ascii(whole)) {
        return std::string(whole);
    }
    const auto has = [&](char32_t character) { return characters_.count(character) == 1; };
    std::u32string result;
    for (const char32_t character : decode_utf8(detail::composed(whole))) {
        result += detail::equivalent_in(character, has).value_or(std::u32string{character});
    }
    return encode_utf8(result);
}

RUNELINE_API std::string Alphabet::with_word_marks(std::string whole) const {
    if (whole.empty()) {
        return whole;
    }
    if (marks_word_starts_ && longest_match(" " + whole.substr(0, longest_)) != nullptr) {
        whole.insert(0, " ");
    }
    return marks_word_ends_ && !whole.ends_with(' ') ? whole + " " : whole;
}

RUNELINE_API const Alphabet::Match* Alphabet::longest_match(std::string_view rest) const {
    for (std::size_t length = (std::min)(longest_, rest.size()); length > 0; --length) {
        if (const auto found = labels_.find(rest.substr(0, length)); found != labels_.end()) {
            return &*found;
        }
    }
    return nullptr;
}

RUNELINE_API void Alphabet::reject_character(std::string_view whole, std::size_t offset) {
    while (detail::first_code_point(whole.substr(offset)).bytes == 0) {
        --offset;
    }
    throw_invalid(describe_code_point(detail::first_code_point(whole.substr(offset)).value), " is not in the alphabet");
}

}  // namespace runeline
