// What the kernels in this folder are composed of. They are written once, for every device that has these functions:
//
//     for_each_element(device, count, task)    runs `task(index)` for each index, in any order
//     write_elements(device, tensor, rule)     sets each element to `rule(Element)`, and the padding to zero
//     run_call(device, call)                   for an `ElementwiseCall`, a `MatrixProductCall` or a `ReductionCall`
#pragma once

#include "runeline/memory/detail/workspace.hpp"
#include "runeline/ops/detail/strided_elements.hpp"
#include "runeline/ops/device.hpp"

namespace runeline::detail {

/// True of the library's own devices, and not of their adaptors.
template <class Device>
inline constexpr bool has_primitives = false;

template <class Device>
concept PrimitiveDevice = has_primitives<Device>;

/// One channel of one pixel.
struct Element {
    Index sample;
    Index y;
    Index x;
    Index channel;
    /// Among all of its tensor's elements.
    Index offset;
};

/// A tensor as a task or a rule holds it, whatever the device.
using HeldTensor = Tensor<const float>;

template <class T, class Space>
HeldTensor held_tensor(const Tensor<T, Space>& tensor) {
    return {tensor.data, tensor.shape, tensor.widths};
}

/// The sums of each sample's channels. Rows are summed first, so that padding changes no bit.
struct ChannelTotals {
    ChannelTotals(BumpAllocator& allocator, const Shape& shape)
        : rows(allocator.take(shape.n * shape.h * shape.c)), totals(allocator.take(shape.n * shape.c)) {}

    /// `terms` has zeros in its padding.
    template <class Device>
    void sum(const Device& device, const float* terms, const Shape& shape) const {
        if (shape.w == 0) {
            device.clear(totals, float_bytes(shape.n * shape.c));
            return;
        }
        run_call(device, ReductionCall(terms, shape.n * shape.h, shape.w, shape.c, rows));
        run_call(device, ReductionCall(rows, shape.n, shape.h, shape.c, totals));
    }

    float* rows;
    /// [N][C]
    float* totals;
};

/// Adds the samples' `ChannelTotals` to a parameter's gradient, a channel for each task.
struct AddTotals {
    const float* totals;
    Shape shape;
    float* gradient;

    RUNELINE_HOST_DEVICE void operator()(Index channel) const {
        float sum = 0;
        for (Index sample = 0; sample < shape.n; ++sample) {
            sum += totals[sample * shape.c + channel];
        }
        gradient[channel] += sum;
    }
};

/// Adds each channel's sum of `terms` to `gradient`, and leaves each sample's in `sums`.
template <class Device>
void add_channel_sums(const Device& device, const float* terms, const Shape& shape, const ChannelTotals& sums,
                      float* gradient) {
    sums.sum(device, terms, shape);
    for_each_element(device, shape.c, AddTotals{sums.totals, shape, gradient});
}

/// Workspace for the terms of a sum over a tensor's pixels.
struct SummedTerms {
    SummedTerms(BumpAllocator& allocator, const Shape& shape)
        : terms(allocator.take(shape.elements())), sums(allocator, shape) {}

    /// Makes `rule(element)` the terms, for a tensor with the shape and the widths of `like`.
    template <class Device, class Space, class Rule>
    void write(const Device& device, const Tensor<const float, Space>& like, const Rule& rule) const {
        write_elements(device, Tensor<float, Space>{terms, like.shape, like.widths, like.host_widths}, rule);
    }

    float* terms;
    ChannelTotals sums;
};

}  // namespace runeline::detail
