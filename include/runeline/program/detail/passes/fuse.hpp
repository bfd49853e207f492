// The inference passes that drop dropout, fold batch-norm and pools into convolutions, and move activations into
// epilogues.
#pragma once

#include <numeric>
#include <utility>
#include <vector>

#include "runeline/core/detail/function_ref.hpp"
#include "runeline/program/detail/kernel_table.hpp"
#include "runeline/program/detail/program.hpp"

namespace runeline::detail {

using CapabilitiesOf = FunctionRef<Capabilities(const Descriptor&)>;

/// Null if the operation takes none, or its kernel applies none. An activation is its own.
inline Activation* epilogue_of(Descriptor& descriptor, CapabilitiesOf capabilities) {
    auto* epilogue = std::get_if<Activation>(&descriptor);
    if (Convolution* convolution = convolution_in(descriptor)) {
        epilogue = &convolution->epilogue;
    } else if (auto* normalization = std::get_if<Normalization>(&descriptor)) {
        epilogue = &normalization->epilogue;
    } else if (auto* addition = std::get_if<Addition>(&descriptor)) {
        epilogue = &addition->epilogue;
    }
    return capabilities(descriptor).epilogue ? epilogue : nullptr;
}

/// Makes `producer` apply `activation` too, if it can.
inline bool absorb_activation(Operation& producer, const Activation& activation, CapabilitiesOf capabilities) {
    Activation* epilogue = epilogue_of(producer.descriptor, capabilities);
    if (epilogue != nullptr && activation.function == Function::identity) {
        epilogue->scale *= activation.scale;
        epilogue->shift = epilogue->shift * activation.scale + activation.shift;
        return true;
    }
    if (epilogue != nullptr && epilogue->does_nothing()) {
        *epilogue = activation;
        return true;
    }
    return false;
}

/// Gives a convolution a new weight and bias, which hold the batch-norm `consumer` too, if it can.
RUNELINE_COLD inline bool absorb_normalization(Program& program, Operation& producer, const Operation& consumer) {
    Convolution* convolution = convolution_in(producer.descriptor);
    const auto* normalization = std::get_if<Normalization>(&consumer.descriptor);
    if (convolution == nullptr || normalization == nullptr || !convolution->epilogue.does_nothing() ||
        convolution->pools || producer.folded || producer.parameter_count == 0 || consumer.parameter_count == 0) {
        return false;
    }
    producer.folded = {producer.first_parameter, convolution->bias, consumer.first_parameter, normalization->epsilon};
    convolution->bias = true;
    producer.first_parameter = program.parameters.size();
    producer.parameter_count = 2;
    for (const std::size_t shaped_like : {producer.folded->weight, consumer.first_parameter}) {
        program.parameters.push_back(ParameterSpec(program.parameters[shaped_like]));
    }
    return true;
}

/// Makes a convolution pool its sums, if its kernel can and its epilogue may follow the pool.
inline bool absorb_pool(Operation& producer, const Pooling& pooling, CapabilitiesOf capabilities) {
    auto* convolution = std::get_if<Convolution>(&producer.descriptor);
    if (convolution == nullptr || convolution->pools || !pooling.is_fusable() ||
        !(pooling.average ? convolution->epilogue.does_nothing() : convolution->epilogue.keeps_order()) ||
        !capabilities(producer.descriptor).pooling || !capabilities(pooling).pooling) {
        return false;
    }
    convolution->pools = true;
    convolution->pool = pooling;
    return true;
}

/// Makes `producer` do the work of `consumer`, its only reader, if it can.
RUNELINE_COLD inline bool absorb(Program& program, Operation& producer, const Operation& consumer,
                                 CapabilitiesOf capabilities) {
    if (const auto* activation = std::get_if<Activation>(&consumer.descriptor)) {
        return absorb_activation(producer, *activation, capabilities);
    }
    const auto* pooling = std::get_if<Pooling>(&consumer.descriptor);
    return pooling != nullptr ? absorb_pool(producer, *pooling, capabilities)
                              : absorb_normalization(program, producer, consumer);
}

/// By value, how many inputs of operations and outputs of the program it is.
RUNELINE_COLD inline std::vector<int> count_readers(const Program& program) {
    std::vector<int> readers(program.values.size());
    for (const Operation& operation : program.operations) {
        for (const ValueId input : operation.inputs) {
            ++readers[input];
        }
    }
    for (const OutputPort& output : program.outputs) {
        ++readers[output.value];
    }
    return readers;
}

RUNELINE_COLD inline void remove_dropout(Program& program) {
    std::vector<ValueId> replacement(program.values.size());
    std::iota(replacement.begin(), replacement.end(), ValueId{0});
    std::vector<Operation> kept;
    for (Operation& operation : program.operations) {
        for (ValueId& input : operation.inputs) {
            input = replacement[input];
        }
        if (std::holds_alternative<RandomDrop>(operation.descriptor)) {
            replacement[operation.output] = operation.inputs[0];
        } else {
            kept.push_back(std::move(operation));
        }
    }
    program.operations = std::move(kept);
    for (OutputPort& output : program.outputs) {
        output.value = replacement[output.value];
    }
}

/// Drops each operation whose work `absorbs(producer, consumer)` has given to the one before it.
RUNELINE_COLD inline void merge_neighbours(Program& program, FunctionRef<bool(Operation&, const Operation&)> absorbs) {
    const std::vector<int> readers = count_readers(program);
    std::vector<Operation> kept;
    for (Operation& operation : program.operations) {
        const bool sole_reader_of_last = !kept.empty() && operation.inputs.size() == 1 &&
                                         kept.back().output == operation.inputs[0] && readers[operation.inputs[0]] == 1;
        if (sole_reader_of_last && absorbs(kept.back(), operation)) {
            kept.back().output = operation.output;
        } else {
            kept.push_back(std::move(operation));
        }
    }
    program.operations = std::move(kept);
}

RUNELINE_COLD inline void fuse(Program& program, CapabilitiesOf capabilities) {
    merge_neighbours(program, [&](Operation& producer, const Operation& consumer) {
        return absorb(program, producer, consumer, capabilities);
    });
}

/// The one fusion that training allows: an activation takes the scale and shift that follow it.
RUNELINE_COLD inline void fuse_rescalings(Program& program, CapabilitiesOf capabilities) {
    merge_neighbours(program, [&](Operation& producer, const Operation& consumer) {
        const auto* next = std::get_if<Activation>(&consumer.descriptor);
        return next != nullptr && next->function == Function::identity &&
               std::holds_alternative<Activation>(producer.descriptor) &&
               absorb_activation(producer, *next, capabilities);
    });
}

}  // namespace runeline::detail
