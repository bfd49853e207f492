// What this build and this machine have of CUDA.
#pragma once

#include <memory>

#include "command.hpp"
#include "runeline/cuda/survey.hpp"

namespace cli {

/// What this build and this machine have of CUDA. gpu_backend.cu defines it, or no_gpu_backend.cpp without CUDA.
runeline::GpuSurvey survey_machine();

class Backend;

/// Opens the GPU that the flags name.
/// @throws runeline::CudaError with the cause if it cannot be used.
std::unique_ptr<Backend> open_gpu_backend(const Common& common);

}  // namespace cli
