// The part of a trainer that depends on its device alone: the weights, and one step's passes.
#pragma once

#include "runeline/nn/model_options.hpp"
#include "runeline/nn/weights.hpp"
#include "runeline/train/detail/optimizer_choice.hpp"
#include "runeline/train/detail/state_backup.hpp"
#include "runeline/train/detail/team.hpp"
#include "runeline/train/memory_monitor.hpp"
#include "runeline/train/rank_lost.hpp"
#include "runeline/train/step_result.hpp"

namespace runeline::detail {

/// What a trainer is made from.
struct TrainerRecipe {
    const Program& program;
    ModelOptions model;
    std::span<const std::string> frozen;
    OptimizerFacts optimizer;
    KernelTable kernels;
};

template <class Device>
class TrainerCore {
public:
    /// `allocator` must outlive it.
    RUNELINE_COLD TrainerCore(const TrainerRecipe& recipe, const Device& handle, AnyAllocator& allocator,
                              Communicator<Device> communicator)
        : model(recipe.model),
          optimizer(recipe.optimizer),
          device(handle),
          source(recipe.program),
          executable(prepare_training(source, recipe.frozen, {any_device, recipe.kernels})),
          store(executable, optimizer.slots, any_device, allocator.limit_bytes()),
          executor(executable, any_device, allocator),
          team(std::move(communicator), device, store),
          backup_(executable, any_device, !team.is_alone()) {
        load(random_reader(program(), model.seed));
    }

    /// After the training passes. It has the parameters of `source`, of which some may be frozen.
    [[nodiscard]] const Program& program() const { return executable.program; }

    RUNELINE_COLD void load(const WeightReader& read) {
        for (std::size_t index = 0; index < program().parameters.size(); ++index) {
            upload_parameter(device, program(), read, index, executable.parameters.values[index]);
        }
    }

    /// Reads the tensors at `pointers`, which must outlive the reader.
    [[nodiscard]] WeightReader reader_of(const std::vector<float*>& pointers) {
        return [this, &pointers](std::size_t parameter, Index first, std::span<float> values) {
            device.download(values.data(), pointers[parameter] + first, values.size_bytes());
        };
    }

    [[nodiscard]] WeightReader weight_reader() { return reader_of(executable.parameters.values); }

    StepResult compute_gradients(const Extents& batch, std::span<const std::int32_t> widths, InputWriter write_input,
                                 const AnyLoss& loss, const WarningSink& warn) {
        Call call;
        const Teamwork teamwork = team.agree([&] {
            require(batch.rank() == 0 || batch[0] > 0, "a training batch needs at least one sample");
            call = executor.check_batch(batch, widths, &loss);
            executor.reserve(call);
            return Intent{call.input.n, executor.parts(), fingerprint()};
        });
        device.clear(store.gradients(), float_bytes(store.trainable_floats()));
        backup_.save();
        try {
            const Tensor<const float> sample_losses =
                executor.train(call, widths, write_input, RandomKey(model.seed).child(steps), teamwork);
            team.finish_sums();
            monitor.after_passes(program(), call.input.n, executor.parts(), warn);
            return collect(sample_losses, loss, gradient_norm());
        } catch (const RankLost&) {
            backup_.restore();
            throw;
        }
    }

    ModelOptions model;
    OptimizerFacts optimizer;
    Device device;
    DeviceReference<Device> any_device{device};
    /// The program before any pass, as files store it.
    Program source;
    Executable executable;
    ParameterStore store;
    Executor executor;
    Team<Device> team;
    MemoryMonitor monitor;
    Index steps = 0;

private:
    /// A hash of what all ranks must have in common, small enough for their sum to be exact.
    [[nodiscard]] double fingerprint() const {
        return static_cast<double>(RandomKey(model.seed).child(steps).bits(store.trainable_floats()) >> 32U);
    }

    /// A device without a `write_norm` has its gradients summed on the host.
    float gradient_norm() {
        float norm = 0;
        if constexpr (requires { write_norm(device, store.norm()); }) {
            write_norm(device, store.norm());
            device.download(&norm, store.norm().result, sizeof(float));
        } else {
            double squares = 0;
            std::array<float, transfer_floats> chunk{};
            for (Index first = 0; first < store.trainable_floats(); first += transfer_floats) {
                const Index count = (std::min)(store.trainable_floats() - first, transfer_floats);
                device.download(chunk.data(), store.gradients() + first, float_bytes(count));
                for (const double gradient : std::span(chunk).first(to_size(count))) {
                    squares += gradient * gradient;
                }
            }
            norm = static_cast<float>(std::sqrt(squares));
        }
        return norm;
    }

    StepResult collect(const Tensor<const float>& sample_losses, const AnyLoss& loss, float norm) {
        const Index samples = sample_losses.shape.n;
        losses_.values.resize(to_size(samples));
        device.download(losses_.values.data(), sample_losses.data, float_bytes(samples));
        std::array<double, 3> totals = losses_.totals();
        team.sum(totals);
        if (totals[2] > 0 || !std::isfinite(norm)) {
            losses_.report_divergence(steps + 1, totals[2] > 0);
        }
        losses_.skipped.clear();
        for (Index sample = 0; sample < samples; ++sample) {
            if (!std::isfinite(losses_.values[to_size(sample)])) {
                losses_.skipped.push_back({sample, sample_losses.host_width(sample), loss.frames_needed(sample)});
            }
        }
        return {totals[0] / (std::max)(totals[1], 1.0), norm, losses_.values, losses_.skipped, executor.parts()};
    }

    StateBackup backup_;
    SampleLosses losses_;
};

}  // namespace runeline::detail
