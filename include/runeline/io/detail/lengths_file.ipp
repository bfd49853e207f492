// Parses frame counts from a .npy array or from text.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "runeline/io/lengths_file.hpp"
#include "runeline/io/npy.hpp"
#include "runeline/io/text_file.hpp"
#include "runeline/text/number.hpp"
#include "runeline/text/words.hpp"

namespace runeline {
namespace detail {

inline bool is_length(double value) {
    return value >= 0 && value <= 0x1p24 && value == std::floor(value);
}

inline void append_lengths(std::string line, const std::string& place, std::vector<std::int32_t>& lengths) {
    std::replace_if(
        line.begin(), line.end(),
        [](char mark) { return std::string_view(",;[]\"").find(mark) != std::string_view::npos; }, ' ');
    for (const std::string_view word : split_words(line)) {
        // numpy.savetxt writes 2 as 2.000000000000000000e+00, and a float rounds away the error of reading that.
        const auto value = static_cast<float>(std::clamp(parse_decimal(word).value_or(-1), -1.0, 1e9));
        if (!is_length(value)) {
            throw_file_error(place, in_quotes(word), " is not a frame count from 0 to 16777216");
        }
        lengths.push_back(static_cast<std::int32_t>(value));
    }
}

}  // namespace detail

RUNELINE_API std::vector<std::int32_t> read_lengths(const std::filesystem::path& path) {
    const std::string name = path_text(path);
    const std::string bytes = read_file(path, detail::max_text_bytes);
    std::vector<std::int32_t> lengths;
    if (bytes.starts_with(detail::npy_magic)) {
        const detail::ByteSource source(std::as_bytes(std::span(bytes)), name);
        const NpyArray array = with_file_name(name, [&] { return detail::parse_npy(source); });
        for (const float value : array.values) {
            if (!detail::is_length(value)) {
                throw_file_error(name, "element ", lengths.size(), " is ", value,
                                 ", not a frame count from 0 to 16777216");
            }
            lengths.push_back(static_cast<std::int32_t>(value));
        }
    } else {
        std::size_t number = 0;
        for (const std::string& line : split_lines(decode_text(bytes, name))) {
            detail::append_lengths(line, message(name, ":", ++number), lengths);
        }
    }
    if (lengths.empty()) {
        throw_file_error(name, "it holds no frame count");
    }
    return lengths;
}

}  // namespace runeline
