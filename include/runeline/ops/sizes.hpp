// Extents, strides and offsets as formulas of the shapes of a program's inputs.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "runeline/ops/rules.hpp"

namespace runeline::ops {

/// An index into `SizeTable::terms`.
using SizeId = std::uint32_t;

/// Arithmetic on sizes stops here, so that it cannot overflow. No tensor is nearly as large.
inline constexpr Index max_size = Index{1} << 60U;

/// What a `SizeTerm` computes.
enum class SizeOperator { constant, input, sum, product, quotient, least, greatest };

constexpr std::array<std::string_view, 7> names_of(SizeOperator /*chosen*/) {
    return {"constant", "input", "sum", "product", "quotient", "least", "greatest"};
}

/// Applies an operator of two sizes, saturating at `max_size`. A quotient rounds down, and is 0 for a divisor of 0.
inline Index combine_sizes(SizeOperator chosen, Index left, Index right) {
    if (chosen == SizeOperator::sum) {
        return std::clamp(left + right, -max_size, max_size);
    }
    if (chosen == SizeOperator::product) {
        const double estimate = static_cast<double>(left) * static_cast<double>(right);
        return estimate >= 0x1p60 ? max_size : (estimate <= -0x1p60 ? -max_size : left * right);
    }
    if (chosen == SizeOperator::quotient) {
        return right == 0 ? 0 : left / right - (left % right != 0 && (left < 0) != (right < 0) ? 1 : 0);
    }
    return chosen == SizeOperator::least ? (std::min)(left, right) : (std::max)(left, right);
}

/// A constant, `left`; the extent `left` (n, c, h or w) of the program's input `right`; or two earlier terms combined.
struct SizeTerm {
    SizeOperator chosen = SizeOperator::constant;
    Index left = 0;
    Index right = 0;

    [[nodiscard]] Index evaluate(std::span<const Shape> inputs, const std::vector<Index>& earlier) const {
        if (chosen == SizeOperator::input) {
            const Shape& input = inputs[detail::to_size(right)];
            return std::array<Index, 4>{input.n, input.c, input.h, input.w}[detail::to_size(left)];
        }
        return chosen == SizeOperator::constant
                   ? left
                   : combine_sizes(chosen, earlier[detail::to_size(left)], earlier[detail::to_size(right)]);
    }
};

/// A relation between two sizes that could not be proved for every input, and so is checked at each call.
struct SizeRule {
    SizeId found = 0;
    SizeId wanted = 0;
    bool allows_more = false;
    /// What the error calls the size, such as `at node "add_4" (Add), an extent`.
    std::string subject;

    template <class Visitor>
    void fields(Visitor&& visit) {
        visit("found", found);
        visit("wanted", wanted);
        visit("allows_more", allows_more);
        visit("subject", subject);
    }
};

/// The formulas that a program's strided operations refer to. A network of layers has none.
struct SizeTable {
    static constexpr std::size_t max_terms = 200000;

    std::vector<SizeTerm> terms;
    std::vector<SizeRule> rules;
};

}  // namespace runeline::ops
