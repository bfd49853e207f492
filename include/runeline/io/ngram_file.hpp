// Reads and writes n-gram language models. Only gzip needs more than the standard library.
#pragma once

#include <filesystem>

#include "runeline/core/error.hpp"
#include "runeline/text/ngram_model.hpp"

namespace runeline {

/// Reads an ARPA file, a KenLM binary, or what `save_ngram_model` wrote. ARPA text may be gzipped or come from a pipe,
/// and is never held whole. A KenLM binary is mapped into memory, so do not write to it while the model is in use.
/// @throws FileError with the line and the cause.
NgramModel load_ngram_model(const std::filesystem::path& path);

/// Writes a model in the compact form that loads at once. The file is written whole or not at all.
/// @throws FileError, or InvalidInput for a KenLM binary whose vocabulary is too large to list its n-grams.
void save_ngram_model(const std::filesystem::path& path, const NgramModel& model);

}  // namespace runeline

#ifndef RUNELINE_COMPILED
#include "runeline/io/detail/ngram_file.ipp"
#endif
