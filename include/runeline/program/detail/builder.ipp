// Checks each part of a program as it is added.
#pragma once

#include "runeline/program/detail/builder.hpp"
#include "runeline/program/detail/runtime/call_shapes.hpp"

namespace runeline::detail {

RUNELINE_COLD inline std::vector<Shape> shapes_of(InputTypes types) {
    std::vector<Shape> shapes(types.size());
    std::transform(types.begin(), types.end(), shapes.begin(), [](const ValueType& type) { return type.shape; });
    return shapes;
}

RUNELINE_COLD RUNELINE_API ProgramBuilder::ProgramBuilder(const RuleTable& rules, std::vector<InputPort> inputs,
                                                          Index class_count, SizeTable sizes)
    : rules_(rules) {
    require(!inputs.empty() && inputs.size() <= max_operations, "a network has from 1 to ", max_operations, " inputs");
    program_.inputs.swap(inputs);
    program_.class_count = class_count;
    for (const InputPort& port : program_.inputs) {
        add_input(port);
    }
    set_sizes(std::move(sizes));
}

RUNELINE_API ProgramBuilder::~ProgramBuilder() = default;

RUNELINE_COLD RUNELINE_API void ProgramBuilder::add_input(const InputPort& port) {
    const Input& input = port.form;
    require_extent("the input's channel count", input.channels, port.strided ? 0 : 1);
    require_extent("the input's height", input.height, port.strided ? 0 : 1);
    require_extent("the input's width", input.width, 0);
    require_extent("the input's batch size", port.batch, 0);
    require(input.kind == Kind::image || input.height == 1, kind_text(input.kind), " has a height of 1");
    require(input.kind != Kind::vector || input.width == 1, "a vector has a width of 1");
    require(port.strided || program_.inputs.size() == 1, "a network of layers has one input");
    const auto usual = [&](Index extent) { return extent != 0 ? extent : (port.strided ? 256 : 4096); };
    const Shape shape{std::max<Index>(port.batch, 1), usual(input.channels), usual(input.height), usual(input.width)};
    program_.values.push_back({input.kind, shape, input.width != 0, input.channels != 0, port.strided, port.element});
    program_.strided = program_.strided || port.strided;
}

RUNELINE_COLD RUNELINE_API void ProgramBuilder::set_sizes(SizeTable sizes) {
    require(sizes.terms.size() <= SizeTable::max_terms, "shapes take at most ", SizeTable::max_terms, " formulas");
    const std::vector<Shape> inputs = shapes_of(program_.values);
    const auto is_below = [](Index index, Index end) { return index >= 0 && index < end; };
    for (const SizeTerm& term : sizes.terms) {
        const Index count = count_of(examples_);
        const bool is_derived = term.chosen > SizeOperator::input;
        require(term.chosen == SizeOperator::constant ? term.left >= -max_size && term.left <= max_size
                                                      : is_below(term.left, is_derived ? count : 4) &&
                                                            is_below(term.right, is_derived ? count : count_of(inputs)),
                "the shape formula ", count, " is out of range");
        examples_.push_back(term.evaluate(inputs, examples_));
        const bool is_constant = is_derived ? is_constant_[to_size(term.left)] + is_constant_[to_size(term.right)] == 2
                                            : term.chosen == SizeOperator::constant;
        is_constant_.push_back(is_constant ? 1 : 0);
    }
    for (const SizeRule& rule : sizes.rules) {
        require_formulas(std::array{rule.found, rule.wanted});
    }
    program_.sizes.terms.swap(sizes.terms);
    program_.sizes.rules.swap(sizes.rules);
}

RUNELINE_COLD RUNELINE_API void ProgramBuilder::require_formulas(std::span<const SizeId> ids) const {
    for (const SizeId id : ids) {
        require(id < examples_.size(), "there is no shape formula ", id);
    }
}

RUNELINE_COLD RUNELINE_API ValueId ProgramBuilder::add(const Descriptor& descriptor, const std::string& name,
                                                       std::span<const ValueId> inputs) {
    const bool has_input = !inputs.empty() && inputs[0] < program_.values.size();
    Operation operation{has_input ? specialised(descriptor, type(inputs[0]).shape.c) : descriptor,
                        nullptr,
                        name,
                        {inputs.begin(), inputs.end()},
                        program_.values.size()};
    operation.rules = rules_[operation.descriptor.index()];
    require(operation.rules != nullptr, "layer ", in_quotes(name), " adds an operation that its type does not name");
    try {
        complete(operation);
    } catch (const InvalidInput& error) {
        throw_invalid(describe(operation), ": ", error.what());
    }
    program_.operations.push_back(std::move(operation));
    return program_.values.size() - 1;
}

RUNELINE_COLD RUNELINE_API void ProgramBuilder::complete(Operation& operation) {
    require(program_.operations.size() < max_operations, "a network has at most ", max_operations, " operations");
    const int stated = operation.traits().inputs;
    const std::size_t given = operation.inputs.size();
    const std::size_t operands = stated == Traits::variadic ? std::max<std::size_t>(given, 1) : to_size(stated);
    require(given >= operands, "expected ", operands, " inputs, got ", given);
    std::vector<ValueType> types;
    for (const ValueId input : operation.inputs) {
        require(input < program_.values.size(), "it reads value ", input, ", which nothing before it makes");
        types.push_back(type(input));
    }
    operation.rules->check(operation.descriptor, std::span(types).first(operands));
    const ValueType output = output_type(operation, std::span(types).first(operands));
    add_parameters(operation, given - operands);
    program_.values.push_back(output);
    program_.strided = program_.strided || output.strided;
}

/// The stand-in shape of a strided value is kept small enough for any device, and is never empty.
RUNELINE_COLD RUNELINE_API ValueType ProgramBuilder::output_type(const Operation& operation,
                                                                 InputTypes operands) const {
    const std::vector<SizeId> formulas = operation.rules->formulas(operation.descriptor);
    require_formulas(formulas);
    ValueType output =
        formulas.empty()
            ? operands[0]
            : ValueType{Kind::image, {}, is_constant_[formulas[3]] != 0, is_constant_[formulas[1]] != 0, true};
    const std::vector<Shape> shapes = shapes_of(operands);
    for (const ValueType& operand : operands) {
        output.strided = output.strided || operand.strided;
        output.fixed_channels = output.fixed_channels && (operand.fixed_channels || !formulas.empty());
    }
    output.kind = operation.rules->output_kind(operation.descriptor, output.kind);
    output.element = operation.rules->output_element(operation.descriptor);
    const auto [n, c, h, w] = operation.rules->output_shape(operation.descriptor, {shapes, examples_.data()});
    if (output.strided) {
        const auto within = [](Index extent, Index most) { return std::clamp<Index>(extent, 1, most); };
        output.shape = {within(n, 8), within(c, max_extent), within(h, 2048), within(w, 2048)};
        output.fixed_channels = output.fixed_channels && c == output.shape.c;
        return output;
    }
    require(h > 0, "its input is ", shapes[0].h, " high, which leaves no output; feed taller images");
    require(w > 0, "its input is ", shapes[0].w, " wide, which leaves no output; feed wider images");
    require_extent("the number of channels", c);
    require_extent("the height", h);
    require_extent("the width", w);
    output.shape = {n, c, h, w};
    return output;
}

/// `given` inputs follow the operands.
RUNELINE_COLD RUNELINE_API void ProgramBuilder::add_parameters(Operation& operation, std::size_t given) {
    std::vector<ParameterSpec> own = operation.rules->parameters(operation.descriptor, program_.input_shape(operation));
    const bool follows_channels = !own.empty() && operation.rules->formulas(operation.descriptor).empty();
    require(!follows_channels || type(operation.inputs[0]).fixed_channels, "its input's channels must be fixed");
    const bool may_be_computed = follows_channels && !is_integer_operation(operation.descriptor);
    require(given == 0 || (may_be_computed && given == own.size()), "expected ", operation.inputs.size() - given,
            " inputs, got ", operation.inputs.size());
    operation.first_parameter = program_.parameters.size();
    for (ParameterSpec& parameter : own) {
        Index elements = 1;
        for (const Index extent : parameter.extents) {
            require(extent > 0 && extent <= max_parameter_elements / elements, "a parameter has from 1 to ",
                    max_parameter_elements, " elements");
            elements *= extent;
        }
        if (given != 0) {
            operation.computed_parameters.push_back(elements);
            continue;
        }
        parameter.name = operation.name.ends_with(attention_projection) ? operation.name + parameter.name
                                                                        : join_path(operation.name, parameter.name);
        require(parameter_names_.insert(parameter.name).second, "two parameters are named ", in_quotes(parameter.name),
                "; give their layers different names");
        program_.parameters.push_back(std::move(parameter));
        ++operation.parameter_count;
    }
}

RUNELINE_COLD RUNELINE_API Program ProgramBuilder::finish() && {
    program_.outputs.push_back({program_.values.size() - 1, program_.values.back().kind});
    return std::move(program_);
}

RUNELINE_COLD RUNELINE_API Program ProgramBuilder::finish(std::vector<OutputPort> outputs, bool divisible) && {
    require(!outputs.empty() && outputs.size() <= max_operations, "a network has from 1 to ", max_operations,
            " outputs");
    for (const OutputPort& output : outputs) {
        require(output.value < program_.values.size(), "an output is value ", output.value, ", which nothing makes");
        require(type(output.value).is(output.kind), "an output is not ", kind_text(output.kind));
        require(output.extents.size() == output.strides.size() && output.extents.size() <= max_rank,
                "an output has at most ", max_rank, " axes, each with an extent and a stride");
        require_formulas(output.extents);
        require_formulas(output.strides);
    }
    program_.outputs = std::move(outputs);
    program_.divisible = divisible && program_.inputs.size() == 1;
    return std::move(program_);
}

RUNELINE_API Shape output_shape_of(const Program& program, const Shape& input, std::span<const Shape> other_inputs) {
    CallShapes shapes;
    shapes.set_shapes(program, input, other_inputs);
    return shapes.shape(program.output().value);
}

}  // namespace runeline::detail
