// Non-owning, strided views of host or device memory.
#pragma once

#include <array>
#include <cstdint>
#include <initializer_list>
#include <span>
#include <type_traits>
#include <utility>

#include "runeline/core/error.hpp"
#include "runeline/core/index.hpp"

namespace runeline {

/// Memory that host code may read. A device with memory of its own names another space.
struct Host {};

/// The most axes that a view can have.
inline constexpr int max_rank = 6;

/// Up to `max_rank` extents, or strides in elements.
class Extents {
public:
    /// No axes, as a scalar has.
    Extents() = default;
    /// One value for each axis.
    /// @throws InvalidInput if there are more than `max_rank`.
    Extents(std::initializer_list<Index> values) : Extents(std::span<const Index>(values.begin(), values.size())) {}
    /// Copies one value for each axis.
    /// @throws InvalidInput if there are more than `max_rank`.
    explicit Extents(std::span<const Index> values) : rank_(static_cast<int>(values.size())) {
        require(rank_ <= max_rank, "a tensor has at most ", max_rank, " axes, got ", values.size());
        for (std::size_t axis = 0; axis < values.size(); ++axis) {
            values_[axis] = values[axis];
        }
    }

    /// The number of axes.
    [[nodiscard]] int rank() const { return rank_; }
    /// The first axis's value, for iteration.
    [[nodiscard]] const Index* begin() const { return values_.data(); }
    /// One past the last axis's value.
    [[nodiscard]] const Index* end() const { return values_.data() + rank_; }
    /// The value of `axis`, which is not checked.
    Index operator[](int axis) const { return values_[detail::to_size(axis)]; }
    /// The value of `axis`, to be changed. The axis is not checked.
    Index& operator[](int axis) { return values_[detail::to_size(axis)]; }

    /// The product of the values; 1 without axes.
    [[nodiscard]] Index elements() const {
        Index product = 1;
        for (const Index extent : *this) {
            product *= extent;
        }
        return product;
    }

    /// Whether the ranks and all values are equal.
    friend bool operator==(const Extents&, const Extents&) = default;

private:
    std::array<Index, max_rank> values_{};
    int rank_ = 0;
};

/// The strides, in elements, of a dense array whose last axis varies fastest.
inline Extents row_major_strides(const Extents& extents) {
    Extents strides = extents;
    Index stride = 1;
    for (int axis = extents.rank() - 1; axis >= 0; --axis) {
        strides[axis] = stride;
        stride *= extents[axis];
    }
    return strides;
}

/// A view of elements of type `T` in `Space`, which it does not own. Only one of `Host` memory can be indexed.
template <class T, class Space = Host>
class View {
public:
    /// A view without data or axes.
    View() = default;

    /// A dense, row-major view.
    View(T* data, const Extents& extents) : View(data, extents, row_major_strides(extents)) {}

    /// A view with `strides` in elements, which may be zero or negative.
    /// @throws InvalidInput if an extent is negative, the ranks differ, or `data` is null for a view with elements.
    View(T* data, const Extents& extents, const Extents& strides, Space space = {})
        : data_(data), extents_(extents), strides_(strides), space_(space) {
        require(extents.rank() == strides.rank(), "view: got ", extents.rank(), " extents and ", strides.rank(),
                " strides");
        for (const Index extent : extents) {
            require(extent >= 0, "view: an extent is negative: ", extent);
        }
        require(data != nullptr || extents.elements() == 0, "view: the data pointer is null");
    }

    /// A read-only view of the elements of `other`.
    template <class Mutable, class = std::enable_if_t<std::is_same_v<const Mutable, T>>>
    View(const View<Mutable, Space>& other)  // NOLINT(google-explicit-constructor): adding const is safe.
        : data_(other.data()), extents_(other.extents()), strides_(other.strides()), space_(other.space()) {}

    /// The element whose indices are all 0.
    [[nodiscard]] T* data() const { return data_; }
    /// The number of axes.
    [[nodiscard]] int rank() const { return extents_.rank(); }
    /// The size of each axis.
    [[nodiscard]] const Extents& extents() const { return extents_; }
    /// The step along each axis, in elements.
    [[nodiscard]] const Extents& strides() const { return strides_; }
    /// The size of `axis`, which is not checked.
    [[nodiscard]] Index extent(int axis) const { return extents_[axis]; }
    /// The step along `axis` in elements. The axis is not checked.
    [[nodiscard]] Index stride(int axis) const { return strides_[axis]; }

    /// The memory space. On a GPU it names the stream that writes the values, so pass it on to a view of part of this
    /// one.
    [[nodiscard]] Space space() const { return space_; }

    /// The element at one index per axis. Indices are not checked.
    template <class... Indices>
    T& operator()(Indices... indices) const {
        static_assert(std::is_same_v<Space, Host>, "this view is of device memory: copy it to the host to read it");
        Index offset = 0;
        int axis = 0;
        ((offset += static_cast<Index>(indices) * strides_[axis++]), ...);
        return data_[offset];
    }

private:
    T* data_ = nullptr;
    Extents extents_;
    Extents strides_;
    Space space_;
};

/// A view of the same elements with two axes exchanged. Nothing is copied.
/// @throws InvalidInput if `view` lacks either axis.
template <class T, class Space>
View<T, Space> transposed(const View<T, Space>& view, int axis, int other_axis) {
    require(axis >= 0 && axis < view.rank() && other_axis >= 0 && other_axis < view.rank(), "cannot exchange axes ",
            axis, " and ", other_axis, " of a view with ", view.rank(), " axes");
    Extents extents = view.extents();
    Extents strides = view.strides();
    std::swap(extents[axis], extents[other_axis]);
    std::swap(strides[axis], strides[other_axis]);
    return {view.data(), extents, strides, view.space()};
}

namespace detail {

/// `count` entries of the first axis, from `first` on.
template <class T, class Space>
View<T, Space> samples_of(const View<T, Space>& batch, Index first, Index count) {
    Extents extents = batch.extents();
    extents[0] = count;
    return {batch.data() + (extents.elements() == 0 ? 0 : first * batch.stride(0)), extents, batch.strides(),
            batch.space()};
}

}  // namespace detail

/// A batch whose samples differ in width or frame count.
template <class T, class Space = Host>
struct Ragged {
    /// The samples along the first axis, each padded to the longest.
    View<T, Space> values;
    /// Each sample's width or frame count, on the host. Empty when every sample fills the view.
    std::span<const std::int32_t> lengths;
};

}  // namespace runeline
