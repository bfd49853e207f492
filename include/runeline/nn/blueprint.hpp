// A network without its weights.
#pragma once

#include "runeline/cpu/detail/operations.hpp"
#include "runeline/cuda/declaration.hpp"
#include "runeline/nn/detail/access.hpp"
#include "runeline/nn/detail/lowering.hpp"

namespace runeline {

/// Any network, from a type or a file, as a value. It can be planned before a byte of its weights is allocated, and
/// makes a `Model<AnyNet>` or a `Trainer<AnyNet>`.
template <class Device = Cpu>
class Blueprint {
public:
    /// The blueprint of a network type.
    /// @throws InvalidInput naming the layer that the input does not fit.
    template <class Net>
    static Blueprint of(const ModelOptions& options) {
        return {detail::lower_network<Net, Device>(options), options};
    }

    [[nodiscard]] const ModelOptions& options() const { return options_; }

    /// In the order in which a `Runner` takes them.
    [[nodiscard]] std::vector<ModelInput> inputs() const { return detail::inputs_of(program_); }

    /// In the order of `Runner::output`.
    [[nodiscard]] std::vector<std::string> output_names() const { return detail::output_names_of(program_); }

    [[nodiscard]] Kind output_kind() const { return program_.output().kind; }

    /// The shape of the output for a batch of the shape `input`, and any further inputs.
    /// @throws InvalidInput if the network does not take that shape.
    [[nodiscard]] Shape output_shape(const Shape& input, std::span<const Shape> other_inputs = {}) const {
        return detail::output_shape_of(program_, input, other_inputs);
    }

    /// Whether it is another tool's graph, and not a network of layers.
    [[nodiscard]] bool is_imported() const { return program_.strided; }

    /// The number of trainable weights.
    [[nodiscard]] Index parameters() const { return detail::trainable_count(program_, 0, program_.parameters.size()); }

    /// What `Runner::plan` would give under that limit.
    /// @throws InvalidInput if the network does not take that shape, OutOfMemory if it cannot keep to the limit.
    [[nodiscard]] Plan plan(const Shape& input, const Device& device = {},
                            std::size_t limit_bytes = no_memory_limit) const {
        Device copy = device;
        return detail::plan_inference(program_, {options_.storage, limit_bytes}, input,
                                      {detail::DeviceReference<Device>(copy),
                                       detail::kernels_for<AnyNet, Device, detail::KernelUse::planning>()});
    }

private:
    friend struct detail::Access;

    Blueprint(detail::Program program, const ModelOptions& options) : program_(std::move(program)), options_(options) {}

    detail::Program program_;
    ModelOptions options_;
};

}  // namespace runeline
