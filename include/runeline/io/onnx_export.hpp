// Writes a network with its weights as an ONNX file. docs/importing.md describes the file.
#pragma once

#include "runeline/io/model_file.hpp"

namespace runeline {
namespace detail {

void write_onnx(const std::filesystem::path& path, const Program& program, const WeightReader& read,
                const std::optional<LineFormat>& lines);

}  // namespace detail

/// Writes any network, such as `ModelFile::graph()` gives, whole or not at all. Give `lines` for one that reads text.
/// @throws FileError if it cannot be written, or InvalidInput naming a layer that cannot be exported.
inline void export_onnx(const std::filesystem::path& path, const ImportedGraph& graph,
                        const std::optional<LineFormat>& lines = {}) {
    const detail::ImportedProgram& imported = detail::Access::imported(graph);
    detail::write_onnx(path, imported.program, imported.read, lines);
}

/// The same for a trainer's current weights.
template <class Net, class Device, AllocatorStrategy Allocator, class Optimizer>
void export_onnx(const std::filesystem::path& path, const Trainer<Net, Device, Allocator, Optimizer>& trainer,
                 const std::optional<LineFormat>& lines = {}) {
    auto& core = detail::Access::state(trainer);
    detail::write_onnx(path, core.source, core.weight_reader(), lines);
}

/// The same for a network type with weights from elsewhere.
template <class Net>
void export_onnx(const std::filesystem::path& path, const ModelOptions& options, const Weights& weights,
                 const std::optional<LineFormat>& lines = {}) {
    const detail::Program program = detail::lower_network<Net, Cpu>(options);
    detail::write_onnx(path, program, detail::reader_of(program, weights), lines);
}

}  // namespace runeline

#ifndef RUNELINE_COMPILED
#include "runeline/io/detail/onnx/onnx_export.ipp"
#endif
