// Rewrites the three forms of a quantised ONNX graph as one: float operators between roundings.
//
// Afterwards a computed tensor that held codes holds the floats that they stand for. Only operators that give the
// same for both may read it.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "runeline/import/detail/onnx/operators.hpp"
#include "runeline/import/detail/onnx/tensors.hpp"

namespace runeline::detail {

class QuantizedForms {
public:
    QuantizedForms(OnnxModel& model, OnnxTensors& tensors)
        : model_(model), tensors_(tensors), constants_(tensors.bytes()) {}

    /// @throws InvalidInput naming a node that reads codes in another way.
    RUNELINE_COLD void run() {
        for (OnnxNode& node : std::exchange(model_.nodes, {})) {
            try {
                rewrite(node);
            } catch (const InvalidInput& error) {
                throw_invalid(node.description(), ": ", error.what());
            }
        }
        for (const OnnxPort& output : model_.outputs) {
            require(!holds_codes(output.name), "its output ", in_quotes(output.name),
                    " is 8-bit; export the model with float inputs and outputs");
        }
    }

private:
    /// The names of a scale and a zero point. The latter may be empty.
    struct Scale {
        std::string scale;
        std::string zero;
    };

    static bool is_among(const std::string& type, std::initializer_list<std::string_view> types) {
        return std::find(types.begin(), types.end(), type) != types.end();
    }

    /// Empty if it is left out.
    static std::string input(const OnnxNode& node, std::size_t index) {
        return index < node.inputs.size() ? node.inputs[index] : "";
    }

    static Scale scale_at(const OnnxNode& node, std::size_t index) {
        return {input(node, index), input(node, index + 1)};
    }

    RUNELINE_COLD void rewrite(OnnxNode& node) {
        const std::string type = node.type.starts_with("com.microsoft.") ? node.type.substr(14) : node.type;
        name_ = node.label();
        if (type == "QuantizeLinear") {
            node.type = type;
            quantize(node);
        } else if (type == "DequantizeLinear") {
            node.attributes.try_emplace("axis", OnnxAttribute{{}, {1}, {}, {}});
            add("Identity", {reals(input(node, 0), scale_at(node, 1), node.attributes)}, node.outputs[0]);
        } else if (is_among(type, {"DynamicQuantizeLinear", "MatMulInteger", "ConvInteger", "DynamicQuantizeLSTM"})) {
            model_.is_quantized = model_.scales_dynamically = true;
            rewrite_dynamic(node, type);
        } else if (is_among(type, {"QLinearConv", "QLinearMatMul", "QGemm"})) {
            rewrite_product(node, type);
        } else if (is_among(type, {"QLinearAdd", "QLinearMul", "QLinearConcat", "QLinearSigmoid", "QLinearLeakyRelu",
                                   "QLinearSoftmax", "QLinearAveragePool", "QLinearGlobalAveragePool"})) {
            rewrite_linear(node, type.substr(7));
        } else {
            pass_on(node);
        }
    }

    RUNELINE_COLD std::string add(const std::string& type, std::vector<std::string> inputs, std::string output = "",
                                  std::map<std::string, OnnxAttribute> attributes = {}) {
        output = output.empty() ? message(name_, "#", model_.nodes.size()) : output;
        model_.nodes.push_back({name_, type, std::move(inputs), {output}, std::move(attributes)});
        return output;
    }

    RUNELINE_COLD std::string one(const std::string& output = "") {
        return add("Constant", {}, output, {{"value_float", {{1}, {}, {}, {}}}});
    }

    [[nodiscard]] OnnxType type_of(const std::string& constant) const {
        return model_.constants.count(constant) == 1 ? model_.constants.at(constant).type : OnnxType{};
    }

    [[nodiscard]] bool holds_codes(const std::string& name) const {
        return coded_.count(name) == 1 || is_eight_bit(type_of(name));
    }

    RUNELINE_COLD std::vector<float> numbers(const std::string& name) {
        require(name.empty() || model_.constants.count(name) == 1, in_quotes(name), " must be a constant");
        return name.empty() ? std::vector<float>{0}
                            : constants_.reals(tensors_.load(model_.constants.at(name), constants_), "a scale");
    }

    RUNELINE_COLD void require_same(const Scale& made, const Scale& read) {
        const auto same = [&](const std::string& one, const std::string& other) {
            return one == other || numbers(one) == numbers(other);
        };
        require(same(made.scale, read.scale) && same(made.zero, read.zero),
                "it reads codes with another scale or zero point than they were made with");
    }

    RUNELINE_COLD void quantize(OnnxNode node) {
        require(input(node, 2).empty() || is_eight_bit(type_of(input(node, 2))),
                "its zero point must be a constant of type int8 or uint8");
        model_.is_quantized = true;
        coded_[node.outputs[0]] = scale_at(node, 1);
        node.attributes["signed"].integers = {type_of(input(node, 2)) == OnnxType::int8 ? 1 : 0};
        model_.nodes.push_back(std::move(node));
    }

    /// The name of the floats that a tensor of codes stands for.
    RUNELINE_COLD std::string reals(const std::string& codes, const Scale& scale,
                                    std::map<std::string, OnnxAttribute> attributes) {
        if (const auto found = coded_.find(codes); found != coded_.end()) {
            require_same(found->second, scale);
            return codes;
        }
        return add("DequantizeLinear", {codes, scale.scale, scale.zero}, "", std::move(attributes));
    }

    RUNELINE_COLD std::string reals(const std::string& codes, const Scale& scale, Index axis = 0) {
        return reals(codes, scale, {{"axis", {{}, {axis}, {}, {}}}});
    }

    /// The input at `index`, which its scale and its zero point follow.
    std::string reals_at(const OnnxNode& node, std::size_t index, Index axis = 0) {
        return reals(input(node, index), scale_at(node, index + 1), axis);
    }

    /// Adds the float operator of a node, and rounds its result unless it has no scale.
    RUNELINE_COLD void finish(const OnnxNode& node, const std::string& type, const std::vector<std::string>& inputs,
                              const Scale& scale) {
        const std::string result = add(type, inputs, scale.scale.empty() ? node.outputs[0] : "", node.attributes);
        if (!scale.scale.empty()) {
            quantize({name_, "QuantizeLinear", {result, scale.scale, scale.zero}, {node.outputs[0]}, {}});
        }
    }

    /// A bias has the product of both operands' scales, which for QGemm takes the place of its own factor of 1.
    RUNELINE_COLD void rewrite_product(OnnxNode& node, const std::string& type) {
        const bool outputs_come_first = type == "QLinearConv" || node.integer("transB", 0) != 0;
        std::vector inputs{reals_at(node, 0, -2), reals_at(node, 3, outputs_come_first ? 0 : -1)};
        if (const std::string bias = input(node, type == "QGemm" ? 6 : 8); !bias.empty()) {
            inputs.push_back(reals(bias, {add("Mul", {input(node, 1), input(node, 4)}), ""}, -1));
        }
        if (type == "QGemm") {
            node.attributes["beta"].reals = {node.real("alpha", 1)};
        }
        finish(node, type == "QGemm" ? "Gemm" : type.substr(7), inputs, scale_at(node, type == "QGemm" ? 7 : 6));
    }

    /// Each operand comes with its scale and its zero point, and the result's follow them. A Concat's come first.
    RUNELINE_COLD void rewrite_linear(OnnxNode& node, const std::string& type) {
        require(node.integer("channels_last", 0) == 0, "channels_last is not supported");
        require(type != "Softmax" || (node.integer("opset", model_.opset) < 13) == (model_.opset < 13),
                "its opset differs from the model's");
        node.attributes.erase("channels_last");
        node.attributes.erase("opset");
        const bool joins = type == "Concat";
        const std::size_t end = joins ? node.inputs.size() : (type == "Add" || type == "Mul" ? 6 : 3);
        std::vector<std::string> inputs;
        for (std::size_t index = joins ? 2 : 0; index < end; index += 3) {
            inputs.push_back(reals_at(node, index));
        }
        require(!input(node, joins ? 0 : end).empty(), "its result has no scale");
        finish(node, type, inputs, scale_at(node, joins ? 0 : end));
    }

    /// A tensor that is scaled as it comes stays floats, with a scale of 1. The 8-bit kernels scale it themselves.
    RUNELINE_COLD void rewrite_dynamic(OnnxNode& node, const std::string& type) {
        if (type == "DynamicQuantizeLinear") {
            node.outputs.resize(3);
            coded_[add("Identity", {input(node, 0)}, node.outputs[0])] = {one(node.outputs[1]), node.outputs[2]};
        } else if (type == "DynamicQuantizeLSTM") {
            node.inputs.resize(12);
            for (std::size_t index = 1; index <= 2; ++index) {
                node.inputs[index] = recurrent_weight(node.inputs[index], scale_at(node, 6 + 2 * index));
            }
            node.inputs.resize(8);
            node.type = "LSTM";
            model_.nodes.push_back(node);
        } else {
            const auto operand = [&](std::size_t index, Index axis) {
                const auto found = coded_.find(input(node, index));
                const std::string scale = found == coded_.end() ? one() : found->second.scale;
                const std::string floats = reals(input(node, index), {scale, input(node, index + 2)}, axis);
                return found == coded_.end() ? floats : add("Div", {floats, scale});
            };
            const bool convolves = type == "ConvInteger";
            finish(node, convolves ? "Conv" : "MatMul", {operand(0, -2), operand(1, convolves ? 0 : -1)}, {});
        }
    }

    /// It comes as [directions, inputs, gates], with a scale for each direction, or for each of its gates too.
    RUNELINE_COLD std::string recurrent_weight(const std::string& codes, const Scale& scale) {
        const std::string turned = add("Transpose", {codes}, "", {{"perm", {{}, {0, 2, 1}, {}, {}}}});
        const bool by_gate =
            model_.constants.count(scale.scale) == 1 && model_.constants.at(scale.scale).extents.size() == 2;
        const std::string rows = add("Flatten", {turned}, "", {{"axis", {{}, {by_gate ? 2 : 1}, {}, {}}}});
        return add("Reshape", {reals(rows, scale), add("Shape", {turned})});
    }

    /// An operator that only moves or picks elements does the same to codes and to floats.
    RUNELINE_COLD void pass_on(OnnxNode& node) {
        const auto found = coded_.find(input(node, 0));
        const bool moves = is_among(node.type, {"Flatten", "Gather", "Identity", "MaxPool", "Pad", "Reshape", "Resize",
                                                "Slice", "Split", "Squeeze", "Transpose", "Unsqueeze"});
        if (found != coded_.end() && moves) {
            const Scale scale = found->second;
            for (const std::string& output : node.outputs) {
                coded_[output] = scale;
            }
            coded_.erase("");
            if (node.type == "Pad" && node.text("mode", "constant") == "constant") {
                node.inputs.resize((std::max)(node.inputs.size(), std::size_t{3}));
                require(!node.inputs[2].empty(), "it pads codes, and must say with which");
                node.inputs[2] = reals(node.inputs[2], scale);
            }
        }
        for (std::size_t index = moves ? 1 : 0; index < node.inputs.size() && node.type != "Shape"; ++index) {
            require(!holds_codes(node.inputs[index]) || find_operator(node.type) == nullptr,
                    "this operator is not supported on 8-bit tensors; quantise the model in the QDQ form");
        }
        model_.nodes.push_back(node);
    }

    OnnxModel& model_;
    OnnxTensors& tensors_;
    Constants constants_;
    /// The computed tensors that held codes.
    std::map<std::string, Scale> coded_;
    /// Of the node that is being rewritten.
    std::string name_;
};

}  // namespace runeline::detail
