// A network's weights, packed for inference on one device.
#pragma once

#include <memory>
#include <utility>

#include "runeline/nn/blueprint.hpp"

namespace runeline {

/// The weights that a model or trainer of `Net` starts from with these options.
template <class Net, class Device = Cpu>
Weights initial_weights(const ModelOptions& options) {
    const detail::Program program = detail::lower_network<Net, Device>(options);
    return detail::read_all(program, detail::random_reader(program, options.seed));
}

/// A network with its weights, packed for inference on one device.
///
/// It is immutable, so any number of threads may share one, each through its own `Runner`. Copies share the weights.
template <class Net, class Device = Cpu>
class Model {
    static_assert(ComputeDevice<Device>, "runeline: this type is not a device: see the ComputeDevice concept");

public:
    /// Starts from `initial_weights<Net>(options)`.
    /// @throws InvalidInput naming the layer that the input does not fit.
    explicit Model(const ModelOptions& options, Device device = {})
        : Model(Blueprint<Device>::template of<Net>(options), nullptr, device) {}

    /// Copies `weights`.
    /// @throws InvalidInput listing every missing, misshapen and unused tensor.
    Model(const ModelOptions& options, const Weights& weights, Device device = {})
        : Model(Blueprint<Device>::template of<Net>(options), &weights, device) {}

    /// Makes a `Model<AnyNet>` with the initial weights of the blueprint's seed.
    explicit Model(const Blueprint<Device>& blueprint, Device device = {}) requires std::same_as<Net, AnyNet>
        : Model(blueprint, nullptr, device) {}

    /// Makes a `Model<AnyNet>` with a copy of `weights`.
    Model(const Blueprint<Device>& blueprint, const Weights& weights,
          Device device = {}) requires std::same_as<Net, AnyNet> : Model(blueprint, &weights, device) {}

    /// Any model converts to a `Model<AnyNet>`, which shares its weights.
    template <class Other, class = std::enable_if_t<std::is_same_v<Net, AnyNet> && !std::is_same_v<Other, AnyNet>>>
    Model(const Model<Other, Device>& other)  // NOLINT(google-explicit-constructor)
        : executable_(other.executable_), device_(other.device_) {}

    /// The form of the first input.
    [[nodiscard]] const Input& input() const { return program().input(); }

    /// In the order in which a `Runner` takes them. A network of layers has one.
    [[nodiscard]] std::vector<ModelInput> inputs() const { return detail::inputs_of(program()); }

    /// In the order of `Runner::output`.
    [[nodiscard]] std::vector<std::string> output_names() const { return detail::output_names_of(program()); }

    [[nodiscard]] Kind output_kind() const { return program().output().kind; }

    /// The shape of the output for a batch of the shape `input`. Of a sequence, `w` is the number of frames.
    /// @throws InvalidInput if the model does not take that shape.
    [[nodiscard]] Shape output_shape(const Shape& input) const { return detail::output_shape_of(program(), input); }

    /// The device that it was made on. Runners take it unless they are given another.
    [[nodiscard]] const Device& device() const { return device_; }

    /// What the weights take of the device's memory.
    [[nodiscard]] std::size_t weights_bytes() const { return executable_->parameters.bytes; }

private:
    template <class, class>
    friend class Model;
    friend struct detail::Access;

    Model(const detail::Program& source, const detail::Packing& packing, const detail::WeightReader& read,
          Device device)
        : device_(std::move(device)) {
        executable_ = detail::prepare_inference(source, packing, read,
                                                {detail::DeviceReference<Device>(device_),
                                                 detail::kernels_for<Net, Device, detail::KernelUse::inference>()});
    }

    Model(const Blueprint<Device>& blueprint, const Weights* weights, Device& device)
        : Model(detail::Access::program_of_blueprint(blueprint), detail::Packing{blueprint.options().storage},
                reader_for(blueprint, weights), device) {}

    static detail::WeightReader reader_for(const Blueprint<Device>& blueprint, const Weights* weights) {
        const detail::Program& source = detail::Access::program_of_blueprint(blueprint);
        return weights == nullptr ? detail::random_reader(source, blueprint.options().seed)
                                  : detail::reader_of(source, *weights);
    }

    [[nodiscard]] const detail::Program& program() const { return executable_->program; }

    std::shared_ptr<const detail::Executable> executable_;
    Device device_;
};

}  // namespace runeline
