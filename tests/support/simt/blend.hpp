// How cuDNN's stand-in reads its tensors and writes its results.
#pragma once

#include <vector>

#include "cudnn.h"
#include "runeline/core/data_type.hpp"

namespace simt {

/// target = alpha * sums + beta * target, which is not read if beta is 0.
inline cudnnStatus_t blend(const std::vector<double>& sums, const float* alpha, const float* beta, float* target) {
    for (const double sum : sums) {
        *target = static_cast<float>(*alpha * sum + (*beta == 0 ? 0 : *beta * *target));
        ++target;
    }
    return CUDNN_STATUS_SUCCESS;
}

inline runeline::DataType type_of(const DnnExtents& tensor) {
    using runeline::DataType;
    return tensor.type == CUDNN_DATA_FLOAT ? DataType::float32
                                           : (tensor.type == CUDNN_DATA_HALF ? DataType::float16 : DataType::bfloat16);
}

inline std::vector<float> floats_of(const DnnExtents& tensor, const void* data) {
    std::vector<float> values(tensor.elements());
    for (std::size_t index = 0; index < values.size(); ++index) {
        values[index] = runeline::detail::load_as<float>(data, type_of(tensor), static_cast<runeline::Index>(index));
    }
    return values;
}

inline void store_floats(const std::vector<float>& values, const DnnExtents& tensor, void* data) {
    for (std::size_t index = 0; index < values.size(); ++index) {
        runeline::detail::store_as(data, type_of(tensor), static_cast<runeline::Index>(index), values[index]);
    }
}

}  // namespace simt
