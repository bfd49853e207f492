// One run through a schedule's steps, for a batch or a part of one.
#pragma once

#include <chrono>

#include "runeline/program/detail/engine.hpp"
#include "runeline/program/detail/runtime/band_run.hpp"
#include "runeline/program/detail/runtime/call_buffers.hpp"
#include "runeline/program/detail/runtime/step_facts.hpp"

namespace runeline::detail {

/// The lists that a kernel's call refers to. They keep their storage from call to call.
struct StepScratch {
    std::vector<AnyTensor> tensors;
    std::vector<float*> parameters;
};

class ScheduleRun {
public:
    /// `shapes` are the part's, with their widths.
    ScheduleRun(const Executable& executable, const AnyDevice& device, CallBuffers& buffers, const CallShapes& shapes,
                const Part& part, StepScratch& scratch)
        : program_(executable.program),
          schedule_(executable.schedule),
          parameters_(executable.parameters),
          target_{device, executable.kernels},
          buffers_(buffers),
          shapes_(shapes),
          part_(part),
          scratch_(scratch),
          observes_(buffers.allocator().observes()),
          device_widths_(static_cast<std::int32_t*>(buffers.acquire(schedule_.widths))) {}

    /// Runs the first steps, one for each input.
    void import_inputs(InputWriter write_input) {
        lap();
        if (device_widths_ != nullptr) {
            target_.device.upload(device_widths_, shapes_.widths(), shapes_.width_count() * sizeof(std::int32_t));
        }
        for (ValueId input = 0; input < program_.inputs.size(); end_step(input++)) {
            write_input(part_, input, tensor(schedule_.steps[input].buffers[output_slot], input));
        }
    }

    /// Runs the steps after the inputs'.
    /// @param hides_widths keeps the widths from the host's side of the kernels, so that a recording serves any.
    void infer(bool hides_widths = false) {
        hides_widths_ = hides_widths;
        overflow_ = static_cast<std::uint32_t*>(buffers_.acquire(schedule_.overflow));
        if (overflow_ != nullptr) {
            target_.device.clear(overflow_, sizeof(std::uint32_t));
        }
        for (std::size_t index = program_.inputs.size(); index < schedule_.steps.size(); end_step(index++)) {
            const Step& step = schedule_.steps[index];
            if (step.action == Action::forward) {
                run_forward(step);
            } else if (step.action == Action::lead_bands) {
                run_bands(step, schedule_.steps[index + 1]);
            }
        }
    }

    void train(InputWriter write_input, RandomKey random, const AnyLoss& loss, const Teamwork& teamwork) {
        random_ = random;
        teamwork_ = &teamwork;
        import_inputs(write_input);
        for (std::size_t index = program_.inputs.size(); index < schedule_.steps.size(); end_step(index++)) {
            const Step& step = schedule_.steps[index];
            if (step.action == Action::forward) {
                run_forward(step);
            } else if (step.action == Action::backward) {
                run_backward(step);
            } else if (step.action == Action::accumulate) {
                run_accumulation(step);
            } else {
                loss.run(part_, loss_context(step));
            }
        }
    }

private:
    using Clock = std::chrono::steady_clock;

    /// The seconds since the last lap, if the allocator wants to know.
    double lap() {
        if (!observes_ || !buffers_.allocator().times()) {
            return 0;
        }
        target_.device.synchronize();
        const Clock::time_point start = std::exchange(lap_start_, Clock::now());
        return std::chrono::duration<double>(lap_start_ - start).count();
    }

    RUNELINE_NOINLINE void end_step(std::size_t index) {
        const Step& step = schedule_.steps[index];
        if (observes_ && part_.first == 0) {
            buffers_.allocator().finish({index, output_of_step(program_, step, shapes_),
                                         multiply_adds_of_step(program_, step, shapes_), lap()});
        }
        buffers_.end_step(step, index);
    }

    [[nodiscard]] const Operation& operation_of(const Step& step) const { return program_.operations[step.subject]; }

    RUNELINE_NOINLINE AnyTensor tensor(BufferId buffer, ValueId value) {
        AnyTensor result{buffers_.acquire(buffer), program_.values[value].element, shapes_.shape(value)};
        if (device_widths_ != nullptr && program_.values[value].kind != Kind::vector) {
            result.widths = device_widths_ + shapes_.width_offset(value);
            result.host_widths = hides_widths_ ? nullptr : shapes_.widths() + shapes_.width_offset(value);
        }
        return result;
    }

    std::span<float* const> parameters_of(const Step& step) {
        const Operation& operation = operation_of(step);
        if (operation.computed_parameters.empty()) {
            return std::span(parameters_.values).subspan(operation.first_parameter, operation.parameter_count);
        }
        scratch_.parameters.resize(operation.computed_parameters.size());
        for (std::size_t index = 0; index < scratch_.parameters.size(); ++index) {
            scratch_.parameters[index] =
                static_cast<float*>(buffers_.acquire(step.input(operation.operand_count() + index)));
        }
        return scratch_.parameters;
    }

    void start_call(const Step& step, LayerContext<const AnyDevice>& call) {
        call.device = &target_.device;
        call.parameters = parameters_of(step);
        call.workspace = buffers_.acquire(step.buffers[workspace_slot]);
        call.training = schedule_.training;
        if (teamwork_ != nullptr) {
            call.random = random_.child(static_cast<Index>(step.subject)).after(teamwork_->first_sample + part_.first);
            call.all_reduce = teamwork_->all_reduce;
        }
    }

    /// Its list of inputs lasts until the next call is made.
    AnyForward forward_call(const Step& step) {
        const Operation& operation = operation_of(step);
        AnyForward call;
        scratch_.tensors.resize(operation.operand_count());
        for (std::size_t input = 0; input < scratch_.tensors.size(); ++input) {
            scratch_.tensors[input] = tensor(step.input(input), operation.inputs[input]);
        }
        call.inputs = scratch_.tensors;
        call.input = call.inputs.empty() ? Tensor<const float>{} : call.inputs[0].as<const float>();
        start_call(step, call);
        call.saved = buffers_.acquire(step.buffers[saved_slot]);
        call.output = tensor(step.buffers[output_slot], operation.output).as<float>();
        call.output_type = program_.values[operation.output].element;
        if (operation.inside && call.output.data != nullptr) {
            call.output.data += operation.inside->offset;
            call.output_gaps = operation.inside->gaps;
        }
        call.uncut_pixels = call.output.shape.pixels();
        if (part_.count != part_.batch) {
            call.uncut_pixels = call.uncut_pixels / part_.count * part_.batch;
        }
        call.sizes = shapes_.sizes();
        call.overflow = {overflow_, static_cast<std::uint32_t>(step.subject + 1)};
        call.packed =
            packs_at_each_call(step) ? buffers_.acquire(step.buffers[packed_slot]) : parameters_.packed[step.subject];
        return call;
    }

    static bool packs_at_each_call(const Step& step) { return step.buffers[packed_slot] != no_buffer; }

    void run_forward(const Step& step) {
        const AnyForward call = forward_call(step);
        if (packs_at_each_call(step) && call.packed != nullptr) {
            target_.pack(operation_of(step).descriptor, call.input.shape, call.parameters, call.packed);
        }
        target_.forward(operation_of(step).descriptor, call);
    }

    void run_bands(const Step& leader, const Step& follower) {
        const AnyForward leading = forward_call(leader);
        const BandedPair pair{target_,
                              operation_of(leader).descriptor,
                              leading,
                              leading.inputs[0],
                              operation_of(follower).descriptor,
                              forward_call(follower),
                              buffers_.bytes(leader.buffers[output_slot])};
        pair.run();
    }

    void run_backward(const Step& step) {
        const Operation& operation = operation_of(step);
        AnyBackward call;
        start_call(step, call);
        call.saved = buffers_.acquire(step.buffers[saved_slot]);
        call.output = tensor(step.buffers[output_slot], operation.output).as<const float>();
        call.output_gradient = tensor(step.buffers[output_gradient_slot], operation.output).as<const float>();
        const std::size_t count = operation.inputs.size();
        scratch_.tensors.resize(2 * count);
        for (std::size_t input = 0; input < count; ++input) {
            scratch_.tensors[input] = tensor(step.input(input), operation.inputs[input]);
            scratch_.tensors[count + input] = tensor(step.input_gradient(input), operation.inputs[input]);
        }
        call.inputs = std::span(scratch_.tensors).first(count);
        call.input = call.inputs[0].as<const float>();
        call.sizes = shapes_.sizes();
        call.input_gradients = std::span(scratch_.tensors).last(count);
        call.input_gradient = call.input_gradients[0].as<float>();
        call.parameter_gradients =
            std::span(parameters_.gradients).subspan(operation.first_parameter, operation.parameter_count);
        target_.backward(operation.descriptor, call);
        if (teamwork_->gradients_final && part_.first + part_.count == part_.batch) {
            teamwork_->gradients_final(operation.first_parameter);
        }
    }

    void run_accumulation(const Step& step) {
        const std::array<AnyTensor, 2> terms{tensor(step.input(0), step.subject), tensor(step.input(1), step.subject)};
        AnyForward call;
        call.device = &target_.device;
        call.inputs = terms;
        call.input = terms[0].as<const float>();
        call.output = tensor(step.buffers[output_slot], step.subject).as<float>();
        target_.forward(Addition{}, call);
    }

    LossContext<const AnyDevice> loss_context(const Step& step) {
        return {&target_.device,
                tensor(step.input(0), step.subject).as<const float>(),
                static_cast<float*>(buffers_.acquire(step.buffers[output_slot])),
                tensor(step.input_gradient(0), step.subject).as<float>(),
                1 / static_cast<float>(teamwork_->batch),
                buffers_.acquire(step.buffers[workspace_slot])};
    }

    const Program& program_;
    const Schedule& schedule_;
    const ParameterTable& parameters_;
    Target target_;
    CallBuffers& buffers_;
    const CallShapes& shapes_;
    Part part_;
    StepScratch& scratch_;
    bool observes_;
    std::int32_t* device_widths_;
    bool hides_widths_ = false;
    std::uint32_t* overflow_ = nullptr;
    RandomKey random_;
    /// Null in inference.
    const Teamwork* teamwork_ = nullptr;
    Clock::time_point lap_start_;
};

}  // namespace runeline::detail
