// The training pass that takes layers out of training.
#pragma once

#include "runeline/program/detail/program.hpp"

namespace runeline::detail {

/// The first components of the names of the layers that have parameters.
RUNELINE_COLD inline std::string top_layers_text(const Program& program) {
    std::string text;
    std::string last;
    for (const ParameterSpec& parameter : program.parameters) {
        if (const std::string top = parameter.name.substr(0, parameter.name.find('.')); top != last) {
            text += message(text.empty() ? "" : ", ", in_quotes(top));
            last = top;
        }
    }
    return text;
}

RUNELINE_COLD inline void freeze(Program& program, Operation& operation) {
    const bool skips_gradients =
        convolution_in(operation.descriptor) != nullptr || std::holds_alternative<Recurrence>(operation.descriptor);
    const std::size_t end = operation.first_parameter + operation.parameter_count;
    for (std::size_t index = operation.first_parameter; index < end; ++index) {
        if (std::exchange(program.parameters[index].trainable, false)) {
            program.frozen_parameters.push_back(index);
            if (!skips_gradients) {
                program.discarded_gradients.push_back(index);
            }
        }
    }
    if (auto* normalization = std::get_if<Normalization>(&operation.descriptor)) {
        normalization->frozen = true;
    }
}

/// Makes the parameters under `path` untrainable. `path` names a layer, or a group of them such as "cnn". After "..",
/// it stands for all the layers before that one too.
/// @throws InvalidInput if no layer with parameters lies under it.
RUNELINE_COLD inline void freeze(Program& program, const std::string& path) {
    const bool takes_earlier = path.starts_with("..");
    const std::string_view name = std::string_view(path).substr(takes_earlier ? 2 : 0);
    bool found = false;
    for (std::size_t index = program.operations.size(); index-- > 0;) {
        Operation& operation = program.operations[index];
        if (operation.parameter_count > 0 && (lies_under(operation.name, name) || (found && takes_earlier))) {
            found = true;
            freeze(program, operation);
        }
    }
    require(found, "there is no layer ", in_quotes(name), " to freeze; the network has ", top_layers_text(program));
}

}  // namespace runeline::detail
