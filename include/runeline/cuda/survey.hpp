// Which GPUs a program can use, and why not the others. It needs no CUDA header.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "runeline/cuda/detail/runtime/diagnosis.hpp"
#include "runeline/cuda/diagnosis.hpp"

namespace runeline {

/// What a build and its machine have of CUDA. `survey_gpus` and `survey_gpus_and_cudnn` make one.
class GpuSurvey {
public:
    /// The survey of a program that was built without CUDA.
    GpuSurvey() = default;

    /// For the library's own surveys.
    GpuSurvey(detail::CudaFacts machine, std::vector<detail::CardFacts> cards, Diagnosis cudnn)
        : machine_(std::move(machine)), cards_(std::move(cards)), cudnn_(std::move(cudnn)) {}

    /// The CUDA that the program was built with, such as "13.0"; empty if there is none.
    [[nodiscard]] std::string cuda_version() const {
        return machine_.runtime_version == 0 ? "" : detail::cuda_version_text(machine_.runtime_version);
    }

    /// The number of GPUs that the process sees, usable or not.
    [[nodiscard]] int gpu_count() const { return static_cast<int>(cards_.size()); }

    /// Whether the program's kernels run on a GPU. If they do, the text names the card, its memory and its driver.
    /// @param ordinal any number; one that names no GPU gives the reason.
    /// @param precision the card and the kernels must have it too.
    [[nodiscard]] Diagnosis gpu(int ordinal, Precision precision = Precision::full) const {
        if (Diagnosis missing = detail::diagnose_ordinal(machine_, ordinal); missing.problem != CudaProblem::none) {
            return missing;
        }
        const detail::CardFacts& card = cards_.at(static_cast<std::size_t>(ordinal));
        if (Diagnosis fault = detail::diagnose_card(machine_, card); fault.problem != CudaProblem::none) {
            return fault;
        }
        if (Diagnosis lack = detail::diagnose_precision(card, precision); lack.problem != CudaProblem::none) {
            return lack;
        }
        return {CudaProblem::none, message(detail::card_text(card), ", ", bytes_text(card.total_bytes),
                                           ", driver for CUDA ", detail::cuda_version_text(machine_.driver_version))};
    }

    /// Whether cuDNN and cuBLAS load and suit the build, whatever the GPUs. If they do, the text is cuDNN's version.
    [[nodiscard]] const Diagnosis& cudnn() const { return cudnn_; }

    /// A warning for each environment variable that looks like a misspelt CUDA_VISIBLE_DEVICES.
    [[nodiscard]] std::vector<std::string> warnings() const { return detail::spelling_warnings(machine_); }

    /// The error that opening GPU `ordinal` gives for the problem in `diagnosis`, with the warnings after it.
    [[nodiscard]] CudaError open_error(const Diagnosis& diagnosis, int ordinal) const {
        return detail::open_error(diagnosis, machine_, ordinal);
    }

private:
    detail::CudaFacts machine_;
    std::vector<detail::CardFacts> cards_;
    Diagnosis cudnn_ = detail::diagnose_build_without_cudnn();
};

}  // namespace runeline
