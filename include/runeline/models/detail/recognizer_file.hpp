// Loads a recogniser's network and line format from a model file or an ONNX file.
#pragma once

#include "runeline/io/file_kind.hpp"
#include "runeline/io/model_file.hpp"
#include "runeline/io/onnx_lines.hpp"

namespace runeline::detail {

template <class Device>
struct LoadedRecognizer {
    Model<AnyNet, Device> model;
    LineFormat lines;
    std::optional<Alphabet> with_blank_last = {};
};

template <class Device>
LoadedRecognizer<Device> load_recognizer(const ModelFile& file, const Device& device, const Packing& packing) {
    if (!file.line_format()) {
        throw_file_error(file.name(),
                         "this model has no alphabet, so it does not read text; save it with a LineFormat");
    }
    return {file.model(device, packing.storage, packing.limit_bytes), *file.line_format()};
}

template <class Device>
LoadedRecognizer<Device> load_recognizer(const ImportedRecognizer& imported, const Device& device,
                                         const Packing& packing) {
    return {imported.graph.model(device, packing.storage, packing.limit_bytes), imported.lines,
            imported.with_blank_last};
}

/// `path` is empty for bytes in memory.
template <class Device>
LoadedRecognizer<Device> load_recognizer(ByteSource source, const std::filesystem::path& path, const Device& device,
                                         const Packing& packing) {
    if (identify(source).kind == FileKind::onnx) {
        return load_recognizer(import_recognizer(OnnxFile(std::move(source), path)), device, packing);
    }
    return load_recognizer(ModelFile(std::move(source)), device, packing);
}

}  // namespace runeline::detail
