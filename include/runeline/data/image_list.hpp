// The image files of a folder.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace runeline {

/// The paths of the images in a folder and those below it, by their extensions and without hidden files. They are
/// sorted with numbers by their value, so that page2 comes before page10.
/// @throws FileError if a folder cannot be listed, or there is no image.
std::vector<std::string> list_images(const std::filesystem::path& folder);

}  // namespace runeline

#ifndef RUNELINE_COMPILED
#include "runeline/data/detail/image_list.ipp"
#endif
