// Checked access to JSON that came from a file.
#pragma once

#include <cmath>
#include <cstdint>
#include <string>
#include <string_view>
#include <type_traits>

#include <nlohmann/json.hpp>

#include "runeline/core/error.hpp"
#include "runeline/core/index.hpp"
#include "runeline/io/detail/text/lines.hpp"

namespace runeline::detail {

using Json = nlohmann::json;

inline Json parse_json(std::string_view text, std::string_view what) {
    constexpr int max_depth = 16;
    const auto limit_depth = [&](int depth, Json::parse_event_t /*event*/, Json& /*parsed*/) {
        require(depth <= max_depth, what, " nests deeper than the limit of ", max_depth);
        return true;
    };
    try {
        return Json::parse(text.data(), text.data() + text.size(), limit_depth);
    } catch (const Json::parse_error& error) {
        throw_invalid(what, " is not valid JSON at its byte ", error.byte, ", on line ",
                      line_number_at(text, error.byte - 1));
    } catch (const Json::out_of_range&) {
        throw_invalid(what, " holds a number that is out of range");
    }
}

inline const Json& member(const Json& object, const char* key) {
    require(object.is_object() && object.contains(key), "\"", key, "\" is missing");
    return object.at(key);
}

inline const Json& array_member(const Json& object, const char* key) {
    const Json& value = member(object, key);
    require(value.is_array(), "\"", key, "\" must be a list");
    return value;
}

/// Reads `value` as a bool, a string, a finite float or an `Index` that is not negative. `key` is for the error.
template <class T>
T checked_value(const Json& value, const char* key) {
    if constexpr (std::is_same_v<T, bool>) {
        require(value.is_boolean(), "\"", key, "\" must be true or false");
    } else if constexpr (std::is_same_v<T, float>) {
        require(value.is_number() && std::abs(value.get<double>()) < 1e38, "\"", key, "\" must be a number");
    } else if constexpr (std::is_same_v<T, Index>) {
        require(value.is_number_integer() && value.get<std::uint64_t>() <= INT64_MAX, "\"", key,
                "\" must be a whole number, 0 or more");
    } else {
        require(value.is_string(), "\"", key, "\" must be a string");
    }
    return value.get<T>();
}

template <class T>
T value_of(const Json& object, const char* key) {
    return checked_value<T>(member(object, key), key);
}

}  // namespace runeline::detail
