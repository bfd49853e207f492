// Sets whose images are named by their labels, and names that only number their files.
#pragma once

#include <cmath>
#include <map>
#include <set>

#include "runeline/data/detail/sets/folder.hpp"
#include "runeline/data/labelled_set.hpp"
#include "runeline/text/number.hpp"

namespace runeline::detail {

inline std::string_view stem_of_name(std::string_view image) {
    const std::string_view name = file_name_of(image);
    return name.substr(0, name.size() - extension_of(name).size());
}

/// "8y6b3" for "8y6b3.png" and for "8y6b3_17.png".
inline std::string_view label_in_name(std::string_view image) {
    const std::string_view stem = stem_of_name(image);
    const std::size_t mark = stem.find_last_not_of(decimal_digits);
    return mark != std::string_view::npos && mark > 0 && mark + 1 < stem.size() && stem[mark] == '_'
               ? stem.substr(0, mark)
               : stem;
}

/// Whether a name is a machine's: "IMG_2041", "frame-12", "20240131_093000", a Unix time or a hash.
inline bool is_generated_name(std::string_view stem) {
    static constexpr std::array<std::string_view, 24> words{
        "img",         "image", "pic",  "picture", "photo", "frame",   "scan",     "page",
        "line",        "word",  "crop", "sample",  "file",  "capture", "untitled", "screenshot",
        "screen shot", "dsc",   "dscn", "dscf",    "dcim",  "pxl",     "dji",      "whatsapp image"};
    const std::size_t digit = stem.find_first_of(decimal_digits);
    std::string word = ascii_lower_case(std::string(stem.substr(0, digit)));
    word.resize(word.find_last_not_of(" _-.(") + 1);
    const bool is_time_of_day = stem.size() >= 15 && stem.starts_with("20") && is_digits(stem.substr(0, 8)) &&
                                !is_digits(stem.substr(8, 1)) && is_digits(stem.substr(9, 6));
    const bool is_unix_time = (stem.size() == 10 || stem.size() == 13) && is_digits(stem) && stem > "14" && stem < "19";
    const bool is_hash = stem.size() >= 32 && stem.find_first_not_of("0123456789abcdefABCDEF-") == stem.npos;
    return is_time_of_day || is_unix_time || is_hash ||
           (digit != std::string_view::npos && std::find(words.begin(), words.end(), word) != words.end());
}

/// The numbers of names that differ in nothing else.
struct NumberSeries {
    /// Whether they count files: most follow one another, or they are a good share of all from zero up. Random codes
    /// do neither, unless there are so many that they spread over all that their digits can spell.
    [[nodiscard]] bool counts() const {
        const auto size = static_cast<double>(values.size());
        const auto least = static_cast<double>(*values.begin());
        const auto most = static_cast<double>(*values.rbegin());
        const double gap = (most - least + 1) / size;
        const double all = std::pow(10.0, static_cast<double>(*lengths.begin()));
        if (lengths.size() == 1 && most >= 0.9 * all && least <= 0.15 * all && gap > 1.05) {
            return false;
        }
        const auto followed =
            std::count_if(values.begin(), values.end(), [&](Index value) { return values.contains(value + 1); });
        return (followed > 0 && 2 * followed >= count_of(values) - 1) || (size >= 3 && gap <= 10 && least <= 5 * gap);
    }

    std::set<Index> values;
    std::set<std::size_t> lengths;
    std::size_t names = 0;
};

/// Groups labels by what stands round their last number. The digits after a decimal mark are no such number.
inline std::map<std::string, NumberSeries> series_in_names(const std::vector<std::string>& images) {
    constexpr std::size_t most_digits = 15;
    std::map<std::string, NumberSeries> all;
    for (const std::string& image : images) {
        const std::string_view label = label_in_name(image);
        const std::size_t end = label.find_last_of(decimal_digits) + 1;
        const std::string_view before = label.substr(0, label.substr(0, end).find_last_not_of(decimal_digits) + 1);
        const std::size_t length = end - before.size();
        const bool is_fraction = before.find_last_of(".,") == before.size() - 1 && before.size() > 1 &&
                                 is_digits(before.substr(before.size() - 2, 1));
        if (length > 0 && length <= most_digits && !is_fraction) {
            NumberSeries& series = all[message(before, "/", label.substr(end))];
            series.values.insert(parse_integer(label.substr(before.size(), length)).value_or(0));
            series.lengths.insert(length);
            ++series.names;
        }
    }
    return all;
}

/// Whether each name ends in a number of its own, as "7_1", "3_2" and "7_3" do. What comes before that is no count.
inline bool has_serial_endings(const std::vector<std::string>& images) {
    std::set<std::string_view> endings;
    for (const std::string& image : images) {
        endings.insert(stem_of_name(image).substr(label_in_name(image).size()));
    }
    return endings.size() == images.size() && !endings.contains("");
}

/// Whether most of the names are a camera's, a count, or one word in small letters before any number.
inline bool are_merely_numbered(const std::vector<std::string>& images) {
    const auto is_generated = [](const std::string& image) { return is_generated_name(stem_of_name(image)); };
    if (2 * std::count_if(images.begin(), images.end(), is_generated) > count_of(images)) {
        return true;
    }
    const bool may_count = !has_serial_endings(images);
    std::size_t numbered = 0;
    for (const auto& [frame, series] : series_in_names(images)) {
        const std::size_t word_length = frame.find('/');
        const bool shares_word = series.names >= 2 && 2 * series.names > images.size() &&
                                 frame.find_first_of("abcdefghijklmnopqrstuvwxyz") < word_length &&
                                 (may_count || word_length >= 3);
        numbered += shares_word || (may_count && series.counts()) ? series.names : 0;
    }
    return 2 * numbered > images.size();
}

/// @throws FileError if nearly all names give one label, or they only number the files.
inline void check_names_are_labels(const std::string& folder, const std::vector<std::string>& images) {
    constexpr std::string_view cause = "its images have no labels: there are no .gt.txt files and no list, and ";
    if (images.empty()) {
        return;
    }
    const std::string& middle = images[images.size() / 2];
    const auto is_alike = [&](const std::string& image) { return label_in_name(image) == label_in_name(middle); };
    const Index alike = std::count_if(images.begin(), images.end(), is_alike);
    if (alike > 1 && 5 * alike >= 4 * count_of(images)) {
        throw_file_error(folder, cause, alike == count_of(images) ? "all" : "nearly all", " names say ",
                         in_quotes(label_in_name(middle)));
    }
    if (are_merely_numbered(images)) {
        throw_file_error(folder, cause, "names such as ", file_name_of(middle),
                         " only number the files. If the pictures do show their names, write those in a list");
    }
}

/// @throws FileError if the names are no labels.
inline LabelledSet read_named_images(const std::string& folder, const std::vector<std::string>& images) {
    check_names_are_labels(folder, images);
    LabelledSet set("images that are named by their labels");
    for (const std::string& image : images) {
        try {
            set.add(image, label_in_name(image));
        } catch (const InvalidInput& error) {
            set.add_problem(message(image, ": ", error.what()));
        }
    }
    return set;
}

}  // namespace runeline::detail
