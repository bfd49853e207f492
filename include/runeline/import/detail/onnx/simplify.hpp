// Takes out of an ONNX graph the nodes that compute nothing, and those that no output needs.
#pragma once

#include <set>

#include "runeline/import/detail/onnx/model.hpp"

namespace runeline::detail {

/// A `Constant` becomes one of the model's constants, and the readers of an `Identity` read its input.
RUNELINE_COLD inline void bypass_trivial_nodes(OnnxModel& model) {
    std::map<std::string, std::string> sources;
    for (OnnxNode& node : model.nodes) {
        for (std::string& input : node.inputs) {
            input = sources.count(input) == 1 ? sources.at(input) : input;
        }
        for (OnnxBranch& branch : node.branches) {
            branch.condition = sources.count(branch.condition) == 1 ? sources.at(branch.condition) : branch.condition;
        }
        const OnnxAttribute* value = node.attribute("value");
        if (node.outputs.size() != 1 || node.outputs[0].empty()) {
            continue;
        }
        if (node.type == "Identity" && node.inputs.size() == 1) {
            sources[node.outputs[0]] = node.inputs[0];
        } else if (node.type == "Constant" && value != nullptr && value->tensor) {
            (model.constants[node.outputs[0]] = *value->tensor).name = node.outputs[0];
            node.outputs.clear();
        }
    }
}

/// An output of a node that nothing reads loses its name.
RUNELINE_COLD inline void drop_unused(OnnxModel& model) {
    std::set<std::string> needed;
    for (const OnnxPort& output : model.outputs) {
        needed.insert(output.name);
    }
    std::vector<OnnxNode> kept;
    for (std::size_t index = model.nodes.size(); index-- > 0;) {
        OnnxNode* node = &model.nodes[index];
        node->name = node->label();
        for (std::string& output : node->outputs) {
            output = needed.count(output) == 1 ? output : "";
        }
        if (std::any_of(node->outputs.begin(), node->outputs.end(),
                        [](const std::string& output) { return !output.empty(); })) {
            needed.insert(node->inputs.begin(), node->inputs.end());
            kept.push_back(std::move(*node));
        }
    }
    std::reverse(kept.begin(), kept.end());
    model.nodes = std::move(kept);
    std::erase_if(model.constants, [&](const auto& entry) { return needed.count(entry.first) == 0; });
}

}  // namespace runeline::detail
