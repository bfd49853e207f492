// ONNX's GridSample, with which recognisers straighten their text.
#pragma once

#include "runeline/import/detail/onnx/scattering.hpp"

namespace runeline::detail {

/// `GridSample` on images, as gathers of the pixels around each point.
class GridSampler {
public:
    RUNELINE_COLD explicit GridSampler(const OnnxCall& call)
        : call_(call),
          graph_(call.graph),
          image_(call.real(0, 4, 4)),
          grid_(call.real(1, 4, 4)),
          padding_(call.node.text("padding_mode", "zeros")) {
        graph_.require_equal(grid_.extents[3], 2, "the number of a point's coordinates");
        grid_.extents[0] = graph_.require_equal(grid_.extents[0], image_.extents[0], "the number of grids");
    }

    RUNELINE_COLD GraphTensor run() {
        const Sizes& in = image_.extents;
        const GraphTensor pixels =
            reshape(graph_, as_dense(graph_, transposed(image_, channels_last()), natural_order(4)),
                    {in[0] * in[2] * in[3], in[1]});
        const Term samples = positions_along(graph_, in[0], 2);
        const std::vector<Tap> columns = taps(0, in[3]);
        std::optional<Term> sum;
        for (const Tap& row : taps(1, in[2])) {
            for (const Tap& column : columns) {
                const Term number =
                    (samples * samples.size(in[2]) + row.position) * samples.size(in[3]) + column.position;
                const Term share = Term(graph_, gather_rows(graph_, pixels, number.tensor)) *
                                   Term(graph_, with_axis((row.weight * column.weight).tensor, 3));
                sum = sum ? *sum + share : share;
            }
        }
        return transposed(sum.value().tensor, {0, 3, 1, 2});
    }

private:
    struct Tap {
        Term position;
        Term weight;
    };

    /// The points' places on one axis, in pixels. NaN counts as far before the first.
    [[nodiscard]] RUNELINE_COLD Term places(Index coordinate, const Size& extent) const {
        const Term given(graph_, selected(grid_, 3, coordinate));
        const bool aligns = call_.node.integer("align_corners", 0) != 0;
        Term share = (given.with(Arithmetic::equal, given).then(given, given.number(-4)) + 1.0F) * 0.5F;
        if (padding_ == "reflection") {
            share = (share - (share * 0.5F).apply(Arithmetic::round) * 2.0F).apply(Arithmetic::absolute);
        }
        const Term place = aligns ? share * given.size(extent - 1) : share * given.size(extent) - 0.5F;
        return padding_ == "zeros" ? place : within(place, extent);
    }

    RUNELINE_COLD static Term within(const Term& place, const Size& extent) {
        return place.with(Arithmetic::maximum, 0).with(Arithmetic::minimum, place.size(extent - 1));
    }

    /// A pixel outside the image is read from its edge, with a weight of 0.
    [[nodiscard]] RUNELINE_COLD Tap tap(const Term& place, const Term& weight, const Size& extent) const {
        const Term inside = within(place, extent);
        return {{graph_, convert(graph_, inside.tensor, DataType::int64)},
                inside.with(Arithmetic::equal, place).then(weight, place.number(0))};
    }

    [[nodiscard]] RUNELINE_COLD std::vector<Tap> taps(Index coordinate, const Size& extent) const {
        const Term place = places(coordinate, extent);
        if (call_.node.text("mode", "linear") == "nearest") {
            return {tap(place.apply(Arithmetic::round), place.number(1), extent)};
        }
        const Term below = place.apply(Arithmetic::floor);
        const Term fraction = place - below;
        return {tap(below, place.number(1) - fraction, extent), tap(below + 1.0F, fraction, extent)};
    }

    const OnnxCall& call_;
    GraphBuilder& graph_;
    GraphTensor image_;
    GraphTensor grid_;
    std::string padding_;
};

RUNELINE_COLD inline GraphTensor import_grid_sample(OnnxCall& call) {
    return GridSampler(call).run();
}

}  // namespace runeline::detail
