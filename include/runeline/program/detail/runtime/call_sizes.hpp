// The size of every buffer of a schedule, for one call.
#pragma once

#include "runeline/program/detail/engine.hpp"
#include "runeline/program/detail/runtime/band_run.hpp"
#include "runeline/program/detail/runtime/call_shapes.hpp"
#include "runeline/program/detail/runtime/step_facts.hpp"

namespace runeline::detail {

/// The executable and the device must outlive it. Measuring allocates nothing once warm.
class CallSizes {
public:
    CallSizes(const Executable& executable, const AnyDevice& device)
        : program_(executable.program),
          schedule_(executable.schedule),
          weights_bytes_(executable.parameters.bytes),
          target_{device, executable.kernels},
          bands_(device.bands()) {}

    /// Sets the sizes for the largest of `parts` parts of the batch.
    RUNELINE_NOINLINE void measure(const Call& call, Index parts) {
        parts_ = parts;
        batch_ = call.input.n;
        gathers_ = parts > 1 || !call.lone_widths.empty();
        sizes_.clear();
        sizes_.resize(schedule_.buffers.size());
        Shape part = call.input;
        if (!call.lone_widths.empty()) {
            parts_ = batch_;
            part.n = 1;
            for (const Index width : call.lone_widths.first(to_size(batch_))) {
                grow_sizes(call, {1, part.c, part.h, width == 0 ? part.w : width});
            }
        } else if (parts > 1) {
            part.n = divide_up(batch_, parts);
        }
        grow_sizes(call, part);
    }

    [[nodiscard]] const Program& program() const { return program_; }
    [[nodiscard]] bool training() const { return schedule_.training; }
    [[nodiscard]] Index parts() const { return parts_; }
    /// The first output's shape in the largest part.
    [[nodiscard]] const Shape& output() const { return shapes_.shape(program_.output().value); }
    [[nodiscard]] std::span<const std::size_t> sizes() const { return sizes_; }

    /// Whether a batch-norm that trains gets a single value from each sample, so that one sample has no variance.
    [[nodiscard]] bool needs_pairs() const {
        return training() &&
               std::any_of(program_.operations.begin(), program_.operations.end(), [&](const Operation& each) {
                   const auto* normalization = std::get_if<Normalization>(&each.descriptor);
                   const Shape& shape = shapes_.shape(each.output);
                   return normalization != nullptr && !normalization->frozen && shape.h * shape.w == 1;
               });
    }

    /// The weights and the most that is live at once. No plan of these sizes needs less.
    RUNELINE_NOINLINE std::size_t least_peak() {
        changes_.clear();
        changes_.resize(schedule_.steps.size() + 2);
        for (BufferId id = 0; id < sizes_.size(); ++id) {
            changes_[schedule_.buffers[id].first_step] += aligned_size(sizes_[id]);
            changes_[schedule_.buffers[id].last_step + 1] -= aligned_size(sizes_[id]);
        }
        std::size_t live = 0;
        std::size_t most = 0;
        for (const std::size_t change : changes_) {
            live += change;
            most = (std::max)(most, live);
        }
        return weights_bytes_ + most;
    }

    /// Places the buffers. None is smaller than it is in `earlier`.
    [[nodiscard]] RUNELINE_COLD Plan plan(const Plan& earlier = {}) const {
        std::vector<PlannedBuffer> buffers;
        for (const ScheduledBuffer& buffer : schedule_.buffers) {
            const BufferId id = buffers.size();
            const std::size_t before = earlier.buffers().empty() ? 0 : earlier.buffers()[id].bytes;
            buffers.push_back({buffer.name, (std::max)(sizes_[id], before), buffer.first_step, buffer.last_step});
        }
        std::vector<PlannedStep> steps;
        for (const Step& step : schedule_.steps) {
            steps.push_back(describe_step(program_, step, shapes_));
        }
        return Plan(std::move(buffers), weights_bytes_, std::move(steps), parts_);
    }

private:
    void grow_sizes(const Call& call, const Shape& part) {
        shapes_.set_shapes(program_, part, call.other_inputs);
        for (BufferId id = 0; id < sizes_.size(); ++id) {
            const ScheduledBuffer& buffer = schedule_.buffers[id];
            const bool is_for_loss = buffer.role == Role::loss_workspace;
            sizes_[id] = (std::max)(sizes_[id], is_for_loss ? call.loss->workspace(output()) : size_of(buffer));
        }
    }

    [[nodiscard]] std::size_t gathered_bytes(std::size_t result) const {
        const Index elements = shapes_.shape(program_.outputs[result].value).elements();
        return float_bytes(schedule_.training ? batch_ : elements / shapes_.shape(0).n * batch_);
    }

    [[nodiscard]] std::size_t size_of(const ScheduledBuffer& buffer) const {
        switch (buffer.role) {
        case Role::value:
            return to_size(shapes_.shape(buffer.owner).elements()) * bytes_of(program_.values[buffer.owner].element);
        case Role::losses:
            return float_bytes(output().n);
        case Role::gathered:
            return gathers_ ? gathered_bytes(buffer.owner) : 0;
        case Role::widths:
            return shapes_.width_count() * sizeof(std::int32_t);
        case Role::overflow:
            return sizeof(std::uint32_t);
        case Role::band:
            return band_bytes(bands_, shapes_.shape(program_.operations[buffer.owner].output),
                              program_.values[program_.operations[buffer.owner].output].element,
                              program_.operations[buffer.owner + 1].descriptor);
        default:
            return required_bytes(buffer.role, program_.operations[buffer.owner]);
        }
    }

    [[nodiscard]] std::size_t required_bytes(Role role, const Operation& operation) const {
        const Geometry geometry{shapes_.input_shape(operation), shapes_.shape(operation.output), schedule_.training,
                                program_.input_type(operation), shapes_.sizes()};
        const Requirements needs = target_.requirements(operation.descriptor, geometry);
        if (role == Role::packed || role == Role::saved) {
            return role == Role::packed ? needs.packed : needs.saved;
        }
        return role == Role::forward_workspace ? needs.forward_workspace : needs.backward_workspace;
    }

    const Program& program_;
    const Schedule& schedule_;
    std::size_t weights_bytes_;
    Target target_;
    BandRule bands_;
    bool gathers_ = false;
    Index batch_ = 0;
    Index parts_ = 1;
    CallShapes shapes_;
    std::vector<std::size_t> sizes_;
    /// Unsigned sums wrap, so a buffer's end can be taken away before its start is added.
    std::vector<std::size_t> changes_;
};

}  // namespace runeline::detail
