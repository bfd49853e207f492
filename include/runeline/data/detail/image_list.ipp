// Lists a folder's images in the order that a person would count them.
#pragma once

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "runeline/data/detail/sets/folder.hpp"
#include "runeline/data/image_list.hpp"

namespace runeline {
namespace detail {

/// The name with each number padded by zeros to one width.
inline std::string counting_key(std::string_view name) {
    constexpr std::size_t width = 20;
    std::string key;
    while (!name.empty()) {
        const std::size_t digits = (std::min)(name.find_first_not_of("0123456789"), name.size());
        const std::size_t length = (std::max)(digits, std::size_t{1});
        key.append(digits > 0 && digits < width ? width - digits : 0, '0').append(name.substr(0, length));
        name.remove_prefix(length);
    }
    return key;
}

}  // namespace detail

RUNELINE_API std::vector<std::string> list_images(const std::filesystem::path& folder) {
    std::vector<std::pair<std::string, std::string>> keyed;
    for (const std::string& path : detail::files_under(folder)) {
        if (detail::is_image_name(path)) {
            keyed.emplace_back(detail::counting_key(path), path);
        }
    }
    if (keyed.empty()) {
        throw_file_error(path_text(folder), "this is a folder, and it holds no image");
    }
    std::sort(keyed.begin(), keyed.end());
    std::vector<std::string> paths(keyed.size());
    std::transform(keyed.begin(), keyed.end(), paths.begin(), [](auto& entry) { return std::move(entry.second); });
    return paths;
}

}  // namespace runeline
