// What the tokens of a vocabulary spell, under each convention for sub-words.
#pragma once

#include <algorithm>
#include <array>
#include <bitset>
#include <charconv>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "runeline/text/detail/letters.hpp"
#include "runeline/text/utf8.hpp"

namespace runeline::detail {

/// U+2581, with which SentencePiece starts or ends a word.
inline constexpr std::string_view word_start_mark = "\xE2\x96\x81";

/// U+0120, the space of a byte-level vocabulary.
inline constexpr std::string_view byte_level_space = "\xC4\xA0";

inline constexpr std::string_view word_end_mark = "</w>";

/// U+2047, which SentencePiece writes for an unknown token.
inline constexpr std::string_view unknown_mark = "\xE2\x81\x87";

/// Whether the token is a special one, such as "<s>" or "[PAD]".
inline bool is_special_token(std::string_view token) {
    return token.size() > 2 && !token.ends_with(word_end_mark) &&
           ((token.front() == '<' && token.back() == '>') || (token.front() == '[' && token.back() == ']'));
}

/// In lower case and in order of preference, since a vocabulary may have both a blank and a padding token.
inline constexpr std::array<std::string_view, 9> blank_names{"<blank>", "<blk>", "[blank]", "<ctc_blank>", "[ctcblank]",
                                                             "<pad>",   "[pad]", "<eps>",   "<epsilon>"};

/// Whether `token` is the lower-case ASCII `name` in any case.
inline bool has_name(std::string_view token, std::string_view name) {
    return std::equal(token.begin(), token.end(), name.begin(), name.end(),
                      [](char one, char other) { return (one >= 'A' && one <= 'Z' ? one + 32 : one) == other; });
}

inline bool names_blank(std::string_view token) {
    return std::any_of(blank_names.begin(), blank_names.end(), [&](auto name) { return has_name(token, name); });
}

inline bool names_space(std::string_view token) {
    return has_name(token, "<space>") || has_name(token, "[space]") || has_name(token, "<sp>") ||
           has_name(token, "<spc>");
}

inline bool names_unknown(std::string_view token) {
    return has_name(token, "<unk>") || has_name(token, "[unk]");
}

/// The byte of a token such as "<0xC3>".
inline std::optional<char> byte_of_token(std::string_view token) {
    unsigned value = 0;
    const bool is_byte = token.size() == 6 && token.starts_with("<0x") && token.back() == '>' &&
                         std::from_chars(&token[3], &token[5], value, 16).ptr == &token[5];
    return is_byte ? std::optional(static_cast<char>(value)) : std::nullopt;
}

/// A byte-level vocabulary writes a printable byte as its Latin-1 character, and the other 68 in order from U+0100.
inline std::optional<char> byte_of_character(char32_t character) {
    if (character < 0x100) {
        const bool is_printable = character > 0x20 && (character < 0x7F || character > 0xA0) && character != 0xAD;
        return is_printable ? std::optional(static_cast<char>(character)) : std::nullopt;
    }
    const char32_t rank = character - 0x100;
    if (rank > 67) {
        return std::nullopt;
    }
    return static_cast<char>(rank <= 0x20 ? rank : (rank < 67 ? rank - 0x21 + 0x7F : 0xAD));
}

/// The bytes of a byte-level BPE token; none if one of its characters stands for no byte.
inline std::optional<std::string> bytes_of_characters(std::string_view token) {
    std::string bytes;
    while (!token.empty()) {
        const CodePoint next = first_code_point(token);
        const std::optional<char> byte = next.bytes == 0 ? std::nullopt : byte_of_character(next.value);
        if (!byte) {
            return std::nullopt;
        }
        bytes += *byte;
        token.remove_prefix(next.bytes);
    }
    return bytes;
}

/// The conventions that a vocabulary follows, as its tokens show them.
class TokenConventions {
public:
    explicit TokenConventions(std::span<const std::string> tokens) {
        const auto any = [&](const auto& test) { return std::any_of(tokens.begin(), tokens.end(), test); };
        byte_level_ = is_byte_level(tokens);
        marks_space_ = any([](const std::string& token) {
            return token == " " || names_space(token) || token.find(word_start_mark) != std::string::npos;
        });
        marks_ends_ = any([](const std::string& token) { return token.ends_with(word_end_mark); });
        marks_space_ = marks_space_ || marks_ends_ || byte_level_;
        marks_continuations_ = !marks_space_ && any(continues_a_word);
        marks_beginnings_ = !marks_space_ && !marks_continuations_ && any(begins_a_word);
    }

    /// Whether a convention other than SentencePiece's is plain to see.
    [[nodiscard]] bool marks_sub_words() const {
        return byte_level_ || marks_ends_ || marks_continuations_ || marks_beginnings_;
    }

    /// The bytes that a token spells, which need not be whole characters. A line break or a tab is a space, since a
    /// text is one line.
    [[nodiscard]] std::string bytes_of(const std::string& token) const {
        std::string bytes = is_special_token(token) ? special_bytes(token) : without_marks(token);
        std::replace_if(
            bytes.begin(), bytes.end(), [](char byte) { return byte >= '\t' && byte <= '\r'; }, ' ');
        return bytes;
    }

private:
    /// WordPiece's "##ing".
    static bool continues_a_word(const std::string& token) {
        return token.starts_with("##") && token.find_first_not_of('#') != std::string::npos;
    }

    /// subword-nmt's "walk@@".
    static bool begins_a_word(const std::string& token) { return token.size() > 2 && token.ends_with("@@"); }

    /// Maltese has the letter that stands for a space here, so that letter alone proves nothing.
    static bool is_byte_level(std::span<const std::string> tokens) {
        std::bitset<256> single_bytes;
        bool starts_words = false;
        for (const std::string& token : tokens) {
            const std::optional<std::string> bytes = bytes_of_characters(token);
            if (!bytes && !is_special_token(token) && token.find_first_not_of(" \t\n") != std::string::npos) {
                return false;
            }
            if (bytes && bytes->size() == 1) {
                single_bytes.set(static_cast<unsigned char>(bytes->front()));
            }
            starts_words = starts_words || (token.size() > 2 && token.starts_with(byte_level_space));
        }
        return starts_words || single_bytes.count() > 200;
    }

    static std::string special_bytes(const std::string& token) {
        if (const std::optional<char> byte = byte_of_token(token)) {
            return {*byte};
        }
        return std::string(names_space(token) ? " " : (names_unknown(token) ? unknown_mark : ""));
    }

    [[nodiscard]] std::string without_marks(const std::string& token) const {
        if (marks_continuations_) {
            const bool needs_space = !token.empty() && !is_unspaced(first_code_point(token).value);
            return continues_a_word(token) ? token.substr(2) : (needs_space ? " " : "") + token;
        }
        if (marks_beginnings_) {
            return begins_a_word(token) ? token.substr(0, token.size() - 2) : token + " ";
        }
        if (token == "|" && !marks_space_) {
            return " ";
        }
        const bool ends_word = token.ends_with(word_end_mark);
        std::string text = token.substr(0, token.size() - (ends_word ? word_end_mark.size() : 0));
        for (std::size_t mark = 0; (mark = text.find(word_start_mark, mark)) != std::string::npos;) {
            text.replace(mark, word_start_mark.size(), " ");
        }
        return (byte_level_ ? bytes_of_characters(text).value_or(text) : text) + (ends_word ? " " : "");
    }

    bool byte_level_ = false;
    bool marks_space_ = false;
    bool marks_ends_ = false;
    bool marks_continuations_ = false;
    bool marks_beginnings_ = false;
};

/// Puts one unknown mark in the place of each run of bytes that are not UTF-8.
inline std::string as_whole_characters(std::string bytes) {
    for (std::size_t done = 0;;) {
        const std::size_t invalid = find_invalid_utf8(std::string_view(bytes).substr(done));
        if (invalid == std::string_view::npos) {
            return bytes;
        }
        const std::size_t first = done + invalid;
        std::size_t end = first + 1;
        while (end < bytes.size() && first_code_point(std::string_view(bytes).substr(end)).bytes == 0) {
            ++end;
        }
        bytes.replace(first, end - first, unknown_mark);
        done = first;
    }
}

}  // namespace runeline::detail
