// Finds font files.
#pragma once

#include <filesystem>
#include <vector>

namespace runeline {

/// The TrueType and OpenType files under a folder, sorted; or the path itself if it is not a folder.
std::vector<std::filesystem::path> find_fonts(const std::filesystem::path& place);

}  // namespace runeline

#ifndef RUNELINE_COMPILED
#include "runeline/data/detail/font.ipp"
#endif
