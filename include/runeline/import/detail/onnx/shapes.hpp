// ONNX's operators that make constants, or give the same elements another shape.
#pragma once

#include "runeline/import/detail/onnx/call.hpp"

namespace runeline::detail {

RUNELINE_COLD inline GraphTensor import_identity(OnnxCall& call) {
    return call.input(0);
}

RUNELINE_COLD inline GraphTensor import_dropout(OnnxCall& call) {
    require(!call.has(2) || call.graph.constants.real(call.input(2), "training_mode") == 0,
            "it is in training mode; export the model for inference");
    return call.input(0);
}

/// One whose value is a tensor is a constant of the model already.
RUNELINE_COLD inline GraphTensor import_constant(OnnxCall& call) {
    const OnnxNode& node = call.node;
    if (const OnnxAttribute* list = node.attribute("value_floats")) {
        return GraphTensor::of_reals({count_of(list->reals)}, Reals::of(list->reals));
    }
    if (node.attribute("value_ints") != nullptr) {
        const Sizes values = call.list("value_ints", SIZE_MAX);
        return GraphTensor::of_integers({count_of(values)}, values);
    }
    if (node.attribute("value_int") != nullptr) {
        return GraphTensor::of_integers({}, {node.integer("value_int", 0)});
    }
    require(node.attribute("value_float") != nullptr, "it has no value");
    return GraphTensor::scalar(node.real("value_float", 0));
}

RUNELINE_COLD inline Sizes shape_input(const OnnxCall& call, std::size_t index) {
    Sizes extents = call.graph.constants.integers(call.input(index), "the shape");
    require(extents.size() <= max_rank, "a tensor has at most ", max_rank, " axes, got ", extents.size());
    for (const Size& extent : extents) {
        call.graph.require_at_least(extent, 0, "an extent");
    }
    return extents;
}

RUNELINE_COLD inline GraphTensor import_constant_of_shape(OnnxCall& call) {
    const OnnxAttribute* given = call.node.attribute("value");
    const GraphTensor value = given != nullptr && given->tensor
                                  ? call.tensors.load(*given->tensor, call.graph.constants)
                                  : GraphTensor::scalar(0);
    return broadcast(reshape(call.graph, value, {}), shape_input(call, 0));
}

RUNELINE_COLD inline GraphTensor import_shape(OnnxCall& call) {
    const Sizes& extents = call.input(0).extents;
    const Index rank = count_of(extents);
    const auto bound = [&](const char* attribute, Index usual) {
        const Index given = call.node.integer(attribute, usual);
        return std::clamp<Index>(given < 0 ? given + rank : given, 0, rank);
    };
    const Index first = bound("start", 0);
    const Sizes part(extents.begin() + first, extents.begin() + (std::max)(bound("end", rank), first));
    return GraphTensor::of_integers({count_of(part)}, part);
}

RUNELINE_COLD inline GraphTensor import_size(OnnxCall& call) {
    return GraphTensor::of_integers({}, {call.input(0).elements()});
}

/// Of reals that are constants, which need not be whole.
RUNELINE_COLD inline GraphTensor range_of_reals(const OnnxCall& call) {
    Constants& constants = call.graph.constants;
    const float start = constants.real(call.input(0), "the start");
    const float step = constants.real(call.input(2), "the step");
    require(step != 0, "the step is 0");
    const Index count = std::max<Index>(
        size_of_real(std::ceil((constants.real(call.input(1), "the limit") - start) / step)).example(), 0);
    constants.spend(count + 1);
    std::vector<float> values(to_size(count));
    for (Index index = 0; index < count; ++index) {
        values[to_size(index)] = start + static_cast<float>(index) * step;
    }
    return GraphTensor::of_reals({count}, Reals::of(std::move(values)));
}

/// A bound that is a real number of a shape comes as the integer that it is.
RUNELINE_COLD inline GraphTensor import_range(OnnxCall& call) {
    constexpr Index most_constants = 4096;
    const auto is_real = [&](std::size_t index) { return call.input(index).integers == nullptr; };
    if (is_real(0) && is_real(1) && is_real(2)) {
        return range_of_reals(call);
    }
    const auto bound = [&](std::size_t index) {
        require(call.input(index).elements() == 1, "input ", index, " must be one number");
        const float real = is_real(index) ? call.graph.constants.real(call.input(index), "a bound") : 0;
        require(real == std::floor(real), "a range whose length depends on the input needs whole numbers");
        return is_real(index) ? size_of_real(real) : call.graph.constants.integers(call.input(index), "a bound")[0];
    };
    const Index step = bound(2).fixed("the step");
    const Size count = ((step > 0 ? bound(1) - bound(0) : bound(0) - bound(1)) + (std::abs(step) - 1)) / std::abs(step);
    Sizes values;
    const bool is_short = count.is_fixed() && count.example() <= most_constants;
    for (Index index = 0; is_short && index < count.example(); ++index) {
        call.graph.constants.spend(1, true);
        values.push_back(bound(0) + Size(index) * step);
    }
    const GraphTensor range =
        is_short ? GraphTensor::of_integers({count_of(values)}, values) : add_range(call.graph, bound(0), count, step);
    return is_real(0) || is_real(2) ? as_reals(call.graph, range) : range;
}

RUNELINE_COLD inline GraphTensor import_tile(OnnxCall& call) {
    GraphTensor data = call.input(0);
    const Sizes repeats = shape_input(call, 1);
    require(repeats.size() == data.rank(), "it has ", repeats.size(), " repeats for ", data.rank(), " axes");
    for (std::size_t axis = 0; axis < repeats.size(); ++axis) {
        Sizes extents = data.extents;
        extents[axis] = extents[axis] * repeats[axis];
        data = data.extents[axis] == 1 || repeats[axis] == 1
                   ? broadcast(data, extents)
                   : reshape(call.graph, with_axis(data, axis, repeats[axis]), extents);
    }
    return data;
}

RUNELINE_COLD inline GraphTensor import_depth_to_space(OnnxCall& call) {
    const GraphTensor data = call.real(0, 4, 4);
    const Index side = call.node.integer("blocksize", 1);
    require_extent("blocksize", side);
    const Sizes& in = data.extents;
    const Size channels = in[1] / (side * side);
    return merge_blocks(
        call.graph,
        call.node.text("mode", "DCR") == "DCR"
            ? transposed(reshape(call.graph, data, {in[0], side, side, channels, in[2], in[3]}), {0, 3, 4, 1, 5, 2})
            : transposed(reshape(call.graph, data, {in[0], channels, side, side, in[2], in[3]}), {0, 1, 4, 2, 5, 3}));
}

RUNELINE_COLD inline GraphTensor import_reshape(OnnxCall& call) {
    const GraphTensor& data = call.input(0);
    Sizes extents = call.graph.constants.integers(call.input(1), "the shape");
    require(extents.size() <= max_rank, "a tensor has at most ", max_rank, " axes, got ", extents.size());
    Size* inferred = nullptr;
    for (std::size_t axis = 0; axis < extents.size(); ++axis) {
        if (extents[axis] == 0 && call.node.integer("allowzero", 0) == 0) {
            require(axis < data.rank(), "the shape copies axis ", axis, " of ", sizes_text(data.extents));
            extents[axis] = data.extents[axis];
        } else if (extents[axis] == -1 && inferred == nullptr) {
            inferred = &(extents[axis] = 1);
        }
        call.graph.require_at_least(extents[axis], extents[axis].is_fixed() ? 0 : 1, "an extent");
    }
    if (inferred != nullptr) {
        *inferred = data.elements() / product_of(extents);
    }
    return reshape(call.graph, data, extents);
}

RUNELINE_COLD inline GraphTensor import_flatten(OnnxCall& call) {
    const GraphTensor& data = call.input(0);
    const std::size_t axis = call.node.integer("axis", 1) == count_of(data.extents) ? data.rank() : call.axis(1);
    return reshape(call.graph, data, {product_of(data.extents, 0, axis), product_of(data.extents, axis)});
}

/// With no axes named, the rank must not depend on the input.
RUNELINE_COLD inline GraphTensor import_squeeze(OnnxCall& call) {
    GraphTensor data = call.input(0);
    const Axes axes = call.axes("axes", 1, data.rank());
    for (std::size_t axis = data.rank(); axis-- > 0;) {
        if (axes.empty() ? data.extents[axis] == 1 : position_in(axes, axis) < axes.size()) {
            call.graph.require_equal(data.extents[axis], 1, "the extent that is squeezed");
            data = selected(data, axis);
        } else if (axes.empty() && !data.extents[axis].is_fixed()) {
            call.graph.require_at_least(data.extents[axis], 2, "an extent that is not squeezed");
            call.graph.mix_along(data.extents[axis]);
        }
    }
    return data;
}

RUNELINE_COLD inline GraphTensor import_unsqueeze(OnnxCall& call) {
    GraphTensor data = call.input(0);
    const std::size_t rank = data.rank() + call.list("axes", 1).size();
    require(rank <= max_rank, "a tensor has at most ", max_rank, " axes, got ", rank);
    const Axes axes = call.axes("axes", 1, rank);
    for (std::size_t axis = 0; axis < rank; ++axis) {
        data = position_in(axes, axis) < axes.size() ? with_axis(data, axis) : data;
    }
    return data;
}

RUNELINE_COLD inline GraphTensor import_transpose(OnnxCall& call) {
    const GraphTensor& data = call.input(0);
    Axes order = call.axes("perm", SIZE_MAX, data.rank());
    if (order.empty()) {
        order = natural_order(data.rank());
        std::reverse(order.begin(), order.end());
    }
    require(order.size() == data.rank(), "perm has ", order.size(), " axes, and the input ", data.rank());
    return transposed(data, order);
}

RUNELINE_COLD inline GraphTensor import_expand(OnnxCall& call) {
    return broadcast(call.input(0), broadcast_extents(call.graph, call.input(0).extents, shape_input(call, 1)));
}

RUNELINE_COLD inline GraphTensor import_concat(OnnxCall& call) {
    std::vector<GraphTensor> parts;
    for (std::size_t index = 0; index < call.inputs.size(); ++index) {
        parts.push_back(call.input(index));
        require(is_integer(parts[0].type) == is_integer(parts[index].type), "it joins integers and reals");
    }
    const std::size_t axis = call.axis(0);
    return concatenate(call.graph, parts, axis);
}

}  // namespace runeline::detail
