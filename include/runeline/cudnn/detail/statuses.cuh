// What the statuses of cuDNN and cuBLAS mean: a pass that they decline, or a fault with its cause and remedy.
#pragma once

#include "runeline/cuda/detail/runtime/runtime.cuh"

// The legacy API is marked deprecated only for those who define CUDNN_WARN_DEPRECATED.
#include <cublas_v2.h>
#include <cudnn.h>

namespace runeline::detail::gpu {

/// The problem is `call_failed`, without a text, for a status that says nothing about the machine.
RUNELINE_COLD inline Diagnosis diagnose_status(cudnnStatus_t status) {
    switch (status) {
    case CUDNN_STATUS_NOT_SUPPORTED_INCOMPATIBLE_CUDA_DRIVER:
        return {CudaProblem::driver_too_old, "This cuDNN does not work with the NVIDIA driver. Update the driver"};
    case CUDNN_STATUS_NOT_SUPPORTED_INCOMPATIBLE_CUDART:
        return {CudaProblem::cudnn_mismatched,
                message("This cuDNN does not work with the CUDA runtime. Install a cuDNN for CUDA ",
                        cuda_version_text(CUDART_VERSION))};
    case CUDNN_STATUS_NOT_SUPPORTED_ARCH_MISMATCH:
        return {CudaProblem::cudnn_mismatched,
                "This cuDNN does not support the GPU. Install a release that lists its compute capability"};
    case CUDNN_STATUS_NOT_SUPPORTED_RUNTIME_PREREQUISITE_MISSING:
        return {CudaProblem::cudnn_missing,
                "cuDNN cannot find libnvrtc or libcuda. Install NVRTC and put its folder in LD_LIBRARY_PATH"};
    case CUDNN_STATUS_NOT_SUPPORTED_SUBLIBRARY_UNAVAILABLE:
    case CUDNN_STATUS_SUBLIBRARY_LOADING_FAILED:
        return {CudaProblem::cudnn_missing,
                "One of cuDNN's own libraries is missing or did not load. Put the folder of one whole copy first in "
                "LD_LIBRARY_PATH"};
    case CUDNN_STATUS_SUBLIBRARY_VERSION_MISMATCH:
        return {CudaProblem::cudnn_mismatched,
                "cuDNN's own libraries are of different versions. Put the folder of one whole copy first in "
                "LD_LIBRARY_PATH"};
    case CUDNN_STATUS_NOT_INITIALIZED:
        return {CudaProblem::cudnn_mismatched,
                "cuDNN could not start on this GPU. See that it is a release for this driver, and that the GPU has "
                "free memory"};
    case CUDNN_STATUS_INTERNAL_ERROR_DEVICE_ALLOCATION_FAILED:
        return {CudaProblem::device_busy, "The GPU has no memory left for cuDNN. See with nvidia-smi what holds it"};
    default:
        return {CudaProblem::call_failed};
    }
}

RUNELINE_COLD inline Diagnosis diagnose_status(cublasStatus_t status) {
    switch (status) {
    case CUBLAS_STATUS_NOT_INITIALIZED:
        return {CudaProblem::cudnn_mismatched,
                "cuBLAS could not start on this GPU. See that it and libcublasLt are of one release for this driver, "
                "and that the GPU has free memory"};
    case CUBLAS_STATUS_ARCH_MISMATCH:
        return {CudaProblem::cudnn_mismatched,
                "This cuBLAS does not support the GPU. Install a release that lists its compute capability"};
    case CUBLAS_STATUS_ALLOC_FAILED:
        return {CudaProblem::device_busy, "The GPU has no memory left for cuBLAS. See with nvidia-smi what holds it"};
    default:
        return {CudaProblem::call_failed};
    }
}

/// Whether a sound installation merely lacks a kernel for the pass. cuDNN files five faults of the installation under
/// "not supported" too.
inline bool is_declined(cudnnStatus_t status) {
    return CUDNN_STATUS_CATEGORY(status) == CUDNN_STATUS_NOT_SUPPORTED &&
           diagnose_status(status).problem == CudaProblem::call_failed;
}

inline bool is_declined(cublasStatus_t status) {
    return status == CUBLAS_STATUS_NOT_SUPPORTED;
}

/// `failure` says what was being done and what the library answered.
[[noreturn]] RUNELINE_COLD inline void fail_with(const Diagnosis& diagnosis, const std::string& failure) {
    if (diagnosis.text.empty()) {
        throw CudaError(diagnosis.problem, failure);
    }
    throw CudaError(diagnosis.problem,
                    message(failure, ". ", diagnosis.text, ", or use Runeline's own kernels (Cuda<>, --device cuda)"));
}

}  // namespace runeline::detail::gpu
