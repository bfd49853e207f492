// Reads text files as editors on any system save them.
#pragma once

#include <algorithm>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "runeline/core/file.hpp"
#include "runeline/io/detail/text/lines.hpp"
#include "runeline/text/utf8.hpp"

namespace runeline {

/// How to read a text file that has no byte-order mark. By default it must be UTF-8; `encoding_named` gives others.
struct TextEncoding {
    /// Converts a file's bytes to UTF-8. The name is for its errors.
    std::function<std::string(std::string bytes, const std::string& name)> to_utf8 = {};
};

/// Converts a file's bytes to UTF-8: from UTF-8 with or without a byte-order mark, UTF-16 with one, or else `encoding`.
/// @throws FileError starting with `name` and the line, if the bytes are not such text.
inline std::string decode_text(std::string bytes, const std::string& name, const TextEncoding& encoding = {}) {
    if (bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF")) {
        bytes = detail::utf16_to_utf8(bytes, bytes[0] == '\xFE', name);
    } else if (encoding.to_utf8 && !bytes.starts_with("\xEF\xBB\xBF")) {
        bytes = encoding.to_utf8(std::move(bytes), name);
    }
    while (bytes.starts_with("\xEF\xBB\xBF")) {
        bytes.erase(0, 3);
    }
    if (bytes.ends_with('\x1A')) {  // DOS's end of file
        bytes.pop_back();
    }
    if (const std::size_t fault = (std::min)(detail::find_invalid_utf8(bytes), bytes.find('\0'));
        fault != std::string::npos) {
        throw_file_error(message(name, ":", detail::line_number_at(bytes, fault)),
                         "this is not UTF-8 text, nor UTF-16 with a byte-order mark; save the file as UTF-8"
                         " or, for labels, alphabets and corpora, name its encoding, as with --encoding GBK");
    }
    return bytes;
}

/// The lines of `text` without their ends, which are LF, CRLF or CR. A final line end starts no further line.
inline std::vector<std::string> split_lines(std::string_view text) {
    std::vector<std::string> lines;
    while (!text.empty()) {
        lines.emplace_back(detail::take_line(text));
    }
    return lines;
}

/// The lines of a text file or a pipe, as UTF-8 and without their ends.
/// @throws FileError if it cannot be read, is not text, or has more than `limit` bytes (1 GiB by default).
inline std::vector<std::string> read_lines(const std::filesystem::path& path, const TextEncoding& encoding = {},
                                           std::size_t limit = detail::max_text_bytes) {
    return split_lines(decode_text(read_file(path, limit), path_text(path), encoding));
}

}  // namespace runeline
