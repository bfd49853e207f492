// The passes that settle element types: of the packed weights, of the operands of products, and of the values.
#pragma once

#include "runeline/program/detail/kernel_table.hpp"
#include "runeline/program/detail/program.hpp"
#include "runeline/program/weight_storage.hpp"

namespace runeline::detail {

class PrecisionPass {
public:
    PrecisionPass(Program& program, const Target& target, WeightStorage storage)
        : program_(program), target_(target), storage_(storage), as_floats_(program.values.size(), 0) {}

    /// Afterwards every output holds floats, as does every input of an operation that reads nothing else.
    RUNELINE_COLD void run() {
        for (Operation& operation : program_.operations) {
            const bool reads_any_type = operation.traits().reads_any_type;
            for (ValueId& input : operation.inputs) {
                input = reads_any_type ? input : in_floats(input, operation.name);
            }
            set_weight_type(operation);
            set_operand_type(operation);
            operations_.push_back(std::move(operation));
        }
        for (OutputPort& output : program_.outputs) {
            output.value = in_floats(output.value, output.name);
        }
        program_.operations = std::move(operations_);
    }

private:
    void set_weight_type(Operation& operation) const {
        auto* convolution = std::get_if<Convolution>(&operation.descriptor);
        if (convolution != nullptr && storage_ == WeightStorage::half && operation.computed_parameters.empty() &&
            target_.capabilities(operation.descriptor).half_weights) {
            convolution->weight_type = DataType::float16;
        }
    }

    void set_operand_type(Operation& operation) const {
        if (DataType* type = operand_type_in(operation.descriptor);
            type != nullptr && operation.computed_parameters.empty()) {
            *type = target_.capabilities(operation.descriptor).operand_type;
            program_.may_overflow |= *type == DataType::float16;
        }
    }

    /// A value is converted once, just before its first reader.
    RUNELINE_COLD ValueId in_floats(ValueId value, const std::string& reader) {
        if (program_.values[value].element == DataType::float32) {
            return value;
        }
        if (as_floats_[value] == 0) {
            ValueType converted = program_.values[value];
            converted.element = DataType::float32;
            as_floats_[value] = program_.values.size();
            program_.values.push_back(converted);
            operations_.push_back({Conversion{}, &rules_for<Conversion>, reader, {value}, as_floats_[value]});
        }
        return as_floats_[value];
    }

    Program& program_;
    const Target& target_;
    WeightStorage storage_;
    /// By value, its copy in floats, or 0.
    std::vector<ValueId> as_floats_;
    std::vector<Operation> operations_;
};

/// Keeps a value in 16 bits if its producer and all its readers take that type, so no conversion is ever needed. The
/// program's inputs and outputs stay floats. It follows fusion, which settles who produces what.
RUNELINE_COLD inline void narrow_values(Program& program, const Target& target) {
    std::vector<int> narrowed(program.values.size());
    for (const Operation& operation : program.operations) {
        const DataType type = operation.computed_parameters.empty()
                                  ? target.capabilities(operation.descriptor).value_type
                                  : DataType::float32;
        for (const ValueId input : operation.inputs) {
            if (narrowed[input] != 0 && program.values[input].element != type) {
                program.values[input].element = DataType::float32;
            }
        }
        if (type != DataType::float32) {
            narrowed[operation.output] = 1;
            program.values[operation.output].element = type;
            program.may_overflow |= type == DataType::float16;
        }
    }
    for (const OutputPort& output : program.outputs) {
        program.values[output.value].element = DataType::float32;
    }
}

}  // namespace runeline::detail
