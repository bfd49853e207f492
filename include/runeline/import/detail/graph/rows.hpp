// Operations along some axes of a graph's tensor: reductions, softmax and layer-norm.
#pragma once

#include "runeline/import/detail/graph/arithmetic.hpp"

namespace runeline::detail {

/// The tensor's own order, if the chosen axes are neighbours in it. Otherwise they go last.
RUNELINE_COLD inline Axes order_for_reducing(const GraphTensor& tensor, const std::vector<bool>& chosen) {
    Axes order = tensor.memory_order();
    int runs = 0;
    bool inside = false;
    for (const std::size_t axis : order) {
        if (tensor.extents[axis] != 1) {
            runs += chosen[axis] && !inside ? 1 : 0;
            inside = chosen[axis];
        }
    }
    if (runs > 1) {
        Axes last = order;
        std::erase_if(order, [&](std::size_t axis) { return chosen[axis]; });
        std::copy_if(last.begin(), last.end(), std::back_inserter(order),
                     [&](std::size_t axis) { return chosen[axis]; });
    }
    return order;
}

/// The running results of the middle one of `loops`, for a tensor that they cover in `order`.
RUNELINE_COLD inline GraphTensor scan(GraphBuilder& graph, Arithmetic arithmetic, const GraphTensor& tensor,
                                      const Axes& order, const Sizes& loops) {
    const GraphTensor source = as_dense(graph, tensor, order);
    graph.mix_along(loops[1]);
    StridedBuilder<Scan> step(graph, loops);
    step.operation.arithmetic = arithmetic;
    step.operation.result = tensor.type;
    step.bind(0, source);
    return step.add(tensor.extents, order);
}

/// Reduces the middle one of `loops` of row-major constants.
RUNELINE_COLD inline std::vector<float> reduce_constants(Arithmetic arithmetic, bool mean,
                                                         const std::vector<float>& values, const Sizes& loops) {
    const Index count = loops[1].example();
    const Index inner = loops[2].example();
    std::vector<double> totals(values.size() / to_size(count));
    for (Index index = 0; index < count_of(values); ++index) {
        double& total = totals[to_size(index / inner / count * inner + index % inner)];
        const float value = values[to_size(index)];
        const double next =
            arithmetic == Arithmetic::add ? total + value : calculate(arithmetic, static_cast<float>(total), value);
        total = index / inner % count == 0 ? value : next;
    }
    std::vector<float> results(totals.size());
    std::transform(totals.begin(), totals.end(), results.begin(),
                   [&](double total) { return static_cast<float>(mean ? total / static_cast<double>(count) : total); });
    return results;
}

/// Reduces the chosen axes by `add`, `multiply`, `minimum` or `maximum`. The chosen axes stay, with an extent of 1.
RUNELINE_COLD inline GraphTensor reduce(GraphBuilder& graph, Arithmetic arithmetic, bool mean,
                                        const GraphTensor& tensor, const std::vector<bool>& chosen) {
    const Axes order = order_for_reducing(tensor, chosen);
    Sizes extents = tensor.extents;
    Sizes loops(3, 1);
    for (const std::size_t axis : order) {
        Size& loop = loops[chosen[axis] ? 1 : (loops[1] == 1 ? 0 : 2)];
        loop = loop * extents[axis];
        extents[axis] = chosen[axis] ? 1 : extents[axis];
    }
    if (tensor.reals != nullptr && tensor.elements().is_fixed() && tensor.elements() != 0) {
        GraphTensor result = GraphTensor::of_reals(
            extents, Reals::of(reduce_constants(
                         arithmetic, mean, graph.constants.reals(transposed(tensor, order), "a constant"), loops)));
        result.strides = dense_strides(extents, order);
        return result;
    }
    if (is_integer(tensor.type) || arithmetic == Arithmetic::multiply) {
        GraphTensor last = scan(graph, arithmetic, tensor, order, loops);
        for (std::size_t axis = 0; axis < tensor.rank(); ++axis) {
            last = chosen[axis] ? sliced(last, axis, last.extents[axis] - 1, 1) : last;
        }
        return mean ? calculate(graph, Arithmetic::divide, last, GraphTensor::of_integers({}, {loops[1]})) : last;
    }
    graph.mix_along(loops[1]);
    const GraphTensor source = as_dense(graph, tensor, order);
    StridedBuilder<Reduction> step(graph, loops);
    step.operation.arithmetic = arithmetic;
    step.operation.mean = mean;
    step.bind(0, source);
    return step.add(extents, order);
}

RUNELINE_COLD inline GraphTensor softmax(GraphBuilder& graph, const GraphTensor& tensor, std::size_t axis,
                                         bool logarithm) {
    const Axes order = order_ending_in(tensor, axis);
    const ValueId rows = as_rows(graph, tensor, order, tensor.rank() - 1, tensor.extents[axis]).value;
    graph.mix_along(tensor.extents[axis]);
    return graph.add(SoftmaxChannels{logarithm}, {rows}, graph.sizes_of(rows), tensor.extents, order);
}

inline std::vector<bool> only_axis(std::size_t axis, std::size_t rank) {
    std::vector<bool> chosen(rank, false);
    chosen[axis] = true;
    return chosen;
}

struct Standardized {
    GraphTensor values;
    GraphTensor mean;
    GraphTensor inverse_deviation;
};

/// Brings a tensor to a mean of 0 and a variance of 1 over any axes, in several passes.
RUNELINE_COLD inline Standardized standardize(GraphBuilder& graph, const GraphTensor& tensor,
                                              const std::vector<bool>& chosen, float epsilon) {
    const GraphTensor mean = reduce(graph, Arithmetic::add, true, tensor, chosen);
    const GraphTensor centred = calculate(graph, Arithmetic::subtract, tensor, mean);
    const GraphTensor variance =
        reduce(graph, Arithmetic::add, true, calculate(graph, Arithmetic::multiply, centred, centred), chosen);
    const GraphTensor deviation = calculate(graph, Arithmetic::square_root, rescale(graph, variance, 1, epsilon));
    const GraphTensor inverse = calculate(graph, Arithmetic::divide, GraphTensor::scalar(1), deviation);
    return {calculate(graph, Arithmetic::multiply, centred, inverse), mean, inverse};
}

inline RealReader constant_reader(float value) {
    return [value](Index /*first*/, std::span<float> values) { std::fill(values.begin(), values.end(), value); };
}

/// Brings a tensor to a mean of 0 and a variance of 1 over the last axis. A scale and a shift that follow are folded
/// in.
RUNELINE_COLD inline GraphTensor normalize_rows(GraphBuilder& graph, const GraphTensor& tensor, float epsilon) {
    require(tensor.rank() > 0, "a scalar cannot be normalised");
    const std::size_t axis = tensor.rank() - 1;
    const Index columns = tensor.extents[axis].fixed("the extent that is normalised");
    const Axes order = order_ending_in(tensor, axis);
    const ValueId rows = as_rows(graph, tensor, order, axis, columns).value;
    graph.add_weight_and_bias({columns}, constant_reader(1), constant_reader(0));
    return graph.add(LayerNormalization{epsilon}, {rows}, graph.sizes_of(rows), tensor.extents, order);
}

}  // namespace runeline::detail
