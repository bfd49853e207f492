// Imported graphs through the library. The tool's tests compare their results with ONNX's and ONNX Runtime's.
#include "runeline/io/onnx_file.hpp"
#include "runeline/io/safetensors.hpp"
#include "runeline/memory/direct.hpp"
#include "runeline/memory/limited.hpp"
#include "runeline/nn/runner.hpp"
#include "support/files.hpp"
#include "support/heap_counter.hpp"
#include "support/onnx_writer.hpp"

namespace onnx_test {

using namespace support;

rl::ImportedGraph import(const std::string& bytes, const rl::OnnxOptions& options = {}) {
    return rl::OnnxFile(bytes_of(bytes)).graph(options);
}

struct Attention {
    std::string bytes = attention_graph();
    rl::Model<rl::AnyNet> model = import(bytes).model();
    rl::Random random{1};
    std::vector<float> pixels = normal_values(Index{6} * 3 * 9 * 21, random);

    template <class Runner>
    std::vector<float> run(Runner& runner, const rl::Extents& extents, std::size_t first = 0) {
        const auto output = runner(rl::View(pixels.data() + first, extents)).values;
        return {output.data(), output.data() + output.extents().elements()};
    }
};

TEST_CASE_FIXTURE(Attention, "one imported model takes any batch, height and width, and allocates nothing once warm") {
    rl::Runner runner(model);
    for (const rl::Extents& extents : {rl::Extents{2, 3, 9, 21}, rl::Extents{1, 3, 1, 1}, rl::Extents{3, 3, 4, 7}}) {
        rl::Runner fixed(import(bytes, {std::vector<Index>(extents.begin(), extents.end())}).model());
        CHECK(largest_difference(run(runner, extents), run(fixed, extents)) < 1e-5);
        CHECK(runner.output(0).extents() == rl::Extents{extents[0], 2 * extents[3], 5});
    }
    const std::size_t allocations = heap_allocations();
    runner(rl::View(pixels.data(), {2, 3, 5, 11}));
    CHECK(heap_allocations() == allocations);
}

TEST_CASE_FIXTURE(Attention, "a graph's sample does not depend on its batch, the threads, the allocator or a limit") {
    rl::Runner runner(model, rl::Direct(), rl::Cpu({.threads = 3}));
    const std::vector<float> whole = run(runner, {6, 3, 9, 21});
    rl::Runner limited(model, rl::Limited<>(runner.plan({3, 3, 9, 21}).peak_bytes()), rl::Cpu({.threads = 1}));
    CHECK(limited.plan({6, 3, 9, 21}).parts() > 1);
    CHECK(run(limited, {6, 3, 9, 21}) == whole);
    const std::vector<float> last = run(runner, {1, 3, 9, 21}, to_size(Index{5} * 3 * 9 * 21));
    CHECK(std::equal(last.rbegin(), last.rend(), whole.rbegin()));
}

TEST_CASE_FIXTURE(Attention, "a graph that mixes its samples is never split") {
    OnnxWriter writer({0, 100});
    const std::string mixing = writer.finish({writer.node("Softmax", {"input"}, {{"axis", {0}}})});
    rl::Runner runner(import(mixing).model(), rl::Limited<>(10000));
    CHECK(error_of<rl::OutOfMemory>([&] { run(runner, {30, 100}); }).find("it cannot be split") != std::string::npos);
}

TEST_CASE_FIXTURE(Attention, "a graph gives each sample of a ragged batch what it would get alone") {
    const std::array<std::int32_t, 3> widths{4, 0, 7};
    const rl::View<const float> batch(pixels.data(), {3, 3, 2, 9});
    rl::Runner runner(model);
    const rl::Ragged<const float> output = runner(batch, widths);
    REQUIRE(std::vector(output.lengths.begin(), output.lengths.end()) == std::vector{8, 0, 14});
    std::vector<float> expected(to_size(Index{3} * 18 * 5));
    for (const Index sample : {0, 2}) {
        rl::Runner alone(model);
        const auto own =
            alone(rl::View(&batch(sample, 0, 0, 0), {1, 3, 2, widths[to_size(sample)]}, batch.strides())).values;
        std::copy_n(own.data(), own.extents().elements(), expected.begin() + sample * 18 * 5);
    }
    CHECK(std::vector(output.values.data(), output.values.data() + output.values.extents().elements()) == expected);
    OnnxWriter writer({0, 0, 2});
    const std::string mixing = writer.finish({writer.node("Softmax", {"input"}, {{"axis", {0}}})});
    CHECK_REFUSED("sample 0 is narrower than its batch",
                  rl::Runner(import(mixing).model())(rl::View(pixels.data(), {3, 9, 2}), widths));
}

TEST_CASE_FIXTURE(Attention, "a wrong use of a graph is refused with its cause") {
    rl::Runner runner(model);
    CHECK_REFUSED("there is no result yet", runner.output(0));
    CHECK_REFUSED("no output 1", runner.output(1));
    CHECK_REFUSED("[N, 3, H, W]", run(runner, {1, 4, 2, 2}));
    CHECK_FILE_REFUSED("is [?, 3, ?, ?], got [1, 1, 8, 8]", import(bytes, {std::vector<Index>{1, 1, 8, 8}}));
    OnnxWriter writer({0, 0});
    const std::string sum = writer.finish({writer.node("Add", {"input", writer.noise({4})})});
    rl::Runner adder(import(sum).model());
    CHECK_REFUSED("at node \"t1\" (Add), an extent of an operand is", run(adder, {2, 5}));
}

TEST_CASE("a small file cannot ask for a large rank, or for much memory") {
    OnnxWriter writer({1, 2});
    const std::string deep = writer.node("Reshape", {"input", writer.integers({1, 1, 1, 1, 1, 1, 2})});
    CHECK_FILE_REFUSED("at most 6 axes, got 7", import(writer.finish({deep})));
    const std::string zeros = writer.node("ConstantOfShape", {writer.integers({1000000, 1000000})});
    CHECK_FILE_REFUSED("more than the limit", import(writer.finish({writer.node("Exp", {zeros})})));
    const std::string claim = writer.reals({Index{1} << 40U, Index{1} << 40U}, {1});
    CHECK_FILE_REFUSED("does not fit its 4 bytes", import(writer.finish({writer.node("Add", {"input", claim})})));
}

TEST_CASE_FIXTURE(Attention, "a damaged ONNX file is run or refused, and never crashes") {
    const auto use = [&](const std::string& mutant) {
        try {
            rl::Runner runner(import(mutant).model(), rl::Limited<>(1U << 22U), rl::Cpu({.threads = 1}));
            rl::with_file_name("mutant", [&] { return run(runner, {1, 3, 2, 3}); });
        } catch (const rl::OutOfMemory& error) {
            throw rl::FileError(error.what());
        }
    };
    CHECK(count_refused_mutants(bytes, bytes.size(), 1000, use) > 300);
}

TEST_CASE("a state dict loses its wrappers' prefixes and its counters") {
    const ScratchFolder folder;
    const rl::Weight one{{1}, {1}};
    const auto loaded = [&](const rl::Weights& saved) {
        rl::save_weights(folder / "state.safetensors", saved);
        return rl::load_state_dict(folder / "state.safetensors");
    };
    const rl::Weights plain{{"a.weight", one}, {"module.bias", one}};
    CHECK(loaded(plain) == plain);
    CHECK(loaded({{"module._orig_mod.a.weight", one},
                  {"module._orig_mod.module.bias", one},
                  {"module.b.num_batches_tracked", one}}) == plain);
}

}  // namespace onnx_test
