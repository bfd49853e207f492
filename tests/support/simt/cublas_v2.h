// Stands in for the part of cuBLAS that the engine uses.
#pragma once

#include "cuda_runtime.h"

// NOLINTBEGIN(readability-identifier-naming)
#define CUBLAS_VER_MAJOR 13

enum cublasStatus_t {
    CUBLAS_STATUS_SUCCESS = 0,
    CUBLAS_STATUS_NOT_INITIALIZED = 1,
    CUBLAS_STATUS_ALLOC_FAILED = 3,
    CUBLAS_STATUS_INVALID_VALUE = 7,
    CUBLAS_STATUS_ARCH_MISMATCH = 8,
    CUBLAS_STATUS_EXECUTION_FAILED = 13,
    CUBLAS_STATUS_NOT_SUPPORTED = 15
};
enum cublasOperation_t { CUBLAS_OP_N, CUBLAS_OP_T };
enum cublasMath_t { CUBLAS_DEFAULT_MATH = 0, CUBLAS_TF32_TENSOR_OP_MATH = 3 };
using cublasHandle_t = struct BlasHandle*;

extern "C" {
const char* cublasGetStatusName(cublasStatus_t status);
cublasStatus_t cublasCreate_v2(cublasHandle_t* handle);
cublasStatus_t cublasDestroy_v2(cublasHandle_t handle);
cublasStatus_t cublasSetStream_v2(cublasHandle_t handle, cudaStream_t stream);
cublasStatus_t cublasSetMathMode(cublasHandle_t handle, cublasMath_t math);
cublasStatus_t cublasSetWorkspace_v2(cublasHandle_t handle, void* workspace, std::size_t bytes);
cublasStatus_t cublasSgemm_v2(cublasHandle_t handle, cublasOperation_t left_form, cublasOperation_t right_form,
                              int rows, int columns, int depth, const float* alpha, const float* left, int left_pitch,
                              const float* right, int right_pitch, const float* beta, float* result, int result_pitch);
cublasStatus_t cublasSgemmEx(cublasHandle_t handle, cublasOperation_t left_form, cublasOperation_t right_form, int rows,
                             int columns, int depth, const float* alpha, const void* left, cudaDataType left_type,
                             int left_pitch, const void* right, cudaDataType right_type, int right_pitch,
                             const float* beta, void* result, cudaDataType result_type, int result_pitch);
}
// NOLINTEND(readability-identifier-naming)
