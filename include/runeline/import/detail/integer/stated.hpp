// Finds the 8-bit layers of a graph that another tool has quantised. Its importer leaves floats throughout: weights
// that lie on grids, and a `FakeQuantization` wherever a value is rounded.
#pragma once

#include "runeline/import/detail/integer/lowering.hpp"

namespace runeline::detail {

/// The grid that an operation's output lies on, as far as the graph and its inputs' grids tell.
RUNELINE_COLD inline std::optional<CodeGrid> stated_grid(const Program& program, const Operation& operation,
                                                         const std::vector<std::optional<CodeGrid>>& grids) {
    const ValueType& output = program.values[operation.output];
    if (!output.fixed_channels) {
        return std::nullopt;
    }
    if (const auto* rounding = std::get_if<FakeQuantization>(&operation.descriptor)) {
        return CodeGrid::uniform(output.shape.c, rounding->scale, rounding->zero);
    }
    const auto* map = std::get_if<Elementwise>(&operation.descriptor);
    const bool copies = map != nullptr && map->arithmetic == Arithmetic::copy && map->result == DataType::float32;
    CodeGrid joined;
    for (const ValueId input : operation.inputs) {
        if (const std::optional<CodeGrid>& grid = grids[input]; grid && (copies || passes_codes(program, operation))) {
            joined.append(*grid);
        } else {
            return std::nullopt;
        }
    }
    if (joined.scales.empty() ||
        (copies && joined != CodeGrid::uniform(count_of(joined.scales), joined.scales[0], joined.zeros[0]))) {
        return std::nullopt;
    }
    return copies ? CodeGrid::uniform(output.shape.c, joined.scales[0], joined.zeros[0]) : joined;
}

/// Whether `outer` reaches as far as `inner` in every channel, to within one step.
inline bool covers(const CodeGrid& outer, const CodeGrid& inner) {
    for (std::size_t channel = 0; channel < outer.scales.size(); ++channel) {
        const float step = outer.scales[channel];
        if (inner.low(channel) < outer.low(channel) - step || inner.high(channel) > outer.high(channel) + step) {
            return false;
        }
    }
    return true;
}

/// Drops each rounding of codes that clips none of them, as after a pool or a concatenation. It would only lose
/// precision.
RUNELINE_COLD inline void remove_second_roundings(Program& program) {
    std::vector<std::optional<CodeGrid>> grids(program.values.size());
    for (Operation& operation : program.operations) {
        std::optional<CodeGrid>& grid = grids[operation.output] = stated_grid(program, operation, grids);
        if (!std::holds_alternative<FakeQuantization>(operation.descriptor)) {
            continue;
        }
        if (const std::optional<CodeGrid>& before = grids[operation.inputs[0]];
            grid && before && covers(*grid, *before)) {
            grid = before;
            operation.descriptor = RandomDrop{0};
        }
    }
    remove_dropout(program);
}

RUNELINE_COLD inline bool has_rounded_weights(const FusedLayers& layers, const Operation& operation) {
    for (std::size_t which = 0; which < operation.parameter_count; ++which) {
        const Extents& extents = layers.program().parameters[operation.first_parameter + which].extents;
        if (extents.rank() > 1 && !lies_on_grids(layers.values(operation, which), extents[0])) {
            return false;
        }
    }
    return true;
}

/// @param is_dynamic whether the graph scales values as they come, so that a layer needs no grid for its input.
RUNELINE_COLD inline ImportedProgram with_stated_integers(ImportedProgram source, bool is_dynamic) {
    remove_second_roundings(source.program);
    const FusedLayers layers(std::move(source));
    const Program& program = layers.program();
    IntegerPlan plan(program);
    for (std::size_t index = 0; index < program.operations.size(); ++index) {
        const Operation& operation = program.operations[index];
        plan.grids[operation.output] = stated_grid(program, operation, plan.grids);
        const bool reads_codes = std::all_of(operation.inputs.begin(), operation.inputs.end(),
                                             [&](ValueId input) { return plan.grids[input].has_value(); });
        plan.chosen[index] = std::holds_alternative<Addition>(operation.descriptor)
                                 ? reads_codes
                                 : (reads_codes || is_dynamic) && integer_form(program, operation) &&
                                       has_rounded_weights(layers, operation);
    }
    return IntegerLowering(layers, plan).run();
}

}  // namespace runeline::detail
