#include "console.hpp"

#include <algorithm>
#include <cstdio>
#include <nlohmann/json.hpp>
#include <utility>

#include "runeline/core/file.hpp"
#include "runeline/text/field.hpp"

#if defined(_WIN32)
#include <io.h>
#else
#include <unistd.h>
#endif

namespace cli {
namespace {

using runeline::message;

bool notes_go_to_terminal() {
#if defined(_WIN32)
    return _isatty(_fileno(stderr)) != 0;
#else
    return isatty(fileno(stderr)) != 0;
#endif
}

bool notes_are_silent = false;
bool bar_is_shown = false;

bool write(std::FILE* stream, std::string_view text) {
    return std::fwrite(text.data(), 1, text.size(), stream) == text.size() && std::fflush(stream) == 0;
}

void clear_bar() {
    if (std::exchange(bar_is_shown, false)) {
        write(stderr, "\r\x1B[K");
    }
}

std::string json_text(const nlohmann::json& value) {
    return value.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

std::string clock_text(double seconds) {
    const auto whole = static_cast<std::int64_t>(seconds);
    return message(whole / 60, whole % 60 < 10 ? ":0" : ":", whole % 60);
}

}  // namespace

void reserve_standard_streams() {
#if !defined(_WIN32)
    int lowest_free = 0;
    do {
        lowest_free = open("/dev/null", O_RDONLY);
    } while (lowest_free >= 0 && lowest_free <= STDERR_FILENO);
    close(lowest_free);
#endif
}

void print_result(std::string_view line) {
    clear_bar();
    if (!write(stdout, message(line, '\n'))) {
        const std::string cause = std::generic_category().message(errno);
        runeline::throw_file_error("standard output", "cannot write it: ", cause);
    }
}

void print_note(std::string_view line) {
    if (!notes_are_silent) {
        clear_bar();
        write(stderr, message(line, '\n'));
    }
}

void print_warning(std::string_view line) {
    print_note(message("runeline: warning: ", line));
}

void print_error(std::string_view line) {
    clear_bar();
    write(stderr, message("runeline: ", line, '\n'));
}

void silence_notes(bool silent) {
    notes_are_silent = silent;
}

void write_text(const std::filesystem::path& path, std::string_view text) {
    runeline::AtomicFile file(path);
    file.write(text);
    file.commit(false);
}

void print_left_out(std::string_view heading, const std::vector<std::string>& problems) {
    constexpr std::size_t most_shown = 50;
    if (!problems.empty()) {
        print_note(message(heading, ": ", problems.size()));
    }
    for (std::size_t index = 0; index < std::min(problems.size(), most_shown); ++index) {
        print_note("  " + runeline::as_field(problems[index]));
    }
    if (problems.size() > most_shown) {
        print_note(message("  and ", problems.size() - most_shown, " more"));
    }
}

JsonObject& JsonObject::text(std::string_view key, std::string_view value) {
    return raw(key, json_text(std::string(value)));
}

JsonObject& JsonObject::number(std::string_view key, double value) {
    return raw(key, json_text(value));
}

JsonObject& JsonObject::integer(std::string_view key, std::int64_t value) {
    return raw(key, message(value));
}

JsonObject& JsonObject::raw(std::string_view key, std::string_view value) {
    members_ += message(members_.empty() ? "" : ",", '"', key, "\":", value);
    return *this;
}

std::string percent(double fraction) {
    std::array<char, 32> text{};
    std::snprintf(text.data(), text.size(), "%.2f%%", 100 * fraction);
    return text.data();
}

Progress::Progress(std::string activity, std::int64_t total, std::int64_t done_before)
    : activity_(std::move(activity)),
      total_(std::max<std::int64_t>(total, 1)),
      done_before_(done_before),
      on_terminal_(notes_go_to_terminal()) {
    next_ += std::chrono::milliseconds(on_terminal_ ? 500 : 10000);
}

Progress::~Progress() {
    clear();
}

void Progress::update(std::int64_t done, std::string_view suffix) {
    const Clock::time_point now = Clock::now();
    if (now < next_ || done <= done_before_ || notes_are_silent) {
        return;
    }
    next_ = now + std::chrono::milliseconds(on_terminal_ ? 100 : 10000);
    constexpr std::int64_t cells = 10;
    const double elapsed = std::chrono::duration<double>(now - start_).count();
    std::string bar(static_cast<std::size_t>(cells * std::min(done, total_) / total_), '#');
    bar.resize(cells, '-');
    const double left = elapsed * static_cast<double>(total_ - done) / static_cast<double>(done - done_before_);
    const std::string line =
        message(activity_, " [", bar, "] ", done, "/", total_, ", ", clock_text(left), " left", suffix);
    if (!on_terminal_) {
        print_note(line);
        return;
    }
    // With wrapping off, a line that is too long for the terminal is cut, and can still be overwritten.
    write(stderr, message("\r\x1B[K\x1B[?7l", line, "\x1B[?7h"));
    bar_is_shown = true;
}

void Progress::clear() {
    clear_bar();
}

}  // namespace cli
