// Trains a network, one batch at a time.
#pragma once

#include <memory>
#include <span>
#include <utility>

#include "runeline/memory/arena.hpp"
#include "runeline/nn/model.hpp"
#include "runeline/train/detail/trainer_core.hpp"
#include "runeline/train/trainer_options.hpp"

namespace runeline {

/// The objective of one batch, such as `CtcLoss`. `check` throws if the network's output does not suit it, before any
/// work is done. `workspace` gives the scratch bytes that the call needs, and with a smaller batch, that any such part
/// needs. Under a memory limit, the batch is split only if `part(first, count)` gives the loss of those samples.
template <class Candidate, class Device>
concept Loss = requires(const Candidate loss, const Device device, const Shape output,
                        const LossContext<Device> context) {
    loss.check(Kind::sequence, output);
    { loss.workspace(device, output) } -> std::convertible_to<std::size_t>;
    loss(context);
};

/// Trains a network. It owns the weights, their gradients and the optimiser's state. The result does not depend on the
/// thread count. With a communicator, every rank makes the same calls, each on its own share of the batch.
template <class Net, class Device = Cpu, AllocatorStrategy Allocator = Arena, class Optimizer = AdamW>
class Trainer {
    static_assert(ComputeDevice<Device>, "runeline: this type is not a device: see the ComputeDevice concept");

public:
    /// Starts from `initial_weights<Net>(model)`.
    /// @throws InvalidInput if an option is out of range, the input does not fit a layer, or a layer has no backward.
    /// @throws OutOfMemory if the weights and the optimiser's state do not fit.
    explicit Trainer(const ModelOptions& model, TrainerOptions<Optimizer> options = {},
                     Allocator allocator = Allocator(), Device device = {}, Communicator<Device> communicator = {})
        : state_(std::make_unique<State>(Blueprint<Device>::template of<Net>(model), std::move(options),
                                         std::move(allocator), device, std::move(communicator))) {}

    /// Makes a `Trainer<AnyNet>`, which starts from the initial weights of the blueprint's seed.
    /// @throws InvalidInput naming an operation that has no backward pass.
    explicit Trainer(const Blueprint<Device>& blueprint, TrainerOptions<Optimizer> options = {},
                     Allocator allocator = Allocator(), Device device = {},
                     Communicator<Device> communicator = {}) requires std::same_as<Net, AnyNet>
        : state_(std::make_unique<State>(blueprint, std::move(options), std::move(allocator), device,
                                         std::move(communicator))) {}

    /// Forward, backward and one update, on a batch as `Runner` takes it. The objective is the mean loss per sample.
    /// @throws InvalidInput for a wrong shape or target.
    /// @throws OutOfMemory before any work, if the batch fits neither whole nor, under a limit, in parts.
    /// @throws Divergence if the loss or its gradient is not finite; the trainable weights are then as they were.
    template <class T, class InputSpace, Loss<Device> Objective>
    StepResult step(const View<T, InputSpace>& batch, std::span<const std::int32_t> widths, const Objective& loss) {
        const double rate = learning_rate();
        const StepResult result = compute_gradients(batch, widths, loss);
        const float most = state_->options.max_gradient_norm;
        const float clipping = most > 0 && result.gradient_norm > most ? most / result.gradient_norm : 1;
        detail::run_optimizer(state_->options.optimizer, core().store.context(device(), steps(), rate, clipping));
        ++core().steps;
        core().monitor.after_step(steps(), core().executor.held_bytes(), state_->options.on_warning);
        return result;
    }

    /// Forward and backward on a batch, with no update. Batch-norm's running statistics still move.
    template <class T, class InputSpace, Loss<Device> Objective>
    StepResult compute_gradients(const View<T, InputSpace>& batch, std::span<const std::int32_t> widths,
                                 const Objective& loss) {
        const View<const float, InputSpace> floats(batch);
        return core().compute_gradients(floats.extents(), widths, detail::writer_of(device(), floats),
                                        detail::LossReference<Objective, Device>(loss, device()),
                                        state_->options.on_warning);
    }

    /// The memory that a step on a batch of this shape needs. None of the arena is allocated.
    template <Loss<Device> Objective>
    [[nodiscard]] Plan plan(const Shape& input, const Objective& loss) const {
        const detail::LossReference<Objective, Device> objective(loss, device());
        return core().executor.plan({input, &objective});
    }

    /// Allocates now for every batch up to this shape.
    template <Loss<Device> Objective>
    void reserve(const Shape& input, const Objective& loss) {
        const detail::LossReference<Objective, Device> objective(loss, device());
        core().executor.reserve({input, &objective});
    }

    /// Gives the activations' memory back until the next step, as to make room for a validation.
    void release_activations() { core().executor.shrink(); }

    /// A snapshot for inference, which later steps leave alone.
    /// @throws OutOfMemory if its weights are past `limit_bytes`.
    [[nodiscard]] Model<Net, Device> model(std::size_t limit_bytes = no_memory_limit) const {
        return detail::Access::make_model<Model<Net, Device>>(core().source, {core().model.storage, limit_bytes},
                                                              core().weight_reader(), device());
    }

    /// A copy of all the weights, on the host.
    [[nodiscard]] Weights weights() const { return detail::read_all(core().program(), core().weight_reader()); }

    /// Replaces the weights, and keeps the optimiser's state.
    /// @throws InvalidInput listing every missing, misshapen and unused tensor; nothing is changed then.
    void set_weights(const Weights& weights) { core().load(detail::reader_of(core().program(), weights)); }

    /// The gradients of the trainable weights, from the last batch, before clipping.
    [[nodiscard]] Weights gradients() const {
        const detail::WeightReader read = core().reader_of(core().executable.parameters.gradients);
        Weights all;
        for (std::size_t index = 0; index < core().program().parameters.size(); ++index) {
            if (const ParameterSpec& parameter = core().program().parameters[index]; parameter.trainable) {
                all[parameter.name] = {parameter.extents, detail::read_whole(core().program(), read, index)};
            }
        }
        return all;
    }

    /// The number of updates so far.
    [[nodiscard]] Index steps() const { return core().steps; }

    /// The learning rate of the next step.
    [[nodiscard]] double learning_rate() const {
        const double factor = state_->options.schedule ? state_->options.schedule(steps()) : 1;
        require(factor >= 0 && std::isfinite(factor), "the schedule gives a factor of ", factor, " at step ", steps());
        return core().optimizer.learning_rate * factor;
    }

    /// What the library holds, beside what the whole process does.
    [[nodiscard]] MemoryUse memory() const { return {core().executor.held_bytes(), detail::process_memory().resident}; }

    /// The sums of what each rank passes, as for counts of its own samples. Every rank must call it.
    template <std::size_t Count>
    [[nodiscard]] std::array<double, Count> sum_over_ranks(std::array<double, Count> values) const {
        static_assert(Count >= 1 && Count <= 4, "sum_over_ranks takes one to four values");
        core().team.sum(values);
        return values;
    }

    /// Whether any rank passes true, as for a stop that only one was told of. Every rank must call it.
    [[nodiscard]] bool on_any_rank(bool condition) const { return sum_over_ranks<1>({condition ? 1.0 : 0.0})[0] > 0; }

    [[nodiscard]] Device& device() const { return core().device; }
    [[nodiscard]] const Allocator& allocator() const { return state_->allocator.get(); }
    [[nodiscard]] const Communicator<Device>& communicator() const { return core().team.communicator(); }

private:
    friend struct detail::Access;

    struct State {
        State(const Blueprint<Device>& blueprint, TrainerOptions<Optimizer> given, Allocator strategy, Device& device,
              Communicator<Device> communicator)
            : options(std::move(given)),
              allocator(std::move(strategy)),
              core({detail::Access::program_of_blueprint(blueprint), blueprint.options(), options.frozen,
                    detail::checked_optimizer<Device>(options.optimizer),
                    detail::kernels_for<Net, Device, detail::KernelUse::training>()},
                   device, allocator, std::move(communicator)) {
            require(options.max_gradient_norm >= 0, "the largest gradient norm must not be negative, got ",
                    options.max_gradient_norm);
        }

        TrainerOptions<Optimizer> options;
        detail::AllocatorHolder<Allocator> allocator;
        detail::TrainerCore<Device> core;
    };

    [[nodiscard]] detail::TrainerCore<Device>& core() const { return state_->core; }

    std::unique_ptr<State> state_;
};

/// What `Trainer::plan` would give under that limit, with nothing allocated for the weights either.
/// @throws InvalidInput if the network does not take that shape, OutOfMemory if it cannot keep to the limit.
template <class Device, Loss<Device> Objective, class Optimizer = AdamW>
Plan plan_training(const Blueprint<Device>& blueprint, const Shape& input, const Objective& loss,
                   const Device& device = {}, std::size_t limit_bytes = no_memory_limit,
                   const TrainerOptions<Optimizer>& options = {}) {
    Device copy = device;
    const detail::DeviceReference<Device> any_device(copy);
    detail::Executable executable =
        detail::prepare_training(detail::Access::program_of_blueprint(blueprint), options.frozen,
                                 {any_device, detail::kernels_for<AnyNet, Device, detail::KernelUse::planning>()});
    executable.parameters.bytes = detail::ParameterStore::bytes_for(
        executable.program, detail::checked_optimizer<Device>(options.optimizer).slots);
    const detail::LossReference<Objective, Device> objective(loss, copy);
    return detail::plan_call(executable, any_device, {input, &objective}, limit_bytes);
}

}  // namespace runeline
