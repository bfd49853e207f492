// Checks that an ONNX graph is a text detector, and cuts a long picture into strips for it.
#pragma once

#include <vector>

#include "runeline/models/detail/box_geometry.hpp"
#include "runeline/models/text_finder.hpp"

namespace runeline {

RUNELINE_API std::vector<TextBox> detail::find_in_strips(
    const ImageView& image, Index height, const std::function<std::vector<TextBox>(const ImageView&)>& find) {
    const Index margin = height / 16;
    std::vector<TextBox> boxes;
    for (Index done = 0; done < image.height;) {
        const Index top = std::max<Index>((std::min)(done - margin, image.height - height), 0);
        const Index end = top + height >= image.height ? image.height : top + height - margin;
        for (TextBox box : find(crop(image, {0, top, image.width, height}))) {
            for (Point& corner : box.corners) {
                corner.y += static_cast<double>(top);
            }
            const double middle = point_between(box.corners[0], box.corners[2], 0.5).y;
            boxes.insert(boxes.end(), middle >= static_cast<double>(done) && middle < static_cast<double>(end) ? 1 : 0,
                         box);
        }
        done = end;
    }
    sort_in_reading_order(boxes);
    return boxes;
}

RUNELINE_API ImportedTextFinder import_text_finder(const OnnxFile& file) {
    return with_file_name(file.name(), [&] {
        const std::vector<Index> shape = detail::picture_shape(file);
        const ImportedGraph graph = file.graph({std::vector<Index>{1, 3, 0, 0}});
        const Blueprint<Cpu> blueprint = graph.blueprint();
        require(blueprint.output_kind() == Kind::image &&
                    blueprint.output_shape({1, 3, shape[2] == 0 ? 64 : shape[2], shape[3] == 0 ? 64 : shape[3]}).c == 1,
                "this is not a text detector, which gives one map of [N, 1, H, W]");
        return ImportedTextFinder{graph};
    });
}

}  // namespace runeline
