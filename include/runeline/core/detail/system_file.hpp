// The small text files under /proc and /sys.
#pragma once

#include <algorithm>
#include <array>
#include <charconv>
#include <optional>
#include <string_view>

#include "runeline/core/detail/platform.hpp"

namespace runeline::detail {

/// The first 8 KiB of a file under /proc or /sys, read without allocating. A missing file is empty.
class SystemFile {
public:
    explicit SystemFile(const char* path) : length_(read_system_file(path, text_.data(), text_.size())) {}

    [[nodiscard]] std::string_view text() const { return {text_.data(), length_}; }

    /// The number after `key` at the start of a line. With no key, the number that the file starts with.
    [[nodiscard]] std::optional<std::size_t> number(std::string_view key = {}) const {
        std::size_t start = text().find(key);
        while (start != std::string_view::npos && start != 0 && text_[start - 1] != '\n') {
            start = text().find(key, start + 1);
        }
        return start == std::string_view::npos ? std::nullopt : number_at(start + key.size());
    }

    /// The number at `offset`, after any blanks. None for a negative one, or a word such as "max".
    [[nodiscard]] std::optional<std::size_t> number_at(std::size_t offset) const {
        const std::size_t start = (std::min)(text().find_first_not_of(" \t", offset), length_);
        std::size_t value = 0;
        const bool parsed = std::from_chars(text_.data() + start, text_.data() + length_, value).ec == std::errc();
        return parsed ? std::optional(value) : std::nullopt;
    }

    /// The number of KiB after `key`, in bytes; 0 if the key is missing.
    [[nodiscard]] std::size_t kibibytes_as_bytes(std::string_view key) const { return number(key).value_or(0) * 1024; }

private:
    std::array<char, 8192> text_;
    std::size_t length_;
};

}  // namespace runeline::detail
