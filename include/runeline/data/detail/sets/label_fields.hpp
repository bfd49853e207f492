// Which of a header's columns, or of a JSON object's members, hold the image and the text.
#pragma once

#include <array>

#include "runeline/data/detail/sets/folder.hpp"
#include "runeline/text/detail/visible_text.hpp"
#include "runeline/text/error_rates.hpp"

namespace runeline::detail {

struct LabelRow {
    std::string image;
    std::string text;
};

/// A `label` is the text unless there is a `text`, beside which it is a class.
enum class FieldRole { other, image, label, text };

/// Letter case, spaces, dashes, underscores and quotes do not count, so "File Name" is "file_name".
inline FieldRole role_of_field(std::string_view name) {
    static constexpr std::array<std::string_view, 13> images{
        "filename",  "file",    "filepath",  "path",    "image",         "img",    "imagepath",
        "imagename", "imgpath", "imagefile", "imgname", "imagefilename", "picture"};
    static constexpr std::array<std::string_view, 4> labels{"label", "labels", "identity", "caption"};
    static constexpr std::array<std::string_view, 8> texts{"text", "words",       "word",     "transcription",
                                                           "gt",   "groundtruth", "sentence", "transcript"};
    std::string key = ascii_lower_case(find_invalid_utf8(name) == std::string_view::npos ? visible_text(name) : "");
    std::erase_if(key, [](char byte) { return std::string_view(" _-\"").find(byte) != std::string_view::npos; });
    const auto is_among = [&](const auto& keys) { return std::find(keys.begin(), keys.end(), key) != keys.end(); };
    if (is_among(images)) {
        return FieldRole::image;
    }
    if (is_among(texts)) {
        return FieldRole::text;
    }
    return is_among(labels) ? FieldRole::label : FieldRole::other;
}

/// The places of the fields that may be the image, and of those that may be the text, in order.
struct LabelFields {
    LabelFields() = default;

    explicit LabelFields(const std::vector<std::string_view>& names) {
        std::vector<std::size_t> labels;
        for (std::size_t place = 0; place < names.size(); ++place) {
            const FieldRole role = role_of_field(names[place]);
            if (role != FieldRole::other) {
                (role == FieldRole::image ? images : (role == FieldRole::text ? texts : labels)).push_back(place);
            }
        }
        texts = texts.empty() ? labels : texts;
    }

    /// `row_of(image, text)` makes a row from the fields at two places. There must be one of each kind.
    /// @throws InvalidInput if two fields could be the text, and differ.
    template <class RowOf>
    [[nodiscard]] LabelRow choose(const RowOf& row_of) const {
        const auto named = std::find_if(images.begin(), images.end(), [&](std::size_t image) {
            return images.size() == 1 || is_image_name(row_of(image, texts[0]).image);
        });
        LabelRow row = row_of(named == images.end() ? images[0] : *named, texts[0]);
        for (std::size_t other = 1; other < texts.size(); ++other) {
            const std::string text = row_of(images[0], texts[other]).text;
            require(text == row.text, "both ", in_quotes(row.text), " and ", in_quotes(text),
                    " are named as its text; rename the field that is not");
        }
        return row;
    }

    friend bool operator==(const LabelFields&, const LabelFields&) = default;

    std::vector<std::size_t> images;
    std::vector<std::size_t> texts;
};

}  // namespace runeline::detail
