// Makes the sources of text for synthetic lines.
#pragma once

#include <algorithm>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "runeline/data/detail/synthesis/pattern_sampler.hpp"
#include "runeline/data/detail/synthesis/text_generator.hpp"
#include "runeline/data/text_source.hpp"

namespace runeline {
namespace detail {

inline std::string sorted_characters(std::u32string text) {
    std::sort(text.begin(), text.end());
    text.erase(std::unique(text.begin(), text.end()), text.end());
    return encode_utf8(text);
}

}  // namespace detail

RUNELINE_API TextSource text_from_corpus(std::span<const std::string> corpus, const TextOptions& options) {
    const auto generator = std::make_shared<const detail::TextGenerator>(corpus, options);
    return {[generator](RandomKey key) { return (*generator)(key); }, generator->characters()};
}

RUNELINE_API TextSource text_from_pattern(std::string_view pattern) {
    const auto sampler = std::make_shared<const detail::PatternSampler>(pattern);
    return {[sampler](RandomKey key) { return (*sampler)(key); }, sampler->characters()};
}

RUNELINE_API TextSource text_from_alphabet(const Alphabet& alphabet, Index shortest, Index longest) {
    require(shortest >= 1 && shortest <= longest && longest <= 1000, "a line has from 1 to 1000 symbols, got ",
            shortest, " to ", longest);
    auto symbols = std::make_shared<std::vector<std::string>>();
    std::string all;
    for (Label label = 0; label < alphabet.classes(); ++label) {
        symbols->insert(symbols->end(), alphabet.text(label).empty() ? 0 : 1, alphabet.text(label));
        all += alphabet.text(label);
    }
    require(!all.empty(), "the alphabet has no symbol");
    const auto generate = [symbols, shortest, longest](RandomKey key) {
        Random random(key);
        std::string text;
        for (Index count = random.integer(shortest, longest); count > 0; --count) {
            text += random.pick(*symbols);
        }
        return text;
    };
    return {generate, detail::sorted_characters(decode_utf8(all))};
}

}  // namespace runeline
