// Lists all that an ONNX model uses and the importer lacks, before any of it is imported.
#pragma once

#include "runeline/import/detail/onnx/operators.hpp"

namespace runeline::detail {

class OnnxSupport {
public:
    /// @throws InvalidInput with the whole list.
    RUNELINE_COLD static void check(const OnnxModel& model) {
        OnnxSupport support;
        if (model.opset < first_onnx_opset || model.opset > last_onnx_opset) {
            support.note(message("opset ", model.opset, "; convert it to one from ", first_onnx_opset, " to ",
                                 last_onnx_opset, " with onnx.version_converter"),
                         "");
        }
        if (model.has_sparse_constants) {
            support.note("sparse tensors", "");
        }
        for (const OnnxNode& node : model.nodes) {
            support.check_node(node);
        }
        model.for_each_tensor([&](const OnnxTensor& tensor) {
            if (!is_eight_bit(tensor.type)) {
                support.check_type(tensor.type, tensor.name);
            }
        });
        for (const OnnxPort& input : model.inputs) {
            support.check_type(input.type, input.name);
        }
        require(support.lacks_.empty(), "it needs what cannot be imported:", support.list());
    }

private:
    struct Uses {
        std::string first;
        Index count = 0;
    };

    RUNELINE_COLD void note(const std::string& lack, const std::string& place) {
        ++lacks_.try_emplace(lack, Uses{place}).first->second.count;
    }

    RUNELINE_COLD void check_type(OnnxType type, const std::string& name) {
        if (!is_real(type) && !holds_integers(type)) {
            note(message("tensors of type ", type_text(type),
                         is_eight_bit(type) ? "; export the model with float inputs" : ""),
                 name);
        }
    }

    RUNELINE_COLD void check_node(const OnnxNode& node) {
        const OnnxOperator* known = find_operator(node.type);
        if (known == nullptr) {
            note(message("the operator ", node.type), node.label());
            return;
        }
        for (const auto& entry : node.attributes) {
            check_attribute(node, message(" ", known->attributes, " "), entry.first, entry.second);
        }
        for (std::size_t output = known->outputs; output < node.outputs.size(); ++output) {
            if (!node.outputs[output].empty()) {
                note(message("output ", output, " of ", node.type), node.label());
            }
        }
        if (const std::size_t most = node.type.ends_with("Pool") ? 3 : 2; node.integers("kernel_shape").size() > most) {
            note(message(node.type, " over more than ", most, " axes"), node.label());
        }
    }

    RUNELINE_COLD static std::vector<std::string> values_of(const OnnxAttribute& attribute) {
        std::vector<std::string> values = attribute.texts;
        for (const Index integer : attribute.integers) {
            values.push_back(message(integer));
        }
        for (const float real : attribute.reals) {
            values.push_back(message(real));
        }
        return values;
    }

    RUNELINE_COLD void check_attribute(const OnnxNode& node, const std::string& allowed, const std::string& name,
                                       const OnnxAttribute& attribute) {
        const std::size_t rule = allowed.find(message(" ", name, "="));
        if (rule == std::string::npos) {
            if (allowed.find(message(" ", name, " ")) == std::string::npos) {
                note(message(node.type, " with ", name), node.label());
            }
            return;
        }
        const std::size_t first = rule + name.size() + 2;
        const std::string choices = message("|", allowed.substr(first, allowed.find(' ', first) - first), "|");
        for (const std::string& value : values_of(attribute)) {
            if (choices.find(message("|", value, "|")) == std::string::npos) {
                note(message(node.type, " with ", name, "=", value), node.label());
                return;
            }
        }
    }

    [[nodiscard]] RUNELINE_COLD std::string list() const {
        std::string text;
        for (const auto& [lack, uses] : lacks_) {
            const std::string others = uses.count == 1 ? "" : message(" and ", uses.count - 1, " more");
            text +=
                message("\n  ", lack, uses.first.empty() ? "" : message(" (at ", in_quotes(uses.first), others, ")"));
        }
        return text;
    }

    std::map<std::string, Uses> lacks_;
};

}  // namespace runeline::detail
