// ONNX's operators that index several axes at once. They work on the data as rows, whose numbers they compute.
#pragma once

#include "runeline/import/detail/onnx/call.hpp"

namespace runeline::detail {

/// Rows of `table` by any tensor of numbers, whose axes take the place of the first.
RUNELINE_COLD inline GraphTensor gather_rows(GraphBuilder& graph, const GraphTensor& table,
                                             const GraphTensor& numbers) {
    const GraphTensor listed = as_dense(graph, numbers, natural_order(numbers.rank()));
    Sizes extents = numbers.extents;
    extents.insert(extents.end(), table.extents.begin() + 1, table.extents.end());
    return reshape(graph, resample(graph, table, 0, listed.elements(), {Resampling::Method::gather}, listed), extents);
}

/// Indices from 0. Looking them up in a range makes one outside the axis an error.
RUNELINE_COLD inline Term checked_indices(GraphBuilder& graph, const GraphTensor& indices, const Size& extent) {
    return {graph, gather_rows(graph, add_range(graph, 0, extent), indices)};
}

/// The data as a table, and the numbers of the rows that a node's indices mean.
struct IndexedRows {
    GraphTensor table;
    GraphTensor numbers;

    /// For `GatherElements` and `ScatterElements`, whose rows are single elements.
    RUNELINE_COLD static IndexedRows of_elements(const OnnxCall& call) {
        const GraphTensor& data = call.input(0);
        const GraphTensor& indices = call.input(1);
        require(indices.rank() == data.rank(), "its indices must have the data's ", data.rank(), " axes");
        const std::size_t chosen = call.axis(0);
        Term number(call.graph, GraphTensor::of_integers({}, {0}));
        for (std::size_t axis = 0; axis < data.rank(); ++axis) {
            call.graph.require_at_least(data.extents[axis], axis == chosen ? 1 : indices.extents[axis],
                                        "an extent of the data");
            number = number * number.size(data.extents[axis]) +
                     (axis == chosen ? checked_indices(call.graph, indices, data.extents[axis])
                                     : positions_along(call.graph, indices.extents[axis], data.rank() - axis - 1));
        }
        return {reshape(call.graph, data, {data.elements()}), number.tensor};
    }

    /// For `GatherND` and `ScatterND`, whose indices' last axis holds a position on each of the data's first axes.
    RUNELINE_COLD static IndexedRows of_tuples(const OnnxCall& call) {
        const GraphTensor& data = call.input(0);
        const GraphTensor& indices = call.input(1);
        const Index given = call.node.integer("batch_dims", 0);
        require(given >= 0 && given < count_of(indices.extents), "batch_dims must be less than the indices' axes");
        const std::size_t batches = to_size(given);
        const std::size_t last = indices.rank() - 1;
        const std::size_t indexed = batches + to_size(indices.extents[last].fixed("the length of an index"));
        require(indexed > batches && indexed <= data.rank(), "its indices do not fit the data's ", data.rank(),
                " axes");
        Term number(call.graph, GraphTensor::of_integers({}, {0}));
        for (std::size_t axis = 0; axis < indexed; ++axis) {
            number = number * number.size(data.extents[axis]) +
                     (axis < batches
                          ? positions_along(call.graph, data.extents[axis], last - axis - 1)
                          : checked_indices(call.graph, selected(indices, last, static_cast<Index>(axis - batches)),
                                            data.extents[axis]));
        }
        Sizes extents(data.extents.begin() + static_cast<Index>(indexed) - 1, data.extents.end());
        extents[0] = product_of(data.extents, 0, indexed);
        return {reshape(call.graph, data, extents), number.tensor};
    }

    static IndexedRows of(const OnnxCall& call) {
        return call.node.type.ends_with("ND") ? of_tuples(call) : of_elements(call);
    }
};

RUNELINE_COLD inline GraphTensor import_indexed_gather(OnnxCall& call) {
    const IndexedRows rows = IndexedRows::of(call);
    return gather_rows(call.graph, rows.table, rows.numbers);
}

RUNELINE_COLD inline GraphTensor import_scatter(OnnxCall& call) {
    GraphBuilder& graph = call.graph;
    const IndexedRows rows = IndexedRows::of(call);
    const Size length = product_of(rows.table.extents, 1);
    graph.require_equal(call.input(2).elements(), rows.numbers.elements() * length, "the number of updates");
    std::vector<GraphTensor> operands{rows.table, rows.numbers, call.input(2)};
    for (GraphTensor& operand : operands) {
        operand = as_dense(graph, operand, natural_order(operand.rank()));
    }
    StridedBuilder<Scatter> step(graph, {rows.numbers.elements(), rows.table.extents[0], length});
    step.operation.arithmetic = call.choice<Arithmetic>("reduction", "none",
                                                        {{"none", Arithmetic::copy},
                                                         {"add", Arithmetic::add},
                                                         {"mul", Arithmetic::multiply},
                                                         {"min", Arithmetic::minimum},
                                                         {"max", Arithmetic::maximum}});
    step.operation.result = rows.table.is_known() && is_integer(rows.table.type) ? call.input(2).type : rows.table.type;
    for (std::size_t index = 0; index < operands.size(); ++index) {
        step.bind(index, operands[index]);
    }
    return step.add(call.input(0).extents, natural_order(call.input(0).rank()));
}

}  // namespace runeline::detail
