// Streams, transfers, and what the device refuses.
#include <numeric>

#include "cuda/fixture.cuh"
#include "cuda/training_run.hpp"

namespace cuda_device_test {

using namespace support;

GPU_TEST_CASE("cuda", "an upload larger than both pinned buffers arrives whole, and its source is free at once") {
    const OwnGpu device;
    std::vector<std::int32_t> values(2'500'003);
    std::iota(values.begin(), values.end(), 0);
    const std::vector<std::int32_t> expected = values;
    const DeviceArray odd(device, std::vector<char>{1, 2, 3});
    const DeviceArray large(device, values);
    std::fill(values.begin(), values.end(), -1);
    const DeviceArray later(device, values);
    CHECK((large.values() == expected && later.values() == values && odd.values() == std::vector<char>{1, 2, 3}));
}

GPU_TEST_CASE("cuda", "work goes on the caller's stream") {
    const rl::detail::gpu::OwnedStream stream = rl::detail::gpu::make_stream();
    const OwnGpu device({0, rl::Precision::full, stream.get()});
    CHECK(device.stream() == stream.get());
    CHECK(device.space().stream == stream.get());
    CHECK(train_tiny_reader<OwnGpu, rl::Arena>(device).losses == train_tiny_reader<OwnGpu, rl::Arena>(OwnGpu()).losses);
}

GPU_TEST_CASE("cuda", "a model, a runner and a decoder on three streams wait for one another") {
    const Bars lines(1);
    const rl::Model<TinyReader, OwnGpu> model(tiny_options);
    const auto best_score = [&](const OwnGpu& running, const OwnGpu& decoding) {
        rl::Runner<OwnGpu> runner(model, {}, running);
        return rl::Decoder<OwnGpu>({4}, decoding)(runner(lines.view, lines.widths))[7][0].log_prob;
    };
    const double apart = best_score(OwnGpu(), OwnGpu());
    const OwnGpu shared;
    CHECK(apart == best_score(shared, shared));
}

GPU_TEST_CASE("cuda", "a batch that is on the GPU, with any strides, gives what it gives from the host") {
    const OwnGpu device;
    Bars lines(2);
    lines.view = {lines.pixels.data(), {8, 1, 8, 40}, {1, 0, 320, 8}};
    const rl::Model<TinyReader, OwnGpu> model(tiny_options, device);
    rl::Runner<OwnGpu> runner(model, {}, device);
    const DeviceArray pixels(device, lines.pixels);
    const auto scores = runner(pixels.view(lines.view.extents(), lines.view.strides()), lines.widths).values;
    CHECK(download(device, scores.data(), scores.extents().elements()) ==
          scores_of(model, device, lines.view, lines.widths));
}

GPU_TEST_CASE("cuda", "an input of integers is converted on the GPU for an operation that reads floats") {
    rl::detail::ProgramBuilder builder(rl::detail::rule_table<rl::detail::set_of<rl::ops::Activation>>,
                                       {{rl::Input::vector(3), "counts", rl::DataType::int32}});
    builder.add(rl::ops::Activation{rl::ops::Function::relu}, "relu", {0});
    rl::Runner runner(
        rl::detail::Access::make_model<rl::Model<rl::AnyNet, OwnGpu>>(std::move(builder).finish(), {}, {}, OwnGpu()));
    const std::array<std::int32_t, 3> counts{-4, 0, 70000};
    const auto output = runner({rl::View(counts.data(), {1, 3})}).values;
    CHECK(download(runner.device(), output.data(), 3) == std::vector<float>{0, 0, 70000});
}

GPU_TEST_CASE("cuda", "host memory that is passed off as the GPU's is refused, and the GPU still works") {
    const OwnGpu device;
    const std::vector<float> scores{0, 1, 0, 2, 0, 0};
    rl::Decoder<OwnGpu> decoder({}, device);
    CHECK_REFUSED("the scores must be in the memory of cuda:0, but the pointer is to host memory",
                  decoder(rl::CudaView<const float>(scores.data(), {2, 3})));
    CHECK(decoder(DeviceArray(device, scores).view({2, 3}))[0][0].labels.size() == 1);
}

GPU_TEST_CASE("cuda", "running out of memory says what was asked for and what is free, and the GPU still works") {
    const OwnGpu device;
    const std::string text = error_of<rl::OutOfMemory>([&] { return device.memory().allocate(std::size_t{1} << 42U); });
    CHECK_MESSAGE(text.starts_with("cuda:0 refused 4"), text);
    CHECK(text.find("is free") != std::string::npos);
    CHECK(cudaGetLastError() == cudaSuccess);
    CHECK(DeviceArray(device, std::vector{1, 2}).values() == std::vector{1, 2});
}

GPU_TEST_CASE("cuda", "a GPU that does not exist is refused") {
    CHECK_FAILS(rl::CudaError, "cannot open cuda:99: there is no GPU 99", OwnGpu({99}));
    CHECK_FAILS(rl::CudaError, "there is no GPU -1", OwnGpu({-1}));
}

GPU_TEST_CASE("cuda", "a step on a batch that holds NaN changes no weight") {
    rl::Trainer<TinyReader, OwnGpu> trainer(tiny_options);
    const rl::Weights before = trainer.weights();
    Bars lines(3);
    lines.pixels[0] = not_a_number;
    CHECK_FAILS(rl::Error, "no update was made", lines.train(trainer));
    CHECK(trainer.weights() == before);
}

}  // namespace cuda_device_test
