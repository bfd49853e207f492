// ONNX models, without libprotobuf. docs/importing.md lists the operators and the limits.
#pragma once

#include <filesystem>
#include <map>
#include <optional>

#include "runeline/core/file.hpp"
#include "runeline/import/imported_graph.hpp"

namespace runeline {
namespace detail {

struct OnnxContents;
struct OnnxLines;

/// Such as "[?, 3, 48, ?]", for a list in which 0 is an open extent.
RUNELINE_COLD inline std::string open_extents_text(const std::vector<Index>& extents) {
    std::vector<std::string> parts(extents.size());
    std::transform(extents.begin(), extents.end(), parts.begin(),
                   [](Index extent) { return extent == 0 ? "?" : message(extent); });
    return extents_text(parts);
}

}  // namespace detail

/// An input of an ONNX graph that has no value in the file.
struct OnnxInput {
    std::string name;
    /// 0 for an extent that is open. None if even the rank is.
    std::optional<std::vector<Index>> shape;
    /// All floating types are given as `float32`.
    DataType type = DataType::float32;
    /// Whether a shape follows from its numbers, as from the axes of a reduction. Memory is planned before a call, so
    /// such an input must be among `OnnxOptions::constants`.
    bool sets_shapes = false;
};

/// Which of a graph's inputs are constants, and the shapes of the others, which are fed at each call.
struct OnnxOptions {
    /// The shape of the first input that is fed, in place of the file's. An extent of 0 stays as the file has it.
    std::optional<std::vector<Index>> shape = {};
    /// Values for inputs, by name.
    Weights constants = {};
    /// The shapes of any inputs that are fed, by name, given as `shape` is.
    std::map<std::string, std::vector<Index>> shapes = {};
};

/// An open ONNX file. Its weights are read when a model is made. Use it, and its graphs, from one thread at a time.
class OnnxFile {
public:
    /// @throws FileError if the file is missing or damaged, or with the list of all that it needs and is not supported.
    explicit OnnxFile(const std::filesystem::path& path) : OnnxFile(detail::ByteSource(path), path) {}

    /// `bytes` must outlive this object and its graphs, though not the models made from them. Errors call them `name`.
    explicit OnnxFile(std::span<const std::byte> bytes, std::string name = "the model in memory")
        : OnnxFile(detail::ByteSource(bytes, std::move(name)), {}) {}

    /// For the library's own loaders, which have looked into the file already.
    OnnxFile(detail::ByteSource source, const std::filesystem::path& path);

    /// What errors call the file.
    [[nodiscard]] const std::string& name() const;
    [[nodiscard]] const std::map<std::string, std::string>& metadata() const;

    /// The inputs that have no value in the file, in its order.
    [[nodiscard]] std::vector<OnnxInput> inputs() const;

    /// Imports the graph.
    /// @throws FileError naming the node that cannot be imported, or the option that does not fit.
    [[nodiscard]] ImportedGraph graph(const OnnxOptions& options = {}) const;

private:
    friend struct detail::OnnxLines;

    std::shared_ptr<const detail::OnnxContents> contents_;
};

}  // namespace runeline

#ifndef RUNELINE_COMPILED
#include "runeline/io/detail/onnx/onnx_file.ipp"
#endif
