// Model files: one safetensors file with the network, and for a recogniser its alphabet, in the metadata.
#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "runeline/import/imported_graph.hpp"
#include "runeline/io/safetensors.hpp"
#include "runeline/nn/model.hpp"
#include "runeline/ops/preprocessing.hpp"

namespace runeline {

template <class Net, class Device, AllocatorStrategy Allocator, class Optimizer>
class Trainer;

/// The format that this release writes. It reads every earlier one.
inline constexpr int model_format_version = 2;

namespace detail {

class SafetensorsReader;
class ModelContents;

bool holds_network(const SafetensorsReader& reader);

void write_model(const std::filesystem::path& path, const Program& program, const WeightReader& read,
                 const std::optional<LineFormat>& lines);

}  // namespace detail

/// An open model file. Its tensors are read when a model or the weights are asked for. Use it from one thread at a
/// time.
class ModelFile {
public:
    /// @throws FileError if the file is missing or damaged, is not a model file, or comes from a later release.
    explicit ModelFile(const std::filesystem::path& path);

    /// `bytes` must outlive this object, though not the models made from it. Errors call them `name`.
    explicit ModelFile(std::span<const std::byte> bytes, std::string name = "the model in memory");

    /// For the library's own loaders, which have looked into the file already.
    explicit ModelFile(detail::ByteSource source);
    explicit ModelFile(detail::SafetensorsReader&& reader);

    /// What errors call the file.
    [[nodiscard]] const std::string& name() const { return name_; }

    /// The first input and the class count that the network was built with.
    [[nodiscard]] const ModelOptions& options() const { return options_; }

    /// Present if the model reads text.
    [[nodiscard]] const std::optional<LineFormat>& line_format() const { return lines_; }

    /// Loads the model. Naming `Net` checks that the file holds that network, compiles only its kernels, and is needed
    /// if it has a user's own layer.
    /// @throws FileError, or OutOfMemory before any weight is read if they are past `limit_bytes`.
    template <class Net = AnyNet, class Device = Cpu>
    [[nodiscard]] Model<Net, Device> model(Device device = {}, WeightStorage storage = WeightStorage::full,
                                           std::size_t limit_bytes = no_memory_limit) const {
        return with_file_name(name(), [&] {
            const detail::Program program = program_for<Net, Device>();
            return detail::Access::make_model<Model<Net, Device>>(program, {storage, limit_bytes}, reader_for(program),
                                                                  device);
        });
    }

    /// The network alone. No tensor is read.
    /// @throws FileError
    template <class Net = AnyNet, class Device = Cpu>
    [[nodiscard]] Blueprint<Device> blueprint(WeightStorage storage = WeightStorage::full) const {
        const ModelOptions options{options_.input, options_.classes, 0, storage};
        return with_file_name(name(), [&] {
            return detail::Access::make_blueprint<Blueprint<Device>>(program_for<Net, Device>(), options);
        });
    }

    /// The network with all its weights in memory, for `quantize`.
    /// @throws FileError
    [[nodiscard]] ImportedGraph graph() const;

    /// The tensors as they were trained, for `Trainer::set_weights`.
    /// @throws FileError
    [[nodiscard]] Weights weights() const;

private:
    template <class Net, class Device>
    [[nodiscard]] detail::Program program_for() const {
        if constexpr (std::is_same_v<Net, AnyNet>) {
            return stored_program();
        } else {
            return matched(detail::lower_network<Net, Device>(options_));
        }
    }

    [[nodiscard]] detail::Program stored_program() const;
    /// Gives `program` back if the file holds that network.
    [[nodiscard]] detail::Program matched(detail::Program program) const;
    /// The reader checks each tensor's checksum, and refers to `program`.
    [[nodiscard]] detail::WeightReader reader_for(const detail::Program& program) const;

    std::string name_;
    std::shared_ptr<const detail::ModelContents> contents_;
    ModelOptions options_;
    std::optional<LineFormat> lines_;
};

/// Writes the trainer's current weights, whole or not at all. Give `lines` for a model that reads text.
/// @throws FileError if it cannot be written, InvalidInput if `lines` does not fit the network or a weight is not
/// finite.
template <class Net, class Device, AllocatorStrategy Allocator, class Optimizer>
void save_model(const std::filesystem::path& path, const Trainer<Net, Device, Allocator, Optimizer>& trainer,
                const std::optional<LineFormat>& lines = {}) {
    auto& core = detail::Access::state(trainer);
    detail::write_model(path, core.source, core.weight_reader(), lines);
}

/// Writes a network type with weights from elsewhere, whole or not at all.
/// @throws FileError, or InvalidInput if the weights or `lines` do not fit the network.
template <class Net, class Device = Cpu>
void save_model(const std::filesystem::path& path, const ModelOptions& options, const Weights& weights,
                const std::optional<LineFormat>& lines = {}) {
    const detail::Program program = detail::lower_network<Net, Device>(options);
    detail::write_model(path, program, detail::reader_of(program, weights), lines);
}

/// Writes an imported graph, whole or not at all. Loaded again, it gives the same bits, and needs no importer.
/// @throws FileError, or InvalidInput if `lines` does not fit the graph or a weight is not finite.
inline void save_model(const std::filesystem::path& path, const ImportedGraph& graph,
                       const std::optional<LineFormat>& lines = {}) {
    const detail::ImportedProgram& imported = detail::Access::imported(graph);
    detail::write_model(path, imported.program, imported.read, lines);
}

}  // namespace runeline

#ifndef RUNELINE_COMPILED
#include "runeline/io/detail/model/model_file.ipp"
#endif
