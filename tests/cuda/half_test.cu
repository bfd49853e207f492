// The library's own kernels in fp16 and bf16.
#include "cuda/half_checks.cuh"

namespace half_test {

using namespace support;

TENSOR_CORE_TEST_CASE("cuda-half", "16-bit convolutions and recurrent layers match the float ones, on both tiles") {
    for (const rl::Precision precision : sixteen_bit_precisions) {
        check_half_operations(OwnGpu({0, precision}));
        check_half_operations(narrow_gpu(1, precision));
    }
}

TENSOR_CORE_TEST_CASE("cuda-half",
                      "networks in 16 bits keep their values in half the memory, and follow the float ones") {
    for (const rl::Precision precision : sixteen_bit_precisions) {
        check_half_networks(OwnGpu({0, precision}));
        check_fused_pools(narrow_gpu(1, precision), 12);
    }
}

TENSOR_CORE_TEST_CASE("cuda-half", "an overflow in fp16 names its layer, and the runner still works") {
    check_overflow<OwnGpu>();
}

TENSOR_CORE_TEST_CASE("cuda-half", "training in bf16 follows the float steps, and fp16 is refused") {
    check_half_training<OwnGpu>();
}

}  // namespace half_test
