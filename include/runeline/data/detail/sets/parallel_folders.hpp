// Folders that mirror each other, such as images/train and labels/train.
#pragma once

#include <map>
#include <set>

#include "runeline/data/detail/sets/folder.hpp"

namespace runeline::detail {

/// Two folders are parallel if their paths are the same once each has lost at most one part.
class ParallelFolders {
public:
    /// Each ends in a separator. It refers to their text.
    explicit ParallelFolders(const std::set<std::string_view>& folders) {
        for (const std::string_view folder : folders) {
            for (std::string& key : keys_of(folder)) {
                folders_.emplace(std::move(key), folder);
            }
        }
    }

    [[nodiscard]] std::set<std::string_view> of(std::string_view folder) const {
        std::set<std::string_view> found;
        for (const std::string& key : keys_of(folder)) {
            for (auto [entry, end] = folders_.equal_range(key); entry != end; ++entry) {
                found.insert(entry->second);
            }
        }
        return found;
    }

private:
    static std::vector<std::string> keys_of(std::string_view folder) {
        std::vector<std::string> keys{std::string(folder)};
        for (std::string_view through = folder; !through.empty();) {
            const std::string_view before = folder_name_of(through.substr(0, through.size() - 1));
            keys.push_back(std::string(before).append(folder.substr(through.size())));
            through = before;
        }
        return keys;
    }

    std::multimap<std::string, std::string_view> folders_;
};

/// The files under those folders beside this one whose names say that they hold labels.
inline std::vector<std::string> files_of_label_folders_beside(const std::filesystem::path& folder) {
    const std::set<std::string> names{"labels",      "label",          "gt",  "ground_truth", "groundtruth",
                                      "annotations", "transcriptions", "txt", "text",         "texts"};
    std::vector<std::string> files;
    std::error_code error;
    for (std::filesystem::directory_iterator entry(folder.parent_path(), error), end; !error && entry != end;
         entry.increment(error)) {
        if (std::error_code ignored;
            names.contains(ascii_lower_case(path_text(entry->path().filename()))) && entry->is_directory(ignored)) {
            const std::vector<std::string> found = files_under(entry->path());
            files.insert(files.end(), found.begin(), found.end());
        }
    }
    return files;
}

}  // namespace runeline::detail
