// Tells the form of a labelled set by its content, and picks its reader.
#pragma once

#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <iterator>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "runeline/data/detail/sets/label_list.hpp"
#include "runeline/data/detail/sets/lmdb.hpp"
#include "runeline/data/detail/sets/named_images.hpp"
#include "runeline/data/detail/sets/sidecars.hpp"
#include "runeline/text/number.hpp"

namespace runeline::detail {

/// A record's key, such as "image-000000001".
inline std::string lmdb_key(const char* kind, Index number) {
    const std::string digits = message(number);
    return message(kind, "-", std::string(9 - std::min<std::size_t>(digits.size(), 9), '0'), digits);
}

inline LabelledSet read_lmdb_set(const std::filesystem::path& file, const TextEncoding& encoding) {
    const auto database = std::make_shared<const Lmdb>(file);
    const Index count = parse_integer(trimmed(database->find("num-samples").value_or(""))).value_or(-1);
    if (count < 0 || to_size(count) > database->entries()) {
        throw_file_error(database->name(), "its \"num-samples\" is missing, or more than its ", database->entries(),
                         " entries");
    }
    const std::string prefix = database->name() + ":";
    LabelledSet set("an LMDB database", prefix, [database, prefix](const std::string& name) {
        const std::optional<std::string> bytes = database->find(name.substr(prefix.size()));
        if (!bytes) {
            throw_file_error(name, "the database has no such image");
        }
        return decode_image(std::as_bytes(std::span(*bytes)), name);
    });
    for (Index number = 1; number <= count; ++number) {
        const std::string key = lmdb_key("label", number);
        try {
            with_file_name(prefix + key, [&] {
                const std::optional<std::string> label = database->find(key);
                require(label.has_value(), "the database has no such label");
                set.add(lmdb_key("image", number), decode_text(*label, prefix + key, encoding));
            });
        } catch (const FileError& error) {
            set.add_problem(error.what());
        }
    }
    return set;
}

/// A file's first bytes. Empty for what is no regular file, since looking into a pipe would use it up.
inline std::string start_of_file(const std::filesystem::path& path) {
    if (std::error_code ignored; !std::filesystem::is_regular_file(path, ignored)) {
        return {};
    }
    const ByteSource source(path);
    return source.read_text(0, static_cast<std::size_t>(std::min<std::uint64_t>(source.size(), 8192)));
}

/// Whatever its encoding, a list shows image names in its ASCII bytes.
inline bool looks_like_list(const std::string& file) {
    if (!has_extension(file,
                       {"", ".txt", ".tsv", ".csv", ".psv", ".tab", ".jsonl", ".ndjson", ".json", ".lst", ".list"})) {
        return false;
    }
    std::string start = start_of_file(path_of_text(file));
    std::erase_if(start, [](char byte) { return byte == 0 || static_cast<unsigned char>(byte) >= 0x80; });
    return ListForm::of(first_rows(start)).has_value();
}

/// A table beside the images most likely holds their labels, so their names must not be taken for those.
inline void check_no_table(const std::vector<std::string>& files) {
    for (const std::string& file : files) {
        if (has_extension(file, {".xlsx", ".xls", ".ods"})) {
            throw_file_error(file, "a workbook cannot be read; save it as CSV, or move it away if it holds no labels");
        }
        if (has_extension(file, {".csv", ".tsv"})) {
            throw_file_error(file, "its rows name no image files, such as 001.png; move it away if it holds no labels");
        }
    }
}

/// Reads labels from folders beside the images'. None if no image has a label file and no .gt.txt file exists.
inline std::optional<LabelledSet> read_with_parallel_labels(const std::vector<std::string>& files,
                                                            const std::vector<std::string>& images,
                                                            const TextEncoding& encoding) {
    Sidecars marked(files, ".gt.txt", images);
    marked.look_in_parallel_folders();
    if (!marked.empty()) {
        return marked.read(encoding);
    }
    Sidecars plain(files, ".txt", images);
    plain.look_in_parallel_folders();
    return plain.count_labelled() > 0 ? std::optional(plain.read(encoding)) : std::nullopt;
}

/// Reads a folder such as set/images, whose labels are in set/labels.
inline std::optional<LabelledSet> read_with_labels_outside(const std::filesystem::path& folder,
                                                           const TextEncoding& encoding) {
    std::error_code ignored;
    const std::filesystem::path whole = (std::filesystem::absolute(folder, ignored) / "").lexically_normal();
    const std::vector<std::string> files = files_of_label_folders_beside(whole.parent_path());
    std::vector<std::string> images = files.empty() ? files : files_under(whole.parent_path());
    std::erase_if(images, std::not_fn(is_image_name));
    std::optional<LabelledSet> set = read_with_parallel_labels(files, images, encoding);
    return set && set->size() > 0 ? std::move(set) : std::nullopt;
}

inline LabelledSet read_folder_set(const std::filesystem::path& folder, const TextEncoding& encoding) {
    std::vector<std::string> others = files_under(folder);
    const auto first_image = std::stable_partition(others.begin(), others.end(), std::not_fn(is_image_name));
    const std::vector<std::string> images(std::make_move_iterator(first_image), std::make_move_iterator(others.end()));
    others.erase(first_image, others.end());
    if (Sidecars marked(others, ".gt.txt", images); marked.count_labelled() > 0) {
        return marked.read(encoding);
    }
    if (Sidecars plain(others, ".txt", images); 2 * plain.count_labelled() > count_of(images)) {
        return plain.read(encoding);
    }
    std::vector<std::string> lists;
    std::copy_if(others.begin(), others.end(), std::back_inserter(lists), looks_like_list);
    if (lists.size() > 1) {
        throw_file_error(path_text(folder), "it holds several lists, such as ", lists[0], " and ", lists[1],
                         "; name one of them");
    }
    if (lists.size() == 1) {
        return read_label_list(path_of_text(lists[0]), encoding);
    }
    if (std::optional<LabelledSet> set = read_with_parallel_labels(others, images, encoding)) {
        return std::move(*set);
    }
    check_no_table(others);
    if (std::optional<LabelledSet> set = read_with_labels_outside(folder, encoding)) {
        return std::move(*set);
    }
    return read_named_images(path_text(folder), images);
}

inline LabelledSet read_any_set(const std::filesystem::path& path, const TextEncoding& encoding) {
    if (std::error_code ignored; std::filesystem::is_directory(path, ignored)) {
        return std::filesystem::exists(path / "data.mdb", ignored) ? read_lmdb_set(path / "data.mdb", encoding)
                                                                   : read_folder_set(path, encoding);
    }
    if (is_image_name(path_text(path))) {
        throw_file_error(path_text(path), "this is one image; a labelled set is a folder, a list or an LMDB database");
    }
    const std::string start = start_of_file(path);
    if (start.starts_with("PK\x03\x04")) {
        throw_file_error(path_text(path), "this is a zip archive or a workbook; unpack it, or save it as CSV");
    }
    return Lmdb::is_one(start) ? read_lmdb_set(path, encoding) : read_label_list(path, encoding);
}

}  // namespace runeline::detail
