// Runs the steps of inference: directly, as a graph, or into a graph of the caller's.
#pragma once

#include "runeline/program/detail/runtime/replay_rule.hpp"
#include "runeline/program/detail/runtime/schedule_run.hpp"

namespace runeline::detail {

/// The executable, the device and the buffers must outlive it.
class InferenceRun {
public:
    RUNELINE_COLD InferenceRun(const Executable& executable, const AnyDevice& device, CallBuffers& buffers)
        : executable_(executable),
          device_(device),
          buffers_(buffers),
          rule_(executable, device, buffers.allocator().has_fixed_addresses(), buffers.allocator().limit_bytes()),
          graphs_(device.make_graphs()) {}

    Call as_run(const Call& call) { return rule_.as_run(call); }

    /// Whether the caller is recording the device's work into a graph of their own.
    [[nodiscard]] bool is_captured() const { return graphs_ != nullptr && graphs_->is_captured(); }

    /// Comes before the buffers are given new memory.
    /// @throws InvalidInput if a graph of the caller's depends on the old.
    RUNELINE_COLD void before_new_plan() {
        require(!is_captured(), "a call that is captured in a CUDA graph cannot allocate; ",
                "call reserve() for its shape, or run it once, before the capture");
        require(!was_captured_, "the call needs more memory, but a CUDA graph that was captured from this runner uses ",
                "the present one; call reserve() for the largest shape before the capture, or use another runner");
        if (graphs_ != nullptr) {
            graphs_->clear();
        }
    }

    /// Runs one part of a call, whose inputs `steps` has imported.
    /// @param ragged whether any sample is narrower than the batch.
    void run(const Call& call, const Part& part, bool ragged, const CallShapes& shapes, ScheduleRun& steps) {
        const bool captured = is_captured();
        was_captured_ |= captured;
        if (part.count != call.input.n || rule_.budget_for(buffers_.plan()).graphs == 0) {
            steps.infer();
        } else if (const bool hides_widths = ragged || rule_.pads(call); captured) {
            steps.infer(hides_widths);
        } else {
            graphs_->run(shapes.first(executable_.program.inputs.size()), hides_widths, [&](const AnyDevice& device) {
                ScheduleRun(executable_, device, buffers_, shapes, part, scratch_).infer(hides_widths);
            });
        }
        if (executable_.program.may_overflow) {
            check_overflow(captured, shapes);
        }
    }

private:
    /// The host never sees a replay of the caller's graph, so there an overflow turns the outputs into NaN.
    RUNELINE_NOINLINE void check_overflow(bool captured, const CallShapes& shapes) const {
        const Program& program = executable_.program;
        const auto* const first = static_cast<std::uint32_t*>(buffers_.acquire(executable_.schedule.overflow));
        std::uint32_t mark = 0;
        if (!captured) {
            device_.download(&mark, first, sizeof(mark));
        }
        if (mark != 0) {
            const Operation& operation = program.operations[mark - 1];
            const bool reads_batch = !operation.inputs.empty() && operation.inputs[0] < program.inputs.size();
            throw_overflow(operation, reads_batch ? "a value that is too large, or infinity in the batch itself"
                                                  : "a value that is too large");
        }
        for (std::size_t index = 0; captured && index < program.outputs.size(); ++index) {
            void* const values = buffers_.acquire(executable_.schedule.results[index].buffer);
            graphs_->spoil_if(first, static_cast<float*>(values),
                              shapes.shape(program.outputs[index].value).elements());
        }
    }

    const Executable& executable_;
    const AnyDevice& device_;
    CallBuffers& buffers_;
    ReplayRule rule_;
    std::unique_ptr<AnyGraphs> graphs_;
    StepScratch scratch_;
    bool was_captured_ = false;
};

}  // namespace runeline::detail
