// The forms of a list of images and labels, told apart by their rows.
#pragma once

#include <optional>

#include "runeline/data/detail/sets/json_labels.hpp"
#include "runeline/data/detail/sets/label_fields.hpp"
#include "runeline/io/detail/table/delimited.hpp"

namespace runeline::detail {

/// One past the first image extension that a delimiter, a quote or the end of the row follows; 0 if there is none.
inline std::size_t end_of_image_name(std::string_view row) {
    for (std::size_t dot = row.find('.'); dot != std::string_view::npos; dot = row.find('.', dot + 1)) {
        const std::size_t end = (std::min)(row.find_first_of("\t,;|: \"", dot), row.size());
        if (end - dot <= 5 && is_image_name(row.substr(dot, end - dot))) {
            return end;
        }
    }
    return 0;
}

/// ICDAR puts a backslash before a quote or a backslash.
inline std::string without_backslash_quotes(std::string_view field) {
    if (field.size() < 2 || !field.starts_with('"') || !field.ends_with('"')) {
        return std::string(field);
    }
    std::string text;
    for (std::size_t index = 1; index + 1 < field.size(); ++index) {
        const bool escapes =
            field[index] == '\\' && index + 2 < field.size() && (field[index + 1] == '"' || field[index + 1] == '\\');
        text += field[index += escapes ? 1 : 0];
    }
    return text;
}

/// "Lube" for "./2425/1/115_Lube_45484.jpg" and "45484"; none for any other kind of row.
inline std::optional<std::string> mjsynth_word(const LabelRow& row) {
    const std::string_view name = file_name_of(row.image);
    const std::string ending = message("_", row.text, extension_of(name));
    const std::size_t first = name.find_first_not_of("0123456789");
    const bool fits = is_digits(row.text) && name.ends_with(ending) && first > 0 &&
                      first + 1 + ending.size() < name.size() && name[first] == '_';
    return fits ? std::optional(std::string(name.substr(first + 1, name.size() - ending.size() - first - 1)))
                : std::nullopt;
}

class ListForm {
public:
    /// Tells the form from the first rows that are not blank. None if they name no image.
    static std::optional<ListForm> of(const std::vector<std::string_view>& rows) {
        std::vector<ListForm> votes;
        for (const std::string_view row : rows) {
            const bool may_be_header = votes.empty() && end_of_image_name(row) == 0;
            if (std::optional<ListForm> header = may_be_header ? of_header(row) : std::nullopt) {
                return header;
            }
            if (const std::optional<ListForm> form = of_row(row)) {
                votes.push_back(*form);
            }
        }
        const auto support = [&](const ListForm& form) { return std::count(votes.begin(), votes.end(), form); };
        const auto best = std::max_element(votes.begin(), votes.end(), [&](const ListForm& one, const ListForm& other) {
            return support(one) < support(other);
        });
        return best == votes.end() ? std::nullopt : std::optional(best->with_padding_of(rows));
    }

    /// The form of a list whose images have no known extension.
    static ListForm plain(bool has_tabs) { return {has_tabs ? Kind::tabs : Kind::spaces, has_tabs ? '\t' : ' '}; }

    [[nodiscard]] const char* name() const {
        constexpr std::array names{"JSON Lines",      "a tab-separated list", "a space-separated list",
                                   "an MJSynth list", "an ICDAR list",        "a CSV list"};
        return names.at(static_cast<std::size_t>(kind_));
    }

    [[nodiscard]] bool has_header() const { return columns_ != 0; }

    [[nodiscard]] bool is_header(std::string_view row) const {
        if (has_header()) {
            return of_header(row) == *this;
        }
        const std::vector<std::string_view> words = split_words(row);
        return kind_ == Kind::spaces && words.size() == 2 && role_of_field(words[0]) == FieldRole::image &&
               role_of_field(words[1]) >= FieldRole::label;
    }

    /// Whether the rows of a CSV list with no header all go on past their second column, as with a class before the
    /// text. A delimiter with a space after it is taken for punctuation.
    [[nodiscard]] bool has_unnamed_columns(const std::vector<std::string_view>& rows) const {
        if (kind_ != Kind::csv || has_header()) {
            return false;
        }
        std::size_t count = 0;
        bool are_classes = true;
        for (const std::string_view row : rows) {
            const std::size_t split = row.find(delimiter_, end_of_image_name(row));
            if (end_of_image_name(row) == 0 || split == std::string_view::npos) {
                continue;
            }
            const std::string_view rest = trimmed(without_padding(row.substr(split + 1)));
            const std::size_t next = rest.find(delimiter_, end_of_quoted(rest));
            if (next == std::string_view::npos || next + 1 == rest.size() || rest[next + 1] == ' ') {
                return false;
            }
            are_classes = are_classes && is_digits(rest.substr(0, next)) && !is_digits(rest.substr(next + 1, 1));
            ++count;
        }
        return count >= (are_classes ? 1U : 3U);
    }

    /// @throws InvalidInput
    [[nodiscard]] LabelRow parse(std::string_view row) const {
        if (kind_ == Kind::json) {
            return row_of_json(parse_json(row, "it"));
        }
        LabelRow parsed = has_header() ? parse_columns(row) : parse_pair(row);
        require(kind_ != Kind::tabs || parsed.text.find('\t') == std::string::npos,
                "it has a column after its label; remove that, or name all columns in a header such as "
                "filename, text, other");
        require(!parsed.text.starts_with("[{\""),
                "it lists the boxes in a picture, and a label is the text of one line");
        if (kind_ == Kind::mjsynth) {
            const std::optional<std::string> word = mjsynth_word(parsed);
            require(word.has_value(), "it is not a name such as 115_Lube_45484.jpg and its number, as other rows are");
            parsed.text = *word;
        }
        return parsed;
    }

    friend bool operator==(const ListForm&, const ListForm&) = default;

private:
    enum class Kind { json, tabs, spaces, mjsynth, icdar, csv };

    ListForm(Kind kind, char delimiter) : kind_(kind), delimiter_(delimiter) {}

    /// A spreadsheet may end every row with empty columns.
    [[nodiscard]] ListForm with_padding_of(const std::vector<std::string_view>& rows) const {
        ListForm form = *this;
        form.padding_ = kind_ == Kind::csv && rows.size() > 1 ? SIZE_MAX : 0;
        for (const std::string_view row : rows) {
            form.padding_ = (std::min)(form.padding_, row.size() - (row.find_last_not_of(delimiter_) + 1));
        }
        return form;
    }

    static std::optional<ListForm> of_header(std::string_view row) {
        std::vector<std::string_view> fields;
        for (const char delimiter : {'\t', ';', ',', '|'}) {
            split_fields(row, delimiter, fields);
            ListForm form(delimiter == '\t' ? Kind::tabs : Kind::csv, delimiter);
            form.columns_ = fields.size();
            const auto is_named = [](std::string_view field) { return !field.empty(); };
            form.padding_ = to_size(std::find_if(fields.rbegin(), fields.rend(), is_named) - fields.rbegin());
            form.fields_ = LabelFields(fields);
            if (!form.fields_.images.empty() && !form.fields_.texts.empty()) {
                return form;
            }
        }
        return std::nullopt;
    }

    static std::optional<ListForm> of_row(std::string_view row) {
        const std::size_t end = end_of_image_name(row);
        const std::string_view rest = row.substr(end + (row.substr(end).starts_with('"') ? 1 : 0));
        if (end == 0 || rest.empty()) {
            return std::nullopt;
        }
        if (trimmed(row).starts_with("{")) {
            return ListForm(Kind::json, 0);
        }
        const std::string_view past_spaces = rest.substr((std::min)(rest.find_first_not_of(' '), rest.size() - 1));
        const bool stands_alone = past_spaces.substr(1).starts_with(' ') && past_spaces.find_first_of(",;|:") == 0;
        const char delimiter = past_spaces[0] == '\t' || stands_alone ? past_spaces[0] : rest[0];
        if (std::string_view(",;|:").find(delimiter) != std::string_view::npos) {
            return ListForm(rest.starts_with(", \"") ? Kind::icdar : Kind::csv, delimiter);
        }
        const bool is_mjsynth = mjsynth_word({std::string(row.substr(0, end)), std::string(trimmed(rest))}).has_value();
        return delimiter == ' ' && is_mjsynth ? ListForm(Kind::mjsynth, ' ') : plain(delimiter == '\t');
    }

    /// In a list with tabs or spaces, quotes are text, unless a spreadsheet has clearly added them.
    [[nodiscard]] LabelRow row_of(std::string_view image, std::string_view text) const {
        if (kind_ == Kind::icdar) {
            return {unquoted(image), without_backslash_quotes(text)};
        }
        const bool doubles_quotes =
            kind_ == Kind::tabs && text.size() > 2 && text.find("\"\"") != std::string_view::npos;
        return {unquoted(image),
                kind_ == Kind::csv || is_quoted(image) || doubles_quotes ? unquoted(text) : std::string(text)};
    }

    [[nodiscard]] LabelRow parse_pair(std::string_view row) const {
        const std::size_t name_end = end_of_image_name(row);
        std::size_t split = delimiter_ == '\t' ? std::string_view::npos : row.find(delimiter_, name_end);
        split = split == std::string_view::npos ? row.find(delimiter_) : split;
        require(split != std::string_view::npos, "it has no label after a ",
                delimiter_ == '\t' ? "tab" : (delimiter_ == ' ' ? "space" : message("\"", delimiter_, "\"")),
                ", as other rows do");
        return row_of(trimmed(row.substr(0, split)), trimmed(without_padding(row.substr(split + 1))));
    }

    [[nodiscard]] std::string_view without_padding(std::string_view text) const {
        for (std::size_t removed = 0; removed < padding_ && text.ends_with(delimiter_); ++removed) {
            text.remove_suffix(1);
        }
        return text;
    }

    /// A label in the last column is often not quoted, so later delimiters belong to it.
    [[nodiscard]] LabelRow parse_columns(std::string_view row) const {
        std::vector<std::string_view> fields;
        split_fields(row, delimiter_, fields, fields_.texts.back() + 1 == columns_ ? columns_ : SIZE_MAX);
        require(fields.size() > (std::max)(fields_.images.back(), fields_.texts.back()) && fields.size() <= columns_,
                "it has ", fields.size(), " fields, and the header has ", columns_);
        for (std::size_t column = columns_ - padding_; column < fields.size(); ++column) {
            require(fields[column].empty(), "column ", column + 1, " holds ", in_quotes(fields[column]),
                    ", and has no name in the header; was its label split?");
        }
        return fields_.choose([&](std::size_t image, std::size_t text) { return row_of(fields[image], fields[text]); });
    }

    Kind kind_;
    char delimiter_;
    /// The header's column count; 0 if there is none.
    std::size_t columns_ = 0;
    /// The empty columns at the end of the header, or of every row.
    std::size_t padding_ = 0;
    LabelFields fields_;
};

}  // namespace runeline::detail
