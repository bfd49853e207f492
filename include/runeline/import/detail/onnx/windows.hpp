// ONNX's convolutions over one axis or two, and its pools over up to three.
#pragma once

#include "runeline/import/detail/onnx/call.hpp"

namespace runeline::detail {

/// [N, C, W] becomes [N, C, 1, W].
RUNELINE_COLD inline GraphTensor as_image(const GraphTensor& tensor) {
    return tensor.rank() == 3 ? with_axis(tensor, 2) : tensor;
}

/// A node's attributes for the rows, which are axis 0, and the columns.
class OnnxWindows {
public:
    RUNELINE_COLD explicit OnnxWindows(const OnnxCall& call)
        : call_(call), padding_(call.node.text("auto_pad", "NOTSET")) {
        const std::size_t rank = call.input(0).rank();
        require(rank == 3 || rank == 4, "only windows over 1 or 2 axes are supported, and the input is ",
                sizes_text(call.input(0).extents));
        axes_ = rank - 2;
    }

    [[nodiscard]] RUNELINE_COLD GraphTensor image(std::size_t input) const {
        return as_image(call_.real(input, axes_ + 2, axes_ + 2));
    }

    /// With the input's rank, and with the node's bias if it has one.
    [[nodiscard]] RUNELINE_COLD GraphTensor result(const GraphTensor& image) const {
        const GraphTensor biased = call_.has(2) ? add_bias(call_.graph, image, 1, call_.real(2)) : image;
        return axes_ == 1 ? selected(biased, 2) : biased;
    }

    /// `absent` is for the rows of a node that has none. Pads come in two `groups`.
    [[nodiscard]] RUNELINE_COLD Index value(const char* attribute, std::size_t axis, Index absent,
                                            std::size_t group = 0) const {
        const std::vector<Index> values = call_.node.integers(attribute);
        const std::size_t wanted = axes_ * (std::string_view(attribute) == "pads" ? 2 : 1);
        require(values.empty() || values.size() == wanted, attribute, " has ", values.size(), " numbers and needs ",
                wanted);
        const Index given = values.empty() || axis + axes_ < 2 ? absent : values[group * axes_ + axis + axes_ - 2];
        require_extent(attribute, given, 0);
        return given;
    }

    /// Before any automatic padding.
    [[nodiscard]] RUNELINE_COLD Window stated(std::size_t axis, Index size) const {
        const Window window{size, value("strides", axis, 1), value("pads", axis, 0), value("pads", axis, 0, 1),
                            value("dilations", axis, 1)};
        window.check();
        return window;
    }

    [[nodiscard]] bool keeps_extents() const { return padding_.starts_with("SAME"); }

    RUNELINE_COLD void share_padding(Window& window, Index total) const {
        total = std::max<Index>(total, 0);
        window.pad_before = padding_ == "SAME_UPPER" ? total / 2 : total - total / 2;
        window.pad_after = total - window.pad_before;
    }

    /// With automatic padding. Where its first part depends on an open extent, the image is padded with `fill` instead.
    /// @param fill NaN if no value would do.
    [[nodiscard]] RUNELINE_COLD Window sliding(std::size_t axis, Index size, GraphTensor& image, float fill) const {
        Window window = stated(axis, size);
        if (!keeps_extents()) {
            return window;
        }
        const Size extent = image.extents[axis + 2];
        Window least = window;
        share_padding(least, window.span() - window.stride);
        share_padding(window, window.span() - 1 - (extent.is_fixed() ? (extent.example() - 1) % window.stride : 0));
        if (extent.is_fixed() || window.stride == 1 || (least.pad_before == window.pad_before && !std::isnan(fill))) {
            return window;
        }
        require(!std::isnan(fill),
                "an average with strides and auto_pad needs a fixed extent; fix that shape when loading the model");
        const Size total = greatest_of((extent - 1) / window.stride * window.stride + window.span() - extent, 0);
        image = filled_around(call_.graph, image, axis + 2, (total + (padding_ == "SAME_UPPER" ? 0 : 1)) / 2,
                              extent + total, GraphTensor::scalar(fill));
        return {window.size, window.stride, 0, 0, window.dilation};
    }

private:
    const OnnxCall& call_;
    std::string padding_;
    std::size_t axes_ = 2;
};

RUNELINE_COLD inline GraphTensor import_convolution(OnnxCall& call) {
    const OnnxWindows windows(call);
    GraphTensor image = windows.image(0);
    const GraphTensor weight = windows.image(1);
    const Extents filters = fixed_extents(weight, "an extent of the weight");
    const Convolution convolution{1, windows.sliding(0, filters[2], image, 0), windows.sliding(1, filters[3], image, 0),
                                  call.node.integer("group", 1)};
    return windows.result(convolve(call.graph, image, weight, convolution));
}

RUNELINE_COLD inline GraphTensor pool_input(const OnnxCall& call, bool average) {
    const OnnxWindows windows(call);
    GraphTensor image = windows.image(0);
    require(call.node.attribute("kernel_shape") != nullptr && !call.has(2), "it needs one input and a kernel_shape");
    const auto window = [&](std::size_t axis) {
        return windows.sliding(axis, windows.value("kernel_shape", axis, 1), image, average ? NAN : -HUGE_VALF);
    };
    const bool rounds_up = call.node.integer("ceil_mode", 0) != 0 && call.node.text("auto_pad", "NOTSET") == "NOTSET";
    const Pooling pooling{average, window(0), window(1), rounds_up, call.node.integer("count_include_pad", 0) != 0};
    return windows.result(pool(call.graph, image, pooling));
}

/// Pools the last two axes of `image` with the windows of a node over three axes: those of its axes from `first` on.
RUNELINE_COLD inline GraphTensor pool_two_of_three(const OnnxCall& call, bool average, const GraphTensor& image,
                                                   std::size_t first) {
    OnnxNode node = call.node;
    for (auto& [name, attribute] : node.attributes) {
        const std::vector<Index> all = attribute.integers;
        if (all.size() == 3 || all.size() == 6) {
            attribute.integers.clear();
            for (std::size_t group = 0; group < all.size(); group += 3) {
                attribute.integers.insert(
                    attribute.integers.end(),
                    {all[group + first], first == 0 ? Index{name == "pads" ? 0 : 1} : all[group + 2]});
            }
        }
    }
    return pool_input({call.graph, call.tensors, node, call.opset, {&image}}, average);
}

/// A window over three axes is one over the last two, and then one over the first.
template <bool Average>
RUNELINE_COLD GraphTensor import_pool(OnnxCall& call) {
    if (call.input(0).rank() != 5) {
        return pool_input(call, Average);
    }
    GraphBuilder& graph = call.graph;
    const Sizes in = call.input(0).extents;
    const GraphTensor planes =
        pool_two_of_three(call, Average, reshape(graph, call.real(0), {in[0], in[1] * in[2], in[3], in[4]}), 1);
    const GraphTensor depths = pool_two_of_three(
        call, Average, reshape(graph, planes, {in[0], in[1], in[2], product_of(planes.extents, 2)}), 0);
    return reshape(graph, depths, {in[0], in[1], depths.extents[2], planes.extents[2], planes.extents[3]});
}

/// The window of a transposed convolution, with the padding that gives `outputs`, which it sets.
RUNELINE_COLD inline Window transposed_window(const OnnxWindows& windows, std::size_t axis, Index size,
                                              const Size& inputs, Size& outputs) {
    Window window = windows.stated(axis, size);
    const Index overhang = window.span() - window.stride + windows.value("output_padding", axis, 0);
    outputs = inputs * window.stride + (overhang - window.pad_before - window.pad_after);
    if (const Index wanted = windows.value("output_shape", axis, 0); wanted != 0 || windows.keeps_extents()) {
        outputs = wanted != 0 ? Size(wanted) : inputs * window.stride;
        windows.share_padding(window,
                              (inputs * window.stride - outputs).fixed("an extent with output_shape") + overhang);
    }
    return window;
}

RUNELINE_COLD inline GraphTensor import_transposed_convolution(OnnxCall& call) {
    const OnnxWindows windows(call);
    const GraphTensor image = windows.image(0);
    const GraphTensor weight = windows.image(1);
    const Extents filters = fixed_extents(weight, "an extent of the weight");
    Sizes outputs(2);
    const Window rows = transposed_window(windows, 0, filters[2], image.extents[2], outputs[0]);
    const Window columns = transposed_window(windows, 1, filters[3], image.extents[3], outputs[1]);
    return windows.result(
        convolve_transposed(call.graph, image, weight, {1, rows, columns, call.node.integer("group", 1)}, outputs));
}

}  // namespace runeline::detail
