// Puts the passes, the loader, the planner and the executor together.
#pragma once

#include "runeline/program/detail/engine.hpp"
#include "runeline/program/detail/passes/differentiate.hpp"
#include "runeline/program/detail/passes/freeze.hpp"
#include "runeline/program/detail/passes/inference.hpp"
#include "runeline/program/detail/runtime/call_runner.hpp"
#include "runeline/program/detail/runtime/weight_loader.hpp"

namespace runeline::detail {

/// Gives an executable its twin in row bands, if any pair gains by them.
RUNELINE_COLD inline void add_bands(Executable& executable, const Target& target) {
    Program program = executable.program;
    BandChooser(program, target).run();
    if (std::any_of(program.operations.begin(), program.operations.end(),
                    [](const Operation& operation) { return operation.banded; })) {
        Schedule schedule = schedule_inference(program, target.kernels);
        executable.in_bands = std::make_shared<Executable>(
            Executable{std::move(program), std::move(schedule), target.kernels, executable.parameters});
    }
}

/// An executable whose parameters have a size, and no memory yet.
RUNELINE_COLD inline Executable lay_out_inference(const Program& source, WeightStorage storage, const Target& target) {
    Program program = program_for_inference(source, storage, target);
    Schedule schedule = schedule_inference(program, target.kernels);
    Executable executable{std::move(program), std::move(schedule), target.kernels};
    executable.parameters.bytes = WeightLoader(executable, target).bytes();
    if (target.device.bands().only_under_limit) {
        add_bands(executable, target);
    }
    return executable;
}

RUNELINE_COLD RUNELINE_API std::shared_ptr<const Executable> prepare_inference(const Program& source,
                                                                               const Packing& packing,
                                                                               const WeightReader& read,
                                                                               const Target& target) {
    const auto executable = std::make_shared<Executable>(lay_out_inference(source, packing.storage, target));
    require_room("the weights", executable->parameters.bytes, {target.device.memory(), packing.limit_bytes, 0});
    WeightLoader(*executable, target).load(read);
    if (executable->in_bands != nullptr) {
        executable->in_bands->parameters = executable->parameters;
    }
    return executable;
}

RUNELINE_COLD RUNELINE_API Executable prepare_training(const Program& source, std::span<const std::string> frozen,
                                                       const Target& target) {
    Executable executable{source, {}, target.kernels};
    for (const std::string& path : frozen) {
        freeze(executable.program, path);
    }
    PrecisionPass(executable.program, target, WeightStorage::full).run();
    require(!executable.program.may_overflow,
            "cannot train in fp16, in which small gradients would vanish; use bf16, which has the range of a float");
    fuse_rescalings(executable.program, [&](const Descriptor& descriptor) { return target.capabilities(descriptor); });
    executable.schedule = Differentiator(executable.program, target.kernels).run();
    return executable;
}

RUNELINE_COLD RUNELINE_API Plan plan_inference(const Program& source, const Packing& packing, const Shape& input,
                                               const Target& target) {
    return plan_call(lay_out_inference(source, packing.storage, target), target.device, {input}, packing.limit_bytes);
}

RUNELINE_COLD RUNELINE_API Plan plan_call(const Executable& executable, const AnyDevice& device, const Call& call,
                                          std::size_t limit_bytes) {
    return plan_of_call(executable, device, true, call, {device.memory(), limit_bytes, 0});
}

RUNELINE_COLD RUNELINE_API Executor::Executor(const Executable& executable, const AnyDevice& device,
                                              AnyAllocator& allocator)
    : runner_(std::make_unique<CallRunner>(executable, device, allocator)) {
    const int home = executable.block.get_deleter().ordinal;
    require(home == device.memory().ordinal(), "the model's weights are on GPU ", home,
            ", but the runner's device is GPU ", device.memory().ordinal(), "; give both the same device");
}

RUNELINE_API Executor::~Executor() = default;

template <class Work>
auto Executor::within_limit(const Work& work) {
    try {
        return work();
    } catch (const OutOfMemory&) {
        if (!runner_->may_take_bands()) {
            throw;
        }
    }
    const Executable& whole = runner_->executable();
    runner_ = runner_->successor(*whole.in_bands);
    try {
        return work();
    } catch (const OutOfMemory&) {
        runner_ = runner_->successor(whole);
        throw;
    }
}

RUNELINE_API std::size_t Executor::held_bytes() const {
    return runner_->held_bytes();
}

RUNELINE_API Index Executor::parts() const {
    return runner_->parts();
}

RUNELINE_API Plan Executor::plan(const Call& call) const {
    return runner_->plan(call);
}

RUNELINE_API Index Executor::largest_batch(const Call& call) {
    return runner_->largest_batch(call);
}

RUNELINE_API void Executor::reserve(const Call& call) {
    within_limit([&] { runner_->reserve(call); });
}

RUNELINE_API void Executor::shrink() {
    runner_->shrink();
}

RUNELINE_NOINLINE RUNELINE_API Call Executor::check_batch(const Extents& extents, std::span<const std::int32_t> widths,
                                                          const AnyLoss* loss) {
    return runner_->check_batch(extents, widths, loss);
}

RUNELINE_NOINLINE RUNELINE_API Tensor<const float> Executor::infer(const Call& call,
                                                                   std::span<const std::int32_t> widths,
                                                                   InputWriter write_input) {
    return within_limit([&] { return runner_->infer(call, widths, write_input); });
}

RUNELINE_API Tensor<const float> Executor::infer(std::span<const Feed> inputs) {
    return within_limit([&] { return runner_->infer(inputs); });
}

RUNELINE_API Tensor<const float> Executor::train(const Call& call, std::span<const std::int32_t> widths,
                                                 InputWriter write_input, RandomKey random, const Teamwork& teamwork) {
    return runner_->train(call, widths, write_input, random, teamwork);
}

RUNELINE_API View<const float> Executor::output(std::size_t index) const {
    return runner_->output(index);
}

}  // namespace runeline::detail
