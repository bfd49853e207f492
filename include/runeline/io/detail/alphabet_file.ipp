// Reads an alphabet from a text file or a list.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "runeline/io/alphabet_file.hpp"
#include "runeline/io/detail/alphabet/text_forms.hpp"

namespace runeline {

RUNELINE_API Alphabet alphabet_for(std::vector<std::string> symbols, Index class_count, std::optional<Label> blank) {
    return detail::alphabet_of_list(std::move(symbols), class_count, blank);
}

RUNELINE_API Alphabet read_alphabet(const std::filesystem::path& path, Index class_count, std::optional<Label> blank,
                                    const TextEncoding& encoding) {
    const std::string name = path_text(path);
    const std::string bytes = read_file(path, detail::max_alphabet_bytes);
    const bool is_binary = detail::looks_like_sentencepiece(bytes);
    const std::string text = is_binary ? "" : decode_text(bytes, name, encoding);
    return with_file_name(name, [&] {
        require(!is_binary && !detail::looks_like_json(text) && !detail::looks_like_yaml(text),
                "this is JSON, YAML or a SentencePiece model; read it with read_any_alphabet from "
                "runeline/io/json_alphabet.hpp");
        return detail::parse_alphabet(text, class_count, blank);
    });
}

}  // namespace runeline
