#include "whole_network.hpp"

#include <runeline/models/blueprint_file.hpp>

#include "model_argument.hpp"

namespace cli {
namespace {

namespace rl = runeline;

bool holds_weights_alone(const std::string& model) {
    if (std::error_code ignored; model == "builtin" || !std::filesystem::is_regular_file(model, ignored)) {
        return false;
    }
    return rl::identify_file(model).kind == rl::FileKind::safetensors || model.ends_with(".caffemodel");
}

WholeNetwork import_network(const rl::OnnxFile& file, const ImportFlags& flags, Backend& backend,
                            const std::string& hint) {
    try {
        const rl::ImportedRecognizer imported = flags.import(file);
        return {imported.graph, backend.recognition(imported, {})->line_format()};
    } catch (const rl::FileError& error) {
        if (!hint.empty() || flags.any()) {
            throw rl::FileError(error.what() + hint);
        }
    }
    return {file.graph()};
}

}  // namespace

WholeNetwork open_whole_network(const std::string& model, const ImportFlags& flags, Backend& backend,
                                const std::string& hint) {
    if (holds_weights_alone(model)) {
        flags.require_none();
        return {rl::load_graph(model)};
    }
    const rl::NetworkFile file = open_model_argument(model);
    if (const auto* const onnx = std::get_if<rl::OnnxFile>(&file)) {
        return import_network(*onnx, flags, backend, hint);
    }
    flags.require_none();
    const auto& own = std::get<rl::ModelFile>(file);
    return {own.graph(), own.line_format()};
}

}  // namespace cli
