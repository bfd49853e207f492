// Lays out a trainer's block of parameters.
#pragma once

#include "runeline/memory/detail/shortage.hpp"
#include "runeline/train/detail/parameter_store.hpp"

namespace runeline::detail {

inline constexpr Index partial_sum_floats = 2 * GradientNorm::max_partial_sums;

inline Index padded_floats(const ParameterSpec& parameter) {
    return round_up(parameter.extents.elements(), 16);
}

inline Index parameter_floats(const Program& program, bool trainable) {
    Index floats = 0;
    for (const ParameterSpec& parameter : program.parameters) {
        floats += parameter.trainable == trainable ? padded_floats(parameter) : 0;
    }
    return floats;
}

/// No gradient passes through the layers before the first one that trains.
inline Index discarded_gradient_floats(const Program& program) {
    const auto first_trained = std::find_if(program.parameters.begin(), program.parameters.end(),
                                            [](const ParameterSpec& parameter) { return parameter.trainable; });
    Index floats = 0;
    for (const std::size_t index : program.discarded_gradients) {
        const bool passed_through = static_cast<Index>(index) > first_trained - program.parameters.begin();
        floats = (std::max)(floats, passed_through ? padded_floats(program.parameters[index]) : 0);
    }
    return floats;
}

RUNELINE_COLD RUNELINE_API std::size_t ParameterStore::bytes_for(const Program& program, Index optimizer_slots) {
    return float_bytes((2 + optimizer_slots) * parameter_floats(program, true) + parameter_floats(program, false) +
                       discarded_gradient_floats(program) + partial_sum_floats + 1);
}

RUNELINE_COLD RUNELINE_API ParameterStore::ParameterStore(Executable& executable, Index optimizer_slots,
                                                          const AnyDevice& device, std::size_t limit_bytes)
    : trainable_floats_(parameter_floats(executable.program, true)) {
    const Program& program = executable.program;
    ParameterTable& table = executable.parameters;
    table.bytes = bytes_for(program, optimizer_slots);
    require_room(weights_text(true), table.bytes, {device.memory(), limit_bytes, 0});
    executable.block = device.memory().allocate(table.bytes);
    weights_ = floats_of(executable.block);
    device.clear(weights_, table.bytes);
    float* next_trainable = weights_;
    float* next_other = weights_ + (2 + optimizer_slots) * trainable_floats_;
    for (const ParameterSpec& parameter : program.parameters) {
        float*& next = parameter.trainable ? next_trainable : next_other;
        floats_before_.push_back(next_trainable - weights_);
        table.values.push_back(next);
        table.gradients.push_back(parameter.trainable ? next + trainable_floats_ : nullptr);
        if (parameter.trainable) {
            tensors_.push_back({parameter.name, parameter.extents, floats_before_.back()});
        }
        next += padded_floats(parameter);
    }
    floats_before_.push_back(trainable_floats_);
    for (const std::size_t index : program.discarded_gradients) {
        table.gradients[index] = next_other;
    }
    float* const partial_sums = next_other + discarded_gradient_floats(program);
    norm_ = {gradients(), trainable_floats_, partial_sums + partial_sum_floats,
             reinterpret_cast<double*>(partial_sums)};
}

}  // namespace runeline::detail
