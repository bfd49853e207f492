// Real shapes, which are too slow for the SIMT layer. The simulator's counts are taken from these cases, by name.
#include "cuda/engine_checks.cuh"
#include "support/ctc_harness.hpp"

namespace full_size_test {

using namespace support;

/// 8 items of 40 frames and 6,625 classes, in which each frame has a clear favourite.
template <class Convert>
void check_large_alphabet(int beam, const Convert& convert) {
    const rl::Extents extents{8, 40, 6625};
    rl::Random random(5);
    std::vector<float> floats = normal_values(extents.elements(), random);
    std::vector<rl::Labels> paths(8);
    for (Index frame = 0; frame < Index{8} * 40; ++frame) {
        rl::Labels& path = paths[to_size(frame / 40)];
        path.push_back(static_cast<rl::Label>(random.chance(0.5F) ? 0 : random.integer(1, 6624)));
        floats[to_size(frame * 6625 + path.back())] = 12;
    }
    std::vector<decltype(convert(0.0F))> scores(floats.size());
    std::transform(floats.begin(), floats.end(), scores.begin(), convert);
    const OwnGpu device;
    rl::Decoder<OwnGpu> decoder({beam}, device);
    const rl::Decoded decoded = decoder(DeviceArray(device, scores).view(extents));
    for (std::size_t item = 0; item < paths.size(); ++item) {
        CHECK(labels_of(decoded[item][0]) == reference::collapse(paths[item], 0));
    }
}

GPU_TEST_CASE("cuda-full-size", "beam 10 over 6625 floats") {
    check_large_alphabet(10, [](float score) { return score; });
}

GPU_TEST_CASE("cuda-full-size", "beam 10 over 6625 halves") {
    check_large_alphabet(10, [](float score) { return rl::to_half(score); });
}

GPU_TEST_CASE("cuda-full-size", "greedy over 6625 floats") {
    check_large_alphabet(0, [](float score) { return score; });
}

GPU_TEST_CASE("cuda-full-size", "crnn in full precision") {
    check_same_run(train_crnn(OwnGpu(), 2), train_crnn_on_cpu(2), 1e-3);
}

GPU_TEST_CASE("cuda-full-size", "crnn filling the GPU") {
    check_same_run(train_crnn(narrow_gpu(8, rl::Precision::full), 2), train_crnn_on_cpu(2), 1e-3);
}

TENSOR_CORE_TEST_CASE("cuda-full-size", "crnn in TF32") {
    check_same_run(train_crnn(narrow_gpu(8, rl::Precision::tf32), 2), train_crnn_on_cpu(2), 1e-2);
}

TENSOR_CORE_TEST_CASE("cuda-full-size", "crnn trains in bf16") {
    check_same_run(train_crnn(narrow_gpu(8, rl::Precision::bf16), 2), train_crnn_on_cpu(2), 1e-2);
}

void check_crnn_batch(rl::Precision precision, double tolerance) {
    CHECK(relative_difference(read_with_crnn(OwnGpu({0, precision}), 32), read_with_crnn_on_cpu(32)) < tolerance);
}

GPU_TEST_CASE("cuda-full-size", "crnn reads 32 lines in float") {
    check_crnn_batch(rl::Precision::full, 1e-4);
}

TENSOR_CORE_TEST_CASE("cuda-full-size", "crnn reads 32 lines in fp16") {
    check_crnn_batch(rl::Precision::fp16, 3e-3);
}

/// Only a real driver keeps anything of a graph on the GPU.
GPU_TEST_CASE("cuda-graph-memory", "a full set of graphs takes no more of the GPU than the plan allows") {
    const OwnGpu device;
    rl::Runner runner(rl::Model<rl::models::Crnn, OwnGpu>({rl::Input::image(1, 32), 37}, device));
    const std::vector<float> pixels(std::size_t{32} * 1024);
    const auto free_after = [&](Index least_width) {
        for (Index width = 1024; width >= least_width; --width) {
            runner(rl::View(pixels.data(), {1, 1, 32, width}));
        }
        device.synchronize();
        return static_cast<double>(device.memory().state().value().free);
    };
    const double before = free_after(1024);
    CHECK(before - free_after(16) <= static_cast<double>(runner.plan({1, 1, 32, 1024}).graphs().bytes));
}

}  // namespace full_size_test
