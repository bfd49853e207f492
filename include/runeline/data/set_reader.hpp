// Reads a labelled set in any of its forms, which it tells by their content.
#pragma once

#include <filesystem>

#include "runeline/data/labelled_set.hpp"
#include "runeline/io/text_file.hpp"

namespace runeline {

/// Reads a folder, a list or an LMDB database; docs/formats.md has the forms. No image is opened. A row or a label file
/// that cannot be used goes into the set's `problems()`.
/// @throws FileError if the set cannot be read, or holds no labelled image.
LabelledSet read_labelled_set(const std::filesystem::path& path, const TextEncoding& encoding = {});

}  // namespace runeline

#ifndef RUNELINE_COMPILED
#include "runeline/data/detail/set_reader.ipp"
#endif
