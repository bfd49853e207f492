// Reads a text file of any size a line at a time.
#pragma once

#include <optional>

#include "runeline/io/text_file.hpp"

namespace runeline::detail {

/// Takes UTF-16 with a byte-order mark, and passes any other bytes on. Lines end in LF, CRLF or CR. It reads pipes too.
class LineStream {
public:
    explicit LineStream(const std::filesystem::path& path) : name_(path_text(path)), file_(open_to_read(path)) {
        refill();
        is_utf16_ = buffer_.starts_with("\xFF\xFE") || buffer_.starts_with("\xFE\xFF");
        is_big_endian_ = buffer_.starts_with("\xFE\xFF");
        if (is_utf16_) {
            append_utf16(std::exchange(buffer_, {}));
        }
        while (std::string_view(buffer_).substr(start_).starts_with("\xEF\xBB\xBF")) {
            start_ += 3;
        }
    }

    /// The next line, which lasts until the next call. None after the last.
    std::optional<std::string_view> next() {
        std::size_t end = line_end();
        while (end + 1 >= buffer_.size() && !at_end_) {
            if (buffer_.size() - start_ > most_line_bytes) {
                throw_file_error(message(name_, ":", number_ + 1), "the line is longer than the limit of ",
                                 bytes_text(most_line_bytes));
            }
            refill();
            end = line_end();
        }
        if (start_ >= buffer_.size()) {
            return std::nullopt;
        }
        const std::string_view rest = std::string_view(buffer_).substr(start_);
        const std::string_view line = rest.substr(0, end - start_);
        start_ = end + (rest.substr(line.size()).starts_with("\r\n") ? 2 : 1);
        ++number_;
        return line;
    }

    [[nodiscard]] const std::string& name() const { return name_; }
    /// The number of the last line, from 1.
    [[nodiscard]] Index number() const { return number_; }

private:
    static constexpr std::size_t chunk_bytes = std::size_t{1} << 18U;
    static constexpr std::size_t most_line_bytes = std::size_t{1} << 20U;

    [[nodiscard]] std::size_t line_end() const {
        std::size_t end = start_;
        while (end < buffer_.size() && buffer_[end] != '\n' && buffer_[end] != '\r') {
            ++end;
        }
        return end;
    }

    void refill() {
        buffer_.erase(0, std::exchange(start_, 0));
        chunk_.resize(chunk_bytes);
        chunk_.resize(std::fread(chunk_.data(), 1, chunk_bytes, file_.get()));
        if (std::ferror(file_.get()) != 0) {
            const std::string cause = system_cause();
            throw_file_error(name_, "cannot read it: ", cause);
        }
        at_end_ = chunk_.size() < chunk_bytes;
        if (is_utf16_) {
            append_utf16(chunk_);
        } else {
            buffer_ += chunk_;
        }
    }

    /// The first half of a surrogate pair waits for the next chunk.
    void append_utf16(const std::string& bytes) {
        pending_ += bytes;
        const auto high_byte = static_cast<unsigned char>(at_end_ ? '\0' : pending_.end()[is_big_endian_ ? -2 : -1]);
        const std::size_t whole = pending_.size() - ((high_byte & 0xFCU) == 0xD8U ? 2 : 0);
        buffer_ += utf16_to_utf8(std::string_view(pending_).substr(0, whole), is_big_endian_, name_);
        pending_.erase(0, whole);
    }

    std::string name_;
    FileHandle file_;
    std::string chunk_;
    std::string pending_;
    std::string buffer_;
    std::size_t start_ = 0;
    Index number_ = 0;
    bool at_end_ = false;
    bool is_utf16_ = false;
    bool is_big_endian_ = false;
};

}  // namespace runeline::detail
