// Batch, layer and group normalisation.
#pragma once

#include "runeline/ops/elementwise.hpp"

namespace runeline::ops {

/// Batch normalisation: per channel, over the pixels that are not padding. A training batch with a single such pixel
/// has no variance, so it is normalised by the running statistics and leaves them alone.
struct Normalization {
    static constexpr std::string_view type = "batch_norm";

    /// Positions among the parameters.
    static constexpr std::size_t weight = 0;
    static constexpr std::size_t bias = 1;
    static constexpr std::size_t running_mean = 2;
    static constexpr std::size_t running_variance = 3;

    float epsilon = 1e-5F;
    float momentum = 0.1F;
    /// The activation that fusion has moved here, for a kernel whose `Capabilities` allow one.
    Activation epilogue;
    /// Training too normalises by the running statistics, and leaves them alone.
    bool frozen = false;

    static constexpr Traits traits() { return {1, true, true, false}; }

    template <class Visitor>
    void fields(Visitor&& visit) {
        visit("epsilon", epsilon);
        visit("momentum", momentum);
    }
};

RUNELINE_COLD inline void check(const Normalization& normalization, InputTypes /*inputs*/) {
    require(normalization.epsilon > 0, "epsilon must be positive, got ", normalization.epsilon);
    require(normalization.momentum >= 0 && normalization.momentum <= 1, "the momentum must be from 0 to 1, got ",
            normalization.momentum);
}

RUNELINE_COLD inline std::vector<ParameterSpec> parameters_of(const Normalization& /*normalization*/,
                                                              const Shape& input) {
    return {{"weight", {input.c}, 1, 1},
            {"bias", {input.c}, 0, 0},
            {"running_mean", {input.c}, 0, 0, false},
            {"running_var", {input.c}, 1, 1, false}};
}

/// Brings each pixel's channels to a mean of 0 and a variance of 1, then applies a weight and a bias for each channel.
struct LayerNormalization {
    static constexpr std::string_view type = "layer_norm";

    float epsilon = 1e-5F;

    static constexpr Traits traits() { return {.in_place = true, .backward_reads_input = true}; }

    template <class Visitor>
    void fields(Visitor&& visit) {
        visit("epsilon", epsilon);
    }
};

RUNELINE_COLD inline std::vector<ParameterSpec> parameters_of(const LayerNormalization& /*normalization*/,
                                                              const Shape& input) {
    return {{"weight", {input.c}, 1, 1}, {"bias", {input.c}, 0, 0}};
}

/// Brings each group of a sample's channels, over all its pixels, to a mean of 0 and a variance of 1. A weight and a
/// bias for each channel follow.
struct GroupNormalization {
    static constexpr std::string_view type = "group_norm";

    Index groups = 1;
    float epsilon = 1e-5F;

    static constexpr Traits traits() { return {.backward_reads_input = true}; }

    template <class Visitor>
    void fields(Visitor&& visit) {
        visit("groups", groups);
        visit("epsilon", epsilon);
    }
};

RUNELINE_COLD inline void check(const GroupNormalization& normalization, InputTypes inputs) {
    require_extent("the number of groups", normalization.groups);
    require(inputs[0].shape.c % normalization.groups == 0, normalization.groups, " groups do not divide ",
            inputs[0].shape.c, " channels");
    require(normalization.epsilon > 0, "epsilon must be positive, got ", normalization.epsilon);
}

RUNELINE_COLD inline std::vector<ParameterSpec> parameters_of(const GroupNormalization& /*normalization*/,
                                                              const Shape& input) {
    return parameters_of(LayerNormalization{}, input);
}

}  // namespace runeline::ops
