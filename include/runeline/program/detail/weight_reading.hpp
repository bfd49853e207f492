// Reads a program's parameters through a `WeightReader`, whole or a piece at a time.
#pragma once

#include <algorithm>
#include <functional>

#include "runeline/core/detail/function_ref.hpp"
#include "runeline/program/detail/program.hpp"

namespace runeline::detail {

/// Fills `values` with the elements from `first` on of one of a program's parameters, so that no caller needs a whole
/// tensor at once. Each tensor is read from its start to its end.
using WeightReader = std::function<void(std::size_t parameter, Index first, std::span<float> values)>;

RUNELINE_COLD inline std::vector<float> read_whole(const Program& program, const WeightReader& read,
                                                   std::size_t parameter) {
    std::vector<float> values(to_size(program.parameters[parameter].extents.elements()));
    read(parameter, 0, values);
    return values;
}

/// Calls `use(first, values)` for each piece of at most 64 KiB.
RUNELINE_COLD inline void read_in_pieces(const WeightReader& read, std::size_t parameter, Index elements,
                                         FunctionRef<void(Index, std::span<const float>)> use) {
    std::vector<float> values;
    for (Index first = 0; first < elements; first += count_of(values)) {
        values.resize(to_size((std::min)(elements - first, Index{1} << 14U)));
        read(parameter, first, values);
        use(first, values);
    }
}

/// Calls `use(offset, data, bytes)` for each piece of a parameter, in the element type that it is kept in.
RUNELINE_COLD inline void read_as_stored(const WeightReader& read, std::size_t parameter, const ParameterSpec& spec,
                                         FunctionRef<void(std::size_t, const void*, std::size_t)> use) {
    std::vector<std::int8_t> bytes;
    read_in_pieces(read, parameter, spec.extents.elements(), [&](Index first, std::span<const float> values) {
        if (spec.element == DataType::float32) {
            return use(float_bytes(first), values.data(), values.size_bytes());
        }
        bytes.resize(values.size());
        std::transform(values.begin(), values.end(), bytes.begin(),
                       [](float value) { return static_cast<std::int8_t>(lesser(greater(-128.0F, value), 127.0F)); });
        use(to_size(first), bytes.data(), bytes.size());
    });
}

template <class Device>
void upload_parameter(Device& device, const Program& program, const WeightReader& read, std::size_t parameter,
                      float* target) {
    read_as_stored(read, parameter, program.parameters[parameter],
                   [&](std::size_t offset, const void* data, std::size_t bytes) {
                       device.upload(reinterpret_cast<std::byte*>(target) + offset, data, bytes);
                   });
}

}  // namespace runeline::detail
