// Builds the text of error messages without the cost of including the stream headers.
#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <initializer_list>
#include <string>
#include <string_view>
#include <type_traits>

#include "runeline/core/attributes.hpp"

namespace runeline {

/// `value` with at most `digits` significant digits, as `%g` prints it.
RUNELINE_COLD inline std::string number_text(double value, int digits = 6) {
    std::array<char, 40> text{};
    const int length = std::snprintf(text.data(), text.size(), "%.*g", digits, value);
    return {text.data(), static_cast<std::size_t>(length)};
}

namespace detail {

/// A string or a number on its way into a message. It refers to a string without copying it.
class MessagePart {
public:
    // NOLINTBEGIN(google-explicit-constructor)
    MessagePart(const char* text) : text_(text), append_(append_c_string) {}
    MessagePart(std::string_view text) : text_(text.data()), count_(text.size()), append_(append_text) {}
    MessagePart(const std::string& text) : MessagePart(std::string_view(text)) {}
    MessagePart(const char& character) : MessagePart(std::string_view(&character, 1)) {}
    MessagePart(double number) : number_(number), append_(append_number) {}

    template <std::integral Integer>
    MessagePart(Integer integer)
        : count_(static_cast<std::uint64_t>(integer)),
          append_(std::is_signed_v<Integer> ? append_signed : append_unsigned) {}
    // NOLINTEND(google-explicit-constructor)

    void append_to(std::string& text) const { append_(text, *this); }

private:
    static void append_c_string(std::string& text, const MessagePart& part) { text += part.text_; }
    static void append_text(std::string& text, const MessagePart& part) {
        text.append(part.text_, static_cast<std::size_t>(part.count_));
    }
    static void append_number(std::string& text, const MessagePart& part) { text += number_text(part.number_); }
    static void append_unsigned(std::string& text, const MessagePart& part) { text += std::to_string(part.count_); }
    static void append_signed(std::string& text, const MessagePart& part) {
        text += std::to_string(static_cast<std::int64_t>(part.count_));
    }

    const char* text_ = nullptr;
    std::uint64_t count_ = 0;
    double number_ = 0;
    void (*append_)(std::string&, const MessagePart&);
};

RUNELINE_COLD inline std::string join_parts(std::initializer_list<MessagePart> parts) {
    std::string text;
    for (const MessagePart& part : parts) {
        part.append_to(text);
    }
    return text;
}

}  // namespace detail

/// Joins strings and numbers into one string.
template <class... Parts>
std::string message(const Parts&... parts) {
    return detail::join_parts({parts...});
}

/// `text` between double quotes, as messages show a name. Nothing is escaped.
RUNELINE_COLD inline std::string in_quotes(std::string_view text) {
    return message('"', text, '"');
}

/// A list of extents as messages show it, such as "[2, 3, 4]".
template <class Extents>
RUNELINE_COLD std::string extents_text(const Extents& extents) {
    std::string text;
    for (const auto& extent : extents) {
        text += message(text.empty() ? "" : ", ", extent);
    }
    return message("[", text, "]");
}

/// A size as messages show it, such as "7.4 GiB".
RUNELINE_COLD inline std::string bytes_text(std::size_t bytes) {
    constexpr std::array<const char*, 6> units{"bytes", "KiB", "MiB", "GiB", "TiB", "PiB"};
    auto amount = static_cast<double>(bytes);
    std::size_t unit = 0;
    while (amount >= 1024 && unit + 1 < units.size()) {
        amount /= 1024;
        ++unit;
    }
    return message(number_text(amount, amount < 100 ? 3 : 4), " ", units[unit]);
}

}  // namespace runeline
