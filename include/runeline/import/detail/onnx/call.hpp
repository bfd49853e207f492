// One ONNX node with its inputs, as an operator's import sees it.
#pragma once

#include "runeline/import/detail/graph/concatenate.hpp"
#include "runeline/import/detail/graph/formula.hpp"
#include "runeline/import/detail/graph/products.hpp"
#include "runeline/import/detail/onnx/tensors.hpp"

namespace runeline::detail {

struct OnnxCall {
    GraphBuilder& graph;
    OnnxTensors& tensors;
    const OnnxNode& node;
    Index opset;
    /// Null where one is left out.
    std::vector<const GraphTensor*> inputs = {};
    /// An operator returns its first output, and puts the others here.
    std::vector<GraphTensor> later_outputs = {};
    /// Imports a `Loop`'s body once more, on those inputs, and returns its outputs.
    std::function<std::vector<GraphTensor>(const std::vector<GraphTensor>&)> import_body = {};

    [[nodiscard]] bool has(std::size_t index) const { return index < inputs.size() && inputs[index] != nullptr; }
    [[nodiscard]] bool wants(std::size_t output) const {
        return output < node.outputs.size() && !node.outputs[output].empty();
    }

    [[nodiscard]] RUNELINE_COLD const GraphTensor& input(std::size_t index) const {
        require(has(index), "input ", index, " is missing");
        return *inputs[index];
    }

    /// An input for an operator that computes in floats. Known integers and booleans are converted.
    [[nodiscard]] RUNELINE_COLD GraphTensor real(std::size_t index) const {
        const GraphTensor& given = input(index);
        require(given.is_known() || given.type == DataType::float32 || given.type == DataType::boolean,
                "this operator is not supported on integers that are fed or computed");
        return as_reals(graph, given);
    }

    [[nodiscard]] RUNELINE_COLD Term term(std::size_t index) const { return {graph, input(index)}; }

    /// An input as floats that must have from `least` to `most` axes.
    [[nodiscard]] RUNELINE_COLD GraphTensor real(std::size_t index, std::size_t least,
                                                 std::size_t most = max_rank) const {
        const std::size_t rank = input(index).rank();
        require(rank >= least && rank <= most, "input ", index, " is ", sizes_text(input(index).extents),
                ", but must have ", least, least == most ? "" : message(" to ", most), " axes");
        return real(index);
    }

    /// A list that is an attribute in early opsets, and an input in later ones. Empty if it is neither.
    [[nodiscard]] RUNELINE_COLD Sizes list(const char* attribute, std::size_t index) const {
        const std::vector<Index> given = node.integers(attribute);
        return has(index) ? graph.constants.integers(input(index), attribute) : Sizes(given.begin(), given.end());
    }

    /// A `list` of distinct axes.
    [[nodiscard]] RUNELINE_COLD Axes axes(const char* attribute, std::size_t index, std::size_t rank) const {
        Axes result;
        for (const Size& given : list(attribute, index)) {
            const std::size_t axis = axis_of(given.fixed(attribute), rank);
            require(position_in(result, axis) == result.size(), "axis ", axis, " is named twice");
            result.push_back(axis);
        }
        return result;
    }

    [[nodiscard]] RUNELINE_COLD std::size_t axis(Index usual) const {
        return axis_of(node.integer("axis", usual), input(0).rank());
    }

    /// A negative axis counts from the end.
    RUNELINE_COLD static std::size_t axis_of(Index given, std::size_t rank) {
        const auto count = static_cast<Index>(rank);
        require(given >= -count && given < count, "a tensor of ", rank, " axes has no axis ", given);
        return to_size(given < 0 ? given + count : given);
    }

    /// The value that an attribute's text has among `names`.
    template <class Value>
    [[nodiscard]] Value choice(const char* attribute, const char* usual,
                               std::initializer_list<std::pair<std::string_view, Value>> names) const {
        const std::string given = node.text(attribute, usual);
        for (const auto& entry : names) {
            if (entry.first == given) {
                return entry.second;
            }
        }
        throw_invalid(attribute, " cannot be ", in_quotes(given));
    }
};

}  // namespace runeline::detail
