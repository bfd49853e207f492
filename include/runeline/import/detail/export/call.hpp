// One operation of a program with its values, as its export sees it.
#pragma once

#include "runeline/import/detail/export/sizes.hpp"
#include "runeline/program/detail/weight_reading.hpp"

namespace runeline::detail {

/// The axes that a value has in the graph: [N, C, H, W], [N, H, W, C] as in memory, [N, W, C] or [N, C].
enum class Arrangement { planes, pixels, frames, rows };

inline Arrangement arrangement_of(Kind kind) {
    return kind == Kind::image ? Arrangement::planes
                               : (kind == Kind::sequence ? Arrangement::frames : Arrangement::rows);
}

struct WrittenValue {
    std::string name;
    Arrangement arrangement = Arrangement::pixels;
};

/// Gives a value's tensor in another arrangement.
RUNELINE_COLD inline std::string rearranged(WrittenGraph& graph, const WrittenValue& value, Arrangement wanted) {
    const auto missing_axes = [&](Arrangement form) {
        return graph.integers(form == Arrangement::frames ? Integers{1} : Integers{1, 2});
    };
    if (value.arrangement == wanted) {
        return value.name;
    }
    std::string pixels = value.name;
    if (value.arrangement == Arrangement::planes) {
        pixels = graph.transpose(pixels, {0, 2, 3, 1});
    } else if (value.arrangement != Arrangement::pixels) {
        pixels = graph.node("Unsqueeze", {pixels, missing_axes(value.arrangement)});
    }
    if (wanted == Arrangement::planes) {
        return graph.transpose(pixels, {0, 3, 1, 2});
    }
    return wanted == Arrangement::pixels ? pixels : graph.node("Squeeze", {pixels, missing_axes(wanted)});
}

struct ExportCall {
    WrittenGraph& graph;
    SizeWriter& sizes;
    const Program& program;
    const WeightReader& read;
    const std::vector<WrittenValue>& values;
    const Operation& operation;

    [[nodiscard]] const ValueType& type(std::size_t index = 0) const { return program.values[operation.inputs[index]]; }

    /// The first input's arrangement, for an operation that takes any.
    [[nodiscard]] Arrangement own() const { return values[operation.inputs[0]].arrangement; }

    /// The same, for an operation that works on the last axis.
    [[nodiscard]] Arrangement channels_last() const {
        return own() == Arrangement::planes ? Arrangement::pixels : own();
    }

    [[nodiscard]] RUNELINE_COLD std::string input(Arrangement wanted, std::size_t index = 0,
                                                  OnnxType element = OnnxType::float32) const {
        return graph.cast(rearranged(graph, values[operation.inputs[index]], wanted),
                          onnx_type_for(type(index).element), element);
    }

    [[nodiscard]] std::vector<float> weights(std::size_t index) const {
        return read_whole(program, read, operation.first_parameter + index);
    }

    /// With its own extents, unless others are given.
    [[nodiscard]] RUNELINE_COLD std::string parameter(std::size_t index, const Integers& extents = {}) const {
        const ParameterSpec& spec = program.parameters[operation.first_parameter + index];
        return graph.reals(spec.name, extents.empty() ? Integers(spec.extents.begin(), spec.extents.end()) : extents,
                           weights(index));
    }
};

}  // namespace runeline::detail
