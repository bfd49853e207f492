// Finds the layers of a .caffemodel and where their blobs lie. The field numbers are those of caffe.proto.
#pragma once

#include <optional>

#include "runeline/core/detail/elements.hpp"
#include "runeline/import/detail/protobuf.hpp"

namespace runeline::detail {

struct CaffeLayer {
    std::string name;
    std::string type;
    /// The last of each. A file may leave them out.
    std::string bottom;
    std::string top;
    std::vector<StoredTensor> blobs;
    /// Of a batch-norm.
    float epsilon = 1e-5F;
};

inline Index checked_extent(std::uint64_t extent) {
    require(extent <= INT32_MAX, "a blob has an extent of ", extent, ", and the limit is ", INT32_MAX);
    return static_cast<Index>(extent);
}

inline Extents read_blob_shape(ProtobufFields shape) {
    std::vector<Index> extents;
    while (shape.next()) {
        shape.for_each_integer([&](std::uint64_t extent) {
            require(extents.size() < max_rank, "a blob has more than ", max_rank, " axes");
            extents.push_back(checked_extent(extent));
        });
    }
    return Extents(extents);
}

/// Old files give four extents in fields of their own, in place of a shape.
inline StoredTensor read_blob(ProtobufFields blob) {
    enum Field : std::uint64_t { last_old_extent = 4, floats = 5, shape = 7, doubles = 8 };
    StoredTensor tensor{{0, 0, 0, 0}, ElementType::of<float>()};
    std::optional<Extents> extents;
    ByteRange data;
    while (blob.next()) {
        if (blob.number() <= last_old_extent) {
            Index& extent = tensor.extents[static_cast<int>(blob.number() - 1)];
            blob.for_each_integer([&](std::uint64_t value) { extent = checked_extent(value); });
        } else if (blob.number() == shape) {
            extents = read_blob_shape(blob.fields());
        } else if (blob.number() == floats || blob.number() == doubles) {
            tensor.type = blob.number() == floats ? ElementType::of<float>() : ElementType::of<double>();
            data = blob.bytes();
        }
    }
    tensor.extents = extents.value_or(tensor.extents);
    tensor.offset = data.begin;
    require(tensor_bytes(tensor.extents, tensor.type.bytes) == data.size(), "a blob of ", extents_text(tensor.extents),
            " has ", data.size() / tensor.type.bytes, " values");
    return tensor;
}

inline void read_layer_field(const ProtobufFields& field, CaffeLayer& layer) {
    enum Field : std::uint64_t { top = 4, blob = 7, batch_norm = 139, epsilon = 3 };
    if (field.number() <= top) {
        const std::array texts{&layer.name, &layer.type, &layer.bottom, &layer.top};
        *texts[static_cast<std::size_t>(field.number() - 1)] = field.text();
    } else if (field.number() == blob) {
        require(layer.blobs.size() < 8, "it has more than 8 blobs");
        layer.blobs.push_back(read_blob(field.fields()));
    } else if (field.number() == batch_norm) {
        for (ProtobufFields options = field.fields(); options.next();) {
            layer.epsilon = options.number() == epsilon ? options.real() : layer.epsilon;
        }
    }
}

inline CaffeLayer read_layer(ProtobufFields fields) {
    CaffeLayer layer;
    try {
        while (fields.next()) {
            read_layer_field(fields, layer);
        }
    } catch (const InvalidInput& error) {
        throw_invalid("layer ", in_quotes(layer.name), ": ", error.what());
    }
    return layer;
}

/// Names the files that are mistaken for a model.
inline void check_is_binary_model(const ByteSource& source) {
    require(source.size() != 0, "the file is empty");
    const std::string start =
        source.read_text(0, static_cast<std::size_t>(std::min<std::uint64_t>(source.size(), 256)));
    require(!start.starts_with("version http"), "this is a Git LFS pointer, not the file itself; run git lfs pull");
    const bool is_text = std::all_of(start.begin(), start.end(), [](unsigned char byte) {
        return byte >= ' ' || byte == '\n' || byte == '\r' || byte == '\t';
    });
    require(!is_text, "this is text, such as a .prototxt or a web page; the weights are in the .caffemodel file");
}

/// @throws InvalidInput
inline std::vector<CaffeLayer> read_caffe_layers(const ByteSource& source) {
    enum Field : std::uint64_t { old_layer = 2, layer = 100 };
    constexpr std::size_t most_layers = 10000;
    check_is_binary_model(source);
    std::vector<CaffeLayer> layers;
    bool has_old_layers = false;
    try {
        for (ProtobufFields net(source, {0, source.size()}); net.next();) {
            has_old_layers = has_old_layers || (net.number() == old_layer && net.holds_bytes());
            if (net.number() == layer) {
                require(layers.size() < most_layers, "it has more than the limit of ", most_layers, " layers");
                layers.push_back(read_layer(net.fields()));
            }
        }
    } catch (const InvalidInput& error) {
        throw_invalid(layers.empty() ? "this is not a .caffemodel, or a damaged one: " : "", error.what());
    }
    require(!layers.empty(), "this is not a .caffemodel",
            has_old_layers ? ", or it has the format from before 2015, which upgrade_net_proto_binary converts" : "");
    return layers;
}

}  // namespace runeline::detail
