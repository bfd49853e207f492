// Parses the .npy format.
#pragma once

#include <algorithm>
#include <charconv>
#include <string>
#include <string_view>
#include <vector>

#include "runeline/core/detail/elements.hpp"
#include "runeline/io/npy_array.hpp"

namespace runeline::detail {

inline constexpr std::string_view npy_magic = "\x93NUMPY";

inline constexpr std::string_view own_npy_header_start = "{'descr': '<f4', 'fortran_order': False, 'shape': (";

/// Whether `write_npy` wrote the file that starts so. It puts a space before the shape's closing bracket, and NumPy
/// never does.
inline bool is_own_npy(std::string_view start) {
    const std::string_view header = start.substr(std::min<std::size_t>(start.size(), 10));
    return start.starts_with(npy_magic) && header.starts_with(own_npy_header_start) &&
           header.substr(0, header.find(')')).ends_with(' ');
}

/// What follows `key` in the header, which is a Python dictionary.
inline std::string_view npy_field(std::string_view header, std::string_view key) {
    const std::size_t name = (std::min)(header.find(message("'", key, "'")), header.find(in_quotes(key)));
    const std::size_t value =
        name == std::string_view::npos ? name : header.find_first_not_of(": ", name + key.size() + 2);
    require(value != std::string_view::npos, "the header has no '", key, "'");
    return header.substr(value);
}

inline ElementType npy_element_type(std::string_view field) {
    const std::array<std::pair<std::string_view, ElementType>, 11> known{{{"f2", ElementType::of<Half>()},
                                                                          {"f4", ElementType::of<float>()},
                                                                          {"f8", ElementType::of<double>()},
                                                                          {"i1", ElementType::of<std::int8_t>()},
                                                                          {"i2", ElementType::of<std::int16_t>()},
                                                                          {"i4", ElementType::of<std::int32_t>()},
                                                                          {"i8", ElementType::of<std::int64_t>()},
                                                                          {"u1", ElementType::of<std::uint8_t>()},
                                                                          {"u2", ElementType::of<std::uint16_t>()},
                                                                          {"u4", ElementType::of<std::uint32_t>()},
                                                                          {"u8", ElementType::of<std::uint64_t>()}}};
    require(field[0] != '[', "it holds records; save a plain array of numbers");
    const std::string_view code = field.substr(1, field.find(field[0], 1) - 1);
    for (auto [name, type] : known) {
        if (code.size() == 3 && code.ends_with(name)) {
            type.big_endian = code[0] == '>';
            return type;
        }
    }
    throw_invalid("its elements are of type '", code.substr(0, 16), "'; save an array of floats or integers");
}

inline Extents npy_extents(std::string_view field) {
    const std::size_t close = field.find(')');
    require(field[0] == '(' && close != std::string_view::npos, "the header's shape is not a tuple");
    std::vector<Index> extents;
    const std::string_view tuple = field.substr(0, close);
    for (std::size_t start = tuple.find_first_not_of("(, L"); start != std::string_view::npos;) {
        Index extent = -1;
        const char* end = std::from_chars(tuple.data() + start, tuple.data() + close, extent).ptr;
        require(extent >= 0, "the header's shape is not a tuple of sizes");
        extents.push_back(extent);
        start = tuple.find_first_not_of(", L", static_cast<std::size_t>(end - tuple.data()));
    }
    return Extents(extents);
}

inline Extents column_major_strides(const Extents& extents) {
    Extents strides = extents;
    for (int axis = 0; axis < extents.rank(); ++axis) {
        strides[axis] = axis == 0 ? 1 : strides[axis - 1] * extents[axis - 1];
    }
    return strides;
}

/// Calls `visit(value)` for each element, in row-major order.
template <class Visit>
void for_each_element(const View<const float>& array, const Visit& visit) {
    for (Index element = 0; element < array.extents().elements(); ++element) {
        Index offset = 0;
        Index rest = element;
        for (int axis = array.rank() - 1; axis >= 0; --axis) {
            offset += rest % array.extent(axis) * array.stride(axis);
            rest /= array.extent(axis);
        }
        visit(array.data()[offset]);
    }
}

inline NpyArray parse_npy(const ByteSource& source) {
    const std::string start = source.read_text(0, static_cast<std::size_t>(std::min<std::uint64_t>(source.size(), 8)));
    require(!start.starts_with("PK"),
            "this is a zip archive, as from numpy.savez or torch.save; write one array with numpy.save");
    require(start.size() == 8 && start.starts_with(npy_magic), "this is not a .npy file; write one with numpy.save");
    require(start[6] >= 1 && start[6] <= 3, "version ", int{start[6]}, " of the .npy format is not known");
    const std::size_t length_bytes = start[6] == 1 ? 2 : 4;
    const std::uint64_t header_bytes = source.read_integer(8, length_bytes);
    require(header_bytes <= 65535, "its header claims ", header_bytes, " bytes, and the limit is 65535");
    const std::string header = source.read_text(8 + length_bytes, static_cast<std::size_t>(header_bytes));
    const ElementType type = npy_element_type(npy_field(header, "descr"));
    const Extents extents = npy_extents(npy_field(header, "shape"));
    const std::uint64_t offset = 8 + length_bytes + header_bytes;
    require(tensor_bytes(extents, type.bytes) <= source.size() - offset, "its header claims an array of ",
            extents_text(extents), ", which is more than the ", source.size() - offset, " bytes that follow it");
    const bool fortran = npy_field(header, "fortran_order").starts_with("True");
    return {StoredTensor{extents, type, offset}.read_whole(source), extents,
            fortran ? column_major_strides(extents) : row_major_strides(extents)};
}

}  // namespace runeline::detail
