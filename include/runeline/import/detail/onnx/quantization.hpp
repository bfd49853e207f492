// QuantizeLinear and DequantizeLinear, as `QuantizedForms` leaves them: both give the floats that the codes stand for.
#pragma once

#include <cmath>
#include <vector>

#include "runeline/import/detail/graph/arithmetic.hpp"
#include "runeline/import/detail/onnx/call.hpp"

namespace runeline::detail {

/// A node's scales and zero points: one of each, or one for each position of an axis.
struct LinearScales {
    RUNELINE_COLD explicit LinearScales(const OnnxCall& call)
        : scales(call.graph.constants.reals(call.input(1), "the scale")),
          zeros(call.has(2) ? call.graph.constants.reals(call.input(2), "the zero point") : std::vector<float>{0}),
          least(call.node.integer("signed", 0) != 0 ? -128 : 0) {
        if (scales.size() == 1 && zeros.size() == 1) {
            return;
        }
        const Sizes& extents = call.input(0).extents;
        const std::size_t axis = extents.size() == 1 ? 0 : call.axis(1);
        inner = product_of(extents, axis + 1).fixed("an extent with scales along an axis");
        const auto fits = [&](const std::vector<float>& list) {
            return list.size() == 1 || extents[axis] == count_of(list);
        };
        require(fits(scales) && fits(zeros) && !scales.empty() && !zeros.empty(), "it has ", scales.size(),
                " scales and ", zeros.size(), " zero points for axis ", axis, " of ", sizes_text(extents));
    }

    /// A constant whose elements are `convert(element, scale, zero)`, and stay in the file until they are read.
    template <class Convert>
    [[nodiscard]] GraphTensor applied(const OnnxCall& call, Convert convert) const {
        const GraphTensor& input = call.input(0);
        const auto read = [source = call.graph.constants.reader(input, "what is dequantised"), self = *this, convert](
                              Index first, std::span<float> values) {
            source(first, values);
            for (float& value : values) {
                const auto position = to_size(first++ / self.inner);
                value = convert(value, self.scales[position % self.scales.size()],
                                self.zeros[position % self.zeros.size()]);
            }
        };
        const Index count = input.elements().fixed("the size of a constant");
        return GraphTensor::of_reals(input.extents, std::make_shared<Reals>(Reals{count, read}));
    }

    std::vector<float> scales;
    std::vector<float> zeros;
    /// The lowest code.
    float least;
    /// The elements that share a scale in a row.
    Index inner = 1;
};

RUNELINE_COLD inline GraphTensor import_dequantization(OnnxCall& call) {
    return LinearScales(call).applied(call, [](float code, float scale, float zero) { return (code - zero) * scale; });
}

RUNELINE_COLD inline GraphTensor import_quantization(OnnxCall& call) {
    const LinearScales linear(call);
    if (call.input(0).is_known()) {
        return linear.applied(call, [least = linear.least](float value, float scale, float zero) {
            return (lesser(greater(least, std::nearbyint(value / scale) + zero), least + largest_code) - zero) * scale;
        });
    }
    require(linear.scales.size() == 1 && linear.zeros.size() == 1, "only constants may have scales along an axis");
    const FakeQuantization rounding{linear.scales[0], linear.zeros[0] - linear.least};
    check(rounding, {});
    const GraphTensor tensor = call.real(0);
    const Axes order = tensor.memory_order();
    const ValueId source = as_dense(call.graph, tensor, order).value;
    return call.graph.add(rounding, {source}, call.graph.sizes_of(source), tensor.extents, order);
}

}  // namespace runeline::detail
