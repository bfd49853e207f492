// The strided operations of an imported graph as ONNX nodes.
#pragma once

#include "runeline/import/detail/export/call.hpp"
#include "runeline/import/detail/export/views.hpp"

namespace runeline::detail {

/// The number of a value's elements, with no tensor.
RUNELINE_COLD inline WrittenSize elements_of(const SizeWriter& sizes, ValueId value) {
    WrittenSize count = sizes.constant(1);
    for (const auto axis : {&Shape::n, &Shape::c, &Shape::h, &Shape::w}) {
        const Integers extents = sizes.extent_of(value, axis).probes;
        std::transform(extents.begin(), extents.end(), count.probes.begin(), count.probes.begin(), std::multiplies<>());
    }
    return count;
}

/// Reads the operands of one operation, and shapes its result.
template <std::size_t Operands>
class StridedWriter {
public:
    StridedWriter(const Strided<Operands>& operation, const ExportCall& call)
        : loops(call.sizes.of(operation.loops)), operation_(operation), call_(call) {}

    /// An operand along some of the loops.
    [[nodiscard]] RUNELINE_COLD std::string view(std::size_t index, const std::vector<std::size_t>& axes,
                                                 OnnxType element = OnnxType::float32) const {
        WrittenSizes extents;
        WrittenSizes strides;
        for (const std::size_t axis : axes) {
            extents.push_back(loops[axis]);
            strides.push_back(call_.sizes[operation_.operands[index].strides[axis]]);
        }
        return read(index, extents, strides, element);
    }

    /// A dense operand with the given extents.
    [[nodiscard]] RUNELINE_COLD std::string dense(std::size_t index, const WrittenSizes& extents,
                                                  OnnxType element = OnnxType::float32) const {
        WrittenSizes strides(extents.size(), call_.sizes.constant(1));
        for (std::size_t axis = extents.size(); axis-- > 1;) {
            strides[axis - 1] = call_.sizes.combine(SizeOperator::product, strides[axis], extents[axis]);
        }
        return read(index, extents, strides, element);
    }

    [[nodiscard]] RUNELINE_COLD WrittenValue result(const std::string& tensor) const {
        const WrittenSizes shape = call_.sizes.of(operation_.output);
        return {call_.sizes.reshape(tensor, {shape[0], shape[2], shape[3], shape[1]}), Arrangement::pixels};
    }

    WrittenSizes loops;

private:
    [[nodiscard]] RUNELINE_COLD std::string read(std::size_t index, const WrittenSizes& extents,
                                                 const WrittenSizes& strides, OnnxType element) const {
        const Operand& operand = operation_.operands[index];
        ViewWriter writer(call_.graph, call_.sizes, extents, strides, call_.sizes[operand.offset]);
        if (operand.source == Operand::Source::input) {
            const std::size_t input = operation_.input_of(index);
            const Arrangement own = call_.values[call_.operation.inputs[input]].arrangement;
            return writer.of(call_.input(own == Arrangement::planes ? Arrangement::pixels : own, input, element),
                             elements_of(call_.sizes, call_.operation.inputs[input]));
        }
        if (operand.source == Operand::Source::constant) {
            const auto is_constant = [](const Operand& each) { return each.source == Operand::Source::constant; };
            const auto stored = std::count_if(operation_.operands.begin(),
                                              operation_.operands.begin() + static_cast<Index>(index), is_constant);
            return call_.graph.cast(writer.of(call_.parameter(to_size(stored)), call_.sizes.constant(operand.elements)),
                                    OnnxType::float32, element);
        }
        return operand.source == Operand::Source::position
                   ? call_.graph.cast(writer.positions(), OnnxType::int64, element)
                   : call_.graph.cast(call_.graph.real(operand.scalar), OnnxType::float32, element);
    }

    const Strided<Operands>& operation_;
    const ExportCall& call_;
};

RUNELINE_COLD inline std::string write_arithmetic(WrittenGraph& graph, Arithmetic arithmetic, const std::string& left,
                                                  const std::string& right) {
    constexpr std::array types{"Identity", "Add",  "Sub", "Mul",  "Div",   "Min",   "Max", "Pow",
                               "",         "",     "Abs", "Ceil", "Floor", "Erf",   "Exp", "Log",
                               "Softplus", "Sqrt", "Sin", "Cos",  "Round", "Equal", "Less"};
    static_assert(types.size() == static_cast<std::size_t>(Arithmetic::remainder));
    if (arithmetic == Arithmetic::prelu || arithmetic == Arithmetic::elu) {
        const std::string below = arithmetic == Arithmetic::elu ? graph.node("Elu", {left}) : left;
        return graph.node("Where",
                          {graph.node("Less", {left, graph.real(0)}), graph.node("Mul", {below, right}), left});
    }
    if (arithmetic == Arithmetic::remainder) {
        return graph.node("Mod", {left, right}, {{"fmod", Index{1}}});
    }
    const bool is_unary = arithmetic >= Arithmetic::absolute && arithmetic < Arithmetic::equal;
    return arithmetic == Arithmetic::copy
               ? left
               : graph.node(types[static_cast<std::size_t>(arithmetic)], is_unary ? Names{left} : Names{left, right});
}

RUNELINE_COLD inline WrittenValue write_nodes(const Elementwise& operation, const ExportCall& call) {
    const StridedWriter writer(operation, call);
    std::vector<std::size_t> axes;
    WrittenSizes extents;
    bool repeats = false;
    for (std::size_t axis = 0; axis < max_rank; ++axis) {
        if (!writer.loops[axis].is(1) || axis + 1 == max_rank) {
            axes.push_back(axis);
            extents.push_back(writer.loops[axis]);
            repeats = repeats || std::all_of(operation.operands.begin(), operation.operands.end(),
                                             [&](const Operand& each) { return call.sizes[each.strides[axis]].is(0); });
        }
    }
    const OnnxType element = operation.integers ? OnnxType::int64 : OnnxType::float32;
    const std::string left = writer.view(0, axes, element);
    const std::string right = writer.view(1, axes, element);
    std::string result = operation.arithmetic == Arithmetic::select
                             ? call.graph.node("Where", {writer.view(2, axes, OnnxType::boolean), left, right})
                             : write_arithmetic(call.graph, operation.arithmetic, left, right);
    const bool is_truth = operation.arithmetic == Arithmetic::equal || operation.arithmetic == Arithmetic::less;
    result = call.graph.cast(result, is_truth ? OnnxType::boolean : element, onnx_type_for(operation.result));
    return writer.result(repeats ? call.graph.node("Expand", {result, call.sizes.list_of(extents)}) : result);
}

RUNELINE_COLD inline WrittenValue write_nodes(const MatrixProduct& product, const ExportCall& call) {
    const StridedWriter writer(product, call);
    std::vector<std::size_t> left;
    for (std::size_t axis = 0; axis < 3; ++axis) {
        left.insert(left.end(), writer.loops[axis].is(1) ? 0 : 1, axis);
    }
    std::vector<std::size_t> right = left;
    left.insert(left.end(), {3, 5});
    right.insert(right.end(), {5, 4});
    return writer.result(call.graph.node("MatMul", {writer.view(0, left), writer.view(1, right)}));
}

RUNELINE_COLD inline WrittenValue write_nodes(const Reduction& reduction, const ExportCall& call) {
    const StridedWriter writer(reduction, call);
    const std::string terms = writer.dense(0, {writer.loops[3], writer.loops[4], writer.loops[5]});
    if (reduction.arithmetic == Arithmetic::add && !reduction.mean) {
        return writer.result(call.graph.node("ReduceSum", {terms, call.graph.integers({1})}));
    }
    const char* type =
        reduction.mean ? "ReduceMean" : (reduction.arithmetic == Arithmetic::minimum ? "ReduceMin" : "ReduceMax");
    return writer.result(call.graph.node(type, {terms}, {{"axes", Integers{1}}}));
}

RUNELINE_COLD inline std::string write_resize(const Resampling& resampling, const std::string& lines,
                                              const WrittenSizes& loops, const ExportCall& call) {
    constexpr std::array roundings{"floor", "round_prefer_floor", "round_prefer_ceil", "floor", "ceil"};
    require(resampling.grid != Resampling::Grid::half_pixel_symmetric, "opset ", WrittenGraph::opset,
            " has no half_pixel_symmetric resize");
    const std::array<float, 3> scales{1.0F, resampling.scale, 1.0F};
    const Names inputs = resampling.scale == 0
                             ? Names{lines, "", "", call.sizes.list_of({loops[3], loops[4], loops[5]})}
                             : Names{lines, "", call.graph.reals(call.operation.name + "/scales", {3}, scales)};
    return call.graph.node("Resize", inputs,
                           {{"mode", resampling.method == Resampling::Method::linear ? "linear" : "nearest"},
                            {"nearest_mode", roundings[static_cast<std::size_t>(resampling.method)]},
                            {"coordinate_transformation_mode",
                             std::string(names_of(resampling.grid)[static_cast<std::size_t>(resampling.grid)])}});
}

RUNELINE_COLD inline WrittenValue write_nodes(const Resample& resample, const ExportCall& call) {
    using Method = Resampling::Method;
    const StridedWriter writer(resample, call);
    const WrittenSizes& loops = writer.loops;
    const Resampling& resampling = resample.resampling;
    const OnnxType element = onnx_type_for(resample.result);
    const std::string lines = writer.dense(0, {loops[3], loops[2], loops[5]}, element);
    if (resampling.method == Method::gather) {
        return writer.result(
            call.graph.node("Gather", {lines, writer.dense(1, {loops[4]}, OnnxType::int64)}, {{"axis", Index{1}}}));
    }
    if (resampling.method <= Method::ceiling) {
        return writer.result(write_resize(resampling, lines, loops, call));
    }
    require(resampling.method != Method::wrap && resampling.spread == 1, "opset ", WrittenGraph::opset,
            " has no padding that wraps or spreads");
    SizeWriter& sizes = call.sizes;
    const WrittenSize none = sizes.constant(0);
    const WrittenSize before = sizes.constant(resampling.before);
    const WrittenSize taken =
        sizes.combine(SizeOperator::product, sizes.combine(SizeOperator::sum, loops[2], before), sizes.constant(-1));
    const std::string pads =
        sizes.list_of({none, before, none, none, sizes.combine(SizeOperator::sum, loops[4], taken), none});
    const std::string mode =
        resampling.method == Method::fill ? "constant" : (resampling.method == Method::edge ? "edge" : "reflect");
    return writer.result(call.graph.node("Pad", {lines, pads, writer.dense(1, {}, element)}, {{"mode", mode}}));
}

RUNELINE_COLD inline WrittenValue write_nodes(const Scan& scan, const ExportCall& call) {
    require(scan.arithmetic == Arithmetic::add, "of running results, ONNX has only sums");
    const StridedWriter writer(scan, call);
    const std::string terms =
        writer.dense(0, {writer.loops[3], writer.loops[4], writer.loops[5]}, onnx_type_for(scan.result));
    return writer.result(call.graph.node("CumSum", {terms, call.graph.integers({1}, true)}));
}

}  // namespace runeline::detail
