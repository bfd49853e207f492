// Reads an alphabet in whichever form its content shows.
#pragma once

#include "runeline/io/detail/alphabet/source.hpp"
#include "runeline/io/json_alphabet.hpp"

namespace runeline {

RUNELINE_API Alphabet read_any_alphabet(const std::filesystem::path& path, Index class_count,
                                        std::optional<Label> blank, const TextEncoding& encoding) {
    return detail::AlphabetSource(path, encoding).fit(class_count, blank);
}

RUNELINE_API AlphabetFitter alphabet_fitter(const std::filesystem::path& path, const TextEncoding& encoding) {
    return [source = std::make_shared<detail::AlphabetSource>(path, encoding)](
               Index class_count, std::optional<Label> blank) { return source->fit(class_count, blank); };
}

}  // namespace runeline
