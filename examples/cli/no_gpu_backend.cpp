// Stands where gpu_backend.cu does in a build without CUDA.
#include "gpu_survey.hpp"

runeline::GpuSurvey cli::survey_machine() {
    return {};
}

std::unique_ptr<cli::Backend> cli::open_gpu_backend(const Common& common) {
    const runeline::GpuSurvey survey;
    const auto ordinal = static_cast<int>(common.gpu);
    throw survey.open_error(survey.gpu(ordinal), ordinal);
}
