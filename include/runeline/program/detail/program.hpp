// A network as a flat list of operations on typed values.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "runeline/ops/detail/descriptor.hpp"

namespace runeline::detail {

/// An index into `Program::values`. The program's inputs come first.
using ValueId = std::size_t;

inline constexpr std::size_t max_operations = 10000;
inline constexpr Index max_parameter_elements = Index{1} << 32U;

/// Where a convolution's weight and bias come from, once the batch-norm after it has been folded into them.
struct FoldedNormalization {
    /// The convolution's own weight, which its own bias follows if it `had_bias`.
    std::size_t weight = 0;
    bool had_bias = false;
    /// The first of the batch-norm's parameters.
    std::size_t statistics = 0;
    float epsilon = 0;
};

/// The place of a value that is written straight into a concatenation.
struct Inside {
    ValueId whole = 0;
    /// In floats.
    Index offset = 0;
    Gaps gaps = {};
};

struct Operation {
    Descriptor descriptor;
    const Rules* rules = nullptr;
    /// The layer's path, such as "cnn.conv0".
    std::string name;
    /// The operands, and then any values that stand in for the parameters.
    std::vector<ValueId> inputs;
    ValueId output = 0;
    std::size_t first_parameter = 0;
    std::size_t parameter_count = 0;
    /// The elements of each parameter, if they are the last inputs and the program stores none.
    std::vector<Index> computed_parameters = {};
    /// Set by fusion.
    std::optional<FoldedNormalization> folded = {};
    /// Set by the pass that concatenates in place.
    std::optional<Inside> inside = {};
    /// Whether it runs in row bands with the next operation.
    bool banded = false;

    [[nodiscard]] Traits traits() const { return rules->traits(descriptor); }
    [[nodiscard]] std::size_t operand_count() const { return inputs.size() - computed_parameters.size(); }
};

/// One of the tensors that each call is given.
struct InputPort {
    Input form;
    std::string name = "input";
    DataType element = DataType::float32;
    /// 0 if any will do.
    Index batch = 0;
    /// Whether its value is `ValueType::strided`.
    bool strided = false;
    /// The axes that the graph gives it, if they are not 2 to 4. It is then held as [first axis, rest].
    std::optional<Index> odd_rank = {};
};

/// One of the tensors that each call gives.
struct OutputPort {
    ValueId value = 0;
    Kind kind = Kind::image;
    std::string name = "output";
    /// Whether the formulas below give the output its axes. If not, its kind does.
    bool is_view = false;
    std::vector<SizeId> extents = {};
    std::vector<SizeId> strides = {};
};

struct Program {
    std::vector<InputPort> inputs;
    std::vector<OutputPort> outputs;
    /// What `classes` stood for when the network was lowered.
    Index class_count = 0;
    SizeTable sizes;
    /// Whether each sample's outputs depend on that sample alone, so that a batch may run in parts.
    bool divisible = true;
    /// Whether any value is strided. No padding is then known, so samples of different widths run one by one.
    bool strided = false;
    /// Whether the precision pass has put anything into fp16, whose range a call must check.
    bool may_overflow = false;
    std::vector<ValueType> values;
    /// In an order in which every input precedes its use.
    std::vector<Operation> operations;
    /// With their full names, such as "cnn.conv0.weight".
    std::vector<ParameterSpec> parameters;
    /// The parameters that were trainable until they were frozen.
    std::vector<std::size_t> frozen_parameters;
    /// Those of them whose kernels write a gradient all the same.
    std::vector<std::size_t> discarded_gradients;

    /// The form of the first input.
    [[nodiscard]] const Input& input() const { return inputs[0].form; }
    /// The first output.
    [[nodiscard]] const OutputPort& output() const { return outputs[0]; }

    /// The stand-in shape of an operation's first input.
    [[nodiscard]] Shape input_shape(const Operation& operation) const {
        return operation.inputs.empty() ? Shape{} : values[operation.inputs[0]].shape;
    }

    /// The type of the elements of an operation's first input.
    [[nodiscard]] DataType input_type(const Operation& operation) const {
        return operation.inputs.empty() ? DataType::float32 : values[operation.inputs[0]].element;
    }
};

RUNELINE_COLD inline std::string join_path(const std::string& parent, std::string_view child) {
    return parent.empty() ? std::string(child) : message(parent, ".", child);
}

/// Whether `name` is `path`, or names a part of it.
inline bool lies_under(std::string_view name, std::string_view path) {
    return name.starts_with(path) && (name.size() == path.size() || name[path.size()] == '.');
}

/// Such as `layer "cnn.conv0" (convolution)`.
RUNELINE_COLD inline std::string describe(const Operation& operation) {
    return message("layer ", in_quotes(operation.name), " (", operation.rules->type, ")");
}

/// @param what such as "a value".
[[noreturn]] RUNELINE_COLD inline void throw_overflow(const Operation& operation, std::string_view what) {
    throw Overflow(
        message(describe(operation), " has ", what,
                ", and fp16 ends at 65504; use bf16, which has the range of a float, or a higher precision"));
}

/// The shapes that an input may have, such as "[N, 1, 32, W]".
RUNELINE_COLD inline std::string input_text(const Input& input) {
    const auto axis = [](Index extent, const char* free) { return extent == 0 ? std::string(free) : message(extent); };
    if (input.kind == Kind::image) {
        return message("[N, ", axis(input.channels, "C"), ", ", axis(input.height, "H"), ", ", axis(input.width, "W"),
                       "]");
    }
    return message("[N, ", input.kind == Kind::sequence ? axis(input.width, "T") + ", " : "", axis(input.channels, "C"),
                   "]");
}

/// The elements of the trainable ones among `count` parameters.
inline Index trainable_count(const Program& program, std::size_t first_parameter, std::size_t count) {
    Index total = 0;
    for (const ParameterSpec& parameter : std::span(program.parameters).subspan(first_parameter, count)) {
        total += parameter.trainable ? parameter.extents.elements() : 0;
    }
    return total;
}

}  // namespace runeline::detail
