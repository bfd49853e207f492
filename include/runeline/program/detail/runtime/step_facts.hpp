// What plans and traces say of each step of a schedule.
#pragma once

#include "runeline/memory/plan.hpp"
#include "runeline/program/detail/runtime/call_shapes.hpp"
#include "runeline/program/detail/runtime/schedule.hpp"

namespace runeline::detail {

inline const Shape& output_of_step(const Program& program, const Step& step, const CallShapes& shapes) {
    return shapes.shape(step.is_of_operation() ? program.operations[step.subject].output : step.subject);
}

/// A backward step finds the weights' gradient and, if it is needed, the input's, each at the forward step's cost.
inline double multiply_adds_of_step(const Program& program, const Step& step, const CallShapes& shapes) {
    if (!step.is_of_operation()) {
        return 0;
    }
    const Operation& operation = program.operations[step.subject];
    const double passes = step.action == Action::backward && step.input_gradient(0) != no_buffer ? 2 : 1;
    return passes * operation.rules->multiply_adds(operation.descriptor, shapes.input_shape(operation),
                                                   shapes.shape(operation.output));
}

/// The trainable parameters that an operation had before fusion.
inline Index source_parameters(const Program& program, const Operation& operation) {
    if (!operation.folded) {
        return trainable_count(program, operation.first_parameter, operation.parameter_count);
    }
    return trainable_count(program, operation.folded->weight, operation.folded->had_bias ? 2 : 1) +
           trainable_count(program, operation.folded->statistics, 4);
}

RUNELINE_COLD inline PlannedStep describe_step(const Program& program, const Step& step, const CallShapes& shapes) {
    PlannedStep planned{{}, {}, output_of_step(program, step, shapes), 0, multiply_adds_of_step(program, step, shapes)};
    if (!step.is_of_operation()) {
        planned.name = step.action == Action::import ? "input" : (step.action == Action::loss ? "loss" : "gradients");
        planned.type = step.action == Action::import ? "copy" : (step.action == Action::loss ? "loss" : "add");
        return planned;
    }
    const Operation& operation = program.operations[step.subject];
    planned.name = operation.name;
    planned.type = operation.rules->detailed_type(operation.descriptor);
    if (step.action == Action::backward) {
        planned.type += " backward";
        return planned;
    }
    planned.type += step.action == Action::forward ? "" : " in bands";
    planned.element = program.values[operation.output].element;
    planned.parameters = source_parameters(program, operation);
    return planned;
}

}  // namespace runeline::detail
