// Graphs with several inputs and outputs, with integers, in model files and in training.
#include "runeline/io/model_file.hpp"
#include "runeline/io/npy.hpp"
#include "runeline/io/onnx_file.hpp"
#include "runeline/runeline.hpp"
#include "support/files.hpp"
#include "support/heap_counter.hpp"
#include "support/onnx_writer.hpp"

namespace typed_graph_test {

using namespace support;
using Floats = std::vector<float>;

constexpr int onnx_int64 = 7;
constexpr int onnx_bool = 9;

Floats values_in(const rl::View<const float>& output) {
    return {output.data(), output.data() + output.extents().elements()};
}

/// Looks tokens up in a table, scales the rows, masks them, and says which tokens are one past 2^40.
std::string lookup_graph() {
    OnnxWriter writer({1});
    const std::string tokens = writer.input("tokens", {0}, onnx_int64);
    const std::string kept = writer.input("kept", {0, 1}, onnx_bool);
    const std::string large = writer.input("large", {2}, onnx_int64);
    const std::string rows = writer.node("Gather", {writer.reals({3, 2}, {1, 2, 3, 4, 5, 6}), tokens});
    const std::string masked =
        writer.node("Where", {kept, writer.node("Mul", {rows, "input"}), writer.reals({}, {-infinity})});
    const std::string remainder = writer.node("Sub", {large, writer.integers({Index{1} << 40U})});
    return writer.finish({masked, remainder, writer.node("Relu", {writer.node("Cast", {tokens}, {{"to", {1}}})})});
}

struct Lookup : ScratchFolder {
    rl::Ragged<const float> feed(rl::Runner<>& runner) const {
        return runner({rl::View(&scale, {1}), rl::View(tokens.data(), {3}), rl::View(kept.data(), {3, 1}),
                       rl::View(large.data(), {2})});
    }

    void check_outputs(const rl::Model<rl::AnyNet>& model) const {
        rl::Runner runner(model);
        feed(runner);
        CHECK(runner.output(0).extents() == rl::Extents{3, 2});
        CHECK(values_in(runner.output(0)) == Floats{50, 60, -infinity, -infinity, 30, 40});
        CHECK(values_in(runner.output(1)) == Floats{1, -3});
        CHECK(values_in(runner.output(2)) == Floats{0, 0, 1});
    }

    std::string bytes = lookup_graph();
    rl::ImportedGraph graph = rl::OnnxFile(bytes_of(bytes)).graph();
    float scale = 10;
    std::array<std::int32_t, 3> tokens{-1, 0, 1};
    std::array<bool, 3> kept{true, false, true};
    std::array<std::int64_t, 2> large{(Index{1} << 40U) + 1, (Index{1} << 40U) - 3};
};

TEST_CASE_FIXTURE(Lookup, "integers and booleans are fed at each call, stay exact, and take only their own bytes") {
    check_outputs(graph.model());
    CHECK(graph.inputs()[1].type == rl::DataType::int64);
    rl::Runner runner(graph.model());
    const std::array<rl::Shape, 3> others{{{1000}, {1000}, {2}}};
    const rl::Plan plan = runner.plan({}, others);
    const auto bytes_of_buffer = [&](const std::string& name) {
        return std::find_if(plan.buffers().begin(), plan.buffers().end(),
                            [&](const auto& each) { return each.name == name; })
            ->bytes;
    };
    CHECK((bytes_of_buffer("tokens") == 8000 && bytes_of_buffer("kept") == 1000));
    feed(runner);
    const std::size_t allocations = heap_allocations();
    feed(runner);
    CHECK(heap_allocations() == allocations);
}

TEST_CASE_FIXTURE(Lookup, "a wrong feed is refused with its cause") {
    rl::Runner runner(graph.model());
    const rl::View one(&scale, {1});
    const float half = 0.5F;
    CHECK_REFUSED("takes 4 inputs; give the runner a list", runner(rl::View(&scale, {1, 1})));
    CHECK_REFUSED("takes 4 inputs, got 2", runner({one, one}));
    CHECK_REFUSED("input \"kept\" must be [N, 1], got [1]", runner({one, one, one, rl::View(large.data(), {2})}));
    CHECK_REFUSED("input \"tokens\" takes int64, and got 0.5",
                  runner({one, rl::View(&half, {1}), rl::View(kept.data(), {1, 1}), rl::View(large.data(), {2})}));
    tokens[2] = 3;
    CHECK_REFUSED("index 2 is 3, which lies outside an axis of 3", feed(runner));
    CHECK_REFUSED("no result yet", runner.output(0));
    CHECK_FILE_REFUSED("it has no input \"token\"", rl::OnnxFile(bytes_of(bytes)).graph({.shapes = {{"token", {3}}}}));
}

TEST_CASE("an input whose numbers set a shape must be a constant") {
    OnnxWriter writer({2, 3});
    const std::string shape = writer.node("Abs", {writer.input("shape", {1}, onnx_int64)});
    const std::string bytes = writer.finish({writer.node("Reshape", {"input", shape})});
    const rl::OnnxFile file(bytes_of(bytes));
    CHECK((!file.inputs()[0].sets_shapes && file.inputs()[1].sets_shapes));
    CHECK_FILE_REFUSED("a shape follows from the numbers in its input \"shape\"", file.graph());
    CHECK(file.graph({.constants = {{"shape", {{1}, {6}}}}}).inputs().size() == 1);
}

TEST_CASE_FIXTURE(Lookup, "a typed graph comes back whole from a model file, as does the one of format version 2") {
    rl::save_model(*this / "m", graph);
    check_outputs(rl::ModelFile(*this / "m").model());
    CHECK(rl::ModelFile(*this / "m").model().output_names() == graph.output_names());
    check_outputs(rl::ModelFile(in_repository("tests/fixtures/format-2.safetensors")).model());
}

struct SavedAttention : ScratchFolder {
    SavedAttention() { rl::save_model(file, graph); }

    [[nodiscard]] Floats output_of(const rl::Model<rl::AnyNet>& model, const rl::Extents& extents) const {
        rl::Runner runner(model, rl::Limited<>(1U << 22U), rl::Cpu({.threads = 1}));
        return values_in(runner(rl::View(pixels.data(), extents)).values);
    }

    std::string bytes = attention_graph();
    rl::ImportedGraph graph = rl::OnnxFile(bytes_of(bytes)).graph();
    fs::path file = *this / "m";
    rl::Random random{1};
    Floats pixels = normal_values(Index{2} * 3 * 9 * 21, random);
};

TEST_CASE_FIXTURE(SavedAttention, "a saved graph gives the same bits at any shape") {
    for (const rl::Extents& extents : {rl::Extents{2, 3, 9, 21}, rl::Extents{1, 3, 1, 2}}) {
        CHECK(output_of(rl::ModelFile(file).model(), extents) == output_of(graph.model(), extents));
    }
}

TEST_CASE_FIXTURE(SavedAttention,
                  "a saved graph with any digit of its program changed is run or refused, and never crashes") {
    const std::string whole = contents_of(file);
    const std::size_t start = whole.find("\"program\"");
    const std::size_t end = whole.find("\"},\"", start);
    int refused = 0;
    for (int trial = 0; trial < 1000; ++trial) {
        std::string mutant = whole;
        const std::size_t place = to_size(random.integer(static_cast<Index>(start), static_cast<Index>(end)));
        mutant[mutant.find_first_of("0123456789", place)] = static_cast<char>('0' + random.integer(0, 9));
        try {
            static_cast<void>(output_of(rl::ModelFile(bytes_of(mutant)).model(), {2, 3, 3, 4}));
        } catch (const rl::Error&) {
            ++refused;
        } catch (const rl::OutOfMemory&) {
            ++refused;
        }
    }
    CHECK((refused > 200 && refused < 1000));
}

TEST_CASE_FIXTURE(ScratchFolder, "a transposed matrix that is larger than one piece is saved whole") {
    OnnxWriter writer({1, 301});
    const std::string bytes = writer.finish({writer.node("MatMul", {"input", writer.noise({301, 257})})});
    const rl::ImportedGraph graph = rl::OnnxFile(bytes_of(bytes)).graph();
    rl::save_model(*this / "m", graph);
    CHECK(rl::ModelFile(*this / "m").weights() == graph.weights());
}

TEST_CASE("an imported graph trains as the same layers do, or the trainer names what has no backward pass") {
    OnnxWriter writer({0, 3});
    const std::string hidden = writer.node("Tanh", {writer.node("MatMul", {"input", writer.noise({3, 4})})});
    const std::string last = writer.node("MatMul", {hidden, writer.noise({4, 1})});
    const std::string bytes = writer.finish({last});
    const rl::ImportedGraph graph = rl::OnnxFile(bytes_of(bytes)).graph();
    rl::Trainer<rl::AnyNet> imported(graph.blueprint());
    rl::Trainer<rl::Sequential<rl::Named<"t1", rl::Linear<4>>, rl::Tanh, rl::Named<"t4", rl::Linear<1>>>> layers(
        {rl::Input::vector(3)});
    imported.set_weights(graph.weights());
    layers.set_weights(graph.weights());
    const Floats values{1, 2, -3, 4, 0, -1};
    imported.step(rl::View(values.data(), {2, 3}), {}, rl::MeanSquaredError{{values.data(), {2}}});
    layers.step(rl::View(values.data(), {2, 3}), {}, rl::MeanSquaredError{{values.data(), {2}}});
    CHECK((imported.weights() == layers.weights() && imported.weights() != graph.weights()));
    const std::string blocked = writer.finish({writer.node("ReduceProd", {last}, {{"axes", {1}}})});
    CHECK_REFUSED("layer \"t5\" (scan) has no backward function",
                  rl::Trainer<rl::AnyNet>(rl::OnnxFile(bytes_of(blocked)).graph().blueprint()));
}

}  // namespace typed_graph_test
