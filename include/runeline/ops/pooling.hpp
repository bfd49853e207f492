// Max and average pooling.
#pragma once

#include <string_view>

#include "runeline/ops/window.hpp"

namespace runeline::ops {

/// The maximum or the average of each window. Of equal maxima, the first in row-major order takes the gradient.
struct Pooling {
    static constexpr std::string_view type = "pooling";

    bool average = false;
    Window rows;
    Window columns;
    bool rounds_up = false;
    /// Whether an average's divisor includes the padding. It never includes what rounding up adds.
    bool counts_padding = true;

    [[nodiscard]] constexpr Traits traits() const { return {1, false, !average, false}; }

    /// Whether a convolution can apply it with little work done twice: the windows are small, share no rows, and
    /// average no padding, which would thin out the bias.
    [[nodiscard]] constexpr bool is_fusable() const {
        const bool pads = rows.pad_before + rows.pad_after + columns.pad_before + columns.pad_after > 0;
        return rows.size <= 4 && columns.size <= 4 && rows.size <= rows.stride && !(average && counts_padding && pads);
    }

    template <class Visitor>
    void fields(Visitor&& visit) {
        visit("average", average);
        visit("rows", rows);
        visit("columns", columns);
        visit("rounds_up", rounds_up);
        visit("counts_padding", counts_padding);
    }
};

/// The inputs [begin, end) under one window on one axis, and that axis's share of an average's divisor.
struct PoolRange {
    Index begin = 0;
    Index end = 0;
    Index divisor = 0;
};

/// The range of position `output` on an axis of `inputs` positions.
RUNELINE_HOST_DEVICE constexpr PoolRange pool_range(const Window& window, Index output, Index inputs,
                                                    bool counts_padding) {
    const Index start = window.source(output, 0);
    const Index stop = start + window.size;
    const Index begin = start > 0 ? start : 0;
    const Index end = stop < inputs ? stop : inputs;
    const Index padded_end = stop < inputs + window.pad_after ? stop : inputs + window.pad_after;
    return {begin, end, counts_padding ? padded_end - start : end - begin};
}

RUNELINE_COLD inline void check(const Pooling& pooling, InputTypes inputs) {
    const ValueType& input = inputs[0];
    require(input.is(Kind::image), "a pool needs an image, got ", kind_text(input.kind));
    for (const Window& window : {pooling.rows, pooling.columns}) {
        window.check();
        require(window.dilation == 1, "a pool has no dilation");
        require(window.pad_before < window.size && window.pad_after < window.size,
                "a pool's padding must be less than its kernel size of ", window.size);
    }
}

inline Shape output_shape(const Pooling& pooling, const InputShapes& inputs) {
    const Shape& input = inputs[0];
    return {input.n, input.c, pooling.rows.outputs(input.h, pooling.rounds_up),
            pooling.columns.outputs(input.w, pooling.rounds_up)};
}

}  // namespace runeline::ops
