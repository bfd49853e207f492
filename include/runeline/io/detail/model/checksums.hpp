// The checksums that model files and checkpoints keep of their tensors.
#pragma once

#include "runeline/io/detail/safetensors_format.hpp"

namespace runeline::detail {

/// FNV-1a over the floats' 32-bit words, which any change to one word is certain to alter.
struct Checksum {
    std::uint32_t hash = 2166136261U;

    void add(std::span<const float> values) {
        for (const float value : values) {
            hash = (hash ^ same_bits<std::uint32_t>(value)) * 16777619U;
        }
    }
};

/// An imported graph's constants may hold infinities, as masks do. No weight may.
inline void check_values(const std::string& tensor, std::span<const float> values) {
    if (!std::string_view(tensor).substr(tensor.rfind('.') + 1).starts_with(constant_prefix)) {
        check_finite(tensor, values);
    }
}

/// Each tensor's checksum, as the JSON text of the metadata.
/// @throws InvalidInput if a value is not finite.
inline std::string checksums_of(std::span<const ParameterSpec> tensors, const WeightReader& read) {
    Json checksums = Json::object();
    for (std::size_t index = 0; index < tensors.size(); ++index) {
        Checksum checksum;
        read_in_pieces(read, index, tensors[index].extents.elements(),
                       [&](Index /*first*/, std::span<const float> values) {
                           check_values(tensors[index].name, values);
                           checksum.add(values);
                       });
        checksums[tensors[index].name] = checksum.hash;
    }
    return checksums.dump();
}

/// Reads a piece of a tensor. `running` goes on from piece to piece, and is compared after the last, unless
/// `checksums` is null.
/// @throws InvalidInput
inline void read_checked(const SafetensorsReader& reader, const Json& checksums, const std::string& tensor, Index first,
                         std::span<float> values, Checksum& running) {
    const StoredTensor& stored = reader.tensors().at(tensor);
    stored.read(reader.source(), first, values);
    running.add(values);
    const bool compares = !checksums.is_null() && first + count_of(values) == stored.extents.elements();
    require(!compares || value_of<Index>(checksums, tensor.c_str()) == running.hash, "the tensor \"", tensor,
            "\" is damaged: its checksum differs from the one saved with it. ",
            "If you changed it on purpose, remove \"checksums\" from the metadata");
    check_values(tensor, values);
}

}  // namespace runeline::detail
