// Joins a source of text and a renderer into a generator of labelled lines.
#pragma once

#include <filesystem>
#include <memory>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "runeline/data/detail/synthesis/captcha_renderer.hpp"
#include "runeline/data/detail/synthesis/line_renderer.hpp"
#include "runeline/data/detail/synthesis/photo_renderer.hpp"
#include "runeline/data/synthesis.hpp"
#include "runeline/text/detail/normal_form.hpp"
#include "runeline/text/detail/visible_text.hpp"
#include "runeline/text/error_rates.hpp"

namespace runeline {
namespace detail {

/// What these characters become in a label, each once.
inline std::set<char32_t> characters_in_labels(std::string_view characters) {
    constexpr char32_t joining_letter = U'\u0628';
    std::set<char32_t> all;
    for (const char32_t character : decode_utf8(characters)) {
        if (!is_invisible(character, joining_letter)) {
            const std::u32string parts =
                is_space(character) ? U" " : decode_utf8(composed(encode_utf8({&character, 1})));
            all.insert(parts.begin(), parts.end());
        }
    }
    return all;
}

template <class Renderer>
LineGenerator generator_of(const TextSource& text, std::span<const std::filesystem::path> fonts) {
    return [generate = text.generate, renderer = std::make_shared<Renderer>(fonts)](RandomKey key) {
        return first_that_works(key, [&](RandomKey attempt) {
            const std::string line = comparable_text(generate(attempt.child(0)));
            return LabelledLine{(*renderer)(line, attempt.child(1)), line};
        });
    };
}

}  // namespace detail

RUNELINE_API SyntheticLines synthesize(const TextSource& text, std::vector<std::filesystem::path> fonts,
                                       LineLook look) {
    const detail::FontSet available(fonts);
    SyntheticLines lines;
    for (const char32_t character : detail::characters_in_labels(text.characters)) {
        const bool drawn = character == U' ' || available.has(character);
        detail::append_utf8(drawn ? lines.characters : lines.undrawable, character);
    }
    lines.make_generator = [text, look, paths = std::move(fonts)] {
        if (look == LineLook::photo) {
            return detail::generator_of<detail::PhotoRenderer>(text, paths);
        }
        return look == LineLook::print ? detail::generator_of<detail::LineRenderer>(text, paths)
                                       : detail::generator_of<detail::CaptchaRenderer>(text, paths);
    };
    return lines;
}

}  // namespace runeline
