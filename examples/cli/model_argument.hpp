// The MODEL argument of the commands that take any network with its weights.
#pragma once

#include <string>

#include "builtin_model.hpp"
#include "runeline/io/network_file.hpp"

namespace cli {

/// Opens a model file, an ONNX file or "builtin".
inline runeline::NetworkFile open_model_argument(const std::string& model) {
    return model == "builtin" ? runeline::NetworkFile(runeline::ModelFile(builtin_model(), "the built-in model"))
                              : runeline::open_network_file(model);
}

}  // namespace cli
