#include "cuda/training_run.hpp"

#include "runeline/io/onnx_file.hpp"
#include "runeline/models/detector.hpp"
#include "support/graph_gradients.hpp"
#include "support/onnx_writer.hpp"

support::TrainingRun support::train_tiny_reader_on_cpu() {
    return train_tiny_reader<rl::Cpu, rl::Arena>(rl::Cpu());
}

support::TrainingRun support::train_crnn_on_cpu(Index lines) {
    return train_crnn(rl::Cpu(), lines);
}

std::vector<float> support::read_with_crnn_on_cpu(Index lines) {
    return read_with_crnn(rl::Cpu(), lines);
}

std::vector<rl::Detection> support::detect_on_cpu(const rl::Weights& weights, const rl::Selection& selection,
                                                  const rl::Image& picture) {
    using Net = rl::models::MobileNetSsd;
    return rl::Detector(rl::Model<Net>(Net::options, weights), {selection})(picture);
}

rl::ImportedGraph support::import_attention_graph() {
    static const std::string bytes = attention_graph();
    return rl::OnnxFile(std::as_bytes(std::span(bytes))).graph();
}

rl::ImportedGraph support::import_sequential_graph() {
    static const std::string bytes = sequential_graph();
    return rl::OnnxFile(std::as_bytes(std::span(bytes))).graph();
}

std::vector<float> support::run_graph_on_cpu(const rl::ImportedGraph& graph) {
    return run_graph(graph, rl::Cpu());
}

std::vector<rl::ImportedGraph> support::import_trainable_graphs() {
    static const std::string bytes = arithmetic_graph();
    return {import_attention_graph(), rl::OnnxFile(std::as_bytes(std::span(bytes))).graph()};
}

rl::Weights support::graph_gradients_on_cpu(const rl::ImportedGraph& graph) {
    return graph_gradients(graph, graph.weights(), rl::Cpu()).second;
}
