// The library's own kernels, on the tables that test the CPU.
#include "cuda/engine_checks.cuh"
#include "support/decoder_cases.hpp"
#include "support/loss_cases.hpp"
#include "support/scorer_cases.hpp"

namespace kernels_test {

using namespace support;

GPU_TEST_CASE("cuda", "the library's own kernels") {
    check_engine<OwnGpu>();
}

GPU_TEST_CASE("cuda", "products that fill the GPU match the reference") {
    const OwnGpu device = narrow_gpu(1, rl::Precision::full);
    for_each_case(product_cases(), [&](CaseData& data, rl::Random& random) { check_case(device, data, random); });
}

TENSOR_CORE_TEST_CASE("cuda-tf32", "TF32 rounds products to about three digits") {
    CHECK(check_tf32(OwnGpu({0, rl::Precision::tf32}), OwnGpu()) > 1e-4);
    CHECK(check_tf32(narrow_gpu(1, rl::Precision::tf32), OwnGpu()) > 1e-4);
}

GPU_TEST_CASE("cuda", "decoding on a GPU equals the textbook's") {
    check_decoding(OwnGpu(), 1000);
}

GPU_TEST_CASE("cuda", "the decoder's rules hold on a GPU") {
    decoder_cases::check_rules(OwnGpu());
}

GPU_TEST_CASE("cuda", "each token-level scorer on a GPU equals the unpruned search") {
    scorer_cases::check_token_scorers(OwnGpu(), 30);
}

GPU_TEST_CASE("cuda", "a language model of whole words is refused on a GPU") {
    const scorer_cases::RandomModel model(0, {"ab", "ba", "abc"}, 2);
    rl::Decoder<OwnGpu, rl::TextScorer> decoder({4}, {}, rl::TextScorer(rl::Alphabet::of_characters("abc")));
    decoder.scorer().set_language_model(model.parsed());
    CHECK_REFUSED("runs only on the CPU", decoder(DeviceArray(OwnGpu(), std::vector<float>(4)).view({1, 4})));
}

GPU_TEST_CASE("cuda", "a beam wider than a GPU takes is refused") {
    CHECK_REFUSED("at most 256 on a GPU, got 257", rl::Decoder<OwnGpu>({257}));
}

GPU_TEST_CASE("cuda", "the CTC loss and its gradient on a GPU match the reference") {
    check_ctc_loss(OwnGpu());
}

GPU_TEST_CASE("cuda", "the CTC loss's rules hold on a GPU") {
    loss_cases::check_rules(OwnGpu());
}

}  // namespace kernels_test
