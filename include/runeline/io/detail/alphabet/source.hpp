// An alphabet file that is read once and fitted many times.
#pragma once

#include <optional>
#include <string>

#include "runeline/io/detail/alphabet/json_forms.hpp"
#include "runeline/io/detail/alphabet/sentencepiece_model.hpp"
#include "runeline/io/detail/alphabet/yaml.hpp"

namespace runeline::detail {

/// The contents of any file that `read_any_alphabet` takes, before the number of classes and the blank are known.
class AlphabetSource {
public:
    /// @throws FileError
    AlphabetSource(const std::filesystem::path& path, const TextEncoding& encoding) : path_(path) {
        const std::string name = path_text(path);
        const std::string bytes = read_file(path, max_alphabet_bytes);
        with_file_name(name, [&] {
            if (looks_like_sentencepiece(bytes)) {
                pieces_ = pieces_of_model(ByteSource(std::as_bytes(std::span(bytes)), name));
                return;
            }
            text_ = decode_text(bytes, name, encoding);
            if (looks_like_json(text_) || path.extension() == ".json") {
                json_ = parse_json(text_, "it");
            } else if (looks_like_yaml(text_)) {
                yaml_ = parse_yaml(text_);
            }
        });
    }

    /// The alphabet for scores of `class_count` classes.
    /// @throws FileError if the file's symbols do not fit them, or that blank.
    [[nodiscard]] Alphabet fit(Index class_count, std::optional<Label> blank) const {
        return with_file_name(path_text(path_), [&] {
            if (pieces_) {
                return alphabet_of_pieces(*pieces_, class_count, blank);
            }
            if (json_) {
                return alphabet_of_json(*json_, path_, class_count, blank);
            }
            return yaml_ ? alphabet_of_yaml(*yaml_, class_count, blank) : parse_alphabet(text_, class_count, blank);
        });
    }

private:
    std::filesystem::path path_;
    std::string text_;
    std::optional<Symbols> pieces_;
    std::optional<Json> json_;
    std::optional<Json> yaml_;
};

}  // namespace runeline::detail
