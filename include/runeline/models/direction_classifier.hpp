// Tells whether a line is upside down, with PP-OCR's direction classifier.
#pragma once

#include <array>
#include <filesystem>
#include <span>
#include <utility>

#include "runeline/cpu/detail/image/line_image.hpp"
#include "runeline/io/onnx_lines.hpp"
#include "runeline/nn/runner.hpp"

namespace runeline {

/// The graph of a direction classifier: [1, 3, H, W] in, and the probabilities of 0 and 180 degrees out.
struct ImportedDirectionClassifier {
    ImportedGraph graph;
};

/// Imports a direction classifier. An open size becomes 48x192.
/// @throws FileError if the graph is not of that kind.
ImportedDirectionClassifier import_direction_classifier(const OnnxFile& file);

/// Tells whether a line is upside down. Use one per thread.
template <class Device = Cpu, AllocatorStrategy Allocator = Arena>
class DirectionClassifier {
public:
    /// Loads the weights of an imported graph.
    explicit DirectionClassifier(const ImportedDirectionClassifier& imported, Allocator allocator = Allocator(),
                                 Device device = {})
        : preprocessing_(detail::paddle_preprocessing(imported.graph.input().height, imported.graph.input().width,
                                                      imported.graph.input().width)),
          runner_{imported.graph.model(device, WeightStorage::full, detail::limit_of(allocator)), std::move(allocator),
                  device} {}

    /// Imports and loads an ONNX file.
    /// @throws FileError
    explicit DirectionClassifier(const std::filesystem::path& path, Allocator allocator = Allocator(),
                                 Device device = {})
        : DirectionClassifier(import_direction_classifier(OnnxFile(path)), std::move(allocator), std::move(device)) {}

    /// The probability that the line is upside down.
    /// @throws InvalidInput if it is empty.
    double operator()(const ImageView& line) {
        batch_.fill(std::span(&line, 1), preprocessing_, one_thread_);
        std::array<float, 2> probabilities{};
        runner_.device().download(probabilities.data(), runner_(batch_.values()).values.data(), sizeof(probabilities));
        return probabilities[1];
    }

private:
    Preprocessing preprocessing_;
    Runner<Device, Allocator> runner_;
    detail::LineBatch<Host> batch_;
    Cpu one_thread_{{.threads = 1}};
};

}  // namespace runeline

#ifndef RUNELINE_COMPILED
#include "runeline/models/detail/direction_classifier.ipp"
#endif
