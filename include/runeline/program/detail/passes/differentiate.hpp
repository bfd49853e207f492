// The training pass: appends the loss and the backward steps to a program's forward steps.
#pragma once

#include <utility>
#include <vector>

#include "runeline/program/detail/passes/scheduling.hpp"

namespace runeline::detail {

/// Whether each value depends on a trainable parameter. No other value needs a gradient.
inline std::vector<bool> values_needing_gradient(const Program& program) {
    std::vector<bool> needed(program.values.size(), false);
    for (const Operation& operation : program.operations) {
        bool trains =
            std::any_of(operation.inputs.begin(), operation.inputs.end(), [&](ValueId input) { return needed[input]; });
        for (std::size_t offset = 0; offset < operation.parameter_count; ++offset) {
            trains = trains || program.parameters[operation.first_parameter + offset].trainable;
        }
        needed[operation.output] = trains && !is_integer(program.values[operation.output].element);
    }
    return needed;
}

/// Every backward step writes fresh buffers. Where a value has several readers, their gradients are summed by steps
/// of their own, so no kernel needs an accumulating variant.
class Differentiator {
public:
    Differentiator(const Program& program, const KernelTable& kernels)
        : program_(program),
          kernels_(kernels),
          output_(program.output().value),
          needed_(values_needing_gradient(program)),
          gradients_(program.values.size(), no_buffer) {}

    /// @throws InvalidInput naming an operation that gradients must pass and that has no backward pass.
    RUNELINE_COLD Schedule run() && {
        require(program_.inputs.size() == 1 && program_.outputs.size() == 1,
                "a trainer takes a network of one input and one output, and this one has ", program_.inputs.size(),
                " and ", program_.outputs.size());
        require(needed_[output_], "the network has no trainable parameter");
        schedule_.training = true;
        values_ = schedule_forward(program_, kernels_, 1, schedule_);
        add_loss();
        for (std::size_t index = program_.operations.size(); index-- > 0;) {
            add_backward(index);
        }
        analyse_liveness(program_, schedule_);
        return std::move(schedule_);
    }

private:
    RUNELINE_COLD BufferId new_gradient(ValueId value) {
        if (!needed_[value]) {
            return no_buffer;
        }
        return schedule_.add_buffer(Role::value, value, schedule_.buffers[values_[value]].name, " gradient");
    }

    RUNELINE_COLD void add_loss() {
        gradients_[output_] = new_gradient(output_);
        Step& step = schedule_.add_step(Action::loss, output_, 1);
        step.input(0) = values_[output_];
        step.input_gradient(0) = gradients_[output_];
        schedule_.results[0].buffer = schedule_.add_buffer(Role::losses, 0, "losses");
        step.buffers[output_slot] = schedule_.results[0].buffer;
        step.buffers[workspace_slot] = schedule_.add_buffer(Role::loss_workspace, 0, "loss workspace");
    }

    /// An addition needs no step: its output's gradient is its inputs'.
    RUNELINE_COLD void add_backward(std::size_t index) {
        const Operation& operation = program_.operations[index];
        const BufferId output_gradient = gradients_[operation.output];
        if (output_gradient == no_buffer) {
            return;
        }
        if (std::holds_alternative<Addition>(operation.descriptor)) {
            contribute(operation.inputs[0], output_gradient);
            contribute(operation.inputs[1], output_gradient);
            return;
        }
        require(kernels_[operation.descriptor.index()].has_backward && operation.traits().differentiable &&
                    operation.computed_parameters.empty(),
                describe(operation), " has no backward function",
                operation.computed_parameters.empty() ? "" : " for computed weights",
                ", so the network cannot be trained");
        const Step step = backward_step(index);
        schedule_.steps.push_back(step);
        for (std::size_t input = 0; input < operation.inputs.size(); ++input) {
            contribute(operation.inputs[input], step.input_gradient(input));
        }
    }

    RUNELINE_COLD Step backward_step(std::size_t index) {
        const Operation& operation = program_.operations[index];
        const Traits traits = operation.traits();
        Step step(Action::backward, index, operation.inputs.size());
        const bool is_frozen_convolution = convolution_in(operation.descriptor) != nullptr &&
                                           !program_.parameters[operation.first_parameter].trainable;
        const bool keeps_inputs = traits.backward_reads_input && !is_frozen_convolution;
        for (std::size_t input = 0; input < operation.inputs.size(); ++input) {
            step.input(input) = keeps_inputs ? values_[operation.inputs[input]] : no_buffer;
            step.input_gradient(input) = new_gradient(operation.inputs[input]);
        }
        step.buffers[output_slot] = traits.backward_reads_output ? values_[operation.output] : no_buffer;
        step.buffers[output_gradient_slot] = gradients_[operation.output];
        step.buffers[saved_slot] = schedule_.steps[program_.inputs.size() + index].buffers[saved_slot];
        step.buffers[workspace_slot] =
            schedule_.add_buffer(Role::backward_workspace, index, operation.name, " backward workspace");
        return step;
    }

    RUNELINE_COLD void contribute(ValueId value, BufferId gradient) {
        if (gradient == no_buffer || !needed_[value]) {
            return;
        }
        const BufferId earlier = std::exchange(gradients_[value], gradient);
        if (earlier == no_buffer) {
            return;
        }
        gradients_[value] = new_gradient(value);
        require(kernels_[index_of_descriptor<Addition>].has_forward,
                "training a network with branches adds up gradients, and the device has no forward function for add");
        Step& step = schedule_.add_step(Action::accumulate, value, 2);
        step.input(0) = gradient;
        step.input(1) = earlier;
        step.buffers[output_slot] = gradients_[value];
    }

    const Program& program_;
    const KernelTable& kernels_;
    ValueId output_;
    std::vector<bool> needed_;
    std::vector<BufferId> values_;
    std::vector<BufferId> gradients_;
    Schedule schedule_;
};

}  // namespace runeline::detail
