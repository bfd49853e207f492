// A graph's tensor while it is being imported: a strided view, so that transposes and slices cost nothing.
#pragma once

#include <functional>
#include <memory>
#include <numeric>

#include "runeline/import/detail/graph/size.hpp"
#include "runeline/program/detail/program.hpp"

namespace runeline::detail {

using Axes = std::vector<std::size_t>;

/// Fills a span with the elements from `first` on.
using RealReader = std::function<void(Index first, std::span<float>)>;

/// Numbers that are known at import. Those in a file are read only when they are needed.
struct Reals {
    Index count = 0;
    RealReader read;

    RUNELINE_COLD static std::shared_ptr<const Reals> of(std::vector<float> values) {
        const Index size = count_of(values);
        const auto read = [shared = std::make_shared<std::vector<float>>(std::move(values))](Index first,
                                                                                             std::span<float> target) {
            std::copy_n(shared->data() + first, target.size(), target.data());
        };
        return std::make_shared<Reals>(Reals{size, read});
    }

    [[nodiscard]] RUNELINE_COLD std::vector<float> all() const {
        std::vector<float> values(to_size(count));
        read(0, values);
        return values;
    }
};

RUNELINE_COLD inline Axes natural_order(std::size_t rank) {
    Axes order(rank);
    std::iota(order.begin(), order.end(), std::size_t{0});
    return order;
}

RUNELINE_COLD inline Sizes reordered(const Sizes& sizes, const Axes& order) {
    Sizes result;
    for (const std::size_t axis : order) {
        result.push_back(sizes[axis]);
    }
    return result;
}

/// `order` lists the axes from the slowest to the fastest.
RUNELINE_COLD inline Sizes dense_strides(const Sizes& extents, const Axes& order) {
    Sizes strides(extents.size());
    Size stride = 1;
    for (std::size_t position = order.size(); position-- > 0;) {
        strides[order[position]] = stride;
        stride = stride * extents[order[position]];
    }
    return strides;
}

/// A tensor of the graph. It views a program's value if `reals` and `integers` are both null.
struct GraphTensor {
    Sizes extents;
    Sizes strides;
    Size offset;
    ValueId value = 0;
    std::shared_ptr<const Reals> reals;
    std::shared_ptr<const Sizes> integers;
    /// The type of its elements, as the graph has it. All floating types are `float32`, and known integers `int64`.
    DataType type = DataType::float32;
    /// Nothing else reads the value, so the operation that makes it may still be changed.
    bool is_sole_reader = false;

    GraphTensor() = default;
    RUNELINE_COLD GraphTensor(const GraphTensor&) = default;
    RUNELINE_COLD GraphTensor& operator=(const GraphTensor&) = default;
    RUNELINE_COLD ~GraphTensor() = default;

    RUNELINE_COLD explicit GraphTensor(const Sizes& dense_extents)
        : extents(dense_extents), strides(dense_strides(extents, natural_order(extents.size()))) {
        require(extents.size() <= max_rank, "a tensor has at most ", max_rank, " axes, got ", extents.size());
    }

    RUNELINE_COLD static GraphTensor of_reals(const Sizes& extents, std::shared_ptr<const Reals> values) {
        GraphTensor tensor(extents);
        tensor.reals = std::move(values);
        return tensor;
    }

    RUNELINE_COLD static GraphTensor of_integers(const Sizes& extents, Sizes values) {
        GraphTensor tensor(extents);
        tensor.type = DataType::int64;
        tensor.integers = std::make_shared<Sizes>(std::move(values));
        return tensor;
    }

    RUNELINE_COLD static GraphTensor scalar(float number) { return of_reals({}, Reals::of({number})); }

    [[nodiscard]] std::size_t rank() const { return extents.size(); }
    [[nodiscard]] bool is_known() const { return reals != nullptr || integers != nullptr; }
    [[nodiscard]] Size elements() const { return product_of(extents); }

    /// Whether its elements follow each other without gaps in that order, wherever they start.
    [[nodiscard]] RUNELINE_COLD bool is_contiguous(const Axes& order) const {
        const Sizes wanted = dense_strides(extents, order);
        return std::all_of(order.begin(), order.end(),
                           [&](std::size_t axis) { return extents[axis] == 1 || strides[axis] == wanted[axis]; });
    }

    /// From the slowest axis. The stride of a batch of 1 means nothing, and that axis stays first.
    [[nodiscard]] RUNELINE_COLD Axes memory_order() const {
        Axes order;
        for (std::size_t axis = 0; axis < rank(); ++axis) {
            const auto is_faster = [&](std::size_t other) {
                const bool is_lone_sample = other == 0 && extents[0] == 1;
                return !is_lone_sample &&
                       std::abs(strides[other].example(true)) < std::abs(strides[axis].example(true));
            };
            order.insert(std::find_if(order.begin(), order.end(), is_faster), axis);
        }
        return order;
    }
};

RUNELINE_COLD inline GraphTensor transposed(GraphTensor tensor, const Axes& order) {
    tensor.extents = reordered(tensor.extents, order);
    tensor.strides = reordered(tensor.strides, order);
    return tensor;
}

/// The positions must lie inside the axis.
RUNELINE_COLD inline GraphTensor sliced(GraphTensor tensor, std::size_t axis, const Size& first, const Size& count,
                                        Index step = 1) {
    tensor.offset = tensor.offset + first * tensor.strides[axis];
    tensor.extents[axis] = count;
    tensor.strides[axis] = tensor.strides[axis] * step;
    return tensor;
}

RUNELINE_COLD inline GraphTensor reversed(const GraphTensor& tensor, std::size_t axis) {
    return sliced(tensor, axis, tensor.extents[axis] - 1, tensor.extents[axis], -1);
}

/// With a new axis, along which it repeats.
RUNELINE_COLD inline GraphTensor with_axis(GraphTensor tensor, std::size_t axis, const Size& extent = 1) {
    require(tensor.rank() < max_rank, "a tensor has at most ", max_rank, " axes");
    const Size stride = axis == tensor.rank() ? Size(1) : tensor.strides[axis] * tensor.extents[axis];
    tensor.extents.insert(tensor.extents.begin() + static_cast<Index>(axis), extent);
    tensor.strides.insert(tensor.strides.begin() + static_cast<Index>(axis), extent == 1 ? stride : 0);
    return tensor;
}

/// One position of an axis, without that axis.
RUNELINE_COLD inline GraphTensor selected(const GraphTensor& whole, std::size_t axis, const Size& position = 0) {
    GraphTensor tensor = sliced(whole, axis, position, 1);
    tensor.extents.erase(tensor.extents.begin() + static_cast<Index>(axis));
    tensor.strides.erase(tensor.strides.begin() + static_cast<Index>(axis));
    return tensor;
}

/// By NumPy's rule. Each extent must be 1 or equal the new one.
RUNELINE_COLD inline GraphTensor broadcast(GraphTensor tensor, const Sizes& extents) {
    while (tensor.rank() < extents.size()) {
        tensor = with_axis(tensor, 0);
    }
    for (std::size_t axis = 0; axis < extents.size(); ++axis) {
        if (tensor.extents[axis] == 1 && extents[axis] != 1) {
            tensor.extents[axis] = extents[axis];
            tensor.strides[axis] = 0;
        }
    }
    return tensor;
}

/// With an extent of 1 for each axis along which it repeats.
RUNELINE_COLD inline GraphTensor without_repeats(GraphTensor tensor) {
    for (std::size_t axis = 0; axis < tensor.rank(); ++axis) {
        tensor.extents[axis] = tensor.strides[axis] == 0 ? 1 : tensor.extents[axis];
    }
    return tensor;
}

/// Loops over the same elements of several views, with as few axes as their strides allow.
struct MergedLoops {
    Sizes extents;
    /// By view.
    std::vector<Sizes> strides;

    RUNELINE_COLD MergedLoops(const Sizes& all_extents, const std::vector<Sizes>& all_strides, const Axes& order)
        : strides(all_strides.size()) {
        for (const std::size_t axis : order) {
            if (all_extents[axis] != 1) {
                add(all_extents[axis], all_strides, axis);
            }
        }
    }

private:
    RUNELINE_COLD void add(const Size& extent, const std::vector<Sizes>& all_strides, std::size_t axis) {
        bool continues = !extents.empty();
        for (std::size_t view = 0; view < strides.size() && continues; ++view) {
            continues = strides[view].back() == all_strides[view][axis] * extent;
        }
        if (!continues) {
            extents.emplace_back(1);
        }
        extents.back() = extents.back() * extent;
        for (std::size_t view = 0; view < strides.size(); ++view) {
            strides[view].resize(extents.size());
            strides[view].back() = all_strides[view][axis];
        }
    }
};

/// The same elements in row-major order, which must be as many. Empty if that needs a copy.
RUNELINE_COLD inline std::optional<GraphTensor> reshaped_view(GraphTensor tensor, const Sizes& extents) {
    MergedLoops runs(tensor.extents, {tensor.strides}, natural_order(tensor.rank()));
    tensor.extents = extents;
    tensor.strides = GraphTensor(extents).strides;
    Size used = 1;
    for (std::size_t axis = extents.size(); axis-- > 0 && !runs.extents.empty();) {
        tensor.strides[axis] = runs.strides[0].back() * used;
        used = used * extents[axis];
        if (runs.extents.size() > 1 && used == runs.extents.back()) {
            runs.extents.pop_back();
            runs.strides[0].pop_back();
            used = 1;
        }
    }
    return runs.extents.size() > 1 ? std::nullopt : std::optional(tensor);
}

}  // namespace runeline::detail
