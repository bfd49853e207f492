// File paths as UTF-8 text, and the file that a path leads to.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <system_error>

namespace runeline {

/// `path` as UTF-8 on every system, for messages and JSON.
inline std::string path_text(const std::filesystem::path& path) {
    const std::u8string text = path.u8string();
    return {text.begin(), text.end()};
}

/// The path that the UTF-8 `text` names, on every system.
inline std::filesystem::path path_of_text(std::string_view text) {
    return std::u8string(text.begin(), text.end());
}

/// The absolute path of the file that writing to `path` would make or change, through any symbolic links.
inline std::filesystem::path written_path(std::filesystem::path path) {
    constexpr int most_links = 40;
    std::error_code error;
    for (int link = 0; link < most_links && std::filesystem::is_symlink(path, error); ++link) {
        path = path.parent_path() / std::filesystem::read_symlink(path, error);
    }
    const std::filesystem::path folder =
        std::filesystem::canonical(std::filesystem::absolute(path, error).parent_path(), error);
    return error ? path : folder / path.filename();
}

}  // namespace runeline
