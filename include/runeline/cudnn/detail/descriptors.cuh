// cuDNN's descriptors, made once and set again for each call, and which operations they can describe.
#pragma once

#include "runeline/cuda/detail/ops/pixelwise.cuh"
#include "runeline/cudnn/detail/library.cuh"
#include "runeline/ops/convolution.hpp"
#include "runeline/ops/pooling.hpp"

namespace runeline::detail::gpu {

/// cuDNN has no empty tensors and counts elements in an int. Some of its kernels give samples an axis of the grid.
inline bool cudnn_takes(const Shape& shape) {
    return shape.elements() > 0 && shape.elements() <= max_count && shape.n <= 65535;
}

inline bool pads_evenly(const Window& rows, const Window& columns) {
    return rows.pad_before == rows.pad_after && columns.pad_before == columns.pad_after;
}

inline cudnnDataType_t cudnn_type_of(DataType type) {
    if (type == DataType::float32) {
        return CUDNN_DATA_FLOAT;
    }
    return type == DataType::float16 ? CUDNN_DATA_HALF : CUDNN_DATA_BFLOAT16;
}

class Descriptors {
public:
    explicit Descriptors(const VendorLibraries& libraries) : libraries_(libraries) {}

    [[nodiscard]] cudnnTensorDescriptor_t input() const { return input_.get(); }
    [[nodiscard]] cudnnTensorDescriptor_t output() const { return output_.get(); }
    [[nodiscard]] cudnnFilterDescriptor_t filters() const { return filters_.get(); }
    [[nodiscard]] cudnnConvolutionDescriptor_t convolution() const { return convolution_.get(); }
    [[nodiscard]] cudnnPoolingDescriptor_t pooling() const { return pooling_.get(); }

    void set_tensors(const Shape& input_shape, const Shape& output_shape, DataType type = DataType::float32) const {
        set_tensor(input(), input_shape, type);
        set_tensor(output(), output_shape, type);
    }

    /// cuDNN's default math would choose TF32 by itself, so full precision has to be asked for. Sums are floats.
    void set(const Convolution& given, Index input_channels, Precision precision) const {
        const Window& rows = given.rows;
        const Window& columns = given.columns;
        describe(libraries_.set_filter(filters(), cudnn_type_of(given.operand_type), CUDNN_TENSOR_NHWC,
                                       narrow(given.channels), narrow(input_channels / given.groups), narrow(rows.size),
                                       narrow(columns.size)));
        describe(libraries_.set_convolution(convolution(), narrow(rows.pad_before), narrow(columns.pad_before),
                                            narrow(rows.stride), narrow(columns.stride), narrow(rows.dilation),
                                            narrow(columns.dilation), CUDNN_CROSS_CORRELATION, CUDNN_DATA_FLOAT));
        describe(libraries_.set_groups(convolution(), narrow(given.groups)));
        const cudnnMathType_t for_floats = precision == Precision::tf32 ? CUDNN_DEFAULT_MATH : CUDNN_FMA_MATH;
        describe(libraries_.set_math(convolution(), given.rounds_operands() ? CUDNN_TENSOR_OP_MATH : for_floats));
    }

    void set(const Pooling& given) const {
        const cudnnPoolingMode_t average = given.counts_padding ? CUDNN_POOLING_AVERAGE_COUNT_INCLUDE_PADDING
                                                                : CUDNN_POOLING_AVERAGE_COUNT_EXCLUDE_PADDING;
        describe(libraries_.set_pooling(pooling(), given.average ? average : CUDNN_POOLING_MAX_DETERMINISTIC,
                                        CUDNN_PROPAGATE_NAN, narrow(given.rows.size), narrow(given.columns.size),
                                        narrow(given.rows.pad_before), narrow(given.columns.pad_before),
                                        narrow(given.rows.stride), narrow(given.columns.stride)));
    }

private:
    void describe(cudnnStatus_t status) const { libraries_.check(status, "describing an operation"); }

    void set_tensor(cudnnTensorDescriptor_t tensor, const Shape& shape, DataType type) const {
        describe(libraries_.set_tensor(tensor, CUDNN_TENSOR_NHWC, cudnn_type_of(type), narrow(shape.n), narrow(shape.c),
                                       narrow(shape.h), narrow(shape.w)));
    }

    const VendorLibraries& libraries_;
    VendorObject<cudnnTensorDescriptor_t> input_{libraries_, libraries_.create_tensor, libraries_.destroy_tensor};
    VendorObject<cudnnTensorDescriptor_t> output_{libraries_, libraries_.create_tensor, libraries_.destroy_tensor};
    VendorObject<cudnnFilterDescriptor_t> filters_{libraries_, libraries_.create_filter, libraries_.destroy_filter};
    VendorObject<cudnnConvolutionDescriptor_t> convolution_{libraries_, libraries_.create_convolution,
                                                            libraries_.destroy_convolution};
    VendorObject<cudnnPoolingDescriptor_t> pooling_{libraries_, libraries_.create_pooling, libraries_.destroy_pooling};
};

}  // namespace runeline::detail::gpu
