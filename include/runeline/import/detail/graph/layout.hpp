// Gives a graph's tensors the layout that a kernel needs, copying only where no view will do.
#pragma once

#include "runeline/import/detail/graph/builder.hpp"

namespace runeline::detail {

/// The order in which layers keep the axes [N, C, H, W] in memory.
inline Axes channels_last() {
    return {0, 2, 3, 1};
}

/// Fills in the loops and the operands of a strided operation, and adds it.
template <StridedOperation Chosen>
class StridedBuilder {
public:
    RUNELINE_COLD explicit StridedBuilder(GraphBuilder& graph, const Sizes& loops = {}) : graph_(graph) {
        set_loops(loops);
        for (std::size_t index = 0; index < operation.operands.size(); ++index) {
            operation.operands[index].offset = graph.id(0);
            set_strides(index, {});
        }
    }

    /// Binds the operands, which must come in order. Gives the view that `set_strides` is to take its strides from.
    /// Each constant element is stored once, and a constant that is sliced by an input's shape is stored whole.
    RUNELINE_COLD GraphTensor bind(std::size_t index, const GraphTensor& tensor, bool takes_scalar = false) {
        Operand& operand = operation.operands[index];
        if (!tensor.is_known()) {
            operand.source = Operand::Source::input;
            operand.offset = graph_.id(tensor.offset);
            inputs_.push_back(tensor.value);
            return tensor;
        }
        const GraphTensor distinct = without_repeats(tensor);
        if (tensor.reals != nullptr && !(distinct.elements().is_fixed() && tensor.offset.is_fixed())) {
            bind_constant(operand, tensor.offset, tensor.reals->count, tensor.reals->read);
            return tensor;
        }
        if (tensor.integers != nullptr && distinct.elements() == 1 && takes_scalar) {
            if (const Size number = graph_.constants.integers(distinct, "a constant")[0];
                !number.is_fixed() || std::abs(number.example()) > max_extent) {
                bind_positions(index, number);
                graph_.mix_along(number);
                return broadcast(GraphTensor(distinct.extents), tensor.extents);
            }
        }
        graph_.constants.require_exact_as_reals(distinct);
        if (distinct.elements() == 1 && takes_scalar) {
            operand.scalar = graph_.constants.real(distinct, "a constant");
        } else {
            const Index count = distinct.elements().fixed("a constant's shape");
            bind_constant(operand, 0, count, graph_.constants.reader(distinct, "a constant"));
        }
        return broadcast(GraphTensor(distinct.extents), tensor.extents);
    }

    /// Makes an operand's elements their own offsets, from `first` on.
    RUNELINE_COLD void bind_positions(std::size_t index, const Size& first) {
        operation.operands[index].source = Operand::Source::position;
        operation.operands[index].offset = graph_.id(first);
    }

    RUNELINE_COLD void set_loops(const Sizes& extents) { operation.loops = list_of(extents, 1); }
    RUNELINE_COLD void set_strides(std::size_t index, const Sizes& strides) {
        operation.operands[index].strides = list_of(strides, 0);
    }

    RUNELINE_COLD GraphTensor add(const ValueSizes& sizes, const Sizes& extents, const Axes& order) {
        operation.output = {graph_.id(sizes[0]), graph_.id(sizes[1]), graph_.id(sizes[2]), graph_.id(sizes[3])};
        GraphTensor result = graph_.add(operation, inputs_, sizes, extents, order);
        result.type = output_element(operation);
        return result;
    }

    RUNELINE_COLD GraphTensor add(const Sizes& extents, const Axes& order) {
        return add(value_sizes_of(reordered(extents, order)), extents, order);
    }

    Chosen operation;

private:
    RUNELINE_COLD void bind_constant(Operand& operand, const Size& offset, Index count, const RealReader& read) {
        operand.source = Operand::Source::constant;
        operand.elements = count;
        operand.offset = graph_.id(offset);
        graph_.add_parameter({count}, read);
    }

    RUNELINE_COLD SizeList list_of(const Sizes& sizes, Index filler) {
        SizeList list{};
        list.fill(graph_.id(filler));
        std::transform(sizes.rbegin(), sizes.rend(), list.rbegin(), [&](const Size& size) { return graph_.id(size); });
        return list;
    }

    GraphBuilder& graph_;
    std::vector<ValueId> inputs_;
};

/// `count` integers from `first` on, `step` apart, which each call computes.
RUNELINE_COLD inline GraphTensor add_range(GraphBuilder& graph, const Size& first, const Size& count,
                                           const Size& step = 1) {
    StridedBuilder<Elementwise> map(graph, {count});
    map.operation.integers = true;
    map.operation.result = DataType::int64;
    map.bind_positions(0, first);
    map.set_strides(0, {step});
    graph.mix_along(first);
    graph.mix_along(count);
    return map.add({count}, {0});
}

inline GraphTensor without_formulas(GraphBuilder& graph, const GraphTensor& tensor);

/// Adds element-wise arithmetic on operands of the same extents. It computes with integers if the first two are such.
/// The result holds `type`, is dense in `order`, and is a value of `sizes`.
RUNELINE_COLD inline GraphTensor add_map(GraphBuilder& graph, Arithmetic arithmetic, std::vector<GraphTensor> operands,
                                         DataType type, const Axes& order, const ValueSizes& sizes) {
    for (GraphTensor& operand : operands) {
        operand = without_formulas(graph, operand);
    }
    StridedBuilder<Elementwise> map(graph);
    map.operation.arithmetic = arithmetic;
    map.operation.result = type;
    map.operation.integers = is_integer(operands[0].type) && (operands.size() == 1 || is_integer(operands[1].type));
    std::vector<Sizes> strides;
    const GraphTensor* first_input = nullptr;
    for (const GraphTensor& operand : operands) {
        strides.push_back(map.bind(strides.size(), operand, true).strides);
        if (first_input == nullptr && !operand.is_known()) {
            first_input = &operand;
            map.operation.in_place = graph.is_dense(operand, order);
        } else if (!operand.is_known() && operand.value == first_input->value) {
            map.operation.in_place = false;
        }
    }
    const MergedLoops loops(operands[0].extents, strides, order);
    map.set_loops(loops.extents);
    for (std::size_t index = 0; index < operands.size(); ++index) {
        map.set_strides(index, loops.strides[index]);
    }
    return map.add(sizes, operands[0].extents, order);
}

/// Several known integers, of which some depend on the input's shape, become a tensor that each call computes. Any
/// other tensor stays as it is.
inline GraphTensor without_formulas(GraphBuilder& graph, const GraphTensor& tensor) {
    if (!graph.constants.has_formulas(tensor) || without_repeats(tensor).elements() == 1) {
        return tensor;
    }
    const Index count = count_of(*tensor.integers);
    const auto repeated = [&](const Size& number) {
        return broadcast(GraphTensor::of_integers({}, {number}), {count});
    };
    const auto map = [&](Arithmetic arithmetic, const std::vector<GraphTensor>& operands) {
        return add_map(graph, arithmetic, operands, DataType::int64, {0}, value_sizes_of({count}));
    };
    const GraphTensor places = add_range(graph, 0, count);
    GraphTensor all = places;
    for (Index place = 0; place < count; ++place) {
        all = map(Arithmetic::select, {repeated((*tensor.integers)[to_size(place)]), all,
                                       map(Arithmetic::equal, {places, repeated(place)})});
    }
    GraphTensor view = tensor;
    view.integers = nullptr;
    view.value = all.value;
    view.is_sole_reader = false;
    return view;
}

/// Copies a tensor into a new value. One that is dense already keeps its buffer if it is the last to read it.
RUNELINE_COLD inline GraphTensor add_copy(GraphBuilder& graph, const GraphTensor& tensor, const Axes& order,
                                          const ValueSizes& sizes) {
    return add_map(graph, Arithmetic::copy, {tensor}, tensor.type, order, sizes);
}

/// The tensor as all of a value of these `sizes`, which must be as many elements.
RUNELINE_COLD inline GraphTensor as_value(GraphBuilder& graph, const GraphTensor& tensor, const Axes& order,
                                          const ValueSizes& sizes) {
    return graph.is_dense(tensor, order) && graph.sizes_of(tensor.value) == sizes
               ? tensor
               : add_copy(graph, tensor, order, sizes);
}

/// The tensor as all of any value.
RUNELINE_COLD inline GraphTensor as_dense(GraphBuilder& graph, const GraphTensor& tensor, const Axes& order) {
    return graph.is_dense(tensor, order)
               ? tensor
               : add_copy(graph, tensor, order, value_sizes_of(reordered(tensor.extents, order)));
}

/// The tensor as all of a value whose channels are the axes from `order[first]` on, which are `channels` elements.
RUNELINE_COLD inline GraphTensor as_rows(GraphBuilder& graph, const GraphTensor& tensor, const Axes& order,
                                         std::size_t first, const Size& channels) {
    if (graph.is_dense(tensor, order) && graph.sizes_of(tensor.value)[1] == channels) {
        return tensor;
    }
    Sizes extents = reordered(tensor.extents, order);
    extents.resize(first);
    extents.push_back(channels);
    return add_copy(graph, tensor, order, value_sizes_of(extents));
}

/// The tensor's order in memory, but with `axis` as the fastest.
RUNELINE_COLD inline Axes order_ending_in(const GraphTensor& tensor, std::size_t axis) {
    Axes order = tensor.memory_order();
    std::erase(order, axis);
    order.push_back(axis);
    return order;
}

RUNELINE_COLD inline std::size_t position_in(const Axes& order, std::size_t axis) {
    return static_cast<std::size_t>(std::find(order.begin(), order.end(), axis) - order.begin());
}

/// The elements before the axis that is the batch, or -1 if several axes follow the batch, or one follows it in part.
RUNELINE_COLD inline Size place_of_batch(const GraphBuilder& graph, const Sizes& extents) {
    Size place = 0;
    for (std::size_t axis = 0; axis < extents.size(); ++axis) {
        if (extents[axis].follows_batch()) {
            place = place == 0 && extents[axis] == graph.sizes_of(0)[0] ? product_of(extents, 0, axis) : -1;
        }
    }
    return place;
}

RUNELINE_COLD inline GraphTensor reshape(GraphBuilder& graph, const GraphTensor& tensor, const Sizes& extents) {
    graph.require_equal(product_of(extents), tensor.elements(), "the number of elements after reshaping");
    const Size place = place_of_batch(graph, extents);
    graph.mix_along(place == -1 || place != place_of_batch(graph, tensor.extents) ? graph.sizes_of(0)[0] : 0);
    if (const std::optional<GraphTensor> view = reshaped_view(tensor, extents)) {
        return *view;
    }
    if (tensor.integers != nullptr) {
        return GraphTensor::of_integers(extents, graph.constants.integers(tensor, "a constant"));
    }
    if (tensor.reals != nullptr && tensor.elements().is_fixed()) {
        return GraphTensor::of_reals(extents, Reals::of(graph.constants.reals(tensor, "a constant")));
    }
    GraphTensor result(extents);
    result.value = as_dense(graph, tensor, natural_order(tensor.rank())).value;
    result.type = tensor.type;
    return result;
}

/// [N, C, H, rows, W, columns] becomes the image [N, C, H * rows, W * columns].
RUNELINE_COLD inline GraphTensor merge_blocks(GraphBuilder& graph, const GraphTensor& blocks) {
    const Sizes& parts = blocks.extents;
    const Sizes extents{parts[0], parts[1], parts[2] * parts[3], parts[4] * parts[5]};
    return reshape(graph, as_value(graph, blocks, {0, 2, 3, 4, 5, 1}, {extents[0], extents[1], extents[2], extents[3]}),
                   extents);
}

/// Resizes, pads or gathers one axis to `outputs` positions. `extra` is a gather's indices in a row, or the value to
/// pad with.
RUNELINE_COLD inline GraphTensor resample(GraphBuilder& graph, const GraphTensor& tensor, std::size_t axis,
                                          const Size& outputs, const Resampling& resampling,
                                          const GraphTensor& extra = GraphTensor::scalar(0)) {
    const Axes order = tensor.memory_order();
    const Sizes in_order = reordered(tensor.extents, order);
    const std::size_t position = position_in(order, axis);
    const GraphTensor source = as_dense(graph, tensor, order);
    graph.mix_along(tensor.extents[axis]);
    graph.mix_along(outputs);
    graph.require_at_least(outputs, 1, "the new extent");
    StridedBuilder<Resample> step(
        graph, {in_order[position], product_of(in_order, 0, position), outputs, product_of(in_order, position + 1)});
    step.operation.resampling = resampling;
    step.operation.result = tensor.type;
    step.bind(0, source);
    step.bind(1, extra, resampling.method != Resampling::Method::gather);
    Sizes extents = tensor.extents;
    extents[axis] = outputs;
    return step.add(extents, order);
}

/// Pads an axis with `fill` to `outputs` positions, of which `before` come first. Both may depend on the input.
RUNELINE_COLD inline GraphTensor filled_around(GraphBuilder& graph, GraphTensor tensor, std::size_t axis,
                                               const Size& before, const Size& outputs, const GraphTensor& fill) {
    if (!before.is_fixed()) {
        tensor = reversed(resample(graph, reversed(tensor, axis), axis, tensor.extents[axis] + before, {}, fill), axis);
        return resample(graph, tensor, axis, outputs, {}, fill);
    }
    require_extent("the padding", before.example(), 0);
    return resample(graph, tensor, axis, outputs, {.before = static_cast<std::int32_t>(before.example())}, fill);
}

}  // namespace runeline::detail
