// Convolutions, pools and matrix products of a graph's tensors.
#pragma once

#include "runeline/import/detail/graph/rows.hpp"

namespace runeline::detail {

/// The number of windows, as a formula of the number of inputs.
RUNELINE_COLD inline Size window_outputs(GraphBuilder& graph, const Window& window, const Size& inputs,
                                         bool rounds_up = false) {
    const Index spare = window.pad_before + window.pad_after - window.span() + window.stride;
    Size outputs = (inputs + (spare + (rounds_up ? window.stride - 1 : 0))) / window.stride;
    if (rounds_up) {
        outputs = least_of(outputs, (inputs + (window.pad_before + window.stride - 1)) / window.stride);
    }
    graph.require_at_least(outputs, 1, "the number of positions that the window fits in");
    graph.mix_along(inputs);
    return outputs;
}

RUNELINE_COLD inline Extents fixed_extents(const GraphTensor& tensor, const char* what) {
    std::vector<Index> extents;
    for (const Size& extent : tensor.extents) {
        extents.push_back(extent.fixed(what));
        require_extent(what, extents.back());
    }
    return Extents(extents);
}

/// A tensor as a row-major value, which can stand in for a parameter.
RUNELINE_COLD inline ValueId as_parameter(GraphBuilder& graph, const GraphTensor& tensor) {
    return as_dense(graph, tensor, natural_order(tensor.rank())).value;
}

/// Convolves. `image` is [N, C, H, W] and `weight` [outputs, C / groups, rows, columns]. Its bias is zero until one is
/// folded in.
RUNELINE_COLD inline GraphTensor convolve(GraphBuilder& graph, const GraphTensor& image, const GraphTensor& weight,
                                          Convolution convolution) {
    const Extents filters = fixed_extents(weight, "an extent of the weight");
    require_extent("the number of groups", convolution.groups);
    const Index channels = filters[1] * convolution.groups;
    require_extent("the number of input channels", channels);
    graph.require_equal(image.extents[1], channels, "the number of input channels");
    convolution.channels = filters[0];
    check(convolution, std::array{ValueType{Kind::image, {1, channels, 1, 1}}});
    const Sizes& in = image.extents;
    const Sizes out{in[0], filters[0], window_outputs(graph, convolution.rows, in[2]),
                    window_outputs(graph, convolution.columns, in[3])};
    const ValueId source = as_value(graph, image, channels_last(), {in[0], channels, in[2], in[3]}).value;
    std::vector<ValueId> inputs{source};
    convolution.bias = weight.is_known();
    if (weight.is_known()) {
        graph.add_weight_and_bias(filters, graph.constants.reader(weight, "the weight"), constant_reader(0));
    } else {
        inputs.push_back(as_parameter(graph, weight));
    }
    return graph.add(convolution, inputs, {out[0], out[1], out[2], out[3]}, out, channels_last());
}

/// A transposed convolution whose windows tile the output: each input pixel makes a block of its own.
RUNELINE_COLD inline GraphTensor convolve_into_blocks(GraphBuilder& graph, const GraphTensor& image,
                                                      const GraphTensor& weight) {
    const Sizes& filters = weight.extents;
    const GraphTensor pointwise =
        reshape(graph, transposed(weight, {2, 3, 1, 0}), {product_of(filters, 1), filters[0], 1, 1});
    const GraphTensor pixels = transposed(convolve(graph, image, pointwise, {}), channels_last());
    const Sizes& in = image.extents;
    const GraphTensor blocks = reshape(graph, pixels, {in[0], in[2], in[3], filters[2], filters[3], filters[1]});
    return merge_blocks(graph, transposed(blocks, {0, 5, 1, 3, 2, 4}));
}

/// A transposed convolution. `weight` is [C, outputs / groups, rows, columns], and `outputs` the result's height and
/// width.
RUNELINE_COLD inline GraphTensor convolve_transposed(GraphBuilder& graph, GraphTensor image, const GraphTensor& weight,
                                                     Convolution convolution, const Sizes& outputs) {
    const Index groups = convolution.groups;
    const auto tiles = [&](const Window& window, std::size_t axis) {
        return window == Window{window.size, window.size} && outputs[axis] == image.extents[axis + 2] * window.size;
    };
    if (groups == 1 && tiles(convolution.rows, 0) && tiles(convolution.columns, 1)) {
        return convolve_into_blocks(graph, image, weight);
    }
    for (std::size_t axis = 0; axis < 2; ++axis) {
        Window& window = axis == 0 ? convolution.rows : convolution.columns;
        require_extent("the span of the window", window.span());
        const Resampling spreading{.before = static_cast<std::int32_t>(window.span() - 1 - window.pad_before),
                                   .spread = window.stride};
        image = resample(graph, image, axis + 2, outputs[axis] + (window.span() - 1), spreading);
        window = {window.size, 1, 0, 0, window.dilation};
    }
    require_extent("the number of groups", groups);
    const Sizes& filters = weight.extents;
    const GraphTensor grouped =
        reshape(graph, weight, {groups, filters[0] / groups, filters[1], filters[2], filters[3]});
    const GraphTensor turned = reversed(reversed(transposed(grouped, {0, 2, 1, 3, 4}), 3), 4);
    return convolve(graph, image,
                    reshape(graph, turned, {filters[1] * groups, filters[0] / groups, filters[2], filters[3]}),
                    convolution);
}

RUNELINE_COLD inline GraphTensor pool(GraphBuilder& graph, const GraphTensor& image, const Pooling& pooling) {
    check(pooling, std::array{ValueType{}});
    const Sizes& in = image.extents;
    const Sizes out{in[0], in[1], window_outputs(graph, pooling.rows, in[2], pooling.rounds_up),
                    window_outputs(graph, pooling.columns, in[3], pooling.rounds_up)};
    require_extent("the number of channels", in[1].fixed("the number of channels"));
    const ValueId source = as_value(graph, image, channels_last(), {in[0], in[1], in[2], in[3]}).value;
    return graph.add(pooling, {source}, {out[0], out[1], out[2], out[3]}, out, channels_last());
}

/// A linear layer on `tensor`, [..., inputs], with the constant `weight`, [outputs, inputs].
RUNELINE_COLD inline GraphTensor linear(GraphBuilder& graph, const GraphTensor& tensor, const GraphTensor& weight) {
    const Extents filters = fixed_extents(weight, "an extent of the weight");
    const std::size_t axis = tensor.rank() - 1;
    graph.require_equal(tensor.extents[axis], filters[1], "the number of input features");
    const Axes order = order_ending_in(tensor, axis);
    const ValueId rows = as_rows(graph, tensor, order, axis, filters[1]).value;
    ValueSizes sizes = graph.sizes_of(rows);
    Sizes extents = tensor.extents;
    sizes[1] = filters[0];
    extents[axis] = filters[0];
    graph.add_weight_and_bias(filters, graph.constants.row_reader(weight, "the weight"), constant_reader(0));
    return graph.add(Convolution{filters[0], {}, {}, 1, true, true}, {rows}, sizes, extents, order);
}

/// The products of [..., rows, depth] and [..., depth, columns], with broadcasting.
RUNELINE_COLD inline GraphTensor multiply_batches(GraphBuilder& graph, const GraphTensor& left,
                                                  const GraphTensor& right) {
    const auto batches_of = [](const GraphTensor& tensor) {
        return Sizes(tensor.extents.begin(), tensor.extents.end() - 2);
    };
    const Size depth =
        graph.require_equal(right.extents[right.rank() - 2], left.extents.back(), "the inner extent of the product");
    graph.require_at_least(depth, 1, "the inner extent of the product");
    graph.mix_along(depth);
    Sizes extents = broadcast_extents(graph, batches_of(left), batches_of(right));
    const std::size_t batches = extents.size();
    StridedBuilder<MatrixProduct> step(graph);
    const auto strides_of = [&](std::size_t operand, const GraphTensor& tensor) {
        Sizes wide = extents;
        wide.insert(wide.end(), tensor.extents.end() - 2, tensor.extents.end());
        return step.bind(operand, broadcast(tensor, wide)).strides;
    };
    const Sizes one = strides_of(0, left);
    const Sizes other = strides_of(1, right);
    MergedLoops loops(extents, {one, other}, natural_order(batches));
    require(loops.extents.size() <= 3, "a product broadcasts over at most 3 axes");
    extents.insert(extents.end(), {left.extents[left.rank() - 2], right.extents.back()});
    loops.extents.insert(loops.extents.end(), {extents[batches], extents[batches + 1], depth});
    loops.strides[0].insert(loops.strides[0].end(), {one[batches], 0, one[batches + 1]});
    loops.strides[1].insert(loops.strides[1].end(), {0, other[batches + 1], other[batches]});
    step.set_loops(loops.extents);
    step.set_strides(0, loops.strides[0]);
    step.set_strides(1, loops.strides[1]);
    return step.add(extents, natural_order(extents.size()));
}

/// Multiplies as NumPy's `matmul` does.
RUNELINE_COLD inline GraphTensor multiply_matrices(GraphBuilder& graph, const GraphTensor& left,
                                                   const GraphTensor& right) {
    require(left.rank() > 0 && right.rank() > 0, "a matrix product takes no scalar");
    if (right.rank() == 1) {
        const GraphTensor product = multiply_matrices(graph, left, with_axis(right, 1));
        return selected(product, product.rank() - 1);
    }
    if (right.is_known() && right.rank() == 2) {
        return linear(graph, left, transposed(right, {1, 0}));
    }
    const GraphTensor product = multiply_batches(graph, left.rank() == 1 ? with_axis(left, 0) : left, right);
    return left.rank() == 1 ? selected(product, product.rank() - 2) : product;
}

/// Shapes `values`, which has one number for each position of `axis`, to broadcast over `tensor`.
RUNELINE_COLD inline GraphTensor along_axis(GraphBuilder& graph, const GraphTensor& tensor, std::size_t axis,
                                            const GraphTensor& values) {
    Sizes extents(tensor.rank() - axis, 1);
    extents[0] = graph.require_equal(values.elements(), tensor.extents[axis], "the number of values for the channels");
    return reshape(graph, values, extents);
}

RUNELINE_COLD inline GraphTensor add_bias(GraphBuilder& graph, const GraphTensor& tensor, std::size_t axis,
                                          const GraphTensor& bias) {
    return calculate(graph, Arithmetic::add, tensor, along_axis(graph, tensor, axis, bias));
}

}  // namespace runeline::detail
