// Arithmetic on a graph's tensors with C++'s operators, for operators that are defined by a formula.
#pragma once

#include "runeline/import/detail/graph/arithmetic.hpp"

namespace runeline::detail {

/// A tensor with its graph. A number that meets it becomes an integer or a real, as the tensor is.
struct Term {
    GraphBuilder* graph;
    GraphTensor tensor;

    /// A formula may read it several times, so no weight may be changed for any one of them.
    RUNELINE_COLD Term(GraphBuilder& builder, const GraphTensor& given) : graph(&builder), tensor(given) {
        tensor.is_sole_reader = false;
    }

    [[nodiscard]] RUNELINE_COLD Term number(float value) const {
        return {*graph, is_integer(tensor.type) ? GraphTensor::of_integers({}, {size_of_real(value)})
                                                : GraphTensor::scalar(value)};
    }

    [[nodiscard]] RUNELINE_COLD Term size(const Size& value) const {
        const Term whole(*graph, GraphTensor::of_integers({}, {value}));
        return is_integer(tensor.type) ? whole : whole.real();
    }

    [[nodiscard]] RUNELINE_COLD Term real() const { return {*graph, as_reals(*graph, tensor)}; }

    /// With integers if both are, and otherwise with reals.
    [[nodiscard]] RUNELINE_COLD Term with(Arithmetic arithmetic, const Term& other) const {
        const bool are_integers = is_integer(tensor.type) && is_integer(other.tensor.type);
        return {*graph, are_integers ? calculate(*graph, arithmetic, tensor, other.tensor)
                                     : calculate(*graph, arithmetic, real().tensor, other.real().tensor)};
    }

    [[nodiscard]] RUNELINE_COLD Term with(Arithmetic arithmetic, float other) const {
        return with(arithmetic, number(other));
    }
    [[nodiscard]] RUNELINE_COLD Term apply(Arithmetic unary) const { return real().with(unary, 0); }
    [[nodiscard]] RUNELINE_COLD Term apply(Function function) const {
        return {*graph, activate(*graph, real().tensor, {function})};
    }

    /// `chosen` where this is not 0, and elsewhere `otherwise`.
    [[nodiscard]] RUNELINE_COLD Term then(const Term& chosen, const Term& otherwise) const {
        const auto is_size = [](const Term& term) {
            return term.tensor.integers != nullptr && term.tensor.elements().is_fixed();
        };
        if (is_size(*this) && is_size(chosen) && is_size(otherwise)) {
            return with(Arithmetic::multiply, chosen)
                .with(Arithmetic::add, with(Arithmetic::equal, 0).with(Arithmetic::multiply, otherwise));
        }
        return {*graph, choose(*graph, tensor, chosen.tensor, otherwise.tensor)};
    }

    Term operator+(const auto& other) const { return with(Arithmetic::add, other); }
    Term operator-(const auto& other) const { return with(Arithmetic::subtract, other); }
    Term operator*(const auto& other) const { return with(Arithmetic::multiply, other); }
    Term operator/(const auto& other) const { return with(Arithmetic::divide, other); }
    Term operator<(const auto& other) const { return with(Arithmetic::less, other); }
    Term operator!() const { return with(Arithmetic::equal, 0); }
};

/// The numbers from 0 along one axis, shaped to broadcast over the `later_axes` after it.
RUNELINE_COLD inline Term positions_along(GraphBuilder& graph, const Size& extent, std::size_t later_axes = 0) {
    GraphTensor positions = add_range(graph, 0, extent);
    while (positions.rank() <= later_axes) {
        positions = with_axis(positions, positions.rank());
    }
    return {graph, positions};
}

}  // namespace runeline::detail
