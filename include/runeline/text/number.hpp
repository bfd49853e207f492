// Reads decimal numbers whatever the locale. Not every standard library has `from_chars` for floats.
#pragma once

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <optional>
#include <string_view>

namespace runeline {
namespace detail {

inline double times_power_of_ten(double value, std::int64_t exponent) {
    constexpr std::array<double, 12> exact_powers{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11};
    if (value == 0 || (exponent <= 0 && exponent > -std::ssize(exact_powers))) {
        return value == 0 ? 0 : value / exact_powers[static_cast<std::size_t>(-exponent)];
    }
    return value * std::pow(10.0, static_cast<double>(exponent));
}

}  // namespace detail

/// Reads a decimal integer with an optional sign. None unless all of `text` is one that fits 64 bits.
inline std::optional<std::int64_t> parse_integer(std::string_view text) {
    text.remove_prefix(text.starts_with('+') && !text.starts_with("+-") ? 1 : 0);
    std::int64_t value = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    return error == std::errc() && end == text.data() + text.size() ? std::optional(value) : std::nullopt;
}

/// Reads a number such as "-1.5" or "2e-3" in any locale, to well within a float's precision. None unless all of `text`
/// is a finite number.
inline std::optional<double> parse_decimal(std::string_view text, char decimal_mark = '.') {
    const double sign = text.starts_with('-') ? -1 : 1;
    text.remove_prefix(text.starts_with('-') || text.starts_with('+') ? 1 : 0);
    double digits = 0;
    std::size_t point = std::string_view::npos;
    std::size_t end = 0;
    for (; end < text.size(); ++end) {
        if (text[end] >= '0' && text[end] <= '9') {
            digits = 10 * digits + (text[end] - '0');
        } else if (text[end] == decimal_mark && point > end) {
            point = end;
        } else {
            break;
        }
    }
    const bool has_exponent = end < text.size() && (text[end] == 'e' || text[end] == 'E');
    const std::optional<std::int64_t> exponent = has_exponent ? parse_integer(text.substr(end + 1)) : 0;
    if (!exponent || end == (point < end ? 1U : 0U) || (!has_exponent && end != text.size())) {
        return std::nullopt;
    }
    const auto decimals = static_cast<std::int64_t>(point < end ? end - point - 1 : 0);
    const double value =
        detail::times_power_of_ten(digits, std::clamp<std::int64_t>(*exponent, -9999, 9999) - decimals);
    return std::isfinite(value) ? std::optional(sign * value) : std::nullopt;
}

}  // namespace runeline
