// The inference pass that chooses which convolutions run in row bands with the depthwise convolution or pool after
// them.
#pragma once

#include "runeline/program/detail/passes/fuse.hpp"

namespace runeline::detail {

/// The rows of a convolution or a pool, and null for anything else. One that scales each sample as a whole has none.
inline Window* rows_in(Descriptor& descriptor) {
    if (Convolution* convolution = convolution_in(descriptor)) {
        return &convolution->rows;
    }
    if (auto* convolution = std::get_if<IntegerConvolution>(&descriptor)) {
        return convolution->dynamic ? nullptr : &convolution->rows;
    }
    auto* codes = std::get_if<IntegerPooling>(&descriptor);
    Pooling* pooling = codes != nullptr ? &codes->pooling : std::get_if<Pooling>(&descriptor);
    return pooling == nullptr ? nullptr : &pooling->rows;
}

/// The operation must have them.
inline Window rows_of(Descriptor descriptor) {
    return *rows_in(descriptor);
}

inline bool may_lead_bands(const Descriptor& descriptor) {
    const Convolution* convolution = convolution_in(descriptor);
    const auto* integer = std::get_if<IntegerConvolution>(&descriptor);
    // Rows are moved as whole floats.
    return integer != nullptr ? !integer->dynamic && integer->channels % 4 == 0
                              : convolution != nullptr && !convolution->pools;
}

inline bool may_follow_bands(const Descriptor& descriptor) {
    if (const auto* integer = std::get_if<IntegerConvolution>(&descriptor)) {
        return integer->depthwise && !integer->dynamic;
    }
    return ((set_of<DepthwiseConvolution, Pooling, IntegerPooling> >> descriptor.index()) & 1U) != 0;
}

/// Bands cost a little time, so only the pairs that would otherwise set the peak get them.
class BandChooser {
public:
    BandChooser(Program& program, const Target& target)
        : program_(program), target_(target), readers_(count_readers(program)), live_(live_bytes()) {}

    RUNELINE_COLD void run() {
        std::vector<std::size_t> pairs;
        Index lowest_peak = 0;
        for (std::size_t index = 0; index < live_.size(); ++index) {
            const bool pair = can_pair(index) && in_bands(index) < layer_by_layer(index);
            lowest_peak = (std::max)(lowest_peak, pair ? in_bands(index) : live_[index]);
            if (pair) {
                pairs.push_back(index++);
            }
        }
        for (const std::size_t index : pairs) {
            Operation& leader = program_.operations[index];
            leader.banded = layer_by_layer(index) > lowest_peak;
            if (Convolution* convolution = convolution_in(leader.descriptor)) {
                convolution->in_bands = leader.banded;
            }
        }
    }

private:
    /// Every band reads all of the weights, so they must stay in the cache.
    static constexpr Index most_weights = Index{1} << 17U;

    /// All but codes count as floats.
    [[nodiscard]] Index bytes(ValueId value) const {
        const ValueType& type = program_.values[value];
        return type.shape.elements() * (type.element == DataType::uint8 ? 1 : 4);
    }

    /// The bytes of one sample that are live during each operation.
    [[nodiscard]] RUNELINE_COLD std::vector<Index> live_bytes() const {
        std::vector<int> unread = readers_;
        std::vector<Index> live;
        Index held = 0;
        for (ValueId input = 0; input < program_.inputs.size(); ++input) {
            held += bytes(input);
        }
        for (const Operation& operation : program_.operations) {
            const Traits traits = operation.traits();
            const Index during = held + bytes(operation.output);
            held = during;
            for (const ValueId input : operation.inputs) {
                held -= --unread[input] == 0 ? bytes(input) : 0;
            }
            live.push_back(traits.in_place ? (std::max)(held, during - bytes(operation.output)) : during);
        }
        return live;
    }

    [[nodiscard]] bool runs_in_bands(const Operation& operation) const {
        const bool has_floats = program_.input_type(operation) == DataType::float32 &&
                                program_.values[operation.output].element == DataType::float32;
        return operation.inputs.size() == 1 && (has_floats || is_integer_operation(operation.descriptor)) &&
               target_.capabilities(operation.descriptor).row_bands;
    }

    [[nodiscard]] bool can_pair(std::size_t index) const {
        const Operation& leader = program_.operations[index];
        if (!may_lead_bands(leader.descriptor) || index + 1 == live_.size() || readers_[leader.output] != 1) {
            return false;
        }
        const Operation& follower = program_.operations[index + 1];
        if (!runs_in_bands(leader) || !runs_in_bands(follower) || follower.inputs[0] != leader.output) {
            return false;
        }
        const auto meets_input = [](const Window& window) {
            return window.pad_before < window.span() && window.pad_after < window.span();
        };
        return may_follow_bands(follower.descriptor) && meets_input(rows_of(follower.descriptor)) &&
               meets_input(rows_of(leader.descriptor)) &&
               program_.parameters[leader.first_parameter].extents.elements() <= most_weights;
    }

    [[nodiscard]] Index layer_by_layer(std::size_t index) const { return (std::max)(live_[index], live_[index + 1]); }

    [[nodiscard]] Index in_bands(std::size_t index) const {
        return live_[index] - bytes(program_.operations[index].output) + bytes(program_.operations[index + 1].output);
    }

    Program& program_;
    const Target& target_;
    std::vector<int> readers_;
    std::vector<Index> live_;
};

}  // namespace runeline::detail
