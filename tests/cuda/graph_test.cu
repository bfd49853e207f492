// The graphs of warm calls, and a caller's own capture.
#include "cuda/graph_checks.cuh"

namespace graph_test {

using namespace support;

GPU_TEST_CASE("cuda", "a warm call, as a graph, gives the bits of a cold one") {
    check_warm_calls(OwnGpu());
}

GPU_TEST_CASE("cuda", "a captured call reads its batch anew at each replay, from the GPU, pinned or pageable memory") {
    check_captures<OwnGpu>();
}

GPU_TEST_CASE("cuda", "what a caller's graph could not repeat is refused, and leaves the capture whole") {
    Capturing<OwnGpu> user;
    const Bars lines(1, 2);
    const rl::Model<TinyReader, OwnGpu> model(tiny_options, user.device);
    rl::Runner runner(model);
    rl::Runner direct(model, rl::Direct());
    rl::Decoder decoder({}, user.device);
    CHECK_REFUSED("call reserve() for its shape", user.capture([&] { runner(lines.view); }));
    CHECK_REFUSED("only a runner with an Arena", user.capture([&] { direct(lines.view); }));
    decoder(runner(lines.view));
    CHECK_REFUSED("decode after the replay", user.capture([&] { decoder(runner(lines.view)); }));
    CHECK_REFUSED("a list of inputs cannot be captured", user.capture([&] { runner({rl::Feed(lines.view)}); }));
    CHECK_REFUSED("a CUDA graph that was captured from this runner uses the present one", runner(Bars(1, 3).view));
    CHECK(runner(lines.view).lengths[1] == 20);
}

TENSOR_CORE_TEST_CASE("cuda-half", "an overflow in a caller's graph leaves only NaN, which the decoder refuses") {
    Capturing<OwnGpu> user(rl::Precision::fp16);
    Bars lines(1, 2);
    rl::Runner runner(rl::Model<TinyReader, OwnGpu>(tiny_options, user.device));
    const std::vector<float> usual = memory_cases::output_of(runner, lines.view);
    rl::CudaView<const float> output;
    user.capture([&] { output = runner(lines.view).values; });
    CHECK((user.replay(output) == usual));
    lines.pixels[7] = 1e6F;
    const std::vector<float> spoilt = user.replay(output);
    CHECK(std::all_of(spoilt.begin(), spoilt.end(), [](float score) { return std::isnan(score); }));
    CHECK_REFUSED("NaN", rl::Decoder({}, user.device)(output));
}

GPU_TEST_CASE("cuda", "a plan counts the graphs of a runner that keeps them, and a limit must have room for them") {
    const rl::Model<TinyReader, OwnGpu> model(tiny_options);
    const rl::Shape shape{2, 1, 8, 40};
    const rl::Plan plan = rl::Runner(model).plan(shape);
    const std::size_t with_graphs = plan.peak_bytes() + plan.graphs().bytes;
    CHECK((plan.graphs().graphs == 64 && plan.graphs().launches == 4096));
    CHECK(rl::Runner(model, rl::Limited<>(with_graphs)).plan(shape).graphs().graphs == 64);
    CHECK(rl::Runner(model, rl::Limited<>(with_graphs - 1)).plan(shape).graphs().graphs == 0);
    CHECK(rl::Runner(model, rl::Pool()).plan(shape).graphs().graphs == 0);
    CHECK(rl::Runner(model, rl::Arena(), OwnGpu({.graphs = false})).plan(shape).graphs().graphs == 0);
    rl::Runner runner(model);
    const std::vector<float> pixels(std::size_t{8} * 33);
    CHECK(runner(rl::View(pixels.data(), {1, 1, 8, 33})).values.extents() == rl::Extents{1, 16, 5});
    CHECK(runner.allocator().held_bytes() == runner.plan({1, 1, 8, 33}).arena_bytes());
}

GPU_TEST_CASE("cuda", "scores in pinned host memory are decoded where they lie") {
    const rl::detail::gpu::PinnedMemory pinned = rl::detail::gpu::allocate_pinned(6 * sizeof(float));
    auto* const scores = reinterpret_cast<float*>(pinned.get());
    std::copy_n(std::array<float, 6>{0, 3, 0, 0, 0, 3}.begin(), 6, scores);
    rl::Decoder<OwnGpu> decoder({4});
    const rl::CudaView<const float> view(scores, {2, 3});
    CHECK(decoder(view)[0][0].labels.size() == 2);
    scores[4] = not_a_number;
    CHECK_REFUSED("NaN", decoder(view));
}

}  // namespace graph_test
