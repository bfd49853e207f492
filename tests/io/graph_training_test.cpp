// The backward passes of imported graphs, and the export of networks of layers.
#include "runeline/io/onnx_export.hpp"
#include "runeline/io/onnx_file.hpp"
#include "support/files.hpp"
#include "support/graph_gradients.hpp"
#include "support/network_cases.hpp"
#include "support/onnx_writer.hpp"
#include "support/user_parts.hpp"

namespace graph_training_test {

using namespace support;

TEST_CASE("an imported graph's gradients are its loss's slopes, with the same bits on any number of threads") {
    for (const std::string& bytes : {attention_graph(), arithmetic_graph()}) {
        const rl::ImportedGraph graph = rl::OnnxFile(bytes_of(bytes)).graph();
        const rl::Weights gradients = graph_gradients(graph, graph.weights(), rl::Cpu({.threads = 1})).second;
        CHECK(gradients == graph_gradients(graph, graph.weights(), rl::Cpu({.threads = 3})).second);
        REQUIRE(gradients.size() >= 2);
        for (const auto& entry : gradients) {
            INFO(entry.first);
            const std::vector<float>& slope = entry.second.values;
            const double norm = std::sqrt(std::inner_product(slope.begin(), slope.end(), slope.begin(), 0.0));
            const auto loss_at = [&](double distance) {
                rl::Weights moved = graph.weights();
                for (std::size_t index = 0; index < slope.size(); ++index) {
                    moved.at(entry.first).values[index] += static_cast<float>(distance * slope[index] / norm);
                }
                return graph_gradients(graph, moved, rl::Cpu()).first;
            };
            CHECK((loss_at(5e-4) - loss_at(-5e-4)) / 1e-3 == doctest::Approx(norm).epsilon(0.01));
        }
    }
}

struct Export : ScratchFolder {
    /// The exported file is imported again, and run at another batch size and width than any that the exporter tried.
    void check_round_trip(const rl::ImportedGraph& graph, const rl::Extents& extents) const {
        rl::export_onnx(*this / "m.onnx", graph);
        rl::Random random(2);
        const std::vector<float> values = normal_values(extents.elements(), random);
        const auto output_of = [&](const rl::ImportedGraph& each) {
            rl::Runner runner(each.model());
            const rl::View<const float> output = runner(rl::View(values.data(), extents)).values;
            return std::vector(output.data(), output.data() + output.extents().elements());
        };
        CHECK(largest_difference(output_of(rl::OnnxFile(*this / "m.onnx").graph()), output_of(graph)) < 1e-4);
    }

    template <class... Nets>
    void check_networks(const rl::Input& input, const rl::Extents& extents) const {
        const rl::ModelOptions options{input, 7};
        (check_round_trip({rl::Blueprint<>::of<Nets>(options), rl::initial_weights<Nets>(options)}, extents), ...);
    }
};

TEST_CASE_FIXTURE(Export, "every layer and strided operation comes back from an ONNX file with the same outputs") {
    using namespace network_cases;
    check_networks<Convolutions, Pools, Activations, Recurrences, Branches, Gates, Enlargements>(Input::image(3, 9),
                                                                                                 {8, 3, 9, 19});
    check_networks<Heads, Flattening>(Input::image(2, 4, 5), {8, 2, 4, 5});
    check_networks<OnSequences, Conformer>(Input::sequence(5), {8, 11, 5});
    check_networks<OnVectors>(Input::vector(4), {8, 4});
    for (const std::string& bytes : {attention_graph(), arithmetic_graph()}) {
        check_round_trip(OnnxFile(bytes_of(bytes)).graph(), {8, 3, 5, 11});
    }
}

TEST_CASE_FIXTURE(Export, "what cannot be exported is named, and leaves no file") {
    using Net = rl::Sequential<rl::Linear<2>, rl::Named<"own", Scale>>;
    const rl::ModelOptions options{rl::Input::vector(3)};
    const rl::Weights weights = rl::initial_weights<Net>(options);
    CHECK_REFUSED("layer \"own\"", rl::export_onnx<Net>(*this / "m.onnx", options, weights));
    CHECK_REFUSED("call export_onnx", rl::save_model<Net>(*this / "m.onnx", options, weights));
    CHECK(!std::filesystem::exists(*this / "m.onnx"));
}

TEST_CASE_FIXTURE(ScratchFolder, "attention, transposed and one-axis convolutions come back from a model file") {
    using Net = network_cases::Conformer;
    const rl::ModelOptions options{rl::Input::sequence(5)};
    const rl::Weights weights = rl::initial_weights<Net>(options);
    rl::save_model<Net>(*this / "m", options, weights);
    CHECK(rl::ModelFile(*this / "m").graph().weights() == weights);
    CHECK(weights.at("1.1.in_proj_weight").extents == rl::Extents{18, 6});
    CHECK(weights.at("2.weight").extents == rl::Extents{6, 1, 3});
    CHECK(weights.at("5.weight").extents == rl::Extents{6, 4, 2});
}

}  // namespace graph_training_test
