// Finds the images that a list names.
#pragma once

#include "runeline/io/image_file.hpp"
#include "runeline/text/detail/normal_form.hpp"

namespace runeline::detail {

inline std::filesystem::path entry_on_disk(const std::filesystem::path& folder, const std::string& name) {
    std::error_code ignored;
    for (const std::string& spelling : {name, composed(name), decomposed(name)}) {
        if (std::filesystem::exists(folder / path_of_text(spelling), ignored)) {
            return folder / path_of_text(spelling);
        }
    }
    return folder / path_of_text(name);
}

/// A list and a file system may spell an accent in different ways, and so may the parts of one path.
inline std::filesystem::path as_on_disk(const std::string& name) {
    std::error_code ignored;
    if (std::filesystem::exists(path_of_text(name), ignored) || find_invalid_utf8(name) != std::string::npos) {
        return path_of_text(name);
    }
    std::filesystem::path found;
    for (const std::filesystem::path& part : path_of_text(name)) {
        found = entry_on_disk(found, path_text(part));
    }
    return found;
}

inline Image read_listed_image(const std::string& name) {
    return read_image(as_on_disk(name));
}

/// The list's own folder, unless its first images are in exactly one of the folders there.
class ImageFolder {
public:
    ImageFolder(const std::filesystem::path& list, const std::vector<std::string>& first_images)
        : folder_(list.parent_path()) {
        if (holds_any(folder_, first_images)) {
            return;
        }
        std::vector<std::filesystem::path> found;
        std::error_code error;
        for (std::filesystem::directory_iterator entry(folder_.empty() ? "." : folder_, error), end;
             !error && entry != end; entry.increment(error)) {
            if (std::error_code ignored; entry->is_directory(ignored) && holds_any(entry->path(), first_images)) {
                found.push_back(folder_ / entry->path().filename());
            }
        }
        folder_ = found.size() == 1 ? found[0] : folder_;
    }

    [[nodiscard]] std::string path_of(const std::string& image) const { return path_in(folder_, image); }

private:
    static std::string path_in(const std::filesystem::path& folder, std::string image) {
        std::replace(image.begin(), image.end(), '\\', '/');
        return path_text(folder / path_of_text(image.starts_with("./") ? image.substr(2) : image));
    }

    static bool holds_any(const std::filesystem::path& folder, const std::vector<std::string>& images) {
        return std::any_of(images.begin(), images.end(), [&](const std::string& image) {
            std::error_code ignored;
            return std::filesystem::is_regular_file(as_on_disk(path_in(folder, image)), ignored);
        });
    }

    std::filesystem::path folder_;
};

}  // namespace runeline::detail
