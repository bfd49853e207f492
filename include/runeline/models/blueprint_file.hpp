// Reads a network without its weights, to plan its memory, or with them, to quantise it.
#pragma once

#include <filesystem>
#include <utility>

#include "runeline/io/caffemodel.hpp"
#include "runeline/io/file_kind.hpp"
#include "runeline/io/safetensors.hpp"
#include "runeline/models/detector_file.hpp"

namespace runeline {

/// The network in a model file, or MobileNet-SSD as a .caffemodel or plain safetensors hold it. The kind of file is
/// told by its content, and the weights are not loaded.
/// @throws FileError
template <class Device = Cpu>
Blueprint<Device> load_blueprint(const std::filesystem::path& path, WeightStorage storage = WeightStorage::full) {
    return with_file_name(path_text(path), [&] {
        detail::ByteSource source(path);
        if (!detail::is_safetensors(source)) {
            return detail::SsdTensors(detail::CaffeReader(std::move(source)).tensors()).blueprint<Device>(storage);
        }
        detail::SafetensorsReader reader(std::move(source));
        if (!detail::holds_network(reader) && detail::has_ssd_tensors(reader)) {
            return detail::SsdTensors(reader.tensors()).blueprint<Device>(storage);
        }
        return ModelFile(std::move(reader)).blueprint<AnyNet, Device>(storage);
    });
}

/// The same network with all its weights in memory, for `quantize`.
/// @throws FileError
inline ImportedGraph load_graph(const std::filesystem::path& path) {
    const FileKind kind = identify_file(path).kind;
    if (kind == FileKind::model) {
        return ModelFile(path).graph();
    }
    const Blueprint<> network = load_blueprint(path);
    Weights found = kind == FileKind::safetensors ? load_weights(path) : load_caffemodel(path);
    const detail::SsdTensors tensors(found);
    return {network, tensors.renamed(std::move(found))};
}

}  // namespace runeline
