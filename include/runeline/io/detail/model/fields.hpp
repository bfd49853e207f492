// Turns records that name their fields, such as descriptors, into JSON and back.
#pragma once

#include <limits>
#include <ranges>

#include "runeline/io/detail/json.hpp"
#include "runeline/ops/preprocessing.hpp"
#include "runeline/program/detail/program.hpp"

namespace runeline::detail {

constexpr std::array<std::string_view, 3> names_of(Kind /*kind*/) {
    return {"image", "sequence", "vector"};
}

constexpr std::array<std::string_view, 3> names_of(PixelFormat /*format*/) {
    return {"grey", "rgb", "bgr"};
}

constexpr std::array<std::string_view, 2> names_of(Scaling /*scaling*/) {
    return {"smooth", "paddle"};
}

template <class Visitor>
void visit_fields(InputPort& port, Visitor&& visit) {
    visit("name", port.name);
    visit("type", port.element);
    visit("kind", port.form.kind);
    visit("batch", port.batch);
    visit("channels", port.form.channels);
    visit("height", port.form.height);
    visit("width", port.form.width);
    visit("strided", port.strided);
    visit("odd_rank", port.odd_rank);
}

template <class Visitor>
void visit_fields(OutputPort& port, Visitor&& visit) {
    visit("name", port.name);
    visit("value", port.value);
    visit("kind", port.kind);
    visit("is_view", port.is_view);
    visit("extents", port.extents);
    visit("strides", port.strides);
}

template <class Visitor>
void visit_fields(Preprocessing& preprocessing, Visitor&& visit) {
    visit("height", preprocessing.height);
    visit("format", preprocessing.format);
    visit("isolates_ink", preprocessing.isolates_ink);
    visit("mean", preprocessing.mean);
    visit("deviation", preprocessing.deviation);
    visit("min_width", preprocessing.min_width);
    visit("trims_margins", preprocessing.trims_margins);
}

/// A file leaves these fields out where they have their default values.
template <class Visitor>
void visit_optional_fields(Preprocessing& preprocessing, Visitor&& visit) {
    visit("max_width", preprocessing.max_width, Preprocessing{}.max_width);
    visit("pad_width", preprocessing.pad_width, Preprocessing{}.pad_width);
    visit("pad_step", preprocessing.pad_step, Preprocessing{}.pad_step);
    visit("scaling", preprocessing.scaling, Preprocessing{}.scaling);
}

template <class Visitor>
void visit_optional_fields(Convolution& convolution, Visitor&& visit) {
    visit("on_frames", convolution.on_frames, false);
}

template <class Visitor>
void visit_optional_fields(DepthwiseConvolution& depthwise, Visitor&& visit) {
    visit_optional_fields(depthwise.convolution, visit);
}

template <class Record, class Visitor>
void visit_optional_fields(Record& /*record*/, Visitor&& /*visit*/) {}

template <class Record, class Visitor>
void visit_fields(Record& record, Visitor&& visit) {
    record.fields(visit);
}

template <class T>
concept JsonList = std::ranges::range<T> && !std::is_convertible_v<T, std::string_view>;

/// JSON has no number for the floats that are not finite.
inline constexpr std::array<std::pair<std::string_view, float>, 3> special_floats{
    {{"inf", std::numeric_limits<float>::infinity()},
     {"-inf", -std::numeric_limits<float>::infinity()},
     {"nan", std::numeric_limits<float>::quiet_NaN()}}};

inline Json float_to_json(float value) {
    return std::isfinite(value) ? Json(value) : Json(special_floats[std::isnan(value) ? 2 : (value > 0 ? 0 : 1)].first);
}

template <class T>
RUNELINE_COLD Json to_json_value(T value) {
    if constexpr (std::is_enum_v<T>) {
        return names_of(value)[static_cast<std::size_t>(value)];
    } else if constexpr (std::is_same_v<T, float>) {
        return float_to_json(value);
    } else if constexpr (std::is_same_v<T, PerChannel>) {
        return is_uniform(value) ? Json(value[0]) : Json::array({value[0], value[1], value[2]});
    } else if constexpr (std::is_same_v<T, std::optional<Index>>) {
        return value ? Json(*value) : Json();
    } else if constexpr (JsonList<T>) {
        Json list = Json::array();
        for (const auto& item : value) {
            list.push_back(to_json_value(item));
        }
        return list;
    } else if constexpr (std::is_class_v<T> && !std::ranges::range<T>) {
        Json object = Json::object();
        visit_fields(value, [&](const char* key, const auto& field) { object[key] = to_json_value(field); });
        visit_optional_fields(value, [&](const char* key, const auto& field, const auto& usual) {
            if (field != usual) {
                object[key] = to_json_value(field);
            }
        });
        return object;
    } else {
        return value;
    }
}

inline PerChannel per_channel_from_json(const Json& value, const char* key) {
    if (!value.is_array()) {
        return checked_value<float>(value, key);
    }
    require(value.size() == 3, in_quotes(key), " must be a number or a list of three, and lists ", value.size());
    return {checked_value<float>(value[0], key), checked_value<float>(value[1], key),
            checked_value<float>(value[2], key)};
}

RUNELINE_COLD inline float float_from_json(const Json& value, const char* key) {
    for (const auto& [name, special] : special_floats) {
        if (value.is_string() && value.get_ref<const std::string&>() == name) {
            return special;
        }
    }
    require(value.is_number() && std::abs(value.get<double>()) <= (std::numeric_limits<float>::max)(), in_quotes(key),
            " must be a number");
    return value.get<float>();
}

RUNELINE_COLD inline Index integer_from_json(const Json& value, const char* key, Index least, Index most) {
    const bool is_index =
        value.is_number_integer() && (!value.is_number_unsigned() || value.get<std::uint64_t>() <= INT64_MAX);
    require(is_index && value.get<Index>() >= least && value.get<Index>() <= most, in_quotes(key),
            " must be a whole number from ", least, " to ", most);
    return value.get<Index>();
}

RUNELINE_COLD inline std::size_t choice_from_json(const Json& value, const char* key,
                                                  std::span<const std::string_view> names) {
    const auto name = checked_value<std::string>(value, key);
    const auto found = std::find(names.begin(), names.end(), name);
    require(found != names.end(), in_quotes(name), " is not a known ", key);
    return static_cast<std::size_t>(found - names.begin());
}

template <class T>
RUNELINE_COLD T from_json_value(const Json& value, const char* key);

template <JsonList List>
List list_from_json(const Json& value, const char* key) {
    require(value.is_array(), in_quotes(key), " must be a list");
    List list{};
    if constexpr (requires { list.resize(0); }) {
        list.resize(value.size());
    }
    require(value.size() == list.size(), in_quotes(key), " must list ", list.size(), " items, and lists ",
            value.size());
    for (std::size_t index = 0; index < list.size(); ++index) {
        list[index] = from_json_value<typename List::value_type>(value[index], key);
    }
    return list;
}

template <class Record>
Record record_from_json(const Json& value) {
    Record record;
    visit_fields(record, [&]<class Field>(const char* name, Field& field) {
        field = from_json_value<Field>(member(value, name), name);
    });
    visit_optional_fields(record, [&]<class Field>(const char* name, Field& field, const Field& usual) {
        field = value.contains(name) ? from_json_value<Field>(member(value, name), name) : usual;
    });
    return record;
}

/// `key` is what errors call the value.
template <class T>
T from_json_value(const Json& value, const char* key) {
    if constexpr (std::is_enum_v<T>) {
        return static_cast<T>(choice_from_json(value, key, names_of(T{})));
    } else if constexpr (std::is_same_v<T, float>) {
        return float_from_json(value, key);
    } else if constexpr (std::is_same_v<T, PerChannel>) {
        return per_channel_from_json(value, key);
    } else if constexpr (std::is_same_v<T, std::optional<Index>>) {
        return value.is_null() ? T() : checked_value<Index>(value, key);
    } else if constexpr (std::is_same_v<T, bool> || std::is_same_v<T, Index> || std::is_same_v<T, std::string>) {
        return checked_value<T>(value, key);
    } else if constexpr (std::is_integral_v<T>) {
        return static_cast<T>(integer_from_json(value, key, std::is_signed_v<T> ? INT32_MIN : 0, INT32_MAX));
    } else if constexpr (JsonList<T>) {
        return list_from_json<T>(value, key);
    } else {
        return record_from_json<T>(value);
    }
}

template <class T>
T field_of(const Json& object, const char* key) {
    return from_json_value<T>(member(object, key), key);
}

}  // namespace runeline::detail
