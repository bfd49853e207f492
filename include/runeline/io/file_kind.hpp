// Tells what a file holds without loading it.
#pragma once

#include <filesystem>
#include <string>

#include "runeline/core/file.hpp"

namespace runeline {

/// The kinds of file that `identify_file` knows. Later releases may add some.
enum class FileKind {
    /// None of the others.
    unknown,
    /// A Runeline model file, for `ModelFile`.
    model,
    /// A training's state, for `Checkpoint`.
    checkpoint,
    /// Any other safetensors file, for `load_weights`.
    safetensors,
    /// A graph, for `OnnxFile`.
    onnx,
    /// An array, for `read_npy`.
    npy,
    /// A language model in Runeline's compact form, for `load_ngram_model`.
    compact_ngrams,
    /// An SVG document that `to_svg` drew.
    plot
};

/// What `identify_file` finds.
struct FileIdentity {
    FileKind kind = FileKind::unknown;
    /// Whether the file bears the mark of Runeline's own writer. An array that NumPy saved does not.
    bool written_by_runeline = false;
};

namespace detail {

FileIdentity identify(const ByteSource& source);

}  // namespace detail

/// Tells a file's kind by its first bytes, so the rest may still be damaged. One of no known content whose name ends
/// in ".onnx" counts as ONNX. A pipe is used up.
/// @throws FileError if the file cannot be read.
inline FileIdentity identify_file(const std::filesystem::path& path) {
    return detail::identify(detail::ByteSource(path));
}

}  // namespace runeline

#ifndef RUNELINE_COMPILED
#include "runeline/io/detail/file_kind.ipp"
#endif
