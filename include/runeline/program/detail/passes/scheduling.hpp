// Turns a program's operations into the steps of its forward pass.
#pragma once

#include "runeline/program/detail/kernel_table.hpp"
#include "runeline/program/detail/passes/liveness.hpp"

namespace runeline::detail {

/// Each value's buffer. One that is written into a concatenation has none of its own.
RUNELINE_COLD inline std::vector<BufferId> add_value_buffers(const Program& program, Schedule& schedule) {
    std::vector<BufferId> values(program.values.size(), no_buffer);
    for (ValueId input = 0; input < program.inputs.size(); ++input) {
        values[input] = schedule.add_buffer(Role::value, input, input == 0 ? "input" : program.inputs[input].name);
    }
    for (std::size_t index = 0; index < program.operations.size(); ++index) {
        const Operation& operation = program.operations[index];
        if (operation.banded) {
            values[operation.output] = schedule.add_buffer(Role::band, index, operation.name, " band");
        } else if (!operation.inside) {
            values[operation.output] = schedule.add_buffer(Role::value, operation.output, operation.name);
        }
    }
    return values;
}

RUNELINE_COLD inline void add_forward_step(const Operation& operation, std::size_t index,
                                           const std::vector<BufferId>& values, Schedule& schedule) {
    const bool follows = schedule.steps.back().action == Action::lead_bands;
    const Action action = operation.banded ? Action::lead_bands : (follows ? Action::follow_bands : Action::forward);
    Step& step = schedule.add_step(action, index, operation.inputs.size());
    for (std::size_t input = 0; input < operation.inputs.size(); ++input) {
        step.input(input) = values[operation.inputs[input]];
    }
    if (!operation.inside || !std::holds_alternative<PixelFlattening>(operation.descriptor)) {
        step.buffers[output_slot] = values[operation.inside ? operation.inside->whole : operation.output];
    }
    step.buffers[workspace_slot] = schedule.add_buffer(Role::forward_workspace, index, operation.name, " workspace");
    if (schedule.training || !operation.computed_parameters.empty()) {
        step.buffers[packed_slot] = schedule.add_buffer(Role::packed, index, operation.name, " packed weights");
    }
    if (schedule.training) {
        step.buffers[saved_slot] = schedule.add_buffer(Role::saved, index, operation.name, " saved");
    }
}

/// Adds a step for each input, then one for each operation, and room for `results`. Returns each value's buffer.
/// @throws InvalidInput naming an operation that the device lacks.
RUNELINE_COLD inline std::vector<BufferId> schedule_forward(const Program& program, const KernelTable& kernels,
                                                            std::size_t results, Schedule& schedule) {
    schedule.widths = schedule.add_buffer(Role::widths, 0, "widths");
    schedule.overflow = program.may_overflow ? schedule.add_buffer(Role::overflow, 0, "overflow mark") : no_buffer;
    for (std::size_t result = 0; result < results; ++result) {
        schedule.results.push_back({no_buffer, schedule.add_buffer(Role::gathered, result, "results of all parts")});
    }
    std::vector<BufferId> values = add_value_buffers(program, schedule);
    for (ValueId input = 0; input < program.inputs.size(); ++input) {
        schedule.add_step(Action::import, input, 0).buffers[output_slot] = values[input];
    }
    for (std::size_t index = 0; index < program.operations.size(); ++index) {
        const Operation& operation = program.operations[index];
        if (!kernels[operation.descriptor.index()].has_forward) {
            throw_invalid("layer ", in_quotes(operation.name), " cannot run: the device has no forward function for ",
                          operation.rules->detailed_type(operation.descriptor));
        }
        add_forward_step(operation, index, values, schedule);
    }
    return values;
}

RUNELINE_COLD inline Schedule schedule_inference(const Program& program, const KernelTable& kernels) {
    Schedule schedule;
    const std::vector<BufferId> values = schedule_forward(program, kernels, program.outputs.size(), schedule);
    for (std::size_t output = 0; output < program.outputs.size(); ++output) {
        schedule.results[output].buffer = values[program.outputs[output].value];
    }
    analyse_liveness(program, schedule);
    return schedule;
}

}  // namespace runeline::detail
