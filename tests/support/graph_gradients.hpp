// The loss and the gradients of an imported graph of [N, 3, H, W], on any device.
#pragma once

#include "runeline/import/imported_graph.hpp"
#include "support/network_harness.hpp"

namespace support {

template <class Device>
std::pair<double, rl::Weights> graph_gradients(const rl::ImportedGraph& graph, const rl::Weights& weights,
                                               const Device& device) {
    rl::Random random(5);
    const std::vector<float> pixels = normal_values(Index{2} * 3 * 4 * 7, random, 0.5F);
    const rl::Blueprint<Device> blueprint = graph.blueprint<Device>();
    rl::Trainer<rl::AnyNet, Device> trainer(blueprint, {}, {}, device);
    trainer.set_weights(weights);
    const WeightedSum loss{normal_values(blueprint.output_shape({2, 3, 4, 7}).elements(), random)};
    const double value = trainer.compute_gradients(rl::View(pixels.data(), {2, 3, 4, 7}), {}, loss).loss;
    return {value, trainer.gradients()};
}

}  // namespace support
