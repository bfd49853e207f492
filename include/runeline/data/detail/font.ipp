// Lists the font files under a folder.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "runeline/data/detail/sets/folder.hpp"
#include "runeline/data/font.hpp"

namespace runeline {

RUNELINE_API std::vector<std::filesystem::path> find_fonts(const std::filesystem::path& place) {
    std::error_code ignored;
    if (!std::filesystem::is_directory(place, ignored)) {
        return {place};
    }
    std::vector<std::filesystem::path> fonts;
    for (const std::string& file : detail::files_under(place)) {
        if (detail::has_extension(file, {".ttf", ".otf", ".ttc"})) {
            fonts.push_back(path_of_text(file));
        }
    }
    return fonts;
}

}  // namespace runeline
