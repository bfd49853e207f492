// A trainer's weights, gradients and optimiser state, as flat arrays in one block of a device's memory.
#pragma once

#include "runeline/ops/optimizer.hpp"
#include "runeline/program/detail/engine.hpp"
#include "runeline/train/optimizer.hpp"

namespace runeline::detail {

/// [trainable weights][their gradients][optimiser slots][other weights][discarded gradients][the norm's partial sums]
/// [the norm]. Each tensor is padded to a cache line with zeros, so one kernel can sweep a whole array. A frozen layer
/// that gradients pass through adds its own to the discarded ones.
class ParameterStore {
public:
    /// Gives the parameters of `executable`, which must outlive it, their memory.
    /// @throws OutOfMemory
    ParameterStore(Executable& executable, Index optimizer_slots, const AnyDevice& device, std::size_t limit_bytes);

    static std::size_t bytes_for(const Program& program, Index optimizer_slots);

    [[nodiscard]] Index trainable_floats() const { return trainable_floats_; }
    [[nodiscard]] Index trainable_floats_before(std::size_t parameter) const { return floats_before_[parameter]; }
    [[nodiscard]] float* gradients() const { return weights_ + trainable_floats_; }
    [[nodiscard]] const GradientNorm& norm() const { return norm_; }

    /// The optimiser's state for a trainable parameter.
    [[nodiscard]] float* slot(std::size_t parameter, Index number) const {
        return gradients() + (1 + number) * trainable_floats_ + floats_before_[parameter];
    }

    template <class Device>
    [[nodiscard]] OptimizerContext<Device> context(Device& device, Index step, double rate, float clipping) const {
        return {&device,  step,        rate,     trainable_floats_,
                weights_, gradients(), clipping, gradients() + trainable_floats_,
                tensors_};
    }

private:
    float* weights_ = nullptr;
    Index trainable_floats_ = 0;
    std::vector<Index> floats_before_;
    std::vector<TrainedTensor> tensors_;
    GradientNorm norm_;
};

}  // namespace runeline::detail

#ifndef RUNELINE_COMPILED
#include "runeline/train/detail/parameter_store.ipp"
#endif
