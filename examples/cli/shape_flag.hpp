// --shape, for the commands that need no real input.
#pragma once

#include <string>
#include <vector>

#include "command.hpp"
#include "runeline/io/onnx_file.hpp"

namespace cli {

/// Reads "NxCxHxW", or "NxC" for vectors.
runeline::Shape parse_shape(const std::string& text);

/// One sample, 800 wide unless the network fixes its width.
runeline::Shape usual_shape(const runeline::Input& input);

struct ShapedGraph {
    runeline::ImportedGraph graph;
    runeline::Shape shape;
};

/// Imports a graph for the extents in `text`, or without any for one sample of those that the file states.
ShapedGraph graph_of_shape(const runeline::OnnxFile& file, const std::string& text);

/// Random values from -1 to 1. The samples overlap in memory, so a large batch takes little more than one.
class NoiseBatch {
public:
    NoiseBatch(const runeline::Shape& shape, runeline::Kind kind);

    [[nodiscard]] runeline::View<const float> view() const;

private:
    std::vector<float> values_;
    runeline::Extents extents_;
};

}  // namespace cli
