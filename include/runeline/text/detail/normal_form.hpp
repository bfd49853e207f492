// Unicode's canonical forms, through utf8proc. A program built without it takes text as it is written.
#pragma once

#ifdef RUNELINE_WITH_UTF8PROC
#include <utf8proc.h>
#endif

#include <algorithm>
#include <cstdlib>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "runeline/text/utf8.hpp"

namespace runeline::detail {

enum class NormalForm { composed, decomposed };

inline bool is_ascii(std::string_view text) {
    return std::all_of(text.begin(), text.end(), [](char byte) { return static_cast<unsigned char>(byte) < 0x80; });
}

/// `text` in a canonical form.
/// @throws InvalidInput if `text` is not UTF-8.
inline std::string normalised(std::string_view text, [[maybe_unused]] NormalForm form) {
    if (is_ascii(text)) {
        return std::string(text);
    }
    const std::size_t invalid = find_invalid_utf8(text);
    require(invalid == std::string_view::npos, "byte ", invalid + 1, " of the text is not UTF-8");
#ifdef RUNELINE_WITH_UTF8PROC
    const int options = UTF8PROC_STABLE | (form == NormalForm::composed ? UTF8PROC_COMPOSE : UTF8PROC_DECOMPOSE);
    utf8proc_uint8_t* result = nullptr;
    const utf8proc_ssize_t length =
        utf8proc_map(reinterpret_cast<const utf8proc_uint8_t*>(text.data()), static_cast<utf8proc_ssize_t>(text.size()),
                     &result, static_cast<utf8proc_option_t>(options));
    const std::unique_ptr<void, void (*)(void*)> owner(result, std::free);
    require(length >= 0, "cannot normalise the text: ", utf8proc_errmsg(length));
    return {reinterpret_cast<const char*>(result), static_cast<std::size_t>(length)};
#else
    return std::string(text);
#endif
}

/// NFC, in which an accent typed as a separate mark and the composed letter are the same bytes.
inline std::string composed(std::string_view text) {
    return normalised(text, NormalForm::composed);
}

/// NFD, in which every accent is a mark of its own.
inline std::string decomposed(std::string_view text) {
    return normalised(text, NormalForm::decomposed);
}

/// Whether the character may join the one before it: a mark, or a Hangul vowel or final consonant.
inline bool is_combining([[maybe_unused]] char32_t character) {
#ifdef RUNELINE_WITH_UTF8PROC
    const utf8proc_category_t category = utf8proc_category(static_cast<utf8proc_int32_t>(character));
    return category == UTF8PROC_CATEGORY_MN || category == UTF8PROC_CATEGORY_MC ||
           (character >= 0x1161 && character <= 0x11C2);
#else
    return false;
#endif
}

inline std::u32string normalised(std::u32string_view text, NormalForm form) {
    return decode_utf8(normalised(encode_utf8(text), form));
}

/// The same letter, spelt with characters for which `has` is true: itself, or a letter and separate marks.
template <class Has>
std::optional<std::u32string> equivalent_in(char32_t character, const Has& has) {
    const std::u32string whole{character};
    if (has(character)) {
        return whole;
    }
    const std::u32string parts = normalised(whole, NormalForm::decomposed);
    for (std::size_t mark = parts.size(); mark-- > 1;) {
        const std::u32string rest = normalised(std::u32string(parts).erase(mark, 1), NormalForm::composed);
        if (has(parts[mark]) && rest.size() == 1 && normalised(rest + parts[mark], NormalForm::composed) == whole) {
            if (const std::optional<std::u32string> start = equivalent_in(rest[0], has)) {
                return *start + parts[mark];
            }
        }
    }
    return std::nullopt;
}

}  // namespace runeline::detail
