// Reads alphabets in any form, those that lie beside public models included.
#pragma once

#include <filesystem>
#include <optional>

#include "runeline/io/alphabet_file.hpp"

namespace runeline {

/// Reads an alphabet in any form: the text files of `read_alphabet`, a JSON list of symbols, vocab.json with the
/// added_tokens.json beside it, tokenizer.json, a SentencePiece model, the settings of PaddleOCR, NeMo and pyctcdecode,
/// and CRNN_Tensorflow's two maps. The form is told by the content.
/// @throws FileError
Alphabet read_any_alphabet(const std::filesystem::path& path, Index class_count = classes_as_listed,
                           std::optional<Label> blank = {}, const TextEncoding& encoding = {});

/// Reads such a file once, for fitting when the classes are known. The result throws `FileError`.
/// @throws FileError
AlphabetFitter alphabet_fitter(const std::filesystem::path& path, const TextEncoding& encoding = {});

}  // namespace runeline

#ifndef RUNELINE_COMPILED
#include "runeline/io/detail/json_alphabet.ipp"
#endif
