// The cuDNN engine, on the tables that test the other devices.
#include "cuda/graph_checks.cuh"
#include "cuda/half_checks.cuh"

namespace cudnn_test {

using namespace support;
using VendorGpu = rl::Cuda<rl::Cudnn>;

GPU_TEST_CASE("cudnn", "the cuDNN engine") {
    check_engine<VendorGpu>();
}

GPU_TEST_CASE("cudnn", "the cuDNN engine keeps to a limit, and takes half-precision weights") {
    memory_cases::check_split_inference(VendorGpu(), 1e-5);
    memory_cases::check_half_weights(VendorGpu(), 1e-5);
}

TENSOR_CORE_TEST_CASE("cudnn-tf32", "the cuDNN engine stays within TF32's rounding") {
    check_tf32(VendorGpu({0, rl::Precision::tf32}), VendorGpu());
}

GPU_TEST_CASE("cudnn", "the cuDNN engine fuses pools, and runs in its own graphs and in its caller's") {
    check_fused_pools(VendorGpu(), 12);
    check_warm_calls(VendorGpu());
    check_captures<VendorGpu>();
}

TENSOR_CORE_TEST_CASE("cudnn-half", "the cuDNN engine in 16 bits follows the float kernels, and names an overflow") {
    for (const rl::Precision precision : sixteen_bit_precisions) {
        check_half_operations(VendorGpu({0, precision}));
        check_half_networks(VendorGpu({0, precision}));
    }
    check_overflow<VendorGpu>();
    check_half_training<VendorGpu>();
}

}  // namespace cudnn_test
