// LSTM and GRU, in one direction or both.
#pragma once

#include <array>
#include <string_view>

#include "runeline/ops/rules.hpp"

namespace runeline::ops {

/// The kinds of recurrent cell.
enum class Cell { lstm, gru };

constexpr std::array<std::string_view, 2> names_of(Cell /*cell*/) {
    return {"lstm", "gru"};
}

/// A recurrent layer with PyTorch's equations and gate order (i, f, g, o and r, z, n), from a zero state. The reverse
/// direction starts at each sample's own last frame, and its outputs follow the forward ones in the channels.
struct Recurrence {
    static constexpr std::string_view type = "recurrent";

    /// Positions among one direction's parameters.
    enum Parameter : std::size_t { input_weight, hidden_weight, input_bias, hidden_bias, parameters_per_direction };

    Cell cell = Cell::lstm;
    Index hidden = 1;
    bool bidirectional = false;
    /// The type to which the operands of its products are rounded, which the precision pass sets. Sums are floats.
    DataType operand_type = DataType::float32;

    static constexpr Traits traits() { return {1, false, true, true}; }

    [[nodiscard]] RUNELINE_HOST_DEVICE constexpr Index directions() const { return bidirectional ? 2 : 1; }

    /// The values that one direction computes per frame before its activations.
    [[nodiscard]] RUNELINE_HOST_DEVICE constexpr Index gate_width() const {
        return (cell == Cell::lstm ? 4 : 3) * hidden;
    }

    static constexpr std::size_t position(Index direction, Parameter parameter) {
        return detail::to_size(direction) * parameters_per_direction + parameter;
    }

    template <class Visitor>
    void fields(Visitor&& visit) {
        visit("cell", cell);
        visit("hidden", hidden);
        visit("bidirectional", bidirectional);
    }
};

RUNELINE_COLD inline void check(const Recurrence& recurrence, InputTypes inputs) {
    const ValueType& input = inputs[0];
    require_extent("the hidden size", recurrence.hidden);
    require(input.is(Kind::sequence), "an Lstm or Gru needs a sequence, got ", kind_text(input.kind),
            input.kind == Kind::image ? "; put Columns before it" : "");
}

inline void check_shapes(const Recurrence& /*recurrence*/, const InputShapes& inputs) {
    require(inputs[0].h == 1, "a sequence has a height of 1, got ", inputs[0].h);
}

inline Shape output_shape(const Recurrence& recurrence, const InputShapes& inputs) {
    const Shape& input = inputs[0];
    return {input.n, recurrence.directions() * recurrence.hidden, 1, input.w};
}

inline double multiply_adds(const Recurrence& recurrence, const Shape& input, const Shape& /*output*/) {
    const Index per_frame = recurrence.directions() * recurrence.gate_width() * (input.c + recurrence.hidden);
    return static_cast<double>(input.pixels()) * static_cast<double>(per_frame);
}

RUNELINE_COLD inline std::vector<ParameterSpec> parameters_of(const Recurrence& recurrence, const Shape& input) {
    const Index gates = recurrence.gate_width();
    const Index hidden = recurrence.hidden;
    std::vector<ParameterSpec> parameters;
    for (Index direction = 0; direction < recurrence.directions(); ++direction) {
        const char* suffix = direction == 0 ? "_l0" : "_l0_reverse";
        parameters.push_back(scaled_parameter(message("weight_ih", suffix), {gates, input.c}, hidden));
        parameters.push_back(scaled_parameter(message("weight_hh", suffix), {gates, hidden}, hidden));
        parameters.push_back(scaled_parameter(message("bias_ih", suffix), {gates}, hidden));
        parameters.push_back(scaled_parameter(message("bias_hh", suffix), {gates}, hidden));
    }
    return parameters;
}

}  // namespace runeline::ops
