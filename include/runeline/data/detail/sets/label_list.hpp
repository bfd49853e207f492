// Sets that a list file describes.
#pragma once

#include "runeline/data/detail/sets/image_folder.hpp"
#include "runeline/data/detail/sets/label_rows.hpp"
#include "runeline/data/labelled_set.hpp"
#include "runeline/io/text_file.hpp"

namespace runeline::detail {

inline std::vector<std::string_view> first_rows(std::string_view text) {
    constexpr std::size_t most_rows = 50;
    std::vector<std::string_view> rows;
    while (!text.empty() && rows.size() < most_rows) {
        if (const std::string_view row = take_line(text); !is_blank_row(row)) {
            rows.push_back(row);
        }
    }
    return rows;
}

class LabelListReader {
public:
    /// It refers to `text`, which is what the file at `path` holds.
    LabelListReader(const std::filesystem::path& path, std::string_view text)
        : name_(path_text(path)),
          text_(text),
          head_(first_rows(text_)),
          form_(ListForm::of(head_).value_or(
              ListForm::plain(!head_.empty() && head_[0].find('\t') != std::string::npos))),
          folder_(path, first_images()) {}

    [[nodiscard]] LabelledSet read() const {
        if (form_.has_unnamed_columns(head_)) {
            throw_file_error(name_,
                             "its rows have more than two columns, and none is named. Add a header such as "
                             "filename,class,text, or filename,text if the rest of each row is its label");
        }
        LabelledSet set(form_.name(), {}, read_listed_image);
        bool awaits_header = form_.has_header();
        std::string_view rest = text_;
        for (std::size_t number = 1; !rest.empty(); ++number) {
            const std::string_view row = without_byte_order_mark(take_line(rest));
            const bool is_header = end_of_image_name(row) == 0 && form_.is_header(row);
            if (!awaits_header && !is_header && !is_blank_row(row)) {
                add_row(row, number, rest, set);
            }
            awaits_header = awaits_header && !is_header;
        }
        return set;
    }

private:
    /// Lists that were joined have one before each part.
    static std::string_view without_byte_order_mark(std::string_view row) {
        return row.substr(row.starts_with("\xEF\xBB\xBF") ? 3 : 0);
    }

    /// A label may well open a quote and not close it, so the next row decides.
    static bool runs_on(std::string_view label, std::string_view rest) {
        if (!label.starts_with('"') || end_of_quoted(label) != 0) {
            return false;
        }
        const std::string_view next = take_line(rest);
        return next.find('"') != std::string_view::npos && end_of_image_name(next) == 0;
    }

    void add_row(std::string_view row, std::size_t number, std::string_view rest, LabelledSet& set) const {
        try {
            const LabelRow parsed = form_.parse(row);
            require(!parsed.image.empty(), "it names no image");
            require(!runs_on(parsed.text, rest), "the quoted label is more than one line");
            const std::string image = folder_.path_of(parsed.image);
            std::error_code ignored;
            require(!has_extensions_ || is_image_name(image) || std::filesystem::exists(as_on_disk(image), ignored),
                    in_quotes(parsed.image), " is no image; a header must have such columns as filename and text");
            set.add(image, parsed.text);
        } catch (const InvalidInput& error) {
            set.add_problem(message(name_, ":", number, ": ", error.what()));
        }
    }

    [[nodiscard]] std::vector<std::string> first_images() const {
        std::vector<std::string> images;
        for (const std::string_view row : head_) {
            try {
                images.push_back(form_.parse(row).image);
            } catch (const InvalidInput&) {
                continue;
            }
        }
        return images;
    }

    std::string name_;
    std::string_view text_;
    std::vector<std::string_view> head_;
    bool has_extensions_ = std::any_of(head_.begin(), head_.end(), end_of_image_name);
    ListForm form_;
    ImageFolder folder_;
};

inline LabelledSet read_json_list(const std::filesystem::path& path, std::string_view text) {
    const JsonLabels labels(text, path_text(path));
    std::vector<std::string> first_images;
    for (const JsonLabels::Entry& entry :
         std::span(labels.entries).first(std::min<std::size_t>(labels.entries.size(), 50))) {
        first_images.push_back(entry.row.image);
    }
    const ImageFolder folder(path, first_images);
    LabelledSet set("a JSON list", {}, read_listed_image);
    for (const JsonLabels::Entry& entry : labels.entries) {
        try {
            require(entry.problem.empty(), entry.problem);
            require(!entry.row.image.empty(), "it names no image");
            set.add(folder.path_of(entry.row.image), entry.row.text);
        } catch (const InvalidInput& error) {
            set.add_problem(message(path_text(path), ": entry ", entry.place, ": ", error.what()));
        }
    }
    return set;
}

inline LabelledSet read_label_list(const std::filesystem::path& path, const TextEncoding& encoding) {
    const std::string text = decode_text(read_file(path, max_text_bytes), path_text(path), encoding);
    return is_json_document(text, first_rows(text)) ? read_json_list(path, text) : LabelListReader(path, text).read();
}

}  // namespace runeline::detail
