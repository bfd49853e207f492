// Finds the activations and layer-norms that exporters spell out in several nodes, and makes each one node.
#pragma once

#include "runeline/import/detail/onnx/tensors.hpp"

namespace runeline::detail {

/// The last node of a pattern is replaced, and the others are left for `drop_unused`.
class OnnxPatterns {
public:
    OnnxPatterns(OnnxModel& model, OnnxTensors& tensors)
        : model_(model), tensors_(tensors), constants_(tensors.bytes()) {}

    RUNELINE_COLD void run() {
        for (OnnxNode& node : model_.nodes) {
            if (node.type == "Mul" && node.inputs.size() == 2) {
                fuse_gate(node);
            } else if (node.type == "Div" && node.inputs.size() == 2) {
                fuse_layer_norm(node);
            } else if (node.type == "Where" && node.inputs.size() == 3) {
                fuse_safe_softmax(node);
            }
            if (node.outputs.size() == 1 && !node.inputs.empty()) {
                makers_[node.outputs[0]] = &node;
            }
        }
    }

private:
    /// A tensor is `factor` times the one called `name`.
    struct Multiple {
        std::string name;
        float factor = 1;
    };

    static bool is_near(float value, float wanted) { return std::abs(value - wanted) <= 1e-6F * std::abs(wanted); }

    /// Null unless a node of that type, with at least that many inputs, makes the tensor.
    [[nodiscard]] RUNELINE_COLD const OnnxNode* maker(const std::string& name, std::string_view type,
                                                      std::size_t inputs = 1) const {
        const auto found = makers_.find(name);
        return found != makers_.end() && found->second->type == type && found->second->inputs.size() >= inputs
                   ? found->second
                   : nullptr;
    }

    /// NaN unless it is a constant of one number.
    RUNELINE_COLD float number(const std::string& name) {
        const auto found = model_.constants.find(name);
        if (found == model_.constants.end() ||
            !(found->second.extents.empty() || found->second.extents == std::vector<Index>{1})) {
            return NAN;
        }
        return constants_.real(tensors_.load(found->second, constants_), "a constant");
    }

    /// The other input, and the number, of a sum, product or quotient with one number. The name is empty if it is none.
    RUNELINE_COLD Multiple with_number(const std::string& name, std::string_view type) {
        const OnnxNode* node = maker(name, type, 2);
        for (std::size_t side = type == "Div" ? 1 : 0; node != nullptr && side < 2; ++side) {
            if (const float value = number(node->inputs[side]); std::isfinite(value) && value != 0) {
                return {node->inputs[1 - side], type == "Div" ? 1 / value : value};
            }
        }
        return {};
    }

    /// The tensor itself, and those that it is a multiple of.
    RUNELINE_COLD std::vector<Multiple> multiples(const std::string& name) {
        std::vector<Multiple> chain{{name, 1}};
        while (chain.size() < 3) {
            const Multiple last = chain.back();
            const Multiple step = with_number(last.name, maker(last.name, "Div") == nullptr ? "Mul" : "Div");
            if (step.name.empty()) {
                break;
            }
            chain.push_back({step.name, last.factor * step.factor});
        }
        return chain;
    }

    RUNELINE_COLD bool is_function_of(const OnnxNode* node, const std::string& base, float factor) {
        const std::vector<Multiple> chain = node == nullptr ? std::vector<Multiple>() : multiples(node->inputs[0]);
        return std::any_of(chain.begin(), chain.end(),
                           [&](const Multiple& link) { return link.name == base && is_near(link.factor, factor); });
    }

    RUNELINE_COLD bool clips_to_six(const OnnxNode& clip) {
        const bool has_inputs = clip.inputs.size() == 3;
        return (has_inputs ? number(clip.inputs[1]) : clip.real("min", NAN)) == 0 &&
               (has_inputs ? number(clip.inputs[2]) : clip.real("max", NAN)) == 6;
    }

    /// The operator of which `base` times `gate` is a multiple. Its name is empty if there is none.
    RUNELINE_COLD Multiple gated_function(const std::string& base, const std::string& gate) {
        if (is_function_of(maker(gate, "Sigmoid"), base, 1)) {
            return {"Swish", 1};
        }
        if (const OnnxNode* ramp = maker(gate, "HardSigmoid"); is_function_of(ramp, base, 1)) {
            return {is_near(ramp->real("alpha", 0.2F), 1.0F / 6) && ramp->real("beta", 0.5F) == 0.5F ? "HardSwish" : "",
                    1};
        }
        if (const OnnxNode* clip = maker(gate, "Clip"); clip != nullptr && clips_to_six(*clip)) {
            const Multiple sum = with_number(clip->inputs[0], "Add");
            return {sum.name == base && sum.factor == 3 ? "HardSwish" : "", 6};
        }
        const Multiple sum = with_number(gate, "Add");
        return {sum.factor == 1 && is_function_of(maker(sum.name, "Erf"), base, std::sqrt(0.5F)) ? "Gelu" : "", 2};
    }

    RUNELINE_COLD void fuse_gate(OnnxNode& node) {
        for (std::size_t side = 0; side < 2; ++side) {
            for (const Multiple& base : multiples(node.inputs[side])) {
                for (const Multiple& gate : multiples(node.inputs[1 - side])) {
                    if (const Multiple function = gated_function(base.name, gate.name); !function.name.empty()) {
                        replace(node, function.name, base.name, "factor", base.factor * gate.factor * function.factor);
                        return;
                    }
                }
            }
        }
    }

    /// What the tensor is the mean of along the last axis, or an empty name.
    RUNELINE_COLD std::string averaged(const std::string& name) {
        const OnnxNode* mean = maker(name, "ReduceMean");
        if (mean == nullptr || mean->integer("keepdims", 1) != 1) {
            return {};
        }
        const bool is_last =
            mean->inputs.size() == 2 ? number(mean->inputs[1]) == -1 : mean->integers("axes") == std::vector<Index>{-1};
        return is_last ? mean->inputs[0] : "";
    }

    RUNELINE_COLD bool is_square_of(const std::string& name, const std::string& base) {
        if (const OnnxNode* power = maker(name, "Pow", 2)) {
            return power->inputs[0] == base && number(power->inputs[1]) == 2;
        }
        const OnnxNode* product = maker(name, "Mul", 2);
        return product != nullptr && product->inputs[0] == base && product->inputs[1] == base;
    }

    RUNELINE_COLD void fuse_layer_norm(OnnxNode& node) {
        const OnnxNode* centred = maker(node.inputs[0], "Sub", 2);
        const OnnxNode* root = maker(node.inputs[1], "Sqrt");
        if (centred == nullptr || root == nullptr || averaged(centred->inputs[1]) != centred->inputs[0]) {
            return;
        }
        const Multiple sum = with_number(root->inputs[0], "Add");
        if (is_square_of(averaged(sum.name), node.inputs[0])) {
            replace(node, "LayerNormalization", centred->inputs[0], "epsilon", sum.factor);
        }
    }

    /// PyTorch turns a softmax's NaN into 0. A maximum does that in one pass, since it takes its first input then.
    RUNELINE_COLD void fuse_safe_softmax(OnnxNode& node) {
        const OnnxNode* test = maker(node.inputs[0], "IsNaN");
        if (test != nullptr && test->inputs[0] == node.inputs[2] && maker(node.inputs[2], "Softmax") != nullptr &&
            number(node.inputs[1]) == 0) {
            node.type = "Max";
            node.inputs.erase(node.inputs.begin());
        }
    }

    RUNELINE_COLD static void replace(OnnxNode& node, const std::string& type, const std::string& input,
                                      const char* attribute, float value) {
        node.type = type;
        node.inputs = {input};
        node.attributes.clear();
        node.attributes[attribute].reals = {value};
    }

    OnnxModel& model_;
    OnnxTensors& tensors_;
    Constants constants_;
    std::map<std::string, const OnnxNode*> makers_;
};

}  // namespace runeline::detail
