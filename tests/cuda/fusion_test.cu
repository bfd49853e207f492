// Which pools fuse into the convolution before them, and what they then give.
#include "cuda/fusion_checks.cuh"

namespace fusion_test {

using namespace support;

GPU_TEST_CASE("cuda", "a fused pool gives the result of its own kernel, on every tile and with split sums") {
    check_fused_pools(OwnGpu(), 30);
    check_fused_pools(narrow_gpu(1, rl::Precision::full), 30);
}

template <class... Layers>
std::size_t steps_of() {
    using Net = rl::Sequential<rl::Conv2d<4>, Layers...>;
    return rl::Blueprint<OwnGpu>::of<Net>({rl::Input::image(1, 8)}).plan({2, 1, 8, 8}).steps().size() - 1;
}

GPU_TEST_CASE("cuda",
              "a pool is not fused where it cannot change places with the bias, the activation or a batch-norm") {
    using Maximum = rl::MaxPool<rl::Kernel<2>>;
    using Average = rl::AveragePool<rl::Kernel<2>>;
    CHECK(steps_of<rl::BatchNorm<>, Maximum, rl::Relu>() == 1);
    CHECK(steps_of<Average, rl::Gelu>() == 1);
    CHECK(steps_of<rl::Gelu, Maximum>() == 2);
    CHECK(steps_of<rl::Relu, Average>() == 2);
    CHECK(steps_of<rl::AveragePool<rl::Kernel<2>, rl::Pad<1>>>() == 2);
    CHECK(steps_of<Maximum, rl::BatchNorm<>>() == 2);
    CHECK(steps_of<Maximum, Maximum>() == 2);
}

}  // namespace fusion_test
