// Whole numbers that may depend on a graph's input shape, in a form in which equal ones mostly look equal.
#pragma once

#include <cmath>
#include <map>
#include <optional>
#include <tuple>

#include "runeline/ops/sizes.hpp"

namespace runeline::detail {

/// Builds a `SizeTable` in which no formula stands twice.
class SizeFormulas {
public:
    RUNELINE_COLD SizeId term(SizeOperator chosen, Index left, Index right = 0) {
        const auto [entry, is_new] = ids_.try_emplace({chosen, left, right}, static_cast<SizeId>(table.terms.size()));
        if (is_new) {
            require(table.terms.size() < SizeTable::max_terms, "a graph's shapes take at most ", SizeTable::max_terms,
                    " formulas");
            table.terms.push_back({chosen, left, right});
            const Index usual_extent = left == 0 ? 1 : 256;
            examples_.push_back(chosen == SizeOperator::input ? usual_extent
                                                              : table.terms.back().evaluate({}, examples_));
            const Index large_extent = left == 0 ? 2 : 8192;
            large_examples_.push_back(chosen == SizeOperator::input ? large_extent
                                                                    : table.terms.back().evaluate({}, large_examples_));
            const bool is_derived = chosen > SizeOperator::input;
            follows_batch_.push_back(is_derived ? follows_batch_[to_size(left)] || follows_batch_[to_size(right)]
                                                : chosen == SizeOperator::input && left == 0);
        }
        return entry->second;
    }

    /// A formula's value for inputs of a middling size, or for two so long that no layer leaves nothing of them.
    [[nodiscard]] Index example(SizeId id, bool is_large) const { return (is_large ? large_examples_ : examples_)[id]; }
    [[nodiscard]] bool follows_batch(SizeId id) const { return follows_batch_[id]; }

    SizeTable table;

private:
    std::map<std::tuple<SizeOperator, Index, Index>, SizeId> ids_;
    std::vector<Index> examples_;
    std::vector<Index> large_examples_;
    std::vector<bool> follows_batch_;
};

/// A number times some formulas, which must outlive it. Sizes that are not `==` may still be equal in a call.
class Size {
public:
    Size(Index number = 0)  // NOLINT(google-explicit-constructor): lets formulas hold constants.
        : factor_(std::clamp(number, -max_size, max_size)) {}
    Size(SizeFormulas& formulas, SizeId id) : factor_(1), atoms_{id}, formulas_(&formulas) {}

    [[nodiscard]] bool is_fixed() const { return atoms_.empty(); }

    /// @throws InvalidInput if it depends on the input's shape.
    [[nodiscard]] RUNELINE_COLD Index fixed(const char* what) const {
        require(is_fixed(), what, " must not depend on the input's shape; fix that shape when loading the model");
        return factor_;
    }

    [[nodiscard]] RUNELINE_COLD Index example(bool is_large = false) const {
        Index value = factor_;
        for (const SizeId atom : atoms_) {
            value = combine_sizes(SizeOperator::product, value, formulas_->example(atom, is_large));
        }
        return value;
    }

    [[nodiscard]] bool follows_batch() const {
        return std::any_of(atoms_.begin(), atoms_.end(), [&](SizeId atom) { return formulas_->follows_batch(atom); });
    }

    RUNELINE_COLD SizeId id(SizeFormulas& formulas) const {
        SizeId product = formulas.term(SizeOperator::constant, factor_);
        for (const SizeId atom : atoms_) {
            product = formulas.term(SizeOperator::product, product, atom);
        }
        return product;
    }

    /// Empty unless the division is exact for every input.
    [[nodiscard]] RUNELINE_COLD std::optional<Size> divided_exactly(const Size& divisor) const {
        Size result = *this;
        for (const SizeId atom : divisor.atoms_) {
            const auto found = std::find(result.atoms_.begin(), result.atoms_.end(), atom);
            if (found == result.atoms_.end()) {
                return std::nullopt;
            }
            result.atoms_.erase(found);
        }
        if (divisor.factor_ == 0 || factor_ % divisor.factor_ != 0) {
            return std::nullopt;
        }
        result.factor_ /= divisor.factor_;
        return result;
    }

    RUNELINE_COLD friend bool operator==(const Size& left, const Size& right) {
        return left.factor_ == right.factor_ && left.atoms_ == right.atoms_;
    }

    RUNELINE_COLD friend Size operator*(const Size& left, const Size& right) {
        if (left.atoms_.size() + right.atoms_.size() > max_atoms) {
            return combined(SizeOperator::product, left, right);
        }
        Size result = left.is_fixed() ? right : left;
        result.atoms_.resize(left.atoms_.size() + right.atoms_.size());
        std::merge(left.atoms_.begin(), left.atoms_.end(), right.atoms_.begin(), right.atoms_.end(),
                   result.atoms_.begin());
        return result.with_factor(combine_sizes(SizeOperator::product, left.factor_, right.factor_));
    }

    RUNELINE_COLD friend Size operator+(const Size& left, const Size& right) {
        if (left == 0 || right == 0 || left.atoms_ == right.atoms_) {
            return (left == 0 ? right : left)
                .with_factor(combine_sizes(SizeOperator::sum, left.factor_, right.factor_));
        }
        return combined(SizeOperator::sum, left, right);
    }

    RUNELINE_COLD friend Size operator-(const Size& left, const Size& right) {
        return left + right.with_factor(-right.factor_);
    }

    /// Rounds down.
    RUNELINE_COLD friend Size operator/(const Size& left, const Size& right) {
        require(right != 0, "a size is divided by zero");
        const std::optional<Size> exact = left.divided_exactly(right);
        return exact ? *exact : combined(SizeOperator::quotient, left, right);
    }

    RUNELINE_COLD friend Size least_of(const Size& left, const Size& right) {
        return left == right ? left : combined(SizeOperator::least, left, right);
    }

    RUNELINE_COLD friend Size greatest_of(const Size& left, const Size& right) {
        return left == right ? left : combined(SizeOperator::greatest, left, right);
    }

private:
    static constexpr std::size_t max_atoms = 16;

    [[nodiscard]] RUNELINE_COLD Size with_factor(Index factor) const {
        Size result = factor == 0 ? Size() : *this;
        result.factor_ = factor;
        return result;
    }

    RUNELINE_COLD static Size combined(SizeOperator chosen, const Size& left, const Size& right) {
        if (left.is_fixed() && right.is_fixed()) {
            return combine_sizes(chosen, left.factor_, right.factor_);
        }
        SizeFormulas& formulas = *(left.is_fixed() ? right : left).formulas_;
        const SizeId first = left.id(formulas);
        const SizeId second = right.id(formulas);
        const bool swaps = chosen != SizeOperator::quotient && second < first;
        return {formulas, formulas.term(chosen, swaps ? second : first, swaps ? first : second)};
    }

    Index factor_;
    std::vector<SizeId> atoms_;
    SizeFormulas* formulas_ = nullptr;
};

using Sizes = std::vector<Size>;

/// Rounds towards zero.
RUNELINE_COLD inline Size size_of_real(float value) {
    require(!std::isnan(value), "NaN is not an integer");
    return static_cast<Index>(std::clamp(value, -0x1p60F, 0x1p60F));
}

/// Of `sizes[first]` up to, but without, `sizes[last]`.
RUNELINE_COLD inline Size product_of(const Sizes& sizes, std::size_t first = 0, std::size_t last = SIZE_MAX) {
    Size product = 1;
    for (std::size_t index = first; index < (std::min)(last, sizes.size()); ++index) {
        product = product * sizes[index];
    }
    return product;
}

/// Such as "[?, 3, 48, ?]".
RUNELINE_COLD inline std::string sizes_text(const Sizes& sizes) {
    std::vector<std::string> parts;
    for (const Size& size : sizes) {
        parts.push_back(size.is_fixed() ? message(size.example()) : "?");
    }
    return extents_text(parts);
}

}  // namespace runeline::detail
