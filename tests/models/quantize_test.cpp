// Quantising networks in the library, and the files that 8-bit models are stored in.
#include <doctest/doctest.h>

#include <runeline/io/model_file.hpp>
#include <runeline/models/networks.hpp>
#include <runeline/models/quantize.hpp>
#include <runeline/runeline.hpp>

#include "support/checks.hpp"
#include "support/files.hpp"
#include "support/heap_counter.hpp"

namespace quantize_test {

using namespace support;

template <int Channels, int Groups = 1>
using Padded = rl::Conv2d<Channels, rl::Kernel<3>, rl::Pad<1>, rl::Groups<Groups>>;

/// Has every 8-bit operation, an activation after a pool, and a grouped convolution, which stays in float.
using EveryKind = rl::Sequential<Padded<8>, rl::BatchNorm<>, rl::MaxPool<rl::Kernel<2>>, rl::Relu,
                                 rl::Residual<rl::Sequential<Padded<8, 8>, rl::HardSwish>>, rl::Relu6,
                                 rl::Parallel<Padded<4>, rl::Sequential<Padded<6>, rl::Tanh>>,
                                 rl::AveragePool<rl::Kernel<2, 1>>, Padded<4>, Padded<4, 2>, rl::Columns, rl::Dropout<>,
                                 rl::Bidirectional<rl::Gru<9>>, rl::Lstm<6>, rl::Linear<5>>;

constexpr rl::ModelOptions options{rl::Input::image(3, 8)};
rl::Extents batch_extents() {
    return {6, 3, 8, 20};
}

std::vector<float> pixels_of(std::uint64_t seed) {
    rl::Random random(seed);
    std::vector<float> pixels(rl::detail::to_size(batch_extents().elements()));
    std::generate(pixels.begin(), pixels.end(), [&] { return random.uniform(-1, 1); });
    return pixels;
}

rl::ImportedGraph float_network() {
    return {rl::Blueprint<>::of<EveryKind>(options), rl::initial_weights<EveryKind>(options)};
}

rl::CalibrationSet calibration() {
    rl::CalibrationSet samples;
    samples.add({pixels_of(1).data(), batch_extents()});
    return samples;
}

std::vector<float> output_of(const rl::Model<rl::AnyNet>& model, std::span<const std::int32_t> widths = {}) {
    rl::Runner runner(model);
    const auto output = runner(rl::View(pixels_of(2).data(), batch_extents()), widths).values;
    return {output.data(), output.data() + output.extents().elements()};
}

TEST_CASE("an 8-bit network stays close to the float one on new inputs, with codes between its layers") {
    const rl::Quantized result = quantize(float_network(), calibration());
    const std::vector<std::int32_t> widths{20, 3, 11, 20, 8, 16};
    const double difference =
        largest_difference(output_of(result.graph.model(), widths), output_of(float_network().model(), widths));
    CHECK((difference > 0 && difference < 0.004));
    CHECK((result.error > 0 && result.error < 1e-4 && result.layers.size() == 8));
    std::string steps;
    const rl::Plan plan = result.graph.blueprint().plan({1, 3, 8, 20});
    for (const rl::PlannedStep& step : plan.steps()) {
        steps += rl::message(step.type.substr(0, step.type.find(" in bands")),
                             step.element == rl::DataType::uint8 ? ", " : ". ");
    }
    CHECK(steps ==
          "copy. quantize, 8-bit convolution, 8-bit pooling, 8-bit depthwise, 8-bit add, 8-bit convolution, "
          "8-bit convolution, 8-bit concatenate, 8-bit pooling, 8-bit convolution. convolution. unfold. quantize, "
          "8-bit linear. 8-bit recurrent. quantize, 8-bit linear. 8-bit recurrent. quantize, 8-bit linear. ");
}

TEST_CASE("8-bit layers run in row bands, which change no bit") {
    using Net = rl::Sequential<rl::Conv2d<64>, rl::Relu, rl::DepthwiseConv2d<rl::Kernel<3>, rl::Stride<2>, rl::Pad<1>>,
                               rl::Conv2d<256>, rl::MaxPool<rl::Kernel<3>, rl::Stride<2>>, rl::Conv2d<2>>;
    const rl::ModelOptions sizes{rl::Input::image(1, 48)};
    const std::vector<float> pixels = pixels_of(1);
    const rl::View picture(pixels.data(), {1, 1, 48, 200}, {0, 0, 50, 1});
    rl::CalibrationSet samples;
    samples.add(picture);
    const rl::Quantized result = quantize({rl::Blueprint<>::of<Net>(sizes), rl::initial_weights<Net>(sizes)}, samples);
    const auto run = [&](int threads, std::size_t bytes) {
        rl::Runner runner(result.graph.model(rl::Cpu({.threads = threads})));
        const rl::Plan plan = runner.plan({1, 1, 48, 200});
        CHECK(plan.steps()[2].type == "8-bit convolution in bands");
        CHECK(std::any_of(plan.buffers().begin(), plan.buffers().end(), [&](const rl::PlannedBuffer& buffer) {
            return buffer.name == "0 band" && buffer.bytes == bytes;
        }));
        const auto output = runner(picture).values;
        return std::vector<float>(output.data(), output.data() + output.extents().elements());
    };
    // With four threads, one band holds the whole picture.
    CHECK(run(1, 192 << 10) == run(4, std::size_t{48} * 200 * 64));
}

TEST_CASE("the layer that costs most is left in float, and no other") {
    using Net = rl::Sequential<rl::Linear<2>, rl::Named<"fragile", rl::Linear<8>>, rl::Linear<4>>;
    const rl::ModelOptions sizes{rl::Input::vector(4)};
    rl::Weights weights = rl::initial_weights<Net>(sizes);
    // The second layer takes the difference of two large and nearly equal features.
    weights["0.weight"].values = {1, 0, 0, 0, 0, 1, 0, 0};
    weights["0.bias"].values = {1000, 1000};
    for (std::size_t index = 0; index < 16; ++index) {
        weights["fragile.weight"].values[index] = index % 2 == 0 ? 1 : -1;
    }
    rl::CalibrationSet samples;
    samples.add({pixels_of(1).data(), {100, 4}});
    const rl::ImportedGraph network(rl::Blueprint<>::of<Net>(sizes), weights);
    const rl::Quantized result = quantize(network, samples);
    REQUIRE(result.layers.size() == 3);
    CHECK((result.layers[0].is_integer && !result.layers[1].is_integer && result.layers[2].is_integer));
    CHECK((result.layers[1].cost > 0.1 && result.error < 1e-3));
    CHECK(quantize(network, samples, {.tolerance = INFINITY}).error > 0.1);
}

TEST_CASE("an 8-bit model is saved as bytes, gives the same bits when loaded, and allocates nothing once warm") {
    const ScratchFolder folder;
    const rl::Quantized result = quantize(float_network(), calibration(), {}, rl::Cpu({.threads = 1}));
    rl::save_model(folder / "small.safetensors", result.graph);
    CHECK(contents_of(folder / "small.safetensors").find("\"I8\"") != std::string::npos);
    const rl::ModelFile file(folder / "small.safetensors");
    CHECK(output_of(file.model()) == output_of(result.graph.model()));
    CHECK(file.weights() == quantize(float_network(), calibration(), {}, rl::Cpu({.threads = 3})).graph.weights());
    rl::Runner runner(file.model());
    const std::vector<float> pixels = pixels_of(2);
    runner(rl::View(pixels.data(), batch_extents()));
    const std::size_t allocations = heap_allocations();
    runner(rl::View(pixels.data(), {2, 3, 8, 9}));
    CHECK(heap_allocations() == allocations);
    CHECK_THROWS_WITH(quantize(file.graph(), calibration()), doctest::Contains("8-bit already"));
    CHECK_THROWS_WITH(rl::Trainer<rl::AnyNet>{file.blueprint()}, doctest::Contains("backward"));
}

TEST_CASE("a stored 8-bit model of format version 2 gives what its float network gave") {
    const rl::ModelFile file(std::filesystem::path(RUNELINE_SOURCE_DIR) / "tests/fixtures/format-2-int8.safetensors");
    CHECK(largest_difference(output_of(file.model()), output_of(float_network().model())) < 0.004);
}

TEST_CASE("calibration that is empty or does not fit is refused") {
    CHECK_THROWS_WITH(quantize(float_network(), {}), doctest::Contains("the calibration set is empty"));
    rl::CalibrationSet samples = calibration();
    std::vector<float> pixels = pixels_of(1);
    samples.add({pixels.data(), {1, 1, 8, 20}});
    CHECK_THROWS_WITH(quantize(float_network(), samples), doctest::Contains("calibration sample 6: "));
    CHECK_THROWS_WITH(quantize(float_network(), calibration(), {.blank = 5}), doctest::Contains("a blank of 5"));
    CHECK_THROWS_WITH(samples.add({pixels.data(), {8}}), doctest::Contains("2 to 4 axes"));
    pixels[500] = NAN;
    CHECK_THROWS_WITH(samples.add({pixels.data(), batch_extents()}), doctest::Contains("sample 1 of"));
}

}  // namespace quantize_test
