// ONNX's Einsum of one or two tensors, as sums, transposes and one matrix product.
#pragma once

#include "runeline/import/detail/onnx/call.hpp"

namespace runeline::detail {

/// A tensor with a label for each axis.
struct LabelledTensor {
    GraphTensor tensor;
    std::string labels;

    /// The axes under an ellipsis get digits, counted from the last.
    RUNELINE_COLD static std::string spelt_out(std::string labels, std::size_t rank) {
        if (const std::size_t dots = labels.find("..."); dots != std::string::npos && labels.size() - 3 <= rank) {
            const std::string digits = "543210";
            labels.replace(dots, 3,
                           digits.substr(digits.size() - (std::min)(rank - (labels.size() - 3), digits.size())));
        }
        return labels;
    }

    RUNELINE_COLD LabelledTensor(const GraphTensor& given, const std::string& written)
        : tensor(given), labels(spelt_out(written, given.rank())) {
        require(labels.size() == tensor.rank(), "the equation does not fit an input of ", sizes_text(tensor.extents));
        require(std::set(labels.begin(), labels.end()).size() == labels.size(),
                "a label that is repeated within an input is not supported");
    }

    /// Those of its labels that `one` has or lacks, and that `other` has or lacks.
    [[nodiscard]] RUNELINE_COLD std::string labels_where(const std::string& one, bool in_one, const std::string& other,
                                                         bool in_other) const {
        std::string found = labels;
        std::erase_if(found, [&](char label) {
            return (one.find(label) != std::string::npos) != in_one ||
                   (other.find(label) != std::string::npos) != in_other;
        });
        return found;
    }

    [[nodiscard]] RUNELINE_COLD Axes axes_of(const std::string& chosen) const {
        Axes axes;
        for (const char label : chosen) {
            axes.push_back(labels.find(label));
            require(axes.back() < labels.size() && position_in(axes, axes.back()) + 1 == axes.size(),
                    "the equation's output does not fit its inputs");
        }
        return axes;
    }

    [[nodiscard]] Sizes extents_of(const std::string& chosen) const {
        return reordered(tensor.extents, axes_of(chosen));
    }

    /// Sums over the axes whose labels neither text has.
    RUNELINE_COLD void sum_all_but(GraphBuilder& graph, const std::string& one, const std::string& other) {
        for (const char label : labels_where(one, false, other, false)) {
            const std::size_t axis = labels.find(label);
            tensor = selected(reduce(graph, Arithmetic::add, false, tensor, only_axis(axis, tensor.rank())), axis);
            labels.erase(axis, 1);
        }
    }

    /// The batch's axes as they are, and then the two others' labels as one axis each.
    [[nodiscard]] RUNELINE_COLD GraphTensor as_matrices(GraphBuilder& graph, const std::string& batch,
                                                        const std::string& rows, const std::string& columns) const {
        Sizes extents = extents_of(batch);
        extents.insert(extents.end(), {product_of(extents_of(rows)), product_of(extents_of(columns))});
        return reshape(graph, transposed(tensor, axes_of(batch + rows + columns)), extents);
    }
};

RUNELINE_COLD inline LabelledTensor contracted(GraphBuilder& graph, LabelledTensor left, LabelledTensor right,
                                               const std::string& output) {
    left.sum_all_but(graph, right.labels, output);
    right.sum_all_but(graph, left.labels, output);
    const std::string batch = left.labels_where(right.labels, true, output, true);
    const std::string depth = left.labels_where(right.labels, true, output, false);
    const std::string rows = left.labels_where(right.labels, false, output, true);
    const std::string columns = right.labels_where(left.labels, false, output, true);
    const GraphTensor product = multiply_matrices(graph, left.as_matrices(graph, batch, rows, depth),
                                                  right.as_matrices(graph, batch, depth, columns));
    Sizes extents(product.extents.begin(), product.extents.end() - 2);
    for (const Sizes& part : {left.extents_of(rows), right.extents_of(columns)}) {
        extents.insert(extents.end(), part.begin(), part.end());
    }
    return {reshape(graph, product, extents), batch + rows + columns};
}

RUNELINE_COLD inline GraphTensor import_einsum(OnnxCall& call) {
    std::string equation = call.node.text("equation", "");
    std::erase(equation, ' ');
    const std::size_t arrow = equation.find("->");
    const std::size_t comma = equation.find(',');
    require(arrow != std::string::npos && call.inputs.size() == (comma < arrow ? 2 : 1),
            "only equations of one or two inputs that state their output are supported");
    LabelledTensor result(call.real(0), equation.substr(0, (std::min)(comma, arrow)));
    const LabelledTensor other =
        comma < arrow ? LabelledTensor(call.real(1), equation.substr(comma + 1, arrow - comma - 1)) : result;
    const auto digits = [](const LabelledTensor& each) { return each.labels_where("012345", true, "", false).size(); };
    std::string output = equation.substr(arrow + 2);
    output = LabelledTensor::spelt_out(output, output.size() - 3 + (std::max)(digits(result), digits(other)));
    result = comma < arrow ? contracted(call.graph, result, other, output) : result;
    result.sum_all_but(call.graph, output, "");
    return transposed(result.tensor, result.axes_of(output));
}

}  // namespace runeline::detail
