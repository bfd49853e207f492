// ONNX's operators that combine the positions of axes: reductions, normalisations, softmax and matrix products.
#pragma once

#include "runeline/import/detail/onnx/call.hpp"

namespace runeline::detail {

inline std::vector<bool> axes_from(std::size_t first, std::size_t rank) {
    std::vector<bool> chosen(first, false);
    chosen.resize(rank, true);
    return chosen;
}

/// Of a list of sizes, such as a shape.
RUNELINE_COLD inline GraphTensor reduce_sizes(const OnnxCall& call, Arithmetic arithmetic, bool mean) {
    const Sizes sizes = call.graph.constants.integers(call.input(0), "the input");
    require(!sizes.empty(), "empty tensors are not supported");
    Size result = sizes[0];
    for (std::size_t index = 1; index < sizes.size(); ++index) {
        result = calculate_size(arithmetic, result, sizes[index]);
    }
    result = mean ? calculate_size(Arithmetic::divide, result, count_of(sizes)) : result;
    return GraphTensor::of_integers(call.node.integer("keepdims", 1) == 0 ? Sizes() : Sizes(1, 1), {result});
}

/// The axes that a reduction names.
class ReducedAxes {
public:
    RUNELINE_COLD explicit ReducedAxes(const OnnxCall& call) : call_(call) {
        const Axes axes = call.axes("axes", 1, call.input(0).rank());
        chosen_.assign(call.input(0).rank(), axes.empty() && call.node.integer("noop_with_empty_axes", 0) == 0);
        for (const std::size_t axis : axes) {
            chosen_[axis] = true;
        }
    }

    ReducedAxes(const OnnxCall& call, std::size_t axis) : call_(call), chosen_(only_axis(axis, call.input(0).rank())) {}

    [[nodiscard]] bool any() const { return std::count(chosen_.begin(), chosen_.end(), true) > 0; }

    /// The axes stay, with an extent of 1.
    [[nodiscard]] RUNELINE_COLD Term of(Arithmetic arithmetic, const Term& terms, bool mean = false) const {
        return any() ? Term(call_.graph, reduce(call_.graph, arithmetic, mean, terms.tensor, chosen_)) : terms;
    }

    /// Drops the axes unless the node keeps them.
    [[nodiscard]] RUNELINE_COLD GraphTensor result(const Term& reduced) const {
        GraphTensor data = reduced.tensor;
        for (std::size_t axis = data.rank(); axis-- > 0 && call_.node.integer("keepdims", 1) == 0;) {
            data = chosen_[axis] ? selected(data, axis) : data;
        }
        return data;
    }

private:
    const OnnxCall& call_;
    std::vector<bool> chosen_;
};

RUNELINE_COLD inline GraphTensor reduce_input(const OnnxCall& call, Arithmetic arithmetic, bool mean) {
    const ReducedAxes axes(call);
    const GraphTensor& data = call.input(0);
    if (axes.any() && data.integers != nullptr && data.rank() == 1 && data.elements().is_fixed()) {
        return reduce_sizes(call, arithmetic, mean);
    }
    return axes.result(axes.of(arithmetic, call.term(0), mean));
}

/// The sum of the inputs after `Before`, and `After` that. `multiply` stands for the square.
template <Arithmetic Before, Arithmetic After = Arithmetic::copy>
RUNELINE_COLD GraphTensor import_sum_of(OnnxCall& call) {
    const ReducedAxes axes(call);
    const Term data(call.graph, call.real(0));
    const Term sums = axes.of(Arithmetic::add, Before == Arithmetic::copy ? data : data.with(Before, data));
    return axes.result(After == Arithmetic::copy ? sums : sums.apply(After));
}

RUNELINE_COLD inline GraphTensor import_log_sum_exp(OnnxCall& call) {
    const ReducedAxes axes(call);
    const Term data(call.graph, call.real(0));
    const Term largest =
        axes.of(Arithmetic::maximum, data).with(Arithmetic::maximum, std::numeric_limits<float>::lowest());
    return axes.result(
        axes.of(Arithmetic::add, (data - largest).apply(Arithmetic::exponential)).apply(Arithmetic::logarithm) +
        largest);
}

/// The first or the last position that holds the extreme.
template <Arithmetic Extreme>
RUNELINE_COLD GraphTensor import_extreme_position(OnnxCall& call) {
    const std::size_t axis = call.axis(0);
    const ReducedAxes axes(call, axis);
    const Term data = call.term(0);
    const Size extent = data.tensor.extents[axis];
    const Term positions = positions_along(call.graph, extent, data.tensor.rank() - axis - 1);
    const bool takes_last = call.node.integer("select_last_index", 0) != 0;
    const Term marked = data.with(Arithmetic::equal, axes.of(Extreme, data))
                            .then(positions, positions.size(takes_last ? 0 : extent - 1));
    return axes.result(axes.of(takes_last ? Arithmetic::maximum : Arithmetic::minimum, marked));
}

RUNELINE_COLD inline GraphTensor import_running_sum(OnnxCall& call) {
    const Axes named = call.axes("axis", 1, call.input(0).rank());
    require(named.size() == 1, "it needs one axis");
    const std::size_t axis = named[0];
    const bool backwards = call.node.integer("reverse", 0) != 0;
    GraphTensor data = backwards ? reversed(call.input(0), axis) : call.input(0);
    if (call.node.integer("exclusive", 0) != 0) {
        data = filled_around(call.graph, data, axis, 1, data.extents[axis], GraphTensor::scalar(0));
    }
    data = scan(call.graph, Arithmetic::add, data, natural_order(data.rank()),
                {product_of(data.extents, 0, axis), data.extents[axis], product_of(data.extents, axis + 1)});
    return backwards ? reversed(data, axis) : data;
}

template <Arithmetic Chosen, bool Mean = false>
GraphTensor import_reduction(OnnxCall& call) {
    return reduce_input(call, Chosen, Mean);
}

template <Arithmetic Chosen>
RUNELINE_COLD GraphTensor import_global_pool(OnnxCall& call) {
    const GraphTensor data = call.real(0, 2);
    return reduce(call.graph, Chosen, Chosen == Arithmetic::add, data, axes_from(2, data.rank()));
}

/// All axes from `axis` on, as one.
RUNELINE_COLD inline GraphTensor flatten_from(GraphBuilder& graph, const GraphTensor& tensor, std::size_t axis) {
    Sizes extents(tensor.extents.begin(), tensor.extents.begin() + static_cast<Index>(axis));
    extents.push_back(product_of(tensor.extents, axis));
    return reshape(graph, tensor, extents);
}

/// Before opset 13, it runs over all axes from the named one on.
RUNELINE_COLD inline GraphTensor import_softmax(OnnxCall& call) {
    const GraphTensor data = call.real(0);
    const std::size_t axis = call.axis(call.opset < 13 ? 1 : -1);
    const bool logarithm = call.node.type == "LogSoftmax";
    if (call.opset >= 13) {
        return softmax(call.graph, data, axis, logarithm);
    }
    return reshape(call.graph, softmax(call.graph, flatten_from(call.graph, data, axis), axis, logarithm),
                   data.extents);
}

/// tensor * weight + bias, where those two have a number for each position of axis 1.
RUNELINE_COLD inline GraphTensor scale_channels(GraphBuilder& graph, const GraphTensor& tensor,
                                                const GraphTensor& weight, const GraphTensor& bias) {
    return add_bias(graph, calculate(graph, Arithmetic::multiply, tensor, along_axis(graph, tensor, 1, weight)), 1,
                    bias);
}

RUNELINE_COLD inline GraphTensor import_batch_norm(OnnxCall& call) {
    GraphBuilder& graph = call.graph;
    const GraphTensor epsilon = GraphTensor::scalar(call.node.real("epsilon", 1e-5F));
    const GraphTensor deviation =
        calculate(graph, Arithmetic::square_root, calculate(graph, Arithmetic::add, call.real(4), epsilon));
    const GraphTensor weight = calculate(graph, Arithmetic::divide, call.real(1), deviation);
    const GraphTensor bias = calculate(graph, Arithmetic::subtract, call.real(2),
                                       calculate(graph, Arithmetic::multiply, call.real(3), weight));
    return scale_channels(graph, call.real(0, 2), weight, bias);
}

RUNELINE_COLD inline GraphTensor import_instance_norm(OnnxCall& call) {
    const GraphTensor data = call.real(0, 3);
    const Standardized normal =
        standardize(call.graph, data, axes_from(2, data.rank()), call.node.real("epsilon", 1e-5F));
    return scale_channels(call.graph, normal.values, call.real(1), call.real(2));
}

/// Before opset 21 its weight and bias are by group, and then by channel.
RUNELINE_COLD inline GraphTensor import_group_norm(OnnxCall& call) {
    GraphBuilder& graph = call.graph;
    const GraphTensor data = call.real(0, 2);
    const Index groups = call.node.integer("num_groups", 1);
    require_extent("num_groups", groups);
    const GraphTensor grouped =
        reshape(graph, data, {data.extents[0], groups, data.extents[1] / groups, product_of(data.extents, 2)});
    const GraphTensor normal = standardize(graph, grouped, axes_from(2, 4), call.node.real("epsilon", 1e-5F)).values;
    return reshape(graph,
                   scale_channels(graph, call.opset < 21 ? normal : reshape(graph, normal, data.extents), call.real(1),
                                  call.real(2)),
                   data.extents);
}

RUNELINE_COLD inline GraphTensor import_root_mean_square_norm(OnnxCall& call) {
    const Term data(call.graph, call.real(0));
    const Term mean(call.graph, reduce(call.graph, Arithmetic::add, true, (data * data).tensor,
                                       axes_from(call.axis(-1), data.tensor.rank())));
    return (data / (mean + call.node.real("epsilon", 1e-5F)).apply(Arithmetic::square_root) * call.term(1)).tensor;
}

/// One that `OnnxPatterns` has made has no weight.
RUNELINE_COLD inline GraphTensor import_layer_norm(OnnxCall& call) {
    GraphBuilder& graph = call.graph;
    GraphTensor data = call.real(0);
    const std::size_t axis = call.axis(-1);
    const float epsilon = call.node.real("epsilon", 1e-5F);
    if (call.wants(1) || call.wants(2) || !product_of(data.extents, axis).is_fixed()) {
        const Standardized normal = standardize(graph, data, axes_from(axis, data.rank()), epsilon);
        call.later_outputs = {normal.mean, normal.inverse_deviation};
        data = normal.values;
    } else {
        data = reshape(graph, normalize_rows(graph, flatten_from(graph, data, axis), epsilon), data.extents);
    }
    data = call.has(1) ? calculate(graph, Arithmetic::multiply, data, call.real(1)) : data;
    return call.has(2) ? calculate(graph, Arithmetic::add, data, call.real(2)) : data;
}

RUNELINE_COLD inline GraphTensor import_matrix_product(OnnxCall& call) {
    return multiply_matrices(call.graph, call.real(0), call.real(1));
}

RUNELINE_COLD inline GraphTensor import_gemm(OnnxCall& call) {
    GraphBuilder& graph = call.graph;
    const auto operand = [&](std::size_t index, const char* flag) {
        GraphTensor tensor = call.real(index, 1);
        Axes order = natural_order(tensor.rank());
        std::reverse(order.end() - (call.node.integer(flag, 0) == 0 || tensor.rank() == 1 ? 0 : 2), order.end());
        return transposed(tensor, order);
    };
    GraphTensor product = rescale(graph, multiply_matrices(graph, operand(0, "transA"), operand(1, "transB")),
                                  call.node.real("alpha", 1), 0);
    if (!call.has(2)) {
        return product;
    }
    const GraphTensor beta = GraphTensor::scalar(call.node.real("beta", 1));
    return calculate(graph, Arithmetic::add, product, calculate(graph, Arithmetic::multiply, call.real(2), beta));
}

}  // namespace runeline::detail
