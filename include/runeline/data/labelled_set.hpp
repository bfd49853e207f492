// Pictures of lines and their labels. Only the labels and the names are held in memory.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "runeline/io/image_file.hpp"
#include "runeline/text/error_rates.hpp"

namespace runeline {

/// The names and labels of pictures of lines, whose images are read on demand. Any number of threads may read one.
class LabelledSet {
public:
    /// Gives the image of a name, or throws `FileError`. Threads call it at once.
    using ImageReader = std::function<Image(const std::string& name)>;

    /// Makes an empty set whose names are paths.
    LabelledSet() = default;

    /// Makes an empty set.
    /// @param form describes it for people, such as "a tab-separated list".
    /// @param prefix comes before every name.
    /// @param read gives the image of a name. If it is empty, names are paths.
    explicit LabelledSet(std::string form, std::string prefix = {}, ImageReader read = {})
        : form_(std::move(form)), prefix_(std::move(prefix)), read_(std::move(read)) {}

    /// Adds a sample. The text loses what no picture can show: the spaces at its ends, invisible marks, and the
    /// difference between kinds of space. Its accents are composed (NFC). Right-to-left text is given in logical order.
    /// @throws InvalidInput if it is not UTF-8, or more than one line.
    void add(std::string_view name, std::string_view text);

    /// Notes something that had to be left out. The message starts with the file's name.
    void add_problem(std::string text) { problems_.push_back(std::move(text)); }

    /// The number of samples.
    [[nodiscard]] Index size() const { return detail::count_of(entries_); }
    /// How the set is stored, in words for people.
    [[nodiscard]] const std::string& form() const { return form_; }
    /// What had to be left out, with one message each.
    [[nodiscard]] const std::vector<std::string>& problems() const { return problems_; }

    /// A sample's name, with the prefix.
    [[nodiscard]] std::string name(Index sample) const;

    /// A sample's label, which lasts until the next `add`.
    [[nodiscard]] std::string_view text(Index sample) const;

    /// Reads a sample's image.
    /// @throws FileError
    [[nodiscard]] Image image(Index sample) const;

private:
    /// Where a sample's name and text start in the pool.
    struct Entry {
        std::size_t name = 0;
        std::size_t text = 0;
    };

    std::string form_;
    std::string prefix_;
    ImageReader read_;
    std::string pool_;
    std::vector<Entry> entries_;
    std::vector<std::string> problems_;
};

}  // namespace runeline

#ifndef RUNELINE_COMPILED
#include "runeline/data/detail/labelled_set.ipp"
#endif
