// Limits, bands, half-precision weights and detection with the library's own kernels.
#include "cuda/fixture.cuh"
#include "support/detection_cases.hpp"
#include "support/memory_cases.hpp"
#include "support/vector_loss_cases.hpp"

namespace cuda_memory_test {

using namespace support;

GPU_TEST_CASE("cuda", "a limit on a GPU splits inference with identical results, and training with the same gradient") {
    memory_cases::check_split_inference(narrow_gpu(8, rl::Precision::full), 0);
    memory_cases::check_split_training(OwnGpu());
}

GPU_TEST_CASE("cuda",
              "a GPU runs row bands only under a limit that needs them, and they give the bits of whole layers") {
    const OwnGpu device;
    const ops::Window even{3, 1, 1, 1};
    const ops::Window strided{3, 2, 1, 1};
    const rl::Shape shape{1, 1, 14, 1024};
    rl::Random random(1);
    const std::vector<float> pixels = normal_values(shape.elements(), random);
    const rl::View batch(pixels.data(), {1, 1, shape.h, shape.w});
    const std::array<std::int32_t, 1> widths{1000};
    for (const rl::detail::Descriptor& follower : {rl::detail::Descriptor(ops::Convolution{16, strided, strided, 16}),
                                                   {ops::Pooling{false, strided, strided}}}) {
        const auto model =
            memory_cases::model_of(rl::Input::image(1, 14), {ops::Convolution{16, even, even}, follower}, device);
        const std::size_t whole = rl::Runner(model).plan(shape).peak_bytes();
        rl::Runner roomy(model, rl::Limited<>(whole));
        rl::Runner tight(model, rl::Limited<>(whole * 2 / 3));
        CHECK(memory_cases::bytes_of_buffer(roomy.plan(shape), "0 band") == 0);
        CHECK(memory_cases::bytes_of_buffer(tight.plan(shape), "0 band") > 0);
        CHECK_THROWS_AS(roomy.reserve({1, 1, 14, 100000}), rl::OutOfMemory);
        CHECK(memory_cases::bytes_of_buffer(roomy.plan(shape), "0 band") == 0);
        CHECK((memory_cases::output_of(tight, batch, widths) == memory_cases::output_of(roomy, batch, widths)));
        CHECK(model.weights_bytes() + tight.allocator().held_bytes() == tight.plan(shape).peak_bytes());
    }
}

GPU_TEST_CASE("cuda", "half-precision weights on a GPU give the result of rounded float ones") {
    memory_cases::check_half_weights(OwnGpu(), 1e-5);
}

GPU_TEST_CASE("cuda", "the losses of vectors on a GPU match their definitions") {
    check_vector_losses(OwnGpu());
}

GPU_TEST_CASE("cuda", "detections on a GPU are chosen as their definition says") {
    detection_cases::check_selection(OwnGpu());
}

GPU_TEST_CASE("cuda",
              "a batch that the GPU has no room for is refused with one that fits, and the runner still works") {
    const OwnGpu device;
    rl::Runner<OwnGpu> runner(rl::Model<rl::models::Mlp, OwnGpu>({rl::Input::vector(4)}, device), {}, device);
    const std::string text = error_of<rl::OutOfMemory>([&] { runner.reserve({2'000'000'000, 4, 1, 1}); });
    CHECK_MESSAGE(text.starts_with("cannot run a batch of 2000000000x4x1x1 on cuda:0: it needs "), text);
    CHECK_MESSAGE(text.find("fits; or set a memory limit") != std::string::npos, text);
    const std::vector<float> row{1, 2, 3, 4};
    CHECK(std::isfinite(memory_cases::output_of(runner, {row.data(), {1, 4}})[1]));
}

}  // namespace cuda_memory_test
