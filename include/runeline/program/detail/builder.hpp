// The only way to make a program, from a network type, a graph or a file, so that every program is valid.
#pragma once

#include <set>

#include "runeline/program/detail/program.hpp"

namespace runeline::detail {

/// Every member throws `InvalidInput` for what makes no sense.
class ProgramBuilder {
public:
    /// `rules` must cover every operation that will be added, and outlive the program.
    ProgramBuilder(const RuleTable& rules, std::vector<InputPort> inputs, Index class_count = 0, SizeTable sizes = {});
    ProgramBuilder(const ProgramBuilder&) = delete;
    ProgramBuilder& operator=(const ProgramBuilder&) = delete;
    ~ProgramBuilder();

    [[nodiscard]] const ValueType& type(ValueId value) const { return program_.values[value]; }

    /// Gives the operation's output. Values after its operands stand in for all of its parameters.
    ValueId add(const Descriptor& descriptor, const std::string& name, std::span<const ValueId> inputs);
    ValueId add(const Descriptor& descriptor, const std::string& name, std::initializer_list<ValueId> inputs) {
        return add(descriptor, name, std::span(inputs.begin(), inputs.size()));
    }

    /// With the last value as the only output.
    Program finish() &&;
    Program finish(std::vector<OutputPort> outputs, bool divisible) &&;

private:
    void add_input(const InputPort& port);
    void set_sizes(SizeTable sizes);
    void require_formulas(std::span<const SizeId> ids) const;
    void complete(Operation& operation);
    [[nodiscard]] ValueType output_type(const Operation& operation, InputTypes operands) const;
    void add_parameters(Operation& operation, std::size_t given);

    const RuleTable& rules_;
    Program program_;
    /// By formula: its value for the inputs' stand-in shapes, and whether that is its value for all shapes.
    std::vector<Index> examples_;
    std::vector<Index> is_constant_;
    std::set<std::string> parameter_names_;
};

/// The first output's shape.
/// @throws InvalidInput if the program does not take those shapes.
Shape output_shape_of(const Program& program, const Shape& input, std::span<const Shape> other_inputs = {});

}  // namespace runeline::detail

#ifndef RUNELINE_COMPILED
#include "runeline/program/detail/builder.ipp"
#endif
