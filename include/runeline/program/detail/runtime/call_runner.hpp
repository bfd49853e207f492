// Runs calls of a program on a device: finds their memory, and goes through the steps for each part of the batch.
#pragma once

#include "runeline/program/detail/runtime/inference_run.hpp"
#include "runeline/program/detail/runtime/inputs.hpp"

namespace runeline::detail {

/// The state behind an `Executor`, which says what each member does.
class CallRunner {
public:
    RUNELINE_COLD CallRunner(const Executable& executable, const AnyDevice& device, AnyAllocator& allocator)
        : executable_(executable),
          device_(device),
          buffers_(allocator),
          planner_(executable, device),
          inference_(executable, device, buffers_) {
        if (executable.parameters.bytes > limit()) {
            require_room("the weights", executable.parameters.bytes, room());
        }
    }

    [[nodiscard]] std::size_t held_bytes() const {
        return executable_.parameters.bytes + buffers_.allocator().held_bytes();
    }
    [[nodiscard]] Index parts() const { return parts_; }
    [[nodiscard]] Plan plan(const Call& call) const {
        return plan_of_call(executable_, device_, buffers_.allocator().has_fixed_addresses(), call, room());
    }
    Index largest_batch(const Call& call) { return planner_.largest_batch(call, limit()); }

    [[nodiscard]] const Executable& executable() const { return executable_; }
    [[nodiscard]] bool may_take_bands() const { return executable_.in_bands != nullptr && limit() != no_memory_limit; }

    /// A runner to take this one's place, with its allocator.
    RUNELINE_COLD std::unique_ptr<CallRunner> successor(const Executable& executable) {
        inference_.before_new_plan();
        return std::make_unique<CallRunner>(executable, device_, buffers_.allocator());
    }

    void reserve(const Call& given) {
        const Call call = inference_.as_run(given);
        has_results_ = false;
        buffers_.release_all();
        planner_.divide(call, limit());
        if (call.input == replanned_input_ && planner_.parts() < replanned_parts_ && planner_.may_divide(call)) {
            planner_.measure(call, replanned_parts_);
        }
        if (!buffers_.fits(planner_.sizes())) {
            replan(call);
        }
        parts_ = planner_.parts();
        buffers_.begin_call(planner_.sizes());
    }

    void shrink() {
        has_results_ = false;
        buffers_.release_all();
        Plan nothing({}, executable_.parameters.bytes);
        buffers_.adopt(nothing, device_.memory());
    }

    Call check_batch(const Extents& extents, std::span<const std::int32_t> widths, const AnyLoss* loss) {
        has_results_ = false;
        Call call{shape_of_batch(program(), extents), loss};
        shapes_.set_shapes(program(), call.input);
        check_widths(program(), call.input, widths);
        if (must_run_alone(program(), call, widths)) {
            call.lone_widths = widths;
        }
        if (loss != nullptr) {
            require(output_shape().n == call.input.n, "a loss needs an output for each sample, and the network turns ",
                    call.input.n, " samples into ", output_shape().n);
            loss->check(program().output().kind, output_shape());
        }
        return call;
    }

    Tensor<const float> infer(const Call& call, std::span<const std::int32_t> widths, InputWriter write_input) {
        require(buffers_.allocator().has_fixed_addresses() || !inference_.is_captured(),
                "only a runner with an Arena can be captured in a CUDA graph, since its buffers must stay in place");
        reserve(call);
        const Call padded = inference_.as_run(call);
        const auto whole_width = static_cast<std::int32_t>(call.input.w);
        widths = widths.empty() && padded.input != call.input ? std::span(&whole_width, 1) : widths;
        const bool ragged =
            std::any_of(widths.begin(), widths.end(), [&](Index width) { return width < padded.input.w; });
        run(padded, widths, [&](const Part& part, ScheduleRun& steps) {
            steps.import_inputs(write_input);
            inference_.run(padded, part, ragged, shapes_, steps);
        });
        return results_of(call);
    }

    Tensor<const float> infer(std::span<const Feed> inputs) {
        has_results_ = false;
        require(!inference_.is_captured(), "a call on a list of inputs cannot be captured in a CUDA graph, since the ",
                "host converts them; give the runner one view of floats");
        require(inputs.size() == program().inputs.size(), "the model takes ", program().inputs.size(),
                program().inputs.size() == 1 ? " input, got " : " inputs, got ", inputs.size());
        fed_shapes_.clear();
        for (const Feed& feed : inputs) {
            fed_shapes_.push_back(shape_of_feed(program().inputs[fed_shapes_.size()], feed));
        }
        const auto write = [&](const Part& part, std::size_t input, const AnyTensor& target) {
            upload_feed(device_, program().inputs[input], inputs[input], part.first, target);
        };
        return infer({fed_shapes_[0], nullptr, std::span(fed_shapes_).subspan(1), {}, false}, {}, write);
    }

    Tensor<const float> train(const Call& call, std::span<const std::int32_t> widths, InputWriter write_input,
                              RandomKey random, const Teamwork& teamwork) {
        run(call, widths,
            [&](const Part& /*part*/, ScheduleRun& steps) { steps.train(write_input, random, *call.loss, teamwork); });
        return results_of(call);
    }

    [[nodiscard]] View<const float> output(std::size_t index) {
        require(index < program().outputs.size(), "the model has no output ", index);
        require(has_results_, "there is no result yet; call the runner first");
        const OutputPort& port = program().outputs[index];
        if (!port.is_view) {
            return view_of(Tensor<const float>{result(index), shapes_.shape(port.value)}, port.kind);
        }
        return {result(index), extents_of(port.extents), extents_of(port.strides)};
    }

private:
    using RunSteps = FunctionRef<void(const Part&, ScheduleRun&)>;

    [[nodiscard]] const Program& program() const { return executable_.program; }
    [[nodiscard]] std::size_t limit() const { return buffers_.allocator().limit_bytes(); }
    [[nodiscard]] Room room() const { return {device_.memory(), limit(), held_bytes()}; }
    [[nodiscard]] const Shape& output_shape() const { return shapes_.shape(program().output().value); }

    [[nodiscard]] Extents extents_of(const std::vector<SizeId>& ids) const {
        std::array<Index, max_rank> values{};
        std::transform(ids.begin(), ids.end(), values.begin(), [&](SizeId id) { return shapes_.sizes()[id]; });
        return Extents(std::span(values).first(ids.size()));
    }

    RUNELINE_COLD void replan(const Call& call) {
        const Room before = room();
        const Index parts_by_bound = planner_.parts();
        Plan chosen = planner_.plan_to_run(call, buffers_.plan(), before);
        if (planner_.parts() > parts_by_bound) {
            replanned_input_ = call.input;
            replanned_parts_ = planner_.parts();
        }
        try {
            if (!buffers_.fits(planner_.sizes())) {
                inference_.before_new_plan();
                buffers_.adopt(chosen, device_.memory());
            }
        } catch (const OutOfMemory& failure) {
            planner_.throw_out_of_memory(call, chosen, before, failure.what());
        }
    }

    /// Runs the call that was last reserved.
    void run(const Call& call, std::span<const std::int32_t> widths, RunSteps run_steps) {
        lengths_.clear();
        for (const Result& result : executable_.schedule.results) {
            buffers_.acquire(result.gathered);
        }
        if (call.lone_widths.empty()) {
            run_parts(call, widths, run_steps);
        } else {
            run_alone(call, run_steps);
        }
    }

    Tensor<const float> results_of(const Call& call) {
        shapes_.set_shapes(program(), call.input, call.other_inputs);
        has_results_ = true;
        return {result(0), output_shape(), nullptr, lengths_.empty() ? nullptr : lengths_.data()};
    }

    /// The parts differ in size by one sample at most.
    void run_parts(const Call& call, std::span<const std::int32_t> widths, RunSteps run_steps) {
        Part part{0, 0, call.input.n};
        for (Index parts_left = parts_; parts_left > 0; --parts_left, part.first += part.count) {
            part.count = divide_up(part.batch - part.first, parts_left);
            shapes_.set_shapes(program(), {part.count, call.input.c, call.input.h, call.input.w}, call.other_inputs);
            shapes_.set_widths(program(),
                               widths.empty() ? widths : widths.subspan(to_size(part.first), to_size(part.count)));
            ScheduleRun steps(executable_, device_, buffers_, shapes_, part, scratch_);
            run_steps(part, steps);
            if (program().output().kind != Kind::vector && !program().strided) {
                const std::int32_t* lengths = shapes_.widths() + shapes_.width_offset(program().output().value);
                lengths_.resize(to_size(part.batch));
                std::copy_n(lengths, part.count, lengths_.data() + part.first);
            }
            if (parts_ > 1) {
                gather(part);
            }
        }
    }

    RUNELINE_NOINLINE void gather(const Part& part) {
        const std::vector<Result>& results = executable_.schedule.results;
        for (std::size_t index = 0; index < results.size(); ++index) {
            const Index floats =
                executable_.schedule.training ? part.count : shapes_.shape(program().outputs[index].value).elements();
            require(float_bytes(floats / part.count * part.batch) == buffers_.bytes(results[index].gathered) &&
                        floats % part.count == 0,
                    "the model's output ", index, " does not grow in step with its batch, so it cannot be split");
            device_.copy(floats_in(results[index].gathered) + part.first * (floats / part.count),
                         floats_in(results[index].buffer), floats);
        }
        for (const Result& result : results) {
            buffers_.release(result.buffer);
        }
    }

    /// Runs each sample at its own width, and pads its output to the batch's.
    RUNELINE_COLD void run_alone(const Call& call, RunSteps run_steps) {
        const Result& result = executable_.schedule.results[0];
        shapes_.set_shapes(program(), call.input);
        const Tensor<float> all{floats_in(result.gathered), output_shape()};
        device_.clear(all.data, float_bytes(all.shape.elements()));
        lengths_.resize(call.lone_widths.size());
        for (Index sample = 0; sample < call.input.n; ++sample) {
            if (call.lone_widths[to_size(sample)] == 0) {
                continue;
            }
            shapes_.set_shapes(program(), {1, call.input.c, call.input.h, call.lone_widths[to_size(sample)]});
            Tensor<float> own{nullptr, output_shape()};
            require(
                own.shape == Shape{1, all.shape.c, all.shape.h, (std::min)(own.shape.w, all.shape.w)} &&
                    all.shape.n == call.input.n,
                "a narrower sample changes more of the model's output than its width; batch only samples of one width");
            const Part part{sample, 1, 1};
            ScheduleRun steps(executable_, device_, buffers_, shapes_, part, scratch_);
            run_steps(part, steps);
            own.data = floats_in(result.buffer);
            for (Index y = 0; y < own.shape.h; ++y) {
                device_.copy(all.pixel(sample, y, 0), own.pixel(0, y, 0), own.shape.w * own.shape.c);
            }
            lengths_[to_size(sample)] = static_cast<std::int32_t>(own.shape.w);
            buffers_.release(result.buffer);
        }
        lengths_.resize(program().output().kind == Kind::vector ? 0 : lengths_.size());
    }

    float* floats_in(BufferId buffer) { return static_cast<float*>(buffers_.acquire(buffer)); }

    float* result(std::size_t index) {
        const Result& chosen = executable_.schedule.results[index];
        return floats_in(buffers_.bytes(chosen.gathered) != 0 ? chosen.gathered : chosen.buffer);
    }

    const Executable& executable_;
    const AnyDevice& device_;
    CallBuffers buffers_;
    CallPlanner planner_;
    InferenceRun inference_;
    CallShapes shapes_;
    StepScratch scratch_;
    Index parts_ = 1;
    bool has_results_ = false;
    /// The last batch whose placement needed more parts than its lower bound, so that it is not searched for again.
    Shape replanned_input_;
    Index replanned_parts_ = 1;
    std::vector<std::int32_t> lengths_;
    std::vector<Shape> fed_shapes_;
};

}  // namespace runeline::detail
