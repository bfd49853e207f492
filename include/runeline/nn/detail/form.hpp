// What the compiler knows of the data between two layers, and the check that a network's layers fit together.
#pragma once

namespace runeline::detail {

/// A network's input is a run-time value, so its form starts unknown and narrows layer by layer.
struct Form {
    /// The kinds that the data may be, as bits.
    enum Kinds : unsigned { image = 1, sequence = 2, vector = 4, any = 7 };

    enum class Problem {
        none,
        not_a_layer,
        needs_image,
        needs_sequence,
        linear_on_image,
        groups,
        heads,
        odd_channels,
        residual,
        parallel
    };

    unsigned kinds = any;
    /// 0 if unknown; negative for the class count.
    int channels = 0;
    /// The first one is carried to the end, so that a broken network gives one error and no cascade.
    Problem problem = Problem::none;

    [[nodiscard]] constexpr Form unless(bool fine, Problem otherwise) const {
        return {kinds, channels, problem == Problem::none && !fine ? otherwise : problem};
    }

    [[nodiscard]] constexpr Form narrowed(unsigned allowed, Problem otherwise) const {
        return Form{kinds & allowed, channels, problem}.unless((kinds & allowed) != 0, otherwise);
    }

    [[nodiscard]] constexpr Form with_channels(int count) const { return {kinds, count, problem}; }

    /// Where two branches meet.
    [[nodiscard]] constexpr Form joined(const Form& other, Problem otherwise) const {
        return unless(other.problem == Problem::none, other.problem).narrowed(other.kinds, otherwise);
    }
};

template <Form::Problem Found>
constexpr void report_problem() {
    using Problem = Form::Problem;
    static_assert(Found != Problem::not_a_layer,
                  "runeline: a type in this network is not a layer. Your own layer needs a static name, shape, "
                  "workspace and forward: see the Layer concept");
    static_assert(Found != Problem::needs_image,
                  "runeline: a Conv2d, pool, Columns or Flatten was fed a sequence or a vector, but needs an image");
    static_assert(Found != Problem::needs_sequence,
                  "runeline: an Lstm or Gru, a Conv1d or attention was fed an image or a vector, but needs a sequence. "
                  "Put Columns before it");
    static_assert(Found != Problem::linear_on_image,
                  "runeline: a Linear was fed an image. Put Columns or Flatten before it");
    static_assert(Found != Problem::groups, "runeline: a Conv2d's Groups must divide its input and output channels");
    static_assert(Found != Problem::heads,
                  "runeline: the heads of a MultiHeadAttention or the groups of a GroupNorm must divide its channels");
    static_assert(Found != Problem::odd_channels, "runeline: a Glu needs an even number of channels or features");
    static_assert(Found != Problem::residual,
                  "runeline: a Residual's layers change the channels or the kind of its input, so the two cannot be "
                  "added. Make them equal, or add a Shortcut");
    static_assert(Found != Problem::parallel,
                  "runeline: the branches of a Parallel must all give images, all sequences or all vectors");
}

}  // namespace runeline::detail
