// The element types of a network's values, and loads and stores that convert between them on any device.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <type_traits>

#include "runeline/core/half.hpp"
#include "runeline/core/index.hpp"

namespace runeline {

/// The type of a tensor's elements. A `boolean` takes one byte.
enum class DataType { float32, float16, bfloat16, int8, uint8, int32, int64, boolean };

/// The names that model files and messages give the element types, in the order of `DataType`.
constexpr std::array<std::string_view, 8> names_of(DataType /*type*/) {
    return {"float32", "float16", "bfloat16", "int8", "uint8", "int32", "int64", "bool"};
}

/// The name of an element type, such as "float32".
constexpr std::string_view to_string(DataType type) {
    return names_of(type)[static_cast<std::size_t>(type)];
}

/// Whether the type holds whole numbers. Booleans count as the numbers 0 and 1.
RUNELINE_HOST_DEVICE constexpr bool is_integer(DataType type) {
    return type >= DataType::int8;
}

/// The bytes of one element.
constexpr std::size_t bytes_of(DataType type) {
    constexpr std::array<std::size_t, 8> bytes{4, 2, 2, 1, 1, 4, 8, 1};
    return bytes[static_cast<std::size_t>(type)];
}

/// The element type that the C++ type `T` stands for.
template <class T>
constexpr DataType data_type_of() {
    if constexpr (std::is_same_v<T, float>) {
        return DataType::float32;
    } else if constexpr (std::is_same_v<T, Half> || std::is_same_v<T, BFloat16>) {
        return std::is_same_v<T, Half> ? DataType::float16 : DataType::bfloat16;
    } else if constexpr (std::is_same_v<T, std::int8_t> || std::is_same_v<T, std::uint8_t>) {
        return std::is_signed_v<T> ? DataType::int8 : DataType::uint8;
    } else if constexpr (std::is_same_v<T, bool>) {
        return DataType::boolean;
    } else {
        static_assert(std::is_integral_v<T> && std::is_signed_v<T> && sizeof(T) >= 4,
                      "runeline: a tensor holds float, Half, BFloat16, bool, 8-bit, or signed 32- or 64-bit integers");
        return sizeof(T) == 4 ? DataType::int32 : DataType::int64;
    }
}

namespace detail {

/// Converts between `float` and `Index`. A float is rounded towards zero and held within 2^62; NaN becomes 0.
template <class To, class From>
RUNELINE_HOST_DEVICE To convert_number(From value) {
    if constexpr (std::is_same_v<To, Index> && std::is_same_v<From, float>) {
        const bool is_number = value >= 0 || -value > 0;
        return is_number ? static_cast<Index>(lesser(greater(value, -0x1p62F), 0x1p62F)) : 0;
    } else {
        return static_cast<To>(value);
    }
}

/// Element `offset` of an array of `type`, as a `float` or an `Index`.
template <class Number>
RUNELINE_HOST_DEVICE Number load_as(const void* data, DataType type, Index offset) {
    switch (type) {
    case DataType::float32:
        return convert_number<Number>(static_cast<const float*>(data)[offset]);
    case DataType::float16:
        return convert_number<Number>(to_float(static_cast<const Half*>(data)[offset]));
    case DataType::bfloat16:
        return convert_number<Number>(to_float(static_cast<const BFloat16*>(data)[offset]));
    case DataType::int8:
        return convert_number<Number>(static_cast<const std::int8_t*>(data)[offset]);
    case DataType::int32:
        return convert_number<Number>(static_cast<const std::int32_t*>(data)[offset]);
    case DataType::int64:
        return convert_number<Number>(static_cast<const Index*>(data)[offset]);
    default:
        return convert_number<Number>(static_cast<const std::uint8_t*>(data)[offset]);
    }
}

/// Writes a `float` or an `Index` as element `offset` of an array of `type`. Narrow integers wrap around.
template <class Number>
RUNELINE_HOST_DEVICE void store_as(void* data, DataType type, Index offset, Number value) {
    if (type == DataType::float32) {
        static_cast<float*>(data)[offset] = convert_number<float>(value);
    } else if (type == DataType::float16) {
        static_cast<Half*>(data)[offset] = to_half(convert_number<float>(value));
    } else if (type == DataType::bfloat16) {
        static_cast<BFloat16*>(data)[offset] = to_bfloat16(convert_number<float>(value));
    } else if (type == DataType::int32) {
        static_cast<std::int32_t*>(data)[offset] = static_cast<std::int32_t>(convert_number<Index>(value));
    } else if (type == DataType::int64) {
        static_cast<Index*>(data)[offset] = convert_number<Index>(value);
    } else {
        const Index whole = type == DataType::boolean ? Index{value != 0} : convert_number<Index>(value);
        static_cast<std::uint8_t*>(data)[offset] = static_cast<std::uint8_t>(whole);
    }
}

/// Copies one element between arrays of any two types. Integers never pass through a float.
RUNELINE_HOST_DEVICE inline void convert_element(const void* source, DataType from, Index source_offset, void* target,
                                                 DataType to, Index target_offset) {
    if (is_integer(from)) {
        store_as(target, to, target_offset, load_as<Index>(source, from, source_offset));
    } else {
        store_as(target, to, target_offset, load_as<float>(source, from, source_offset));
    }
}

}  // namespace detail
}  // namespace runeline
