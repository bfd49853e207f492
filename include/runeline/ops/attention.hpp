// Scaled dot-product attention between the frames of a sequence.
#pragma once

#include "runeline/ops/rules.hpp"

namespace runeline::ops {

/// A frame's channels are its query, its key and its value, each cut into `heads`. No frame attends to padding.
struct Attention {
    static constexpr std::string_view type = "attention";

    Index heads = 1;
    /// No frame attends to later ones either.
    bool causal = false;

    static constexpr Traits traits() { return {.backward_reads_input = true}; }

    template <class Visitor>
    void fields(Visitor&& visit) {
        visit("heads", heads);
        visit("causal", causal);
    }
};

/// The name of the layer that makes an attention's input. As in PyTorch, its parameters' names follow with no dot.
inline constexpr std::string_view attention_projection = "in_proj_";

inline void check_shapes(const Attention& attention, const InputShapes& inputs) {
    require(inputs[0].c % (3 * attention.heads) == 0 && inputs[0].h == 1, attention.heads, " heads do not divide ",
            inputs[0].c / 3, " features");
    require(inputs[0].w <= 65536, "attention takes at most 65536 frames, got ", inputs[0].w);
}

RUNELINE_COLD inline void check(const Attention& attention, InputTypes inputs) {
    require_extent("the number of heads", attention.heads);
    require(inputs[0].is(Kind::sequence), "attention needs a sequence, got ", kind_text(inputs[0].kind));
    const Shape frame{1, inputs[0].shape.c, 1, 1};
    check_shapes(attention, {{&frame, 1}});
}

inline Shape output_shape(const Attention& /*attention*/, const InputShapes& inputs) {
    return {inputs[0].n, inputs[0].c / 3, 1, inputs[0].w};
}

inline double multiply_adds(const Attention& /*attention*/, const Shape& input, const Shape& output) {
    return 2 * static_cast<double>(output.elements()) * static_cast<double>(input.w);
}

}  // namespace runeline::ops
