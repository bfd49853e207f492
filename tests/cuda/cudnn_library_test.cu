// What the engine assumes of cuDNN, checked against the real library. Describing an operation needs no GPU.
#include "cuda/engine_checks.cuh"

namespace cudnn_library_test {

using namespace support;
using rl::detail::gpu::Descriptors;
using rl::detail::gpu::VendorLibraries;

template <class Function>
Function* function_named(const char* name) {
    return rl::detail::gpu::FunctionFinder(rl::detail::library_file("cudnn", CUDNN_MAJOR), name).find<Function>(name);
}

#define CUDNN_FUNCTION(name) function_named<decltype(name)>(#name)

/// `ask` receives where to write N, C, H and W.
template <class Ask>
rl::Shape shape_from(const Ask& ask) {
    std::array<int, 4> extents{};
    REQUIRE(ask(&extents[0], &extents[1], &extents[2], &extents[3]) == CUDNN_STATUS_SUCCESS);
    return {extents[0], extents[1], extents[2], extents[3]};
}

void check_convolution(const Descriptors& with, const ops::Convolution& convolution, const rl::Shape& input,
                       const rl::Shape& output) {
    with.set_tensors(input, output);
    with.set(convolution, input.c, rl::Precision::full);
    CHECK(output == shape_from([&](auto... extents) {
              return CUDNN_FUNCTION(cudnnGetConvolution2dForwardOutputDim)(with.convolution(), with.input(),
                                                                           with.filters(), extents...);
          }));
    cudnnMathType_t math = CUDNN_DEFAULT_MATH;
    CUDNN_FUNCTION(cudnnGetConvolutionMathType)(with.convolution(), &math);
    CHECK(math == CUDNN_FMA_MATH);
}

void check_pooling(const Descriptors& with, const ops::Pooling& pooling, const rl::Shape& input,
                   const rl::Shape& output) {
    with.set_tensors(input, output);
    with.set(pooling);
    CHECK(output == shape_from([&](auto... extents) {
              return CUDNN_FUNCTION(cudnnGetPooling2dForwardOutputDim)(with.pooling(), with.input(), extents...);
          }));
}

TEST_SUITE("cudnn-library") {
    TEST_CASE("the library has every function that the engine calls") {
        CHECK(rl::detail::diagnose_cudnn(VendorLibraries().facts()).text == "");
    }

    TEST_CASE("cuDNN gives the same shape for every operation that it is handed") {
        const VendorLibraries libraries;
        const Descriptors with(libraries);
        std::array<int, 2> handed{};
        for_each_case(operation_cases(), [&](const CaseData& data, rl::Random& /*random*/) {
            const rl::Shape& input = data.given.input;
            const auto* convolution = std::get_if<ops::Convolution>(&data.given.descriptor);
            const auto* pooling = std::get_if<ops::Pooling>(&data.given.descriptor);
            if (convolution != nullptr &&
                rl::detail::gpu::CudnnConvolution::describes(*convolution, input, data.output_shape)) {
                check_convolution(with, *convolution, input, data.output_shape);
                ++handed[0];
            } else if (pooling != nullptr &&
                       rl::detail::gpu::cudnn_pools(*pooling, {nullptr, input}, data.output_shape)) {
                check_pooling(with, *pooling, input, data.output_shape);
                ++handed[1];
            }
        });
        CHECK((handed[0] >= 20 && handed[1] >= 10));
    }

    TEST_CASE("cuDNN takes a tensor's channels to be innermost") {
        const VendorLibraries libraries;
        const Descriptors with(libraries);
        with.set_tensors({2, 3, 5, 7}, {1, 1, 1, 1});
        cudnnDataType_t type{};
        int extent = 0;
        CHECK(rl::Shape{105, 1, 21, 3} == shape_from([&](auto... strides) {
                  return CUDNN_FUNCTION(cudnnGetTensor4dDescriptor)(with.input(), &type, &extent, &extent, &extent,
                                                                    &extent, strides...);
              }));
    }

    TEST_CASE("cuDNN takes 16-bit tensors and filters, with float sums on tensor cores") {
        const VendorLibraries libraries;
        const Descriptors with(libraries);
        for (const rl::DataType type : {rl::DataType::float16, rl::DataType::bfloat16}) {
            ops::Convolution convolution{16, {3}, {3}};
            convolution.operand_type = type;
            with.set_tensors({2, 8, 5, 7}, {2, 16, 3, 5}, type);
            with.set(convolution, 8, rl::Precision::bf16);
            std::size_t bytes = 0;
            cudnnMathType_t math = CUDNN_DEFAULT_MATH;
            CUDNN_FUNCTION(cudnnGetFilterSizeInBytes)(with.filters(), &bytes);
            CUDNN_FUNCTION(cudnnGetConvolutionMathType)(with.convolution(), &math);
            CHECK((bytes == std::size_t{16} * 8 * 9 * 2 && math == CUDNN_TENSOR_OP_MATH));
        }
    }

    TEST_CASE("what cuDNN refuses is reported in its own words") {
        const VendorLibraries libraries;
        CHECK_FAILS(rl::CudaError, "cuDNN failed while describing an operation: CUDNN_STATUS_BAD_PARAM",
                    Descriptors(libraries).set_tensors({0, 3, 5, 7}, {1, 1, 1, 1}));
    }
}

GPU_TEST_CASE("cudnn", "crnn trains through cuDNN as on the CPU") {
    check_same_run(train_crnn(rl::Cuda<rl::Cudnn>(), 32), train_crnn_on_cpu(32), 1e-3);
}

}  // namespace cudnn_library_test
