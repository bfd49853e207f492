// NumPy's .npy files.
#pragma once

#include <string>
#include <vector>

#include "runeline/io/detail/npy_format.hpp"
#include "runeline/io/npy_array.hpp"

namespace runeline {

/// The order of the values that `read_npy` returns.
enum class NpyOrder {
    /// The file's own, which takes no copy.
    as_stored,
    /// Row-major, even if the file is in Fortran order.
    row_major
};

/// Reads a .npy file of floats or integers of any size and byte order, with up to `max_rank` axes.
/// @throws FileError, or OutOfMemory naming the file and the size of its array.
inline NpyArray read_npy(const std::filesystem::path& path, NpyOrder order = NpyOrder::as_stored) {
    const detail::ByteSource source(path);
    NpyArray array = with_file_name(source.name(), [&] { return detail::parse_npy(source); });
    if (order == NpyOrder::as_stored || array.strides == row_major_strides(array.extents)) {
        return array;
    }
    NpyArray dense{{}, array.extents, row_major_strides(array.extents)};
    detail::resize_for_file(dense.values, array.values.size(), source.name(), "a copy of its array in row-major order");
    auto next = dense.values.begin();
    detail::for_each_element(array.view(), [&](float value) { *next++ = value; });
    return dense;
}

/// Writes a .npy file of float32 in row-major order, whole or not at all.
/// @throws FileError
inline void write_npy(const std::filesystem::path& path, const View<const float>& array) {
    std::string header(detail::own_npy_header_start);
    for (const Index extent : array.extents()) {
        header += message(extent, ", ");
    }
    header += array.rank() == 0 ? " ), }" : "), }";
    header.resize(detail::to_size(detail::round_up(detail::count_of(header) + 11, 64) - 11), ' ');
    header += '\n';
    AtomicFile file(path);
    file.write(message(detail::npy_magic, '\x01', '\0', static_cast<char>(header.size() % 256),
                       static_cast<char>(header.size() / 256), header));
    detail::for_each_element(array, [&](float value) { file.write(&value, sizeof(value)); });
    file.commit();
}

}  // namespace runeline
