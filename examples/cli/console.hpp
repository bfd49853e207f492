// Results on standard output; notes, errors and progress on standard error.
#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace cli {

/// Comes first. A stream that the caller has closed stays unwritable, and no file that is opened takes its place.
void reserve_standard_streams();

/// @throws runeline::FileError if standard output cannot be written.
void print_result(std::string_view line);
void print_note(std::string_view line);
void print_warning(std::string_view line);
void print_error(std::string_view line);

/// Turns notes off, for all ranks but one, which would only repeat them. Errors are still printed.
void silence_notes(bool silent);

/// Writes a file whole or not at all. One that the user has named needs an `Output`.
void write_text(const std::filesystem::path& path, std::string_view text);

/// Prints the heading with a count, and the first of the messages.
void print_left_out(std::string_view heading, const std::vector<std::string>& problems);

/// Builds one JSON object. Bytes that are not UTF-8, as file names may hold, become U+FFFD.
class JsonObject {
public:
    JsonObject& text(std::string_view key, std::string_view value);
    JsonObject& number(std::string_view key, double value);
    JsonObject& integer(std::string_view key, std::int64_t value);
    JsonObject& bytes(std::string_view key, std::size_t value) { return raw(key, std::to_string(value)); }
    JsonObject& boolean(std::string_view key, bool value) { return raw(key, value ? "true" : "false"); }
    /// `value` is JSON already.
    JsonObject& raw(std::string_view key, std::string_view value);
    [[nodiscard]] std::string finish() const { return "{" + members_ + "}"; }

private:
    std::string members_;
};

/// A JSON list of `convert(element)`, which is JSON already.
template <class Elements, class Convert>
std::string json_list(const Elements& elements, const Convert& convert) {
    std::string list;
    for (const auto& element : elements) {
        list += (list.empty() ? "" : ",") + convert(element);
    }
    return "[" + list + "]";
}

/// "1.25%"
std::string percent(double fraction);

/// A bar on a terminal, and a line every ten seconds elsewhere. Short work shows nothing.
class Progress {
public:
    Progress(std::string activity, std::int64_t total, std::int64_t done_before = 0);
    Progress(const Progress&) = delete;
    Progress& operator=(const Progress&) = delete;
    ~Progress();

    void update(std::int64_t done, std::string_view suffix = {});

    /// Takes the bar off the terminal, so that something else can be printed.
    void clear();

private:
    using Clock = std::chrono::steady_clock;

    std::string activity_;
    std::int64_t total_;
    std::int64_t done_before_;
    bool on_terminal_;
    Clock::time_point start_ = Clock::now();
    Clock::time_point next_ = start_;
};

}  // namespace cli
