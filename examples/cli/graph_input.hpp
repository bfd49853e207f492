// Fits an ONNX graph to inputs of any rank, for `run` and `plan`.
#pragma once

#include "runeline/io/onnx_file.hpp"

namespace cli {

/// The shape in which a `Runner` holds an input of these extents: 2 to 4 axes as they are, and any other as rows.
inline runeline::Shape fed_shape(const std::vector<runeline::Index>& extents) {
    const runeline::Extents given(extents);
    if (given.rank() == 4) {
        return {given[0], given[1], given[2], given[3]};
    }
    if (given.rank() == 3) {
        return {given[0], given[2], 1, given[1]};
    }
    const runeline::Index rows = extents.empty() ? 1 : extents[0];
    return {rows, given.elements() / rows, 1, 1};
}

/// An input that each call is given, with the extents that it will have.
struct FedInput {
    std::string name;
    std::vector<runeline::Index> extents;
};

/// Leaves open what the file does, so that a memory limit can split the batch. Where that cannot be imported, or
/// cannot take these extents, it fixes them all.
inline runeline::ImportedGraph graph_for(const runeline::OnnxFile& file, const std::vector<FedInput>& inputs,
                                         const runeline::Weights& constants) {
    runeline::OnnxOptions open{.constants = constants};
    runeline::OnnxOptions fixed = open;
    std::vector<runeline::Shape> shapes;
    for (const FedInput& input : inputs) {
        open.shapes[input.name].assign(input.extents.size(), 0);
        fixed.shapes[input.name] = input.extents;
        shapes.push_back(fed_shape(input.extents));
    }
    try {
        runeline::ImportedGraph graph = file.graph(open);
        static_cast<void>(graph.blueprint().output_shape(shapes[0], std::span(shapes).subspan(1)));
        return graph;
    } catch (const runeline::Error&) {
        return file.graph(fixed);
    }
}

}  // namespace cli
