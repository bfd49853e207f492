// The fonts that a renderer chooses from.
#pragma once

#include <functional>

#include "runeline/data/detail/synthesis/font.hpp"
#include "runeline/text/utf8.hpp"

namespace runeline::detail {

/// The fonts that a renderer chooses from. Use it from one thread at a time.
class FontSet {
public:
    /// Symbol fonts, whose letters are not letters, are passed over.
    /// @throws FileError if a font cannot be read, InvalidInput if none is left.
    explicit FontSet(std::span<const std::filesystem::path> paths) {
        for (const std::filesystem::path& path : paths) {
            if (auto font = std::make_unique<Font>(path); !font->is_symbolic()) {
                fonts_.push_back(std::move(font));
            }
        }
        require(!fonts_.empty(), "there is no text font to draw with");
    }

    [[nodiscard]] bool has(char32_t character) const {
        return std::any_of(fonts_.begin(), fonts_.end(), [&](const auto& font) { return font->has(character); });
    }

    /// Picks a font that has all of the characters.
    /// @throws InvalidInput if there is none, or the text is empty or longer than 1,000 characters.
    Font& pick(const std::u32string& text, Random& random, bool prefers_monospaced = false) const {
        require(!text.empty() && text.size() <= 1000, "a line has from 1 to 1000 characters, got ", text.size());
        std::vector<Font*> able;
        for (const auto& font : fonts_) {
            if (std::all_of(text.begin(), text.end(), [&](char32_t character) { return font->has(character); })) {
                able.push_back(font.get());
            }
        }
        for (const char32_t character : able.empty() ? text : std::u32string()) {
            require(has(character), "no font has ", describe_code_point(character), "; add one that does");
        }
        require(!able.empty(), "no one font has all of \"", encode_utf8(text), "\"; add one that does");
        const auto is_monospaced = [](const Font* font) { return font->is_monospaced(); };
        if (prefers_monospaced && std::any_of(able.begin(), able.end(), is_monospaced)) {
            std::erase_if(able, std::not_fn(is_monospaced));
        }
        return *random.pick(able);
    }

private:
    std::vector<std::unique_ptr<Font>> fonts_;
};

}  // namespace runeline::detail
