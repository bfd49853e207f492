// Opens a file that may be a model file or an ONNX file.
#pragma once

#include <filesystem>
#include <utility>
#include <variant>

#include "runeline/io/file_kind.hpp"
#include "runeline/io/model_file.hpp"
#include "runeline/io/onnx_file.hpp"

namespace runeline {

/// An open file of either format that holds a whole network.
using NetworkFile = std::variant<ModelFile, OnnxFile>;

/// Opens `path` as the format that its content shows. The file is opened once, so it may be a pipe.
/// @throws FileError if it is missing, damaged or of neither format.
inline NetworkFile open_network_file(const std::filesystem::path& path) {
    detail::ByteSource source(path);
    if (detail::identify(source).kind == FileKind::onnx) {
        return OnnxFile(std::move(source), path);
    }
    return ModelFile(std::move(source));
}

}  // namespace runeline
