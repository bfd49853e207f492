// One axis of a sliding window, as convolution and pooling use it.
#pragma once

#include "runeline/ops/rules.hpp"

namespace runeline::ops {

/// A sliding window along one axis.
struct Window {
    Index size = 1;
    Index stride = 1;
    Index pad_before = 0;
    Index pad_after = 0;
    Index dilation = 1;

    [[nodiscard]] RUNELINE_HOST_DEVICE constexpr Index span() const { return (size - 1) * dilation + 1; }

    /// The input position of a tap, which may lie in the padding.
    [[nodiscard]] RUNELINE_HOST_DEVICE constexpr Index source(Index output, Index tap) const {
        return output * stride - pad_before + tap * dilation;
    }

    /// The number of windows. With `rounds_up` a last, partial window counts too, unless it would start past the input.
    [[nodiscard]] constexpr Index outputs(Index inputs, bool rounds_up = false) const {
        const Index room = inputs + pad_before + pad_after - span() + (rounds_up ? stride - 1 : 0);
        if (inputs == 0 || room < 0) {
            return 0;
        }
        const Index last = room / stride;
        return rounds_up && source(last, 0) >= inputs ? last : last + 1;
    }

    void check() const {
        require_extent("the kernel size", size);
        require_extent("the stride", stride);
        require_extent("the padding", pad_before, 0);
        require_extent("the padding", pad_after, 0);
        require_extent("the dilation", dilation);
    }

    template <class Visitor>
    void fields(Visitor&& visit) {
        visit("size", size);
        visit("stride", stride);
        visit("pad_before", pad_before);
        visit("pad_after", pad_after);
        visit("dilation", dilation);
    }

    friend constexpr bool operator==(const Window&, const Window&) = default;
};

}  // namespace runeline::ops
