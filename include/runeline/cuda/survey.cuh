// Surveys the machine's GPUs.
#pragma once

#include "runeline/cuda/detail/runtime/inspection.cuh"
#include "runeline/cuda/survey.hpp"

namespace runeline {

/// Asks the driver about every GPU and tries to load a kernel on each, for a program that does not use cuDNN. A
/// missing driver or an unusable card is a finding, not an error.
/// @throws CudaError if the properties of a GPU cannot be read.
inline GpuSurvey survey_gpus() {
    const detail::CudaFacts machine = detail::gpu::inspect_machine();
    return {machine, detail::gpu::inspect_cards(machine), detail::diagnose_build_without_cudnn()};
}

}  // namespace runeline
