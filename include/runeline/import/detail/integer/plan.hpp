// Which layers of a program become 8-bit, and which of its values stay codes between them.
#pragma once

#include <optional>
#include <vector>

#include "runeline/import/detail/integer/layers.hpp"
#include "runeline/import/detail/integer/rounding.hpp"

namespace runeline::detail {

struct IntegerPlan {
    explicit IntegerPlan(const Program& program)
        : chosen(program.operations.size()), grids(program.values.size()), means(program.values.size()) {}

    /// By operation, whether a convolution, a recurrent layer or a sum is to be 8-bit. Pools and concatenations are
    /// wherever they lie between codes.
    std::vector<bool> chosen;
    /// By value. A chosen convolution or recurrent layer whose input has none scales each sample as it comes.
    std::vector<std::optional<CodeGrid>> grids;
    /// By value, each channel's mean, or none. The biases then make up for what rounding the weights adds on average.
    std::vector<std::vector<float>> means;
};

/// The convolution of an operation's input that has 8-bit kernels: its own, or that which makes a recurrent layer's
/// gates.
RUNELINE_COLD inline std::optional<IntegerConvolution> integer_form(const Program& program,
                                                                    const Operation& operation) {
    const Index inputs = program.input_shape(operation).c;
    std::optional<IntegerConvolution> form;
    if (const Convolution* plain = convolution_in(operation.descriptor); plain != nullptr && !plain->on_frames) {
        if (plain->groups == 1 || plain->is_depthwise(inputs)) {
            form = {plain->channels, plain->rows, plain->columns, plain->groups > 1, plain->linear};
        }
    } else if (const auto* recurrence = std::get_if<Recurrence>(&operation.descriptor)) {
        if (recurrence->hidden <= max_integer_depth) {
            form = {IntegerRecurrence{*recurrence}.gates(), {}, {}, false, true};
        }
    }
    return form && operation.parameter_count != 0 && form->is_within_limits(inputs) ? form : std::nullopt;
}

/// Whether the operation only picks or averages among codes, so that they keep their grids.
inline bool passes_codes(const Program& program, const Operation& operation) {
    const auto* pooling = std::get_if<Pooling>(&operation.descriptor);
    return program.values[operation.output].fixed_channels &&
           (pooling != nullptr ? IntegerPooling{*pooling}.is_within_limits()
                               : std::holds_alternative<Concatenation>(operation.descriptor));
}

/// By value, whether it is held as codes alone: what makes it gives them, and all that read it take them.
class CodedValues {
public:
    RUNELINE_COLD CodedValues(const Program& program, const IntegerPlan& plan)
        : program_(program), plan_(plan), coded_(program.values.size()) {
        for (std::size_t index = 0; index < program.operations.size(); ++index) {
            const Operation& operation = program.operations[index];
            const bool requantizes =
                (plan.chosen[index] && !std::holds_alternative<Recurrence>(operation.descriptor)) ||
                std::holds_alternative<FakeQuantization>(operation.descriptor);
            coded_[operation.output] =
                requantizes ? plan.grids[operation.output].has_value() : passes_codes(program, operation);
        }
        for (const OutputPort& output : program.outputs) {
            coded_[output.value] = false;
        }
        while (withdraw()) {
        }
    }

    bool operator[](ValueId value) const { return coded_[value]; }

private:
    /// Turns into floats what must be, for all that is known so far. Returns whether there was any.
    RUNELINE_COLD bool withdraw() {
        const std::vector<bool> before = coded_;
        for (std::size_t index = program_.operations.size(); index-- > 0;) {
            const Operation& operation = program_.operations[index];
            const bool passes = passes_codes(program_, operation);
            for (const ValueId input : operation.inputs) {
                coded_[operation.output] = coded_[operation.output] && (!passes || coded_[input]);
            }
            for (const ValueId input : operation.inputs) {
                coded_[input] = coded_[input] && (passes ? coded_[operation.output] : plan_.chosen[index]);
            }
        }
        return coded_ != before;
    }

    const Program& program_;
    const IntegerPlan& plan_;
    std::vector<bool> coded_;
};

}  // namespace runeline::detail
