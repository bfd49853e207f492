// Joins a graph's tensors along any axis, and lays out its outputs.
#pragma once

#include "runeline/import/detail/graph/arithmetic.hpp"

namespace runeline::detail {

template <class Element, class Read>
RUNELINE_COLD std::vector<Element> interleaved(const std::vector<GraphTensor>& parts, Index outer, const Read& read) {
    std::vector<std::vector<Element>> all;
    std::transform(parts.begin(), parts.end(), std::back_inserter(all), read);
    std::vector<Element> joined;
    for (Index row = 0; row < outer; ++row) {
        for (const std::vector<Element>& values : all) {
            const Index length = count_of(values) / outer;
            joined.insert(joined.end(), values.begin() + row * length, values.begin() + (row + 1) * length);
        }
    }
    return joined;
}

RUNELINE_COLD inline GraphTensor join_constants(Constants& constants, const std::vector<GraphTensor>& parts,
                                                std::size_t axis, const Sizes& extents) {
    const Index outer = product_of(extents, 0, axis).fixed("a constant's shape");
    if (parts[0].integers != nullptr) {
        const auto read = [&](const GraphTensor& part) { return constants.integers(part, "each part"); };
        return GraphTensor::of_integers(extents, interleaved<Size>(parts, outer, read));
    }
    const auto read = [&](const GraphTensor& part) { return constants.reals(part, "each part"); };
    return GraphTensor::of_reals(extents, Reals::of(interleaved<float>(parts, outer, read)));
}

/// The axis and all that are faster become the channels, which is what the layers' concatenation joins.
RUNELINE_COLD inline GraphTensor join_values(GraphBuilder& graph, const std::vector<GraphTensor>& parts,
                                             std::size_t axis, const Sizes& extents) {
    const Axes order = parts[0].memory_order();
    const std::size_t position = position_in(order, axis);
    const Size inner = product_of(reordered(extents, order), position + 1);
    std::vector<ValueId> values;
    values.reserve(parts.size());
    for (const GraphTensor& part : parts) {
        values.push_back(as_rows(graph, part, order, position, part.extents[axis] * inner).value);
    }
    ValueSizes sizes = graph.sizes_of(values[0]);
    sizes[1] = extents[axis] * inner;
    return graph.add(Concatenation{}, values, sizes, extents, order);
}

/// The layers' concatenation takes only floats, so integers are padded with zeros and added.
RUNELINE_COLD inline GraphTensor join_integers(GraphBuilder& graph, const std::vector<GraphTensor>& parts,
                                               std::size_t axis, const Sizes& extents) {
    GraphTensor joined;
    Size before = 0;
    for (const GraphTensor& part : parts) {
        const GraphTensor padded = filled_around(graph, part, axis, before, extents[axis], GraphTensor::scalar(0));
        joined = &part == parts.data() ? padded : calculate(graph, Arithmetic::add, joined, padded);
        before = before + part.extents[axis];
    }
    return joined;
}

RUNELINE_COLD inline GraphTensor concatenate(GraphBuilder& graph, std::vector<GraphTensor> parts, std::size_t axis) {
    const GraphTensor first = parts[0];
    Sizes extents = first.extents;
    extents[axis] = 0;
    for (const GraphTensor& part : parts) {
        require(part.rank() == first.rank(), "cannot join ", sizes_text(first.extents), " and ",
                sizes_text(part.extents));
        for (std::size_t other = 0; other < first.rank(); ++other) {
            extents[other] = other == axis
                                 ? extents[other] + part.extents[other]
                                 : graph.require_equal(part.extents[other], extents[other], "an extent of a part");
        }
    }
    graph.mix_along(extents[axis]);
    std::erase_if(parts, [](const GraphTensor& part) { return part.elements() == 0; });
    if (parts.size() <= 1) {
        GraphTensor only = parts.empty() ? first : parts[0];
        only.extents = parts.empty() ? extents : only.extents;
        return only;
    }
    const bool all_known = std::all_of(parts.begin(), parts.end(), [](const GraphTensor& part) {
        return part.is_known() && part.elements().is_fixed();
    });
    if (all_known) {
        return join_constants(graph.constants, parts, axis, extents);
    }
    return is_integer(first.type) ? join_integers(graph, parts, axis, extents)
                                  : join_values(graph, parts, axis, extents);
}

/// A lone output of 2 to 4 axes gets the layout of its kind. Any other is row-major, and the first of them a vector.
RUNELINE_COLD inline ImportedGraph finish_graph(GraphBuilder&& graph, const std::vector<std::string>& names,
                                                const std::vector<GraphTensor>& outputs) {
    for (std::size_t index = 0; index < outputs.size(); ++index) {
        const GraphTensor& output = outputs[index];
        const std::size_t rank = output.rank();
        require(output.elements() != 0, "empty tensors are not supported");
        const bool has_kind = outputs.size() == 1 && rank >= 2 && rank <= 4;
        const Axes order = has_kind && rank == 4 ? channels_last() : natural_order(rank);
        const ValueSizes sizes =
            has_kind ? value_sizes_of(reordered(output.extents, order))
                     : ValueSizes{product_of(output.extents, 0, 1), product_of(output.extents, 1), 1, 1};
        GraphTensor view(output.extents);
        view.strides = dense_strides(output.extents, order);
        view.value = (index == 0 ? as_value(graph, output, order, sizes) : as_dense(graph, output, order)).value;
        graph.add_output(names[index], view,
                         has_kind ? std::array{Kind::vector, Kind::sequence, Kind::image}[rank - 2] : Kind::vector);
    }
    return std::move(graph).finish();
}

}  // namespace runeline::detail
