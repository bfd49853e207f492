// Sets with a label file for each image, beside it or in a parallel folder.
#pragma once

#include <map>

#include "runeline/data/detail/sets/parallel_folders.hpp"
#include "runeline/data/labelled_set.hpp"
#include "runeline/io/text_file.hpp"

namespace runeline::detail {

/// Reads a label file of one line. Blank lines are dropped.
inline std::string read_sidecar(const std::string& path, const TextEncoding& encoding) {
    std::string label;
    std::size_t number = 0;
    for (const std::string& line : read_lines(path_of_text(path), encoding, std::size_t{1} << 20U)) {
        ++number;
        if (trimmed(line).empty()) {
            continue;
        }
        if (!label.empty()) {
            throw_file_error(message(path, ":", number), "a label is one line, and this is a second");
        }
        label = line;
    }
    return label;
}

/// Whether a label is like "0 0.5 0.5 0.2 0.1", the class and box that YOLO keeps in its label files.
inline bool is_box_row(std::string_view label) {
    const std::vector<std::string_view> words = split_words(label);
    const auto is_fraction = [](std::string_view word) {
        return (word.starts_with("0.") || word.starts_with("1.")) && is_digits(word.substr(2));
    };
    return words.size() >= 5 && is_digits(words[0]) && std::all_of(words.begin() + 1, words.end(), is_fraction);
}

/// The label files among a folder's files.
class Sidecars {
public:
    /// It refers to `files` and `images`.
    Sidecars(const std::vector<std::string>& files, std::string_view suffix, const std::vector<std::string>& images)
        : suffix_(suffix), images_(images) {
        for (const std::string& file : files) {
            if (ascii_lower_case(file).ends_with(suffix)) {
                entries_[std::string_view(file).substr(0, file.size() - suffix.size())] = {&file};
            }
        }
    }

    [[nodiscard]] bool empty() const { return entries_.empty(); }

    /// Lets the images that have no label beside them find one in a parallel folder that holds no images.
    /// @throws FileError if two such folders have labels for the same images.
    void look_in_parallel_folders() {
        std::set<std::string_view> folders;
        for (const auto& [stem, entry] : entries_) {
            folders.insert(folder_name_of(stem));
        }
        std::map<std::string_view, std::vector<std::string_view>> unlabelled;
        for (const std::string& image : images_) {
            folders.erase(folder_name_of(image));
            if (!has_label(image)) {
                unlabelled[folder_name_of(image)].push_back(file_name_of(image));
            }
        }
        const ParallelFolders parallel(folders);
        for (const auto& [folder, names] : unlabelled) {
            for (const std::string_view other : parallel.of(folder)) {
                pair_if_labelled(folder, names, other);
            }
        }
    }

    [[nodiscard]] Index count_labelled() const {
        return std::count_if(images_.begin(), images_.end(),
                             [&](const std::string& image) { return entries_.count(label_stem_of(image)) == 1; });
    }

    /// @throws FileError if a label would serve images of two folders.
    LabelledSet read(const TextEncoding& encoding) {
        LabelledSet set(message("images with their labels in ", suffix_, " files",
                                label_folders_.empty() ? "" : " of a parallel folder"));
        for (const std::string& image : images_) {
            const std::string stem = label_stem_of(image);
            if (const auto found = entries_.find(stem); found != entries_.end()) {
                claim(found->second, image);
                add(image, *found->second.file, encoding, set);
            } else {
                set.add_problem(message(image, ": it has no label; write one in ",
                                        stem.starts_with(folder_name_of(image)) ? file_name_of(stem) : stem, suffix_));
            }
        }
        for (const auto& [stem, entry] : entries_) {
            if (entry.image == nullptr) {
                set.add_problem(message(*entry.file, ": this label has no image beside it"));
            }
        }
        return set;
    }

private:
    struct Entry {
        const std::string* file = nullptr;
        const std::string* image = nullptr;
    };

    /// For `x.bin.png`, the first of `x.bin.png`, `x.bin` and `x` that has a label, or else the last. Only the endings
    /// of OCRopus's processed copies are taken off, so that `page.v2.png` never gets the label of `page.png`.
    [[nodiscard]] std::string_view stem_of(std::string_view image) const {
        while (entries_.count(image) == 0 &&
               (is_image_name(image) || has_extension(image, {".bin", ".nrm", ".raw", ".dew"}))) {
            image.remove_suffix(extension_of(image).size());
        }
        return image;
    }

    [[nodiscard]] bool has_label(std::string_view image) const { return entries_.count(stem_of(image)) == 1; }

    [[nodiscard]] std::string label_stem_of(std::string_view image) const {
        const auto other = label_folders_.find(folder_name_of(image));
        return other == label_folders_.end() || has_label(image)
                   ? std::string(stem_of(image))
                   : std::string(stem_of(std::string(other->second).append(file_name_of(image))));
    }

    void pair_if_labelled(std::string_view folder, const std::vector<std::string_view>& names, std::string_view other) {
        const auto is_labelled = [&](std::string_view name) { return has_label(std::string(other).append(name)); };
        if (std::any_of(names.begin(), names.end(), is_labelled) && !label_folders_.emplace(folder, other).second) {
            throw_file_error(std::string(folder), "both ", label_folders_.at(folder), " and ", other,
                             " have a text for its images; move away the one that holds no labels");
        }
    }

    static void claim(Entry& entry, const std::string& image) {
        if (entry.image != nullptr && folder_name_of(*entry.image) != folder_name_of(image)) {
            throw_file_error(*entry.file, "it could be the label of ", *entry.image, " or of ", image,
                             "; give each folder of images its own folder of labels");
        }
        entry.image = &image;
    }

    static void add(const std::string& image, const std::string& file, const TextEncoding& encoding, LabelledSet& set) {
        try {
            const std::string label = read_sidecar(file, encoding);
            if (is_box_row(label)) {
                throw_file_error(file, "it holds a class and a box, as for a detector, and not the text of a line");
            }
            set.add(image, label);
        } catch (const FileError& error) {
            set.add_problem(error.what());
        }
    }

    std::string_view suffix_;
    const std::vector<std::string>& images_;
    /// The entries, by the label's path without the suffix.
    std::map<std::string_view, Entry> entries_;
    /// The folders of labels, by the folder of images that each serves.
    std::map<std::string_view, std::string_view> label_folders_;
};

}  // namespace runeline::detail
