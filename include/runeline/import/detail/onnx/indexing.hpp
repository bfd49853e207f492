// ONNX's operators that choose, repeat or blend the positions of axes.
#pragma once

#include "runeline/import/detail/onnx/call.hpp"

namespace runeline::detail {

/// Counts from the end if it is negative, and then lies from `least` to `most`.
RUNELINE_COLD inline Size slice_bound(GraphBuilder& graph, const Size& given, const Size& extent, const Size& least,
                                      const Size& most) {
    if (!given.is_fixed()) {
        graph.require_at_least(given, 0, "a bound of the slice");
        return least_of(given, most);
    }
    const Index bound = given.example();
    if (std::abs(bound) >= INT32_MAX && !extent.is_fixed()) {
        return bound < 0 ? least : most;
    }
    return bound < 0 ? greatest_of(extent + bound, least) : (bound == 0 ? Size(0) : least_of(given, most));
}

RUNELINE_COLD inline GraphTensor slice_axis(GraphBuilder& graph, const GraphTensor& data, std::size_t axis,
                                            const Size& start, const Size& end, Index step) {
    require(step != 0, "a step is 0");
    const Size& extent = data.extents[axis];
    if (extent == 0) {
        return data;
    }
    const Size most = step > 0 ? extent : extent - 1;
    const Size first = slice_bound(graph, start, extent, 0, most);
    const Size last = slice_bound(graph, end, extent, step > 0 ? 0 : -1, most);
    Size count = ((step > 0 ? last - first : first - last) + (std::abs(step) - 1)) / std::abs(step);
    count = count.is_fixed() ? greatest_of(count, 0) : count;
    graph.require_at_least(count, count.is_fixed() ? 0 : 1, "the length of the slice");
    for (const Size& size : {extent, first, last}) {
        graph.mix_along(count == extent && step == 1 ? Size() : size);
    }
    return sliced(data, axis, first, count, count == 1 ? 1 : step);
}

RUNELINE_COLD inline GraphTensor import_slice(OnnxCall& call) {
    GraphTensor data = call.input(0);
    const Sizes starts = call.list("starts", 1);
    const Sizes ends = call.list("ends", 2);
    const Axes named = call.axes("axes", 3, data.rank());
    const Axes axes = named.empty() ? natural_order((std::min)(starts.size(), data.rank())) : named;
    const Sizes steps = call.has(4) ? call.list("steps", 4) : Sizes(axes.size(), 1);
    require(starts.size() == axes.size() && ends.size() == axes.size() && steps.size() == axes.size(),
            "starts, ends, axes and steps differ in length");
    for (std::size_t index = 0; index < axes.size(); ++index) {
        data = slice_axis(call.graph, data, axes[index], starts[index], ends[index], steps[index].fixed("a step"));
    }
    return data;
}

RUNELINE_COLD inline GraphTensor import_split(OnnxCall& call) {
    const GraphTensor& data = call.input(0);
    const std::size_t axis = call.axis(0);
    const Index count = count_of(call.node.outputs);
    Sizes lengths = call.list("split", 1);
    if (lengths.empty()) {
        lengths.assign(to_size(count), (data.extents[axis] + (count - 1)) / count);
        lengths.back() = data.extents[axis] - lengths[0] * (count - 1);
    }
    require(count_of(lengths) == count, "it has ", lengths.size(), " lengths for ", count, " outputs");
    Size first = 0;
    std::vector<GraphTensor> parts;
    for (const Size& length : lengths) {
        call.graph.require_at_least(length, 0, "the length of a part");
        parts.push_back(sliced(data, axis, first, length));
        parts.back().is_sole_reader = false;
        first = first + length;
    }
    call.graph.require_equal(first, data.extents[axis], "the sum of the parts' lengths");
    call.graph.mix_along(data.extents[axis]);
    call.later_outputs.assign(parts.begin() + 1, parts.end());
    return parts[0];
}

RUNELINE_COLD inline Size checked_position(GraphBuilder& graph, const Size& index, const Size& extent) {
    Size position = index.is_fixed() && index.example() < 0 ? extent + index : index;
    graph.require_at_least(position, 0, "an index");
    graph.require_at_least(extent, position + 1, "the extent that is indexed");
    graph.mix_along(extent);
    graph.mix_along(position);
    return position;
}

RUNELINE_COLD inline GraphTensor gather_positions(GraphBuilder& graph, const GraphTensor& data, std::size_t axis,
                                                  const Sizes& indices) {
    std::vector<GraphTensor> parts;
    std::vector<float> positions;
    for (const Size& index : indices) {
        const Size position = checked_position(graph, index, data.extents[axis]);
        if (data.integers != nullptr) {
            graph.constants.spend(16, true);
            parts.push_back(sliced(data, axis, position, 1));
        } else {
            require_extent("an index", std::abs(index.fixed("an index")), 0);
            positions.push_back(static_cast<float>(index.example()));
        }
    }
    if (!parts.empty()) {
        return concatenate(graph, parts, axis);
    }
    const Index count = count_of(indices);
    return resample(graph, data, axis, count, {Resampling::Method::gather},
                    GraphTensor::of_reals({count}, Reals::of(positions)));
}

RUNELINE_COLD inline GraphTensor import_gather(OnnxCall& call) {
    const GraphTensor& data = call.input(0);
    const std::size_t axis = call.axis(0);
    const Sizes& inserted = call.input(1).extents;
    Sizes extents = data.extents;
    extents.insert(extents.erase(extents.begin() + static_cast<Index>(axis)), inserted.begin(), inserted.end());
    if (!call.input(1).is_known() || !call.input(1).elements().is_fixed() ||
        (call.graph.constants.has_formulas(call.input(1)) && !inserted.empty() && data.integers == nullptr)) {
        const GraphTensor row = as_dense(call.graph, call.input(1), natural_order(inserted.size()));
        return reshape(call.graph, resample(call.graph, data, axis, row.elements(), {Resampling::Method::gather}, row),
                       extents);
    }
    const Sizes indices = call.graph.constants.integers(call.input(1), "the indices");
    if (inserted.empty()) {
        return selected(data, axis, checked_position(call.graph, indices[0], data.extents[axis]));
    }
    require(!indices.empty(), "empty tensors are not supported");
    return reshape(call.graph, gather_positions(call.graph, data, axis, indices), extents);
}

/// Negative padding cuts, before the rest is added.
RUNELINE_COLD inline GraphTensor pad_axis(GraphBuilder& graph, GraphTensor data, std::size_t axis,
                                          Resampling::Method method, Index before, Index after,
                                          const GraphTensor& fill) {
    require_extent("the padding", (std::max)(std::abs(before), std::abs(after)), 0);
    if (before < 0 || after < 0) {
        const Size kept = data.extents[axis] + (std::min<Index>(before, 0) + std::min<Index>(after, 0));
        graph.require_at_least(kept, 1, "the extent after cutting");
        graph.mix_along(kept);
        data = sliced(data, axis, std::max<Index>(-before, 0), kept);
    }
    const Resampling padding{.method = method, .before = static_cast<std::int32_t>(std::max<Index>(before, 0))};
    const Index added = padding.before + std::max<Index>(after, 0);
    return added == 0 ? data : resample(graph, data, axis, data.extents[axis] + added, padding, fill);
}

RUNELINE_COLD inline GraphTensor import_pad(OnnxCall& call) {
    using Method = Resampling::Method;
    GraphTensor data = call.input(0).is_known() ? call.real(0) : call.input(0);
    const Sizes pads = call.list("pads", 1);
    const Axes axes = call.has(3) ? call.axes("axes", 3, data.rank()) : natural_order(data.rank());
    require(pads.size() == 2 * axes.size(), "it has ", pads.size(), " pads for ", axes.size(), " axes");
    const auto method = call.choice<Method>(
        "mode", "constant",
        {{"constant", Method::fill}, {"edge", Method::edge}, {"reflect", Method::reflect}, {"wrap", Method::wrap}});
    const bool has_value = call.has(2) && call.input(2).elements() != 0;
    const GraphTensor fill = has_value ? call.input(2) : GraphTensor::scalar(call.node.real("value", 0));
    call.graph.require_equal(fill.elements(), 1, "the number of values to pad with");
    for (std::size_t index = 0; index < axes.size(); ++index) {
        const Size& before = pads[index];
        const Size& after = pads[axes.size() + index];
        if (method == Method::fill && !(before.is_fixed() && after.is_fixed())) {
            call.graph.require_at_least(before, 0, "the padding");
            data =
                filled_around(call.graph, data, axes[index], before, data.extents[axes[index]] + before + after, fill);
            continue;
        }
        data = pad_axis(call.graph, data, axes[index], method, before.fixed("the padding"), after.fixed("the padding"),
                        fill);
    }
    return data;
}

/// Before opset 11 the nearest input is the one below, but the one above where an axis shrinks.
RUNELINE_COLD inline Resampling resizing_of(const OnnxCall& call, float scale) {
    using Method = Resampling::Method;
    using Grid = Resampling::Grid;
    const bool is_early = call.opset < 11 || call.node.type == "Upsample";
    const auto nearest =
        call.choice<Method>("nearest_mode", is_early ? (scale < 1 ? "ceil" : "floor") : "round_prefer_floor",
                            {{"round_prefer_floor", Method::round_down},
                             {"round_prefer_ceil", Method::round_up},
                             {"floor", Method::floor},
                             {"ceil", Method::ceiling}});
    return {call.node.text("mode", "nearest") == "nearest" ? nearest : Method::linear,
            call.choice<Grid>("coordinate_transformation_mode", is_early ? "asymmetric" : "half_pixel",
                              {{"half_pixel", Grid::half_pixel},
                               {"half_pixel_symmetric", Grid::half_pixel_symmetric},
                               {"pytorch_half_pixel", Grid::pytorch_half_pixel},
                               {"align_corners", Grid::align_corners},
                               {"asymmetric", Grid::asymmetric}}),
            scale};
}

/// Rounds down. An open extent takes only scales that are exact in 1,024ths.
RUNELINE_COLD inline Size scaled_extent(const Size& extent, float scale) {
    require(scale > 0 && scale <= static_cast<float>(max_extent), "a scale must be from above 0 to ", max_extent,
            ", got ", scale);
    const auto numerator = static_cast<Index>(scale * 1024);
    if (static_cast<float>(numerator) == scale * 1024) {
        return extent * numerator / 1024;
    }
    return size_of_real(static_cast<float>(extent.fixed("an extent with such a scale")) * scale);
}

RUNELINE_COLD inline GraphTensor import_resize(OnnxCall& call) {
    GraphTensor data = call.real(0);
    const Axes named = call.axes("axes", SIZE_MAX, data.rank());
    const Axes axes = named.empty() ? natural_order(data.rank()) : named;
    const std::size_t scales_input = call.opset < 11 || call.node.type == "Upsample" ? 1 : 2;
    const OnnxAttribute* listed = call.node.attribute("scales");
    const std::vector<float> scales = call.has(scales_input)
                                          ? call.graph.constants.reals(call.input(scales_input), "the scales")
                                          : (listed == nullptr ? std::vector<float>() : listed->reals);
    const Sizes sizes = call.list("sizes", 3);
    require((sizes.empty() ? scales.size() : sizes.size()) == axes.size(), "it needs a scale or a size for each of ",
            axes.size(), " axes");
    for (std::size_t index = axes.size(); index-- > 0;) {
        const Size extent = data.extents[axes[index]];
        const Resampling resizing = resizing_of(call, sizes.empty() ? scales[index] : 0);
        const Size outputs = sizes.empty() ? scaled_extent(extent, resizing.scale) : sizes[index];
        if (sizes.empty() ? resizing.scale != 1 : outputs != extent) {
            data = resample(call.graph, data, axes[index], outputs, resizing);
        }
    }
    return data;
}

}  // namespace runeline::detail
