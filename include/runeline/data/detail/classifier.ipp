// Sets a classifier's first bias, and carries its rows over to another alphabet.
#pragma once

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "runeline/data/detail/classifier.hpp"
#include "runeline/program/detail/builder.hpp"

namespace runeline::detail {

/// The last operation with parameters, or null unless it is a linear layer or a convolution with an output for each
/// class.
inline const Operation* find_classifier(const Program& program) {
    const auto last = std::find_if(program.operations.rbegin(), program.operations.rend(),
                                   [](const Operation& operation) { return operation.parameter_count > 0; });
    const auto* linear = last == program.operations.rend() ? nullptr : std::get_if<Convolution>(&last->descriptor);
    const bool classifies =
        linear != nullptr && linear->groups == 1 && linear->channels == program.values[program.output().value].shape.c;
    return classifies ? &*last : nullptr;
}

inline std::vector<float> mean_of_symbol_rows(const Alphabet& alphabet, const Weight& rows) {
    std::vector<float> mean(rows.values.size() / to_size(alphabet.classes()));
    for (std::size_t index = 0; index < rows.values.size(); ++index) {
        if (index / mean.size() != to_size(alphabet.blank())) {
            mean[index % mean.size()] += rows.values[index] / static_cast<float>(alphabet.classes() - 1);
        }
    }
    return mean;
}

RUNELINE_API const Operation& classifier_of(const Program& program) {
    const Operation* classifier = find_classifier(program);
    require(classifier != nullptr, "its network does not end in a linear layer, so it cannot take another alphabet");
    return *classifier;
}

RUNELINE_API void favour_blank(const Program& program, const Alphabet& alphabet, Weights& weights) {
    constexpr float blanks_per_symbol = 4;
    const Operation* classifier = find_classifier(program);
    if (classifier == nullptr || !std::get<Convolution>(classifier->descriptor).bias) {
        return;
    }
    Weight& bias = weights.at(program.parameters[classifier->first_parameter + 1].name);
    const auto symbols = static_cast<float>(std::max<Index>(alphabet.classes() - 1, 1));
    bias.values[to_size(alphabet.blank())] += std::log(blanks_per_symbol * symbols);
}

RUNELINE_API Weights blend_features(const Program& program, Weights tuned, const Weights& start, double share) {
    const Operation* classifier = find_classifier(program);
    const std::size_t end = classifier == nullptr ? program.parameters.size() : classifier->first_parameter;
    const auto blend = [&](float value, float first) {
        return value == first ? value : value + static_cast<float>(share) * (first - value);
    };
    for (std::size_t index = 0; index < end; ++index) {
        const std::string& name = program.parameters[index].name;
        std::vector<float>& values = tuned.at(name).values;
        std::transform(values.begin(), values.end(), start.at(name).values.begin(), values.begin(), blend);
    }
    return tuned;
}

/// Gives the formulas of what follows a classifier the factor by which its classes change.
class ClassScaling {
public:
    ClassScaling(SizeTable& sizes, Index old_count, Index new_count)
        : sizes_(sizes), old_count_(old_count), new_count_(new_count) {}

    void apply(SizeId& id) const {
        const SizeId product = add({SizeOperator::product, id, add({SizeOperator::constant, new_count_})});
        id = add({SizeOperator::quotient, product, add({SizeOperator::constant, old_count_})});
    }

    /// A copy moves whole frames, so its innermost loop holds their classes and its other strides step over them.
    void apply(Elementwise& copy) const {
        require(copy.arithmetic == Arithmetic::copy,
                "it computes with its last layer's scores, so it cannot take another alphabet");
        apply(copy.loops.back());
        apply(copy.output[1]);
        apply(copy.operands[0].offset);
        for (std::size_t axis = 0; axis + 1 < max_rank; ++axis) {
            apply(copy.operands[0].strides[axis]);
        }
    }

private:
    [[nodiscard]] SizeId add(const SizeTerm& term) const {
        sizes_.terms.push_back(term);
        return static_cast<SizeId>(sizes_.terms.size() - 1);
    }

    SizeTable& sizes_;
    Index old_count_;
    Index new_count_;
};

RUNELINE_API Program with_class_count(const Program& program, Index class_count) {
    Program changed = program;
    const auto classifier = changed.operations.begin() + (&classifier_of(program) - program.operations.data());
    const ClassScaling scaling(
        changed.sizes, std::exchange(std::get<Convolution>(classifier->descriptor).channels, class_count), class_count);
    for (auto later = classifier; later != changed.operations.end(); ++later) {
        if (auto* copy = std::get_if<Elementwise>(&later->descriptor)) {
            scaling.apply(*copy);
        }
    }
    if (OutputPort& output = changed.outputs[0]; output.extents.size() == 3) {
        for (SizeId* id : {&output.extents[2], output.strides.data(), &output.strides[1]}) {
            scaling.apply(*id);
        }
    }
    ProgramBuilder builder(rule_table<all_operations>, program.inputs, class_count, changed.sizes);
    for (const Operation& operation : changed.operations) {
        builder.add(operation.descriptor, operation.name, operation.inputs);
    }
    return std::move(builder).finish(changed.outputs, program.divisible);
}

RUNELINE_API void copy_shared_rows(const Alphabet& old_alphabet, const Weight& old_rows, const Alphabet& alphabet,
                                   Weight& rows) {
    std::map<std::string, Label> old_labels;
    for (Label label = 0; label < old_alphabet.classes(); ++label) {
        old_labels.emplace(old_alphabet.symbol(label), label);
    }
    const Index length = rows.extents.elements() / alphabet.classes();
    const std::vector<float> mean = mean_of_symbol_rows(old_alphabet, old_rows);
    for (Label label = 0; label < alphabet.classes(); ++label) {
        const auto row = rows.values.begin() + label * length;
        if (const auto found = old_labels.find(alphabet.symbol(label)); found != old_labels.end()) {
            std::copy_n(old_rows.values.begin() + found->second * length, length, row);
        } else {
            std::transform(mean.begin(), mean.end(), row, row, std::plus<>());
        }
    }
}

}  // namespace runeline::detail
