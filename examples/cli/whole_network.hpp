// Opens the MODEL argument of the commands that rewrite a network: `quantize` and `export`.
#pragma once

#include <optional>
#include <string>

#include "backend.hpp"
#include "import_flags.hpp"

namespace cli {

struct WholeNetwork {
    runeline::ImportedGraph graph;
    /// Present if it reads text.
    std::optional<runeline::LineFormat> lines = {};
};

/// Takes a model file, an ONNX file, MobileNet-SSD's weights or "builtin".
/// @param hint follows the error for an ONNX file that does not read text. If it is empty and no recogniser's flag is
/// given, such a graph is taken as it is.
WholeNetwork open_whole_network(const std::string& model, const ImportFlags& flags, Backend& backend,
                                const std::string& hint = {});

}  // namespace cli
