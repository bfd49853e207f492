// Checks that an ONNX graph is a direction classifier.
#pragma once

#include <vector>

#include "runeline/models/direction_classifier.hpp"

namespace runeline {

RUNELINE_API ImportedDirectionClassifier import_direction_classifier(const OnnxFile& file) {
    return with_file_name(file.name(), [&] {
        const std::vector<Index> stated = detail::picture_shape(file);
        const Shape shape{1, 3, stated[2] == 0 ? 48 : stated[2], stated[3] == 0 ? 192 : stated[3]};
        const ImportedGraph graph = file.graph({std::vector<Index>{1, 3, shape.h, shape.w}});
        require(graph.blueprint().output_shape(shape) == Shape{1, 2, 1, 1},
                "this is not a direction classifier, which gives [N, 2]");
        return ImportedDirectionClassifier{graph};
    });
}

}  // namespace runeline
