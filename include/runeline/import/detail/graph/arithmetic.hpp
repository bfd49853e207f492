// Element-wise arithmetic on a graph's tensors: folded, worked into weights, made an epilogue, or else run as it is.
#pragma once

#include "runeline/import/detail/graph/layout.hpp"

namespace runeline::detail {

/// Computed integers need no operation here: whatever reads them as floats converts them.
RUNELINE_COLD inline GraphTensor as_reals(GraphBuilder& graph, GraphTensor tensor) {
    if (graph.constants.has_formulas(tensor)) {
        tensor = as_dense(graph, tensor, natural_order(tensor.rank()));
    }
    if (tensor.integers == nullptr) {
        tensor.type = DataType::float32;
        return tensor;
    }
    return GraphTensor::of_reals(tensor.extents,
                                 Reals::of(graph.constants.reals(tensor, "a size that is used as a real number")));
}

/// The extents that two tensors broadcast to, by NumPy's rule. An extent that depends on the input is taken not to
/// be 1.
RUNELINE_COLD inline Sizes broadcast_extents(GraphBuilder& graph, Sizes left, Sizes right) {
    left.insert(left.begin(), right.size() - (std::min)(left.size(), right.size()), 1);
    right.insert(right.begin(), left.size() - right.size(), 1);
    for (std::size_t axis = 0; axis < left.size(); ++axis) {
        if (right[axis] != 1) {
            left[axis] =
                left[axis] == 1 ? right[axis] : graph.require_equal(right[axis], left[axis], "an extent of an operand");
        }
    }
    return left;
}

RUNELINE_COLD inline GraphTensor activate(GraphBuilder& graph, const GraphTensor& tensor,
                                          const Activation& activation) {
    const Axes order = tensor.memory_order();
    const ValueId source = as_dense(graph, tensor, order).value;
    return graph.add(activation, {source}, graph.sizes_of(source), tensor.extents, order);
}

/// tensor * scale + shift
RUNELINE_COLD inline GraphTensor rescale(GraphBuilder& graph, const GraphTensor& tensor, float scale, float shift) {
    if (scale == 1 && shift == 0) {
        return tensor;
    }
    if (ChannelFold* fold = graph.fold_of(tensor)) {
        const auto channels = to_size(graph.sizes_of(tensor.value)[1].example());
        graph.constants.spend(static_cast<Index>(channels));
        fold->rescale(std::vector(channels, scale), std::vector(channels, shift));
        return tensor;
    }
    return activate(graph, tensor, {Function::identity, 0, scale, shift});
}

/// Whether `constant`, broadcast over `tensor`, changes only from one of the value's channels to the next.
RUNELINE_COLD inline bool is_per_channel(const GraphBuilder& graph, const GraphTensor& tensor,
                                         const GraphTensor& constant) {
    for (std::size_t axis = 0; axis < tensor.rank(); ++axis) {
        if (constant.strides[axis] != 0 && tensor.extents[axis] != 1) {
            return tensor.strides[axis] == 1 && tensor.extents[axis] == graph.sizes_of(tensor.value)[1];
        }
    }
    return false;
}

/// Does `tensor` with `constant`, or the reverse if `swapped`, as a scale and a shift. Empty if that cannot be done.
RUNELINE_COLD inline std::optional<GraphTensor> as_rescaling(GraphBuilder& graph, Arithmetic arithmetic,
                                                             const GraphTensor& tensor, const GraphTensor& constant,
                                                             bool swapped) {
    const Size count = constant.elements();
    ChannelFold* fold = graph.fold_of(tensor);
    const bool folds = fold != nullptr && count == graph.sizes_of(tensor.value)[1] &&
                       is_per_channel(graph, tensor, broadcast(constant, tensor.extents));
    if ((count != 1 && !folds) || arithmetic > (swapped ? Arithmetic::multiply : Arithmetic::divide)) {
        return std::nullopt;
    }
    std::vector<float> scales;
    std::vector<float> shifts;
    for (const float value : graph.constants.reals(constant, "a constant")) {
        const bool negates = arithmetic == Arithmetic::subtract;
        scales.push_back(arithmetic >= Arithmetic::multiply ? calculate(arithmetic, 1, value)
                                                            : (negates && swapped ? -1.0F : 1.0F));
        shifts.push_back(arithmetic >= Arithmetic::multiply ? 0 : (negates && !swapped ? -value : value));
        if (!std::isfinite(scales.back()) || !std::isfinite(shifts.back())) {
            return std::nullopt;
        }
    }
    if (count == 1) {
        return rescale(graph, tensor, scales[0], shifts[0]);
    }
    fold->rescale(scales, shifts);
    return tensor;
}

RUNELINE_COLD inline Size calculate_size(Arithmetic arithmetic, const Size& left, const Size& right) {
    switch (arithmetic) {
    case Arithmetic::add:
        return left + right;
    case Arithmetic::subtract:
        return left - right;
    case Arithmetic::multiply:
        return left * right;
    case Arithmetic::divide:
        return left.is_fixed() && right.is_fixed() && right != 0 ? Size(left.example() / right.example())
                                                                 : left / right;
    case Arithmetic::minimum:
        return least_of(left, right);
    case Arithmetic::maximum:
        return greatest_of(left, right);
    case Arithmetic::less:
        return least_of(greatest_of(right - left, 0), 1);
    case Arithmetic::equal:
        return left == right ? 1 : Size(1) - least_of(greatest_of(left - right, right - left), 1);
    case Arithmetic::remainder:
        return left - calculate_size(Arithmetic::divide, left, right) * right;
    default:
        throw_invalid("this operator is not supported on integers");
    }
}

inline bool compares(Arithmetic arithmetic) {
    return arithmetic == Arithmetic::equal || arithmetic == Arithmetic::less;
}

/// Computes with two known tensors of the same extents.
RUNELINE_COLD inline GraphTensor fold_constants(Constants& constants, Arithmetic arithmetic, const GraphTensor& left,
                                                const GraphTensor& right) {
    if (left.integers != nullptr) {
        Sizes values = constants.integers(left, "each operand");
        const Sizes others = constants.integers(right, "each operand");
        for (std::size_t index = 0; index < values.size(); ++index) {
            values[index] = calculate_size(arithmetic, values[index], others[index]);
        }
        return GraphTensor::of_integers(left.extents, std::move(values));
    }
    std::vector<float> values = constants.reals(left, "each operand");
    const std::vector<float> others = constants.reals(right, "each operand");
    for (std::size_t index = 0; index < values.size(); ++index) {
        values[index] = calculate(arithmetic, values[index], others[index]);
    }
    if (compares(arithmetic)) {
        constants.spend(count_of(values), true);
        Sizes truths(values.size());
        std::transform(values.begin(), values.end(), truths.begin(), size_of_real);
        return GraphTensor::of_integers(left.extents, std::move(truths));
    }
    return GraphTensor::of_reals(left.extents, Reals::of(std::move(values)));
}

/// Adds arithmetic on two tensors of the same extents. The layers' addition takes an epilogue, so it is used where it
/// can be.
RUNELINE_COLD inline GraphTensor add_arithmetic(GraphBuilder& graph, Arithmetic arithmetic, GraphTensor left,
                                                GraphTensor right) {
    const bool commutes = arithmetic == Arithmetic::add || arithmetic == Arithmetic::multiply;
    const bool right_leads = !graph.is_dense(left, left.memory_order()) && graph.is_dense(right, right.memory_order());
    const GraphTensor leader = right_leads || left.is_known() ? right : left;
    const Axes order = leader.memory_order();
    if (right_leads && commutes) {
        std::swap(left, right);
    }
    const ValueSizes sizes =
        graph.is_dense(leader, order) ? graph.sizes_of(leader.value) : value_sizes_of(reordered(left.extents, order));
    const bool integers = is_integer(left.type) && is_integer(right.type);
    require(!integers || takes_integers(arithmetic), "this operator is not supported on integers");
    if (arithmetic == Arithmetic::add && !integers && graph.is_dense(left, order) && graph.is_dense(right, order) &&
        graph.sizes_of(right.value)[1] == sizes[1]) {
        return graph.add(Addition{}, {left.value, right.value}, sizes, left.extents, order);
    }
    const DataType type = integers ? leader.type : DataType::float32;
    return add_map(graph, arithmetic, {left, right}, compares(arithmetic) ? DataType::boolean : type, order, sizes);
}

/// Applies `arithmetic` with broadcasting. A function of one number needs no `right`.
RUNELINE_COLD inline GraphTensor calculate(GraphBuilder& graph, Arithmetic arithmetic, const GraphTensor& left,
                                           const GraphTensor& right = GraphTensor::scalar(0)) {
    const Sizes extents = broadcast_extents(graph, left.extents, right.extents);
    const GraphTensor wide_left = broadcast(left, extents);
    const GraphTensor wide_right = broadcast(right, extents);
    if (left.is_known() && right.is_known() && wide_left.elements().is_fixed() && wide_right.elements().is_fixed()) {
        return fold_constants(graph.constants, arithmetic, wide_left, wide_right);
    }
    if (left.is_known() != right.is_known() && !is_integer(left.type) && !is_integer(right.type)) {
        const bool swapped = left.is_known();
        if (auto result =
                as_rescaling(graph, arithmetic, swapped ? wide_right : wide_left, swapped ? left : right, swapped)) {
            return *result;
        }
    }
    return add_arithmetic(graph, arithmetic, wide_left, wide_right);
}

/// Takes `left` where `condition` is not 0, and `right` elsewhere, with broadcasting.
RUNELINE_COLD inline GraphTensor choose(GraphBuilder& graph, const GraphTensor& condition, const GraphTensor& left,
                                        const GraphTensor& right) {
    const Sizes extents =
        broadcast_extents(graph, broadcast_extents(graph, left.extents, right.extents), condition.extents);
    const GraphTensor& typed = left.is_known() ? right : left;
    const Axes order = typed.extents == extents ? typed.memory_order() : natural_order(extents.size());
    return add_map(graph, Arithmetic::select,
                   {broadcast(left, extents), broadcast(right, extents), broadcast(condition, extents)}, typed.type,
                   order, value_sizes_of(reordered(extents, order)));
}

/// Gives a computed tensor another element type.
RUNELINE_COLD inline GraphTensor convert(GraphBuilder& graph, const GraphTensor& tensor, DataType type) {
    const Axes order = tensor.memory_order();
    const ValueId source = as_dense(graph, tensor, order).value;
    GraphTensor result = graph.add(Conversion{type}, {source}, graph.sizes_of(source), tensor.extents, order);
    result.type = type;
    return result;
}

}  // namespace runeline::detail
