// cuBLAS's stand-in: column-major, with the manual's rules for pitches and for the workspace.
#include <algorithm>

#include "cublas_v2.h"

struct BlasHandle {
    cudaStream_t stream = nullptr;
    cublasMath_t math = CUBLAS_DEFAULT_MATH;
    bool has_workspace = false;
};

const char* cublasGetStatusName(cublasStatus_t status) {
    return status == CUBLAS_STATUS_SUCCESS ? "CUBLAS_STATUS_SUCCESS" : "a failure";
}

cublasStatus_t cublasCreate_v2(cublasHandle_t* handle) {
    if (const auto status = simt::planted_status<cublasStatus_t>(__func__)) {
        return status;
    }
    *handle = new BlasHandle;
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasDestroy_v2(cublasHandle_t handle) {
    delete handle;
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSetStream_v2(cublasHandle_t handle, cudaStream_t stream) {
    *handle = {stream, handle->math, false};
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSetMathMode(cublasHandle_t handle, cublasMath_t math) {
    handle->math = math;
    return CUBLAS_STATUS_SUCCESS;
}

/// Both ends of the workspace are written, so that one that is too small or overlaps a tensor shows.
cublasStatus_t cublasSetWorkspace_v2(cublasHandle_t handle, void* workspace, std::size_t bytes) {
    constexpr std::size_t end = 4096;
    std::memset(workspace, 0xFF, end);
    std::memset(static_cast<std::byte*>(workspace) + bytes - end, 0xFF, end);
    handle->has_workspace = reinterpret_cast<std::uintptr_t>(workspace) % 256 == 0;
    return handle->has_workspace ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_INVALID_VALUE;
}

namespace {

struct BlasOperand {
    const void* data;
    cudaDataType type;
    cublasOperation_t form;
    int pitch;

    [[nodiscard]] bool fits(int rows, int columns) const { return pitch >= (form == CUBLAS_OP_N ? rows : columns); }

    [[nodiscard]] double at(int row, int column) const {
        const int index = form == CUBLAS_OP_N ? column * pitch + row : row * pitch + column;
        return type == CUDA_R_32F ? static_cast<const float*>(data)[index]
                                  : simt::widen(static_cast<const std::uint16_t*>(data)[index], type == CUDA_R_16F);
    }
};

struct BlasProduct {
    int rows;
    int columns;
    int depth;
    float alpha;
    BlasOperand left;
    BlasOperand right;
    float beta;
    float* result;
    int result_pitch;

    [[nodiscard]] cublasStatus_t submit(const BlasHandle& handle, const char* name) const {
        if (handle.stream == nullptr || !simt::is_current(handle.stream) || !handle.has_workspace ||
            !left.fits(rows, depth) || !right.fits(depth, columns) || left.type != right.type || result_pitch < rows) {
            return CUBLAS_STATUS_INVALID_VALUE;
        }
        simt::machine().vendor_calls.emplace_back(name);
        simt::submit(handle.stream, *this);
        return CUBLAS_STATUS_SUCCESS;
    }

    void operator()() const {
        for (int index = 0; index < rows * columns; ++index) {
            double sum = 0;
            for (int step = 0; step < depth; ++step) {
                sum += left.at(index % rows, step) * right.at(step, index / rows);
            }
            float& target = result[index / rows * result_pitch + index % rows];
            target = static_cast<float>(alpha * sum + (beta == 0 ? 0 : beta * target));
        }
    }
};

}  // namespace

cublasStatus_t cublasSgemm_v2(cublasHandle_t handle, cublasOperation_t left_form, cublasOperation_t right_form,
                              int rows, int columns, int depth, const float* alpha, const float* left, int left_pitch,
                              const float* right, int right_pitch, const float* beta, float* result, int result_pitch) {
    if (const auto status = simt::planted_status<cublasStatus_t>(__func__)) {
        return status;
    }
    return BlasProduct{rows,
                       columns,
                       depth,
                       *alpha,
                       {left, CUDA_R_32F, left_form, left_pitch},
                       {right, CUDA_R_32F, right_form, right_pitch},
                       *beta,
                       result,
                       result_pitch}
        .submit(*handle, handle->math == CUBLAS_DEFAULT_MATH ? "gemm" : "gemm tf32");
}

cublasStatus_t cublasSgemmEx(cublasHandle_t handle, cublasOperation_t left_form, cublasOperation_t right_form, int rows,
                             int columns, int depth, const float* alpha, const void* left, cudaDataType left_type,
                             int left_pitch, const void* right, cudaDataType right_type, int right_pitch,
                             const float* beta, void* result, cudaDataType result_type, int result_pitch) {
    if (const auto status = simt::planted_status<cublasStatus_t>(__func__); status != 0 || result_type != CUDA_R_32F) {
        return status != 0 ? status : CUBLAS_STATUS_NOT_SUPPORTED;
    }
    return BlasProduct{rows,
                       columns,
                       depth,
                       *alpha,
                       {left, left_type, left_form, left_pitch},
                       {right, right_type, right_form, right_pitch},
                       *beta,
                       static_cast<float*>(result),
                       result_pitch}
        .submit(*handle, "gemm 16-bit");
}
