// Short trainings, a detection and an imported graph, to run on a GPU and on the CPU.
#pragma once

#include "runeline/import/imported_graph.hpp"
#include "runeline/models/networks.hpp"
#include "support/device_array.hpp"
#include "support/tiny_reader.hpp"

namespace support {

struct TrainingRun {
    std::vector<float> losses;
    std::vector<float> gradient_norms;
    /// Of the trained model.
    std::vector<float> scores;

    void add(const rl::StepResult& step) {
        losses.push_back(static_cast<float>(step.loss));
        gradient_norms.push_back(step.gradient_norm);
    }
};

template <class Net, class Device>
std::vector<float> scores_of(const rl::Model<Net, Device>& model, const Device& device, const rl::View<float>& batch,
                             std::span<const std::int32_t> widths) {
    rl::Runner<Device> runner(model, {}, device);
    const auto scores = runner(batch, widths).values;
    return download(device, scores.data(), scores.extents().elements());
}

/// A large epsilon keeps AdamW from blowing up the rounding in gradients that should be zero.
inline rl::TrainerOptions<> comparable_options(double learning_rate) {
    return {{learning_rate, 0.9, 0.99, 1e-3, 0.1}, {}, 5};
}

template <class Device, class Allocator>
TrainingRun train_tiny_reader(const Device& device) {
    rl::Trainer<TinyReader, Device, Allocator> trainer(tiny_options, comparable_options(0.01), {}, device);
    TrainingRun run;
    for (std::uint64_t step = 0; step < 5; ++step) {
        run.add(Bars(step).train(trainer));
    }
    const Bars unseen(100);
    run.scores = scores_of(trainer.model(), device, unseen.view, unseen.widths);
    return run;
}

/// One step on lines of 32x100, then inference on them.
template <class Device>
TrainingRun train_crnn(const Device& device, Index lines) {
    rl::Trainer<rl::models::Crnn, Device> trainer({rl::Input::image(1, 32), 37, 1}, comparable_options(1e-4), {},
                                                  device);
    rl::Random random(3);
    std::vector<float> pixels = normal_values(lines * 32 * 100, random);
    const rl::View<float> batch(pixels.data(), {lines, 1, 32, 100});
    const std::vector<rl::Labels> targets(to_size(lines), {18, 21, 14, 5, 12, 9, 14, 5});
    TrainingRun run;
    run.add(trainer.step(batch, {}, rl::CtcLoss{targets}));
    run.scores = scores_of(trainer.model(), device, batch, {});
    return run;
}

/// The scores of lines of 32x100.
template <class Device>
std::vector<float> read_with_crnn(const Device& device, Index lines) {
    rl::Random random(3);
    std::vector<float> pixels = normal_values(lines * 32 * 100, random);
    const rl::Model<rl::models::Crnn, Device> model({rl::Input::image(1, 32), 37, 1}, device);
    return scores_of(model, device, {pixels.data(), {lines, 1, 32, 100}}, {});
}

rl::ImportedGraph import_attention_graph();
rl::ImportedGraph import_sequential_graph();

template <class Device>
std::vector<float> run_graph(const rl::ImportedGraph& graph, const Device& device) {
    rl::Random random(4);
    std::vector<float> pixels = normal_values(Index{2} * 3 * 5 * 19, random);
    return scores_of(graph.model(device), device, {pixels.data(), {2, 3, 5, 19}}, {});
}

/// These are compiled by the host compiler, which also shows that its objects link with nvcc's.
TrainingRun train_tiny_reader_on_cpu();
TrainingRun train_crnn_on_cpu(Index lines);
std::vector<float> read_with_crnn_on_cpu(Index lines);
std::vector<float> run_graph_on_cpu(const rl::ImportedGraph& graph);
/// The graphs that between them have every strided operation's backward pass.
std::vector<rl::ImportedGraph> import_trainable_graphs();
rl::Weights graph_gradients_on_cpu(const rl::ImportedGraph& graph);
std::vector<rl::Detection> detect_on_cpu(const rl::Weights& weights, const rl::Selection& selection,
                                         const rl::Image& picture);

}  // namespace support
