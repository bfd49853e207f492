// A strided view of a dense tensor as ONNX nodes.
#pragma once

#include <numeric>
#include "runeline/import/detail/export/sizes.hpp"

namespace runeline::detail {

/// The result has an axis for each extent, which is 1 where the view repeats.
class ViewWriter {
public:
    RUNELINE_COLD ViewWriter(WrittenGraph& graph, SizeWriter& sizes, WrittenSizes extents, WrittenSizes strides,
                             WrittenSize offset)
        : graph_(graph),
          sizes_(sizes),
          extents_(std::move(extents)),
          strides_(std::move(strides)),
          offset_(std::move(offset)) {
        for (std::size_t axis = 0; axis < extents_.size(); ++axis) {
            if (strides_[axis].is(0) || extents_[axis].is(1)) {
                extents_[axis] = sizes.constant(1);
            } else {
                order_.push_back(axis);
            }
        }
        const auto reach = [&](std::size_t axis) {
            return std::accumulate(strides_[axis].probes.begin(), strides_[axis].probes.end(), 0.0);
        };
        std::stable_sort(order_.begin(), order_.end(),
                         [&](std::size_t one, std::size_t other) { return reach(one) > reach(other); });
    }

    /// The view's offsets themselves.
    RUNELINE_COLD std::string positions() {
        std::string sum = sizes_.reshape(sizes_.tensor_of(offset_), WrittenSizes(extents_.size(), sizes_.constant(1)));
        for (const std::size_t axis : order_) {
            WrittenSizes shape(extents_.size(), sizes_.constant(1));
            shape[axis] = extents_[axis];
            const std::string steps = graph_.node(
                "Range", {graph_.integers({0}, true), sizes_.scalar_of(extents_[axis]), graph_.integers({1}, true)});
            sum = graph_.node(
                "Add", {sum, sizes_.reshape(graph_.node("Mul", {steps, sizes_.tensor_of(strides_[axis])}), shape)});
        }
        return sum;
    }

    /// A reshape, slices and a transpose where those will do, and otherwise a gather.
    RUNELINE_COLD std::string of(const std::string& tensor, const WrittenSize& elements) {
        if (!is_nested(elements)) {
            return graph_.node("Gather", {graph_.reshape(tensor, {-1}), positions()});
        }
        WrittenSizes blocks{sizes_.constant(-1)};
        for (std::size_t level = 1; level <= order_.size(); ++level) {
            blocks.push_back(quotient(stride_at(level - 1), stride_at(level)));
        }
        const bool has_spare_axis = !order_.empty() && !blocks.back().is(1);
        blocks.resize(has_spare_axis || order_.empty() ? blocks.size() : order_.size());
        std::string view = sizes_.reshape(tensor, blocks);
        blocks[0].probes = quotient(elements, stride_at(0), false).probes;
        WrittenSize rest = offset_;
        Integers places(blocks.size());
        for (std::size_t level = 0; level < blocks.size(); ++level) {
            const WrittenSize first = quotient(rest, stride_at(level));
            rest = sizes_.combine(
                SizeOperator::sum, rest,
                sizes_.combine(SizeOperator::product, sizes_.combine(SizeOperator::product, first, stride_at(level)),
                               sizes_.constant(-1)));
            if (extent_at(level).probes != blocks[level].probes) {
                const WrittenSize end = sizes_.combine(SizeOperator::sum, first, extent_at(level));
                view = graph_.node("Slice", {view, sizes_.tensor_of(first), sizes_.tensor_of(end),
                                             graph_.integers({static_cast<Index>(level)})});
            }
            places[level] = static_cast<Index>(level);
        }
        std::sort(places.begin(), places.begin() + count_of(order_),
                  [&](Index one, Index other) { return order_[to_size(one)] < order_[to_size(other)]; });
        view = graph_.transpose(view, places);
        return places.size() == extents_.size() && order_.size() == extents_.size() ? view
                                                                                    : sizes_.reshape(view, extents_);
    }

private:
    /// After the view's axes, from the slowest, comes one of a single element.
    [[nodiscard]] WrittenSize stride_at(std::size_t level) const {
        return level < order_.size() ? strides_[order_[level]] : sizes_.constant(1);
    }
    [[nodiscard]] WrittenSize extent_at(std::size_t level) const {
        return level < order_.size() ? extents_[order_[level]] : sizes_.constant(1);
    }

    RUNELINE_COLD WrittenSize quotient(WrittenSize left, const WrittenSize& right, bool has_tensor = true) {
        left.name = has_tensor ? left.name : std::string();
        return right.is(1) ? left : sizes_.combine(SizeOperator::quotient, left, right);
    }

    /// Whether each axis lies within one step of the next slower one.
    [[nodiscard]] RUNELINE_COLD bool is_nested(const WrittenSize& elements) const {
        for (std::size_t probe = 0; probe < elements.probes.size(); ++probe) {
            Index block = elements.probes[probe];
            for (const std::size_t axis : order_) {
                const Index stride = strides_[axis].probes[probe];
                if (stride <= 0 || block % stride != 0 ||
                    offset_.probes[probe] % block / stride + extents_[axis].probes[probe] > block / stride) {
                    return false;
                }
                block = stride;
            }
        }
        return true;
    }

    WrittenGraph& graph_;
    SizeWriter& sizes_;
    WrittenSizes extents_;
    WrittenSizes strides_;
    WrittenSize offset_;
    /// The axes that do not repeat, from the slowest.
    std::vector<std::size_t> order_;
};

}  // namespace runeline::detail
