// Walks an ONNX graph's nodes, and builds the program.
#pragma once

#include "runeline/import/detail/integer/stated.hpp"
#include "runeline/import/detail/onnx/operators.hpp"
#include "runeline/import/detail/onnx/size_ratios.hpp"

namespace runeline::detail {

class OnnxImporter {
public:
    OnnxImporter(const OnnxModel& model, OnnxTensors& tensors, std::uint64_t bound_bytes = 0)
        : model_(model), tensors_(tensors), graph_(tensors.bytes() + bound_bytes) {
        for (const OnnxNode& node : model.nodes) {
            for (const std::string& input : node.inputs) {
                readers_[input] += node.reads_only_shape() ? 0 : (node.loop == 0 && node.body == 0 ? 1 : 2);
            }
            bodies_[node.loop].push_back(&node);
        }
        for (const OnnxPort& output : model.outputs) {
            ++readers_[output.name];
        }
    }

    /// Makes an input a constant.
    RUNELINE_COLD void bind(const OnnxPort& input, const Weight& given) {
        const Sizes extents(given.extents.begin(), given.extents.end());
        Sizes integers;
        if (holds_integers(input.type)) {
            std::transform(given.values.begin(), given.values.end(), std::back_inserter(integers), size_of_real);
        }
        known_[input.name] = holds_integers(input.type) ? GraphTensor::of_integers(extents, integers)
                                                        : GraphTensor::of_reals(extents, Reals::of(given.values));
    }

    /// Adds an input that each call is given. An extent of 0 is open.
    RUNELINE_COLD void feed(const OnnxPort& input, const std::vector<Index>& shape) {
        const Extents extents(shape);
        for (const Index extent : extents) {
            require_extent("an extent of the input", extent, 0);
        }
        const InputPort port{{}, input.name, data_type_for(input.type), extents.rank() == 0 ? 1 : extents[0], true};
        GraphTensor& tensor = known_[input.name] =
            extents.rank() >= 2 && extents.rank() <= 4 ? feed_as_it_is(port, extents) : feed_as_rows(port, extents);
        tensor.type = port.element;
    }

    /// Shows the graph an input that was fed with its axes in another order.
    void transpose_input(const std::string& name, const Axes& order) {
        known_.at(name) = transposed(known_.at(name), order);
    }

    /// @param gives_logits whether a softmax that makes the only output is to be left to the decoder.
    RUNELINE_COLD std::vector<GraphTensor> run(bool gives_logits = false) {
        import_nodes(0, gives_logits ? final_softmax() : std::set<const OnnxNode*>());
        graph_.start_node("output", "the output");
        std::vector<GraphTensor> outputs;
        for (const OnnxPort& output : model_.outputs) {
            outputs.push_back(as_reals(graph_, tensor_named(output.name)));
        }
        return outputs;
    }

    [[nodiscard]] const Size& batch() const { return graph_.sizes_of(0)[0]; }

    RUNELINE_COLD ImportedGraph finish(const std::vector<GraphTensor>& outputs) && {
        std::vector<std::string> names;
        for (const OnnxPort& output : model_.outputs) {
            names.push_back(output.name);
        }
        ImportedGraph graph = finish_graph(std::move(graph_), names, outputs);
        return model_.is_quantized
                   ? ImportedGraph(with_stated_integers(Access::imported(graph), model_.scales_dynamically))
                   : graph;
    }

private:
    RUNELINE_COLD GraphTensor feed_as_it_is(InputPort port, const Extents& given) {
        const bool is_image = given.rank() == 4;
        port.form = is_image ? Input::image(given[1], given[2], given[3]) : Input::vector(given[1]);
        port.form = given.rank() == 3 ? Input{Kind::sequence, given[2], 1, given[1]} : port.form;
        const ValueId value = graph_.add_input(port);
        const auto& [n, c, h, w] = graph_.sizes_of(value);
        GraphTensor tensor(is_image ? Sizes{n, c, h, w} : (given.rank() == 3 ? Sizes{n, w, c} : Sizes{n, c}));
        tensor.strides = is_image ? dense_strides(tensor.extents, channels_last()) : tensor.strides;
        tensor.value = value;
        return tensor;
    }

    RUNELINE_COLD GraphTensor feed_as_rows(InputPort port, const Extents& given) {
        Sizes extents(given.begin(), given.end());
        const Index rest = product_of(extents, 1).example();
        require(rest != 0, "an input of ", given.rank(),
                " axes may leave only the first open; fix its shape when loading the model");
        require_extent("the elements of one sample", rest);
        port.form = Input::vector(rest);
        port.odd_rank = given.rank();
        const ValueId value = graph_.add_input(port);
        std::fill_n(extents.begin(), extents.empty() ? 0 : 1, graph_.sizes_of(value)[0]);
        GraphTensor tensor(extents);
        tensor.value = value;
        return tensor;
    }

    RUNELINE_COLD const GraphTensor& tensor_named(const std::string& name) {
        if (known_.count(name) == 0 && ratios_.count(name) == 1) {
            known_[name] = ratios_.at(name).as_reals(graph_);
        } else if (known_.count(name) == 0) {
            require(model_.constants.count(name) == 1, "no earlier node makes the tensor ", in_quotes(name));
            known_[name] = tensors_.load(model_.constants.at(name), graph_.constants);
        }
        return known_.at(name);
    }

    /// With the roundings of its result. It may be followed by nodes that only rearrange that.
    [[nodiscard]] RUNELINE_COLD std::set<const OnnxNode*> final_softmax() const {
        std::set<const OnnxNode*> found;
        std::string name = model_.outputs[0].name;
        for (std::size_t index = model_.nodes.size(); index-- > 0;) {
            const OnnxNode* node = &model_.nodes[index];
            if (node->outputs[0] != name || node->inputs.empty()) {
                continue;
            }
            if (node->type == "Softmax" || node->type == "LogSoftmax") {
                found.insert(node);
                return found;
            }
            if (node->type == "QuantizeLinear") {
                found.insert(node);
            } else if (std::set<std::string_view>{"Cast", "Identity", "Reshape", "Squeeze", "Transpose", "Unsqueeze"}
                           .count(node->type) == 0) {
                break;
            }
            name = node->inputs[0];
        }
        return {};
    }

    /// The decoder normalises over the last axis itself.
    RUNELINE_COLD OnnxNode without_exponent(OnnxNode node) {
        const std::size_t rank = tensor_named(node.inputs[0]).rank();
        const bool is_last = node.type == "QuantizeLinear" ||
                             OnnxCall::axis_of(node.integer("axis", model_.opset < 13 ? 1 : -1), rank) + 1 == rank;
        node.type = is_last ? "Identity" : "LogSoftmax";
        return node;
    }

    /// Whether a branch is not taken. A condition on an open extent is settled for inputs of a usual size, and each
    /// call checks that it still holds. One that depends on the input's numbers leaves both branches to be run.
    RUNELINE_COLD bool is_left_aside(const OnnxBranch& branch) {
        const GraphTensor& condition = tensor_named(branch.condition);
        require(condition.elements() == 1, "a condition must be one number");
        if (condition.integers == nullptr) {
            return false;
        }
        const Size truth = graph_.constants.integers(condition, "the condition")[0];
        require(!truth.follows_batch(),
                "a branch must not depend on the batch size; fix that shape when loading the model");
        graph_.require_equal(truth, truth.example(), "the condition of a branch");
        return (truth.example() != 0) != branch.is_then;
    }

    RUNELINE_COLD bool is_left_aside(const OnnxNode& node) {
        return std::any_of(node.branches.begin(), node.branches.end(),
                           [&](const OnnxBranch& branch) { return is_left_aside(branch); });
    }

    RUNELINE_COLD std::optional<SizeRatios> ratios_named(const std::string& name) {
        return ratios_.count(name) == 1 ? ratios_.at(name) : SizeRatios::of(graph_.constants, tensor_named(name));
    }

    /// Takes a node that makes real numbers of sizes, computes with those, or makes them integers again.
    RUNELINE_COLD bool follow_ratios(const OnnxNode& node) {
        if (node.inputs.empty() || node.inputs.size() > 2 || node.outputs.size() != 1 || node.inputs[0].empty() ||
            node.inputs.back().empty()) {
            return false;
        }
        const bool has_ratios = ratios_.count(node.inputs[0]) + ratios_.count(node.inputs.back()) > 0;
        const OnnxType cast = onnx_type_of(node.type == "Cast" ? node.integer("to", 0) : 0);
        if (has_ratios && (cast == OnnxType::int32 || cast == OnnxType::int64) && node.inputs.size() == 1) {
            known_[node.outputs[0]] = ratios_.at(node.inputs[0]).as_integers();
            return true;
        }
        if (!has_ratios && !(is_real(cast) && graph_.constants.has_formulas(tensor_named(node.inputs[0])))) {
            return false;
        }
        const std::optional<SizeRatios> left = ratios_named(node.inputs[0]);
        const std::optional<SizeRatios> right = ratios_named(node.inputs.back());
        const std::optional<SizeRatios> result =
            is_real(cast) || !left ? left : (right ? left->after(node.type, *right) : right);
        return result && ratios_.emplace(node.outputs[0], *result).second;
    }

    /// Null for an input that is left out, and for the outputs of a branch that is not taken.
    RUNELINE_COLD const GraphTensor* input_of(const OnnxNode& node, std::size_t index, const std::string& name) {
        if (name.empty() || (node.type == "If" && index > 0 &&
                             is_left_aside(OnnxBranch{node.inputs[0], index <= node.outputs.size()}))) {
            return nullptr;
        }
        if (node.type == "Range" && ratios_.count(name) == 1 && ratios_.at(name).is_whole()) {
            return &(whole_ratios_[name] = ratios_.at(name).as_integers());
        }
        return &tensor_named(name);
    }

    RUNELINE_COLD void import_nodes(Index body, const std::set<const OnnxNode*>& left_out = {}) {
        for (const OnnxNode* node : bodies_[body]) {
            try {
                graph_.start_node(node->label(), node->description());
                if (!is_left_aside(*node) && !follow_ratios(*node)) {
                    import_node(left_out.count(node) == 1 ? without_exponent(*node) : *node);
                }
            } catch (const InvalidInput& error) {
                throw_invalid(node->description(), ": ", error.what());
            }
        }
    }

    /// What the round before has made is forgotten first.
    RUNELINE_COLD std::vector<GraphTensor> import_body(const OnnxNode& loop, const std::vector<GraphTensor>& inputs) {
        constexpr Index most_nodes = 100000;
        unrolled_nodes_ += count_of(loop.inputs) + count_of(bodies_[loop.body]);
        require(unrolled_nodes_ <= most_nodes, "its loops unroll past the limit of ", most_nodes, " nodes");
        for (const OnnxNode* node : bodies_[loop.body]) {
            for (const std::string& name : node->outputs) {
                known_.erase(name);
                ratios_.erase(name);
            }
        }
        for (std::size_t index = 0; index < inputs.size(); ++index) {
            known_[loop.body_inputs[index]] = inputs[index];
        }
        import_nodes(loop.body);
        std::vector<GraphTensor> outputs;
        for (std::size_t index = inputs.size(); index < loop.inputs.size(); ++index) {
            outputs.push_back(tensor_named(loop.inputs[index]));
        }
        graph_.start_node(loop.label(), loop.description());
        return outputs;
    }

    RUNELINE_COLD void import_node(const OnnxNode& node) {
        OnnxCall call{graph_, tensors_, node, model_.opset};
        for (const std::string& input : node.inputs) {
            if (node.body == 0 || call.inputs.size() < node.body_inputs.size()) {
                call.inputs.push_back(input_of(node, call.inputs.size(), input));
            }
        }
        call.import_body = [&](const std::vector<GraphTensor>& inputs) { return import_body(node, inputs); };
        const GraphTensor first = find_operator(node.type)->import(call);
        call.later_outputs.insert(call.later_outputs.begin(), first);
        for (std::size_t index = 0; index < node.outputs.size(); ++index) {
            if (const std::string& name = node.outputs[index]; !name.empty()) {
                require(index < call.later_outputs.size(), "it has no output ", index);
                GraphTensor& output = call.later_outputs[index];
                output.is_sole_reader = output.is_sole_reader && readers_[name] == 1;
                require(model_.constants.count(name) == 0 && known_.emplace(name, output).second, "the tensor ",
                        in_quotes(name), " is made twice");
            }
        }
    }

    const OnnxModel& model_;
    OnnxTensors& tensors_;
    GraphBuilder graph_;
    std::map<std::string, GraphTensor> known_;
    /// These join `known_` only when something reads them as plain reals.
    std::map<std::string, SizeRatios> ratios_;
    std::map<std::string, GraphTensor> whole_ratios_;
    /// Of each tensor's elements. A loop counts as several.
    std::map<std::string, Index> readers_;
    /// The nodes of each loop's body, and under 0 the others.
    std::map<Index, std::vector<const OnnxNode*>> bodies_;
    Index unrolled_nodes_ = 0;
};

}  // namespace runeline::detail
