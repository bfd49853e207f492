// The inference pass that lets convolutions write straight into the concatenation that they are part of.
#pragma once

#include "runeline/program/detail/passes/fuse.hpp"

namespace runeline::detail {

class InPlaceConcatenation {
public:
    InPlaceConcatenation(Program& program, const Target& target)
        : program_(program), target_(target), readers_(count_readers(program)), producers_(program.values.size()) {
        for (std::size_t index = 0; index < program.operations.size(); ++index) {
            producers_[program.operations[index].output] = index;
        }
    }

    /// Goes from the end, so that a concatenation knows its own place before it gives places to its parts.
    RUNELINE_COLD void run() {
        for (std::size_t left = program_.operations.size(); left > 0; --left) {
            const Operation& operation = program_.operations[left - 1];
            const Inside place = operation.inside.value_or(Inside{operation.output});
            if (std::holds_alternative<Concatenation>(operation.descriptor) &&
                program_.values[operation.output].fixed_channels && writes_with_gaps(operation)) {
                place_parts(operation, place);
            } else if (std::holds_alternative<PixelFlattening>(operation.descriptor) && operation.inside) {
                producer_of(operation.inputs[0]).inside =
                    Inside{place.whole, place.offset, {0, place.gaps.pixel + place.gaps.sample}};
            }
        }
    }

private:
    [[nodiscard]] Index channels_of_value(ValueId value) const { return program_.values[value].shape.c; }

    [[nodiscard]] Operation& producer_of(ValueId value) const { return program_.operations[producers_[value]]; }

    [[nodiscard]] bool writes_with_gaps(const Operation& operation) const {
        return target_.capabilities(operation.descriptor).output_gaps;
    }

    /// No kernel reads a tensor with gaps, so the concatenation must be the only reader.
    [[nodiscard]] bool can_lie_inside(ValueId value) const {
        if (value < program_.inputs.size() || readers_[value] != 1) {
            return false;
        }
        const Operation& producer = producer_of(value);
        if (std::holds_alternative<PixelFlattening>(producer.descriptor)) {
            return can_lie_inside(producer.inputs[0]);
        }
        return writes_with_gaps(producer) && (std::holds_alternative<Convolution>(producer.descriptor) ||
                                              std::holds_alternative<Concatenation>(producer.descriptor));
    }

    void place_parts(const Operation& concatenation, const Inside& joined) {
        Index first_channel = 0;
        for (const ValueId part : concatenation.inputs) {
            const Index other_channels = channels_of_value(concatenation.output) - channels_of_value(part);
            if (can_lie_inside(part)) {
                producer_of(part).inside = Inside{joined.whole,
                                                  joined.offset + first_channel,
                                                  {joined.gaps.pixel + other_channels, joined.gaps.sample}};
            }
            first_channel += channels_of_value(part);
        }
    }

    Program& program_;
    const Target& target_;
    std::vector<int> readers_;
    /// By value, the position of the operation that makes it.
    std::vector<std::size_t> producers_;
};

}  // namespace runeline::detail
