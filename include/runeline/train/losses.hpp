// The losses of networks that end in a vector. Their targets are on the host, with any strides, and outlive the step.
#pragma once

#include "runeline/cpu/detail/training.hpp"

namespace runeline {
namespace detail {

/// A view of [N] as one column, and any other as it is.
template <class T>
View<const T> as_table(const View<const T>& targets) {
    return targets.rank() == 1 ? View<const T>(targets.data(), {targets.extent(0), 1}, {targets.stride(0), 1})
                               : targets;
}

template <class T>
void check_table(const char* loss, Kind kind, const Shape& output, const View<const T>& table) {
    require(kind == Kind::vector, loss, " needs a network that ends in a vector");
    if (table.rank() != 2 || table.extent(0) != output.n) {
        throw_invalid(loss, " needs a row of targets for each of the ", output.n, " samples, got ",
                      extents_text(table.extents()));
    }
}

}  // namespace detail

/// The squared error. Each sample's loss is the mean over its outputs.
struct MeanSquaredError {
    /// [N, outputs], or [N] for a single output. Planning needs none.
    View<const float> targets = {};

    /// @throws InvalidInput for targets of another shape than the output, or one that is not finite.
    void check(Kind kind, const Shape& output) const {
        const View<const float> table = detail::as_table(targets);
        detail::check_table("the mean squared error", kind, output, table);
        require(table.extent(1) == output.c, "the network has ", output.c, " outputs, but each sample has ",
                table.extent(1), " targets");
        for (Index index = 0; index < output.n * output.c; ++index) {
            const float target = table(index / output.c, index % output.c);
            require(std::isfinite(target), "sample ", index / output.c, " has a target of ", target);
        }
    }

    template <class Device>
    [[nodiscard]] static std::size_t workspace(const Device& device, const Shape& output) {
        return target_bytes(device, output.elements());
    }

    template <class Device>
    void operator()(const LossContext<Device>& context) const {
        run_squared_error(detail::as_table(targets), detail::on_innermost(context));
    }

    [[nodiscard]] MeanSquaredError part(Index first, Index count) const {
        return {detail::samples_of(targets, first, count)};
    }
};

/// The cross-entropy of logits. With several heads, the output holds each head's classes in turn, and the loss is the
/// heads' mean.
struct CrossEntropy {
    /// [N], or [N, heads]. Planning takes none to mean as many heads as can be.
    View<const Label> targets = {};

    /// @throws InvalidInput if the heads do not divide the outputs, or a target is not a class.
    void check(Kind kind, const Shape& output) const {
        const View<const Label> table = detail::as_table(targets);
        detail::check_table("the cross-entropy", kind, output, table);
        const Index heads = table.extent(1);
        require(heads > 0 && output.c % heads == 0, "the network's ", output.c, " outputs cannot be shared among ",
                heads, " heads");
        for (Index index = 0; index < output.n * heads; ++index) {
            const Label target = table(index / heads, index % heads);
            require(target >= 0 && target < output.c / heads, "the target of sample ", index / heads, " holds class ",
                    target, ", but there are ", output.c / heads, " classes");
        }
    }

    template <class Device>
    [[nodiscard]] std::size_t workspace(const Device& device, const Shape& output) const {
        return target_bytes(device, output.n * (targets.rank() == 0 ? output.c : detail::as_table(targets).extent(1)));
    }

    template <class Device>
    void operator()(const LossContext<Device>& context) const {
        run_cross_entropy(detail::as_table(targets), detail::on_innermost(context));
    }

    [[nodiscard]] CrossEntropy part(Index first, Index count) const {
        return {detail::samples_of(targets, first, count)};
    }
};

}  // namespace runeline
