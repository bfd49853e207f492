// Real numbers that follow from shapes, as in floor(width / 2.0). They are kept as ratios, so that they can become
// sizes again.
#pragma once

#include "runeline/import/detail/graph/formula.hpp"
#include "runeline/import/detail/onnx/model.hpp"

namespace runeline::detail {

struct SizeRatio {
    Size numerator;
    Size denominator = 1;

    /// The fraction of least denominator that rounds to `value`, if that is at most 1,024.
    RUNELINE_COLD static std::optional<SizeRatio> of(float value) {
        for (Index denominator = 1; denominator <= 1024 && std::abs(value) < 0x1p24F; ++denominator) {
            const double numerator = std::round(double{value} * static_cast<double>(denominator));
            if (static_cast<float>(numerator / static_cast<double>(denominator)) == value) {
                return SizeRatio{static_cast<Index>(numerator), denominator};
            }
        }
        return std::nullopt;
    }

    /// Empty for a type of node that it cannot follow. Denominators stay positive for inputs of a usual size.
    [[nodiscard]] RUNELINE_COLD std::optional<SizeRatio> after(std::string_view type, const SizeRatio& other) const {
        if (type == "Floor" || type == "Ceil") {
            return SizeRatio{(numerator + (type == "Ceil" ? denominator - 1 : 0)) / denominator};
        }
        if (type == "Mul" || (type == "Div" && other.numerator.example() > 0)) {
            return SizeRatio{numerator * (type == "Mul" ? other.numerator : other.denominator),
                             denominator * (type == "Mul" ? other.denominator : other.numerator)};
        }
        if (type == "Add" || type == "Sub") {
            return SizeRatio{numerator * other.denominator + other.numerator * denominator * (type == "Add" ? 1 : -1),
                             denominator * other.denominator};
        }
        return std::nullopt;
    }
};

/// A tensor of at most one axis.
struct SizeRatios {
    Sizes extents;
    std::vector<SizeRatio> values;

    /// Empty unless the tensor is known, short, and exact as ratios.
    RUNELINE_COLD static std::optional<SizeRatios> of(Constants& constants, const GraphTensor& tensor) {
        if (!tensor.is_known() || tensor.rank() > 1 || !tensor.elements().is_fixed() || tensor.elements() == 0 ||
            tensor.elements().example() > max_rank) {
            return std::nullopt;
        }
        SizeRatios ratios{tensor.extents, {}};
        for (const Size& size : tensor.integers == nullptr ? Sizes() : constants.integers(tensor, "a size")) {
            ratios.values.push_back({size});
        }
        for (const float value :
             tensor.reals == nullptr ? std::vector<float>() : constants.reals(tensor, "a constant")) {
            const std::optional<SizeRatio> ratio = SizeRatio::of(value);
            if (!ratio) {
                return std::nullopt;
            }
            ratios.values.push_back(*ratio);
        }
        return ratios;
    }

    /// The result of a node on this and `other`, with broadcasting.
    [[nodiscard]] RUNELINE_COLD std::optional<SizeRatios> after(std::string_view type, const SizeRatios& other) const {
        const bool leads =
            values.size() > other.values.size() || (values.size() == other.values.size() && !extents.empty());
        const std::size_t count = (leads ? values : other.values).size();
        SizeRatios result{leads ? extents : other.extents, {}};
        for (std::size_t index = 0; index < count; ++index) {
            const std::optional<SizeRatio> value =
                values[index % values.size()].after(type, other.values[index % other.values.size()]);
            if (!value || (values.size() != other.values.size() && values.size() != 1 && other.values.size() != 1)) {
                return std::nullopt;
            }
            result.values.push_back(*value);
        }
        return result;
    }

    [[nodiscard]] bool is_whole() const {
        return std::all_of(values.begin(), values.end(), [](const SizeRatio& value) { return value.denominator == 1; });
    }

    /// Rounds towards zero.
    [[nodiscard]] RUNELINE_COLD GraphTensor as_integers() const {
        Sizes wholes;
        for (const auto& [numerator, denominator] : values) {
            wholes.push_back(denominator == 1 ? numerator
                                              : greatest_of(numerator, 0) / denominator -
                                                    greatest_of(Size() - numerator, 0) / denominator);
        }
        return GraphTensor::of_integers(extents, wholes);
    }

    [[nodiscard]] RUNELINE_COLD GraphTensor as_reals(GraphBuilder& graph) const {
        Sizes numerators;
        Sizes denominators;
        for (const SizeRatio& value : values) {
            numerators.push_back(value.numerator);
            denominators.push_back(value.denominator);
        }
        const Term above = Term(graph, GraphTensor::of_integers(extents, numerators)).real();
        return (is_whole() ? above : above / Term(graph, GraphTensor::of_integers(extents, denominators))).tensor;
    }
};

}  // namespace runeline::detail
