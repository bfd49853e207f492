// Images and their labels in JSON.
#pragma once

#include "runeline/data/detail/sets/label_fields.hpp"
#include "runeline/io/detail/json.hpp"
#include "runeline/io/text_file.hpp"

namespace runeline::detail {

/// The members of an object, for `LabelFields`. It refers to the object.
struct JsonFields {
    /// Lists and objects, such as the words of a line with their boxes, are left out unless `takes_lists` is set.
    explicit JsonFields(const Json& object, bool takes_lists = false) {
        for (auto entry = object.begin(); object.is_object() && entry != object.end(); ++entry) {
            if (entry->is_structured() == takes_lists) {
                names.emplace_back(entry.key());
                values.push_back(&*entry);
            }
        }
        roles = LabelFields(names);
    }

    [[nodiscard]] std::string text_at(std::size_t place) const {
        return checked_value<std::string>(*values[place], std::string(names[place]).c_str());
    }

    std::vector<std::string_view> names;
    std::vector<const Json*> values;
    LabelFields roles;
};

/// Reads {"filename": ..., "text": ...} or [filename, text]. An object need not name an image that is given.
/// @throws InvalidInput
inline LabelRow row_of_json(const Json& record, const std::string& given_image = {}) {
    if (record.is_array() && given_image.empty()) {
        require(record.size() == 2, "it has ", record.size(), " items, and not a file's name and its text");
        return {checked_value<std::string>(record[0], "filename"), checked_value<std::string>(record[1], "text")};
    }
    if (!record.is_structured() && !given_image.empty()) {
        return {given_image, checked_value<std::string>(record, "text")};
    }
    JsonFields fields(record);
    require(!fields.roles.images.empty() || !given_image.empty(), "it has no \"filename\"");
    require(!fields.roles.texts.empty(), "it has no \"text\"");
    const bool names_image = !fields.roles.images.empty();
    fields.roles.images.resize(std::max<std::size_t>(fields.roles.images.size(), 1));
    return fields.roles.choose([&](std::size_t image, std::size_t text) {
        return LabelRow{names_image ? fields.text_at(image) : given_image, fields.text_at(text)};
    });
}

/// Whether the text is one JSON value, and not JSON Lines or another list. `rows` are its first ones.
inline bool is_json_document(std::string_view text, const std::vector<std::string_view>& rows) {
    constexpr std::string_view blanks = " \t\r\n";
    const std::size_t first = text.find_first_not_of(blanks);
    const std::size_t second = first == std::string_view::npos ? first : text.find_first_not_of(blanks, first + 1);
    if (second == std::string_view::npos || std::string_view("{[\"").find(text[second]) == std::string_view::npos) {
        return false;
    }
    const auto is_record = [](std::string_view row) {
        const Json value = Json::parse(row, nullptr, false);
        return !JsonFields(value).roles.images.empty();
    };
    const bool is_lines = text[first] == '{' && !rows.empty() &&
                          (is_record(rows[0]) || (rows.size() > 1 && is_record(rows[1]) && !Json::accept(text)));
    return (text[first] == '[' || text[first] == '{') && !is_lines;
}

/// A list of records, an object with a member for each image, an object of columns, or one that wraps any of those.
class JsonLabels {
public:
    struct Entry {
        /// The row's number from 1, or its key.
        std::string place;
        LabelRow row = {};
        /// Empty if the row can be used.
        std::string problem = {};
    };

    /// @throws FileError if the text is not JSON, or is in none of those forms.
    JsonLabels(std::string_view text, const std::string& name) {
        const Json document = parsed(text, name);
        with_file_name(name, [&] {
            require(add_all(document) || add_all(wrapped_by(document)),
                    R"(it holds no list such as [{"filename": "a.png", "text": "one"}] or {"a.png": "one"})");
        });
    }

    std::vector<Entry> entries;

private:
    /// `parse_json` takes time that grows with the square of a list's length.
    static Json parsed(std::string_view text, const std::string& name) {
        try {
            return Json::parse(text);
        } catch (const Json::parse_error& error) {
            throw_file_error(message(name, ":", line_number_at(text, error.byte - 1)), "this is not valid JSON");
        } catch (const Json::out_of_range&) {
            throw_file_error(name, "it holds a number that is out of range");
        }
    }

    static bool has_image_keys(const Json& value) {
        bool found = false;
        for (auto entry = value.begin(); value.is_object() && entry != value.end() && !found; ++entry) {
            found = is_image_name(entry.key());
        }
        return found;
    }

    /// The one member that lists images, or else the document.
    static const Json& wrapped_by(const Json& document) {
        const JsonFields members(document, true);
        const Json* found = nullptr;
        for (std::size_t place = 0; place < members.values.size(); ++place) {
            const Json& value = *members.values[place];
            if (has_image_keys(value) ||
                (value.is_array() && !value.empty() && !JsonFields(value[0]).roles.images.empty())) {
                require(found == nullptr, "it holds several lists, of which one is ", in_quotes(members.names[place]),
                        "; save the one to use in a file of its own");
                found = &value;
            }
        }
        return found == nullptr ? document : *found;
    }

    template <class Make>
    void add(std::string place, const Make& make) {
        Entry& entry = entries.emplace_back(Entry{std::move(place)});
        try {
            entry.row = make();
        } catch (const InvalidInput& error) {
            entry.problem = error.what();
        }
    }

    /// Adds a value's rows, or returns false if it is in no known form.
    bool add_all(const Json& value) {
        if (value.is_array()) {
            for (const Json& record : value) {
                add(message(entries.size() + 1), [&] { return row_of_json(record); });
            }
        } else if (has_image_keys(value)) {
            for (auto entry = value.begin(); entry != value.end(); ++entry) {
                add(in_quotes(entry.key()), [&] { return row_of_json(*entry, entry.key()); });
            }
        } else if (!JsonFields(value).roles.images.empty()) {
            add("1", [&] { return row_of_json(value); });
        } else {
            add_columns(JsonFields(value, true));
        }
        return !entries.empty();
    }

    /// Adds a table as pandas writes it: each column is a list, or an object with a member for each row.
    void add_columns(const JsonFields& columns) {
        if (columns.roles.images.empty() || columns.roles.texts.empty()) {
            return;
        }
        const Json& images = *columns.values[columns.roles.images[0]];
        for (auto entry = images.begin(); entry != images.end(); ++entry) {
            const auto cell = [&](std::size_t place) {
                const Json& column = *columns.values[place];
                const std::string name(columns.names[place]);
                require(column.type() == images.type() && column.size() == images.size(), "the column ",
                        in_quotes(name), " has ", column.size(), " rows, for ", images.size(), " images");
                return checked_value<std::string>(
                    column.is_array() ? column[entries.size() - 1] : member(column, entry.key().c_str()), name.c_str());
            };
            add(images.is_array() ? message(entries.size() + 1) : in_quotes(entry.key()), [&] {
                return columns.roles.choose([&](std::size_t image, std::size_t text) {
                    return LabelRow{cell(image), cell(text)};
                });
            });
        }
    }
};

}  // namespace runeline::detail
