// Feeds the text of an ARPA file to its parser, a chunk at a time.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

#include "runeline/core/file.hpp"
#include "runeline/text/detail/arpa.hpp"

namespace runeline::detail {

/// Cuts chunks of text into lines for the parser, and gives its errors their line numbers.
class ArpaLines {
public:
    static constexpr std::size_t longest_line = std::size_t{1} << 20U;

    ArpaLines(std::string name, std::uint64_t file_bytes) : name_(std::move(name)), parser_(file_bytes) {}

    /// Returns how many bytes it has used. The rest is the start of a line.
    std::size_t add(std::string_view text) {
        const char line_end = text.find('\n') == std::string_view::npos ? '\r' : '\n';
        std::size_t start = 0;
        for (std::size_t end = text.find(line_end); end != std::string_view::npos; end = text.find(line_end, start)) {
            add_line(text.substr(start, end - start));
            start = end + 1;
        }
        if (text.size() - start > longest_line) {
            throw_file_error(message(name_, ":", line_ + 1),
                             "the line is longer than the limit of 1 MiB; is this an ARPA file?");
        }
        return start;
    }

    NgramModel finish(std::string_view rest) {
        add_line(rest.substr(add(rest)));
        return with_file_name(name_, [&] { return parser_.finish(); });
    }

private:
    void add_line(std::string_view line) {
        while (line_ == 0 && line.starts_with("\xEF\xBB\xBF")) {
            line.remove_prefix(3);
        }
        ++line_;
        try {
            parser_.add_line(line.substr(0, line.find_last_not_of('\r') + 1));
        } catch (const InvalidInput& error) {
            throw_file_error(message(name_, ":", line_), error.what());
        }
    }

    std::string name_;
    ArpaParser parser_;
    std::size_t line_ = 0;
};

}  // namespace runeline::detail
