// Surveys the machine's GPUs and its cuDNN.
#pragma once

#include <utility>

#include "runeline/cuda/survey.cuh"
#include "runeline/cudnn/detail/library.cuh"

namespace runeline {

/// Asks the driver about every GPU, tries to load a kernel on each, and loads cuDNN and cuBLAS. What is missing or
/// unusable is a finding, not an error.
/// @throws CudaError if the properties of a GPU cannot be read.
inline GpuSurvey survey_gpus_and_cudnn() {
    const detail::CudaFacts machine = detail::gpu::inspect_machine();
    const detail::CudnnFacts facts = detail::gpu::VendorLibraries().facts();
    Diagnosis cudnn = detail::diagnose_cudnn(facts);
    if (cudnn.problem == CudaProblem::none) {
        cudnn.text = "cuDNN " + detail::cudnn_version_text(facts.version);
    }
    return {machine, detail::gpu::inspect_cards(machine), std::move(cudnn)};
}

}  // namespace runeline
