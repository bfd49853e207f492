// Lists the files under a folder. Paths are kept as UTF-8 text, which takes a fifth of the memory.
#pragma once

#include <algorithm>
#include <vector>

#include "runeline/core/file.hpp"

namespace runeline::detail {

inline std::string ascii_lower_case(std::string text) {
    for (char& character : text) {
        character = character >= 'A' && character <= 'Z' ? static_cast<char>(character - 'A' + 'a') : character;
    }
    return text;
}

inline constexpr std::string_view decimal_digits = "0123456789";

inline bool is_digits(std::string_view text) {
    return !text.empty() && text.find_first_not_of(decimal_digits) == std::string_view::npos;
}

inline std::string_view file_name_of(std::string_view path) {
    return path.substr(path.find_last_of(std::filesystem::path::preferred_separator == '/' ? "/" : "/\\") + 1);
}

/// A path's folder with its final separator, or empty.
inline std::string_view folder_name_of(std::string_view path) {
    return path.substr(0, path.size() - file_name_of(path).size());
}

/// A path's extension, with its dot.
inline std::string_view extension_of(std::string_view path) {
    const std::string_view name = file_name_of(path);
    return name.substr((std::min)(name.rfind('.'), name.size()));
}

inline bool has_extension(std::string_view path, std::initializer_list<std::string_view> extensions) {
    return std::count(extensions.begin(), extensions.end(), ascii_lower_case(std::string(extension_of(path)))) == 1;
}

/// Whether it names an image, even in a format that cannot be decoded, so that such files are reported.
inline bool is_image_name(std::string_view path) {
    return has_extension(path, {".png", ".jpg", ".jpeg", ".jpe", ".jfif", ".tif", ".tiff", ".bmp", ".gif", ".pbm",
                                ".pgm", ".ppm", ".pnm", ".webp", ".jp2", ".jxl", ".heic", ".heif", ".avif"});
}

inline void append_files(const std::filesystem::path& folder, std::vector<std::filesystem::path>& ancestors,
                         std::vector<std::string>& files) {
    std::error_code error;
    const std::filesystem::path real = std::filesystem::canonical(folder, error);
    if (std::find(ancestors.begin(), ancestors.end(), real) != ancestors.end()) {
        return;
    }
    ancestors.push_back(real);
    for (std::filesystem::directory_iterator entry(folder, error), end; !error && entry != end;
         entry.increment(error)) {
        std::error_code broken_link;
        if (path_text(entry->path().filename()).starts_with('.')) {
            continue;
        }
        if (entry->is_directory(broken_link)) {
            append_files(entry->path(), ancestors, files);
        } else {
            files.push_back(path_text(entry->path()));
        }
    }
    if (error) {
        throw_file_error(path_text(folder), "cannot list the folder: ", error.message());
    }
    ancestors.pop_back();
}

/// Sorted, at any depth, through links but not round them, and without hidden files such as macOS's `._*`.
inline std::vector<std::string> files_under(const std::filesystem::path& folder) {
    std::vector<std::filesystem::path> ancestors;
    std::vector<std::string> files;
    append_files(folder, ancestors, files);
    std::sort(files.begin(), files.end());
    return files;
}

}  // namespace runeline::detail
