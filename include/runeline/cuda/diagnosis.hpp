// The reasons for which a GPU cannot be used. It needs no CUDA header.
#pragma once

#include <array>
#include <string>

#include "runeline/core/error.hpp"

namespace runeline {

/// Why a GPU cannot be used. Later releases may add causes.
enum class CudaProblem {
    none,
    built_without_cuda,
    no_driver,
    driver_too_old,
    driver_mismatch,
    no_device,
    devices_hidden,
    bad_ordinal,
    device_busy,
    no_kernel_image,
    no_tf32,
    no_fp16,
    no_bf16,
    cudnn_missing,
    cudnn_mismatched,
    /// Any other failure of a CUDA, cuDNN or cuBLAS call.
    call_failed
};

/// The enumerator's name, such as "no_driver".
inline std::string to_string(CudaProblem problem) {
    constexpr std::array names{
        "none",           "built_without_cuda", "no_driver",        "driver_too_old",  "driver_mismatch", "no_device",
        "devices_hidden", "bad_ordinal",        "device_busy",      "no_kernel_image", "no_tf32",         "no_fp16",
        "no_bf16",        "cudnn_missing",      "cudnn_mismatched", "call_failed"};
    static_assert(names.size() == static_cast<std::size_t>(CudaProblem::call_failed) + 1);
    return names.at(static_cast<std::size_t>(problem));
}

/// The result of a check of a GPU or of its libraries.
struct Diagnosis {
    CudaProblem problem = CudaProblem::none;
    /// The cause and the remedy, without a final full stop. Without a problem, it may describe what was found.
    std::string text = {};
};

/// A GPU that cannot be opened, or a call to one that failed. The message gives the cause and the remedy.
class CudaError : public Error {
public:
    /// An error of the cause `problem`, with the message `text`.
    CudaError(CudaProblem problem, const std::string& text) : Error(text), problem_(problem) {}

    /// The cause, for a program to act on.
    [[nodiscard]] CudaProblem problem() const noexcept { return problem_; }

private:
    CudaProblem problem_;
};

}  // namespace runeline
