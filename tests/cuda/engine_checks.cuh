// What both engines are tested on.
#pragma once

#include "cuda/fixture.cuh"
#include "cuda/training_run.hpp"
#include "support/graph_gradients.hpp"
#include "support/network_cases.hpp"
#include "support/operation_harness.hpp"
#include "support/optimizer_cases.hpp"

namespace support {

/// The cases that multiply matrices.
inline std::vector<OperationCase> product_cases() {
    std::vector<OperationCase> cases = operation_cases();
    std::erase_if(cases, [](const OperationCase& given) {
        return !std::holds_alternative<ops::Convolution>(given.descriptor) &&
               !std::holds_alternative<ops::Recurrence>(given.descriptor);
    });
    return cases;
}

/// As a share of the largest expected value.
inline double relative_difference(const std::vector<float>& actual, const std::vector<float>& expected) {
    return largest_difference(actual, expected) /
           (1e-3 + largest_difference(expected, std::vector<float>(expected.size())));
}

/// The largest of the differences in the output and in each gradient.
inline double relative_difference(const CaseResult& actual, const CaseResult& expected) {
    double difference = std::max(relative_difference(actual.output, expected.output),
                                 relative_difference(actual.input_gradient, expected.input_gradient));
    for (std::size_t index = 0; index < expected.parameter_gradients.size(); ++index) {
        difference = std::max(
            difference, relative_difference(actual.parameter_gradients[index], expected.parameter_gradients[index]));
    }
    return difference;
}

/// Returns the largest difference from full precision.
template <class Device>
double check_tf32(const Device& rounding, const Device& exact) {
    double largest = 0;
    for_each_case(product_cases(), [&](const CaseData& data, rl::Random& /*random*/) {
        const double difference =
            relative_difference(CaseRun<Device>(rounding, data).run(), CaseRun<Device>(exact, data).run());
        CHECK(difference < 5e-3);
        largest = std::max(largest, difference);
    });
    return largest;
}

inline void check_same_run(const TrainingRun& actual, const TrainingRun& expected, double tolerance) {
    CHECK(relative_difference(actual.losses, expected.losses) < tolerance);
    CHECK(relative_difference(actual.gradient_norms, expected.gradient_norms) < 10 * tolerance);
    CHECK(relative_difference(actual.scores, expected.scores) < 10 * tolerance);
}

template <class Device>
void check_engine() {
    const Device device;
    SUBCASE("operations and their gradients match the reference, with the same bits each time") {
        check_operations(device, Device());
    }
    SUBCASE("networks of every layer match the reference, in an arena") {
        network_cases::check_networks<rl::Arena>(device);
    }
    SUBCASE("networks of every layer match the reference, with an allocation for each buffer") {
        network_cases::check_networks<rl::Direct>(device);
    }
    SUBCASE("training keeps frozen layers, with every optimiser") {
        check_optimizers(device);
        check_frozen_layers(device);
    }
    SUBCASE("imported graphs give the CPU's results") {
        for (const rl::ImportedGraph& graph : {import_attention_graph(), import_sequential_graph()}) {
            CHECK(relative_difference(run_graph(graph, device), run_graph_on_cpu(graph)) < 1e-4);
        }
    }
    SUBCASE("imported graphs have the CPU's gradients") {
        for (const rl::ImportedGraph& graph : import_trainable_graphs()) {
            const rl::Weights found = graph_gradients(graph, graph.weights(), device).second;
            for (const auto& [name, expected] : graph_gradients_on_cpu(graph)) {
                CHECK(relative_difference(found.at(name).values, expected.values) < 1e-3);
            }
        }
    }
    SUBCASE("training follows the CPU's") {
        check_same_run(train_tiny_reader<Device, rl::Direct>(device), train_tiny_reader_on_cpu(), 1e-4);
    }
}

}  // namespace support
