// A graph that has been turned into a program, ready to become a model on any device.
#pragma once

#include "runeline/nn/model.hpp"

namespace runeline {
namespace detail {

struct ImportedProgram {
    Program program;
    /// It keeps the graph's files open.
    WeightReader read;
};

}  // namespace detail

/// A network with its weights, not yet packed for a device. Those in another tool's file are read when they are needed.
/// Use it from one thread at a time.
class ImportedGraph {
public:
    /// For the library's own importers.
    explicit ImportedGraph(detail::ImportedProgram imported) : imported_(std::move(imported)) {}

    /// Any network with its weights, which it keeps.
    /// @throws InvalidInput listing every missing, misshapen and unused tensor.
    ImportedGraph(const Blueprint<>& network, Weights weights)
        : imported_{detail::Access::program_of_blueprint(network), {}} {
        const auto kept = std::make_shared<std::pair<detail::Program, Weights>>(imported_.program, std::move(weights));
        imported_.read = [kept, read = detail::reader_of(kept->first, kept->second)](std::size_t parameter, Index first,
                                                                                     std::span<float> values) {
            read(parameter, first, values);
        };
    }

    /// The form of the first input. An input of 4, 3 or 2 axes is an image, a sequence or a vector. Any other is fed as
    /// a vector, [first axis, rest].
    [[nodiscard]] const Input& input() const { return imported_.program.input(); }

    /// The batch size of the first input, or 0 if any will do.
    [[nodiscard]] Index batch() const { return imported_.program.inputs[0].batch; }

    /// The inputs that each call is fed, in the order in which a `Runner` takes them.
    [[nodiscard]] std::vector<ModelInput> inputs() const { return detail::inputs_of(imported_.program); }

    /// In the order of `Runner::output`.
    [[nodiscard]] std::vector<std::string> output_names() const { return detail::output_names_of(imported_.program); }

    /// Loads the model. A `Runner` gives a single output of 2 to 4 axes as it is, and any output through
    /// `Runner::output`.
    /// @throws FileError, or OutOfMemory before any weight is read if they are past `limit_bytes`.
    template <class Device = Cpu>
    [[nodiscard]] Model<AnyNet, Device> model(Device device = {}, WeightStorage storage = WeightStorage::full,
                                              std::size_t limit_bytes = no_memory_limit) const {
        return detail::Access::make_model<Model<AnyNet, Device>>(imported_.program, {storage, limit_bytes},
                                                                 imported_.read, device);
    }

    /// The network alone, for planning, or for a `Trainer<AnyNet>`, which names any operation that has no backward
    /// pass.
    template <class Device = Cpu>
    [[nodiscard]] Blueprint<Device> blueprint(WeightStorage storage = WeightStorage::full) const {
        return detail::Access::make_blueprint<Blueprint<Device>>(imported_.program,
                                                                 ModelOptions{input(), 0, 0, storage});
    }

    /// The tensors as they were imported, for `Trainer::set_weights`.
    /// @throws FileError
    [[nodiscard]] Weights weights() const { return detail::read_all(imported_.program, imported_.read); }

private:
    friend struct detail::Access;

    detail::ImportedProgram imported_;
};

}  // namespace runeline
