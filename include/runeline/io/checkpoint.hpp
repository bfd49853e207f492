// Checkpoints: all of a trainer's state in one safetensors file, from which training goes on bit for bit.
#pragma once

#include <filesystem>

#include "runeline/io/safetensors.hpp"
#include "runeline/train/trainer.hpp"

namespace runeline {

/// The format that this release writes. It reads every earlier one.
inline constexpr int checkpoint_format_version = 2;

/// The caller's own part of a checkpoint, such as the position in a stream of data. It must be UTF-8.
using CheckpointNotes = std::map<std::string, std::string>;

namespace detail {

/// The parts of a trainer that a checkpoint holds, or that must be the same for its training to go on.
struct TrainerImage {
    template <class Device>
    static TrainerImage of(const TrainerCore<Device>& core) {
        return {core.source, core.executable, core.store, core.optimizer, core.model.seed, core.any_device};
    }

    const Program& source;
    const Executable& executable;
    const ParameterStore& store;
    const OptimizerFacts& optimizer;
    std::uint64_t seed;
    const AnyDevice& device;
};

class CheckpointContents;

void write_checkpoint(const std::filesystem::path& path, const TrainerImage& image, Index steps,
                      const CheckpointNotes& notes);

}  // namespace detail

/// Writes the weights, the optimiser's state and the step count, whole or not at all. The schedule and the dropout
/// masks follow from the step count.
/// @throws FileError if it cannot be written, InvalidInput if a value is not finite.
template <class Net, class Device, class Allocator, class Optimizer>
void save_checkpoint(const std::filesystem::path& path, const Trainer<Net, Device, Allocator, Optimizer>& trainer,
                     const CheckpointNotes& notes = {}) {
    detail::write_checkpoint(path, detail::TrainerImage::of(detail::Access::state(trainer)), trainer.steps(), notes);
}

/// An open checkpoint.
class Checkpoint {
public:
    /// @throws FileError if the file is missing or damaged, is not a checkpoint, or comes from a later release.
    explicit Checkpoint(const std::filesystem::path& path);

    /// The number of updates that its trainer had made.
    [[nodiscard]] Index steps() const { return steps_; }
    [[nodiscard]] const CheckpointNotes& notes() const { return notes_; }

    /// Puts the state into a trainer that was made with the same network, seed, kind of optimiser and frozen layers.
    /// @throws FileError if it was not, or a tensor is damaged; the trainer is then as it was.
    template <class Net, class Device, class Allocator, class Optimizer>
    void restore(Trainer<Net, Device, Allocator, Optimizer>& trainer) const {
        auto& core = detail::Access::state(trainer);
        restore_tensors(detail::TrainerImage::of(core));
        core.steps = steps_;
    }

private:
    void restore_tensors(const detail::TrainerImage& image) const;

    std::shared_ptr<const detail::CheckpointContents> contents_;
    Index steps_ = 0;
    CheckpointNotes notes_;
};

}  // namespace runeline

#ifndef RUNELINE_COMPILED
#include "runeline/io/detail/model/checkpoint.ipp"
#endif
