// What training needs of the Cpu device beside the layers' kernels: the losses and the optimisers' updates.
//
// They are templates over an unused `Lazy`, so that a file instantiates only those that it calls.
#pragma once

#include "runeline/cpu/device.hpp"
#include "runeline/ops/ctc.hpp"
#include "runeline/ops/optimizer.hpp"

namespace runeline::detail {

std::size_t ctc_workspace_bytes(const Cpu& cpu, const CtcTargets& ctc, const Shape& logits, bool with_gradient);

/// The gradient's data may be null.
template <class Lazy = void>
void run_ctc_loss(const CtcTargets& ctc, const LossContext<Cpu>& call);

/// The workspace that a loss needs for its targets. This device reads them where they are.
inline std::size_t target_bytes(const Cpu& /*cpu*/, Index /*targets*/) {
    return 0;
}

/// `targets` are [N, C].
template <class Lazy = void>
void run_squared_error(const View<const float>& targets, const LossContext<Cpu>& call);

/// `targets` are [N, heads].
template <class Lazy = void>
void run_cross_entropy(const View<const Label>& targets, const LossContext<Cpu>& call);

template <class Lazy = void>
void write_norm(const Cpu& cpu, const GradientNorm& norm);

template <class Lazy = void>
void apply_update(const Cpu& cpu, const Update& update, const OptimizerArrays& arrays);

}  // namespace runeline::detail

#ifndef RUNELINE_COMPILED
#include "runeline/cpu/detail/ctc/loss.ipp"
#include "runeline/cpu/detail/ops/losses.ipp"
#include "runeline/cpu/detail/ops/optimizer.ipp"
#endif
