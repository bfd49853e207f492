// The backward passes of the strided operations. Each element of a gradient is summed by one task, in a fixed order.
#pragma once

#include "runeline/ops/detail/composed/primitives.hpp"

namespace runeline::detail {

inline AxisValues dense_strides_of(const AxisValues& extents) {
    AxisValues strides{};
    for (Index axis = max_rank - 1, stride = 1; axis >= 0; stride *= extents.values[axis--]) {
        strides.values[axis] = stride;
    }
    return strides;
}

inline OperandView view_of_floats(const float* data, const AxisValues& strides) {
    return {data, DataType::float32, 0, strides};
}

/// The gradient of one operand of element-wise arithmetic. A task has one element of the operand, and sums over the
/// axes along which that was broadcast.
struct OperandGradient {
    struct Offsets {
        Index left = 0;
        Index right = 0;
        Index condition = 0;
        Index output = 0;
        Index target = 0;
    };

    Arithmetic arithmetic = Arithmetic::copy;
    bool of_left = true;
    OperandView left = {};
    OperandView right = {};
    OperandView condition = {};
    OperandView output_gradient = {};
    float* target = nullptr;
    AxisValues target_strides = {};
    /// The loops, each in one of the two and 1 in the other.
    AxisValues kept = {};
    AxisValues summed = {};
    Index kept_count = 1;
    Index summed_count = 1;

    template <int Axis>
    [[nodiscard]] RUNELINE_HOST_DEVICE Offsets stepped(const Offsets& offsets, Index steps) const {
        return {offsets.left + steps * left.strides[Axis], offsets.right + steps * right.strides[Axis],
                offsets.condition + steps * condition.strides[Axis],
                offsets.output + steps * output_gradient.strides[Axis], offsets.target + steps * target_strides[Axis]};
    }

    /// Moves `offsets` to a position, numbered row-major, of the loops `extents`.
    template <int Axis = max_rank - 1>
    [[nodiscard]] RUNELINE_HOST_DEVICE Offsets moved(Offsets offsets, const AxisValues& extents, Index position) const {
        if (extents[Axis] != 1) {
            offsets = stepped<Axis>(offsets, position % extents[Axis]);
            position /= extents[Axis];
        }
        if constexpr (Axis > 0) {
            return moved<Axis - 1>(offsets, extents, position);
        } else {
            return offsets;
        }
    }

    [[nodiscard]] RUNELINE_HOST_DEVICE float term(const Offsets& place) const {
        const float gradient = output_gradient.floats()[place.output];
        if (arithmetic == Arithmetic::select) {
            return (condition.at<Index>(place.condition) != 0) == of_left ? gradient : 0;
        }
        return gradient * derivative_of(arithmetic, of_left, left.at<float>(place.left), right.at<float>(place.right));
    }

    RUNELINE_HOST_DEVICE void operator()(Index element) const {
        const Offsets first = moved({}, kept, element);
        float sum = 0;
        for (Index position = 0; position < summed_count; ++position) {
            sum += term(moved(first, summed, position));
        }
        target[first.target] = sum;
    }
};

/// A device may overload this with something faster.
template <class Device>
void write_operand_gradient(const Device& device, const OperandGradient& gradient) {
    for_each_element(device, gradient.kept_count, gradient);
}

/// Where the gradient of an operand starts, or null if it needs none. Unless the operand `covers` as many elements as
/// its input has, that gradient is cleared.
template <class Descriptor, class Device>
float* start_gradient(const Descriptor& operation, std::size_t operand, Index covers, const Backward<Device>& call) {
    if (operation.operands[operand].source != Operand::Source::input) {
        return nullptr;
    }
    const AnyTensor& whole = call.input_gradients[operation.input_of(operand)];
    if (whole.data != nullptr && covers != whole.shape.elements()) {
        call.device->clear(whole.data, float_bytes(whole.shape.elements()));
    }
    return whole.data == nullptr ? nullptr
                                 : static_cast<float*>(whole.data) + call.sizes[operation.operands[operand].offset];
}

/// Fills in the loops and the target of `gradient`, for an operand that is read with `strides`, and writes it.
template <class Descriptor, class Device>
void scatter_gradient(const Descriptor& operation, std::size_t operand, OperandGradient gradient,
                      const AxisValues& loops, const AxisValues& strides, const Backward<Device>& call) {
    for (int axis = 0; axis < max_rank; ++axis) {
        gradient.kept.values[axis] = strides[axis] == 0 ? 1 : loops[axis];
        gradient.summed.values[axis] = strides[axis] == 0 ? loops[axis] : 1;
        gradient.kept_count *= gradient.kept[axis];
        gradient.summed_count *= gradient.summed[axis];
    }
    gradient.target = start_gradient(operation, operand, gradient.kept_count, call);
    gradient.target_strides = strides;
    const bool is_there = gradient.arithmetic == Arithmetic::copy && gradient.target == gradient.output_gradient.data;
    if (gradient.target != nullptr && !is_there) {
        write_operand_gradient(*call.device, gradient);
    }
}

/// The first input's gradient may take the place of the output's, so it comes last. A condition has a gradient of 0.
template <PrimitiveDevice Device>
void backward(const Elementwise& operation, const Backward<Device>& call) {
    const AxisValues loops = AxisValues::of(operation.loops, call.sizes);
    static_cast<void>(start_gradient(operation, 2, 0, call));
    for (std::size_t operand = 2; operand-- > 0;) {
        const OperandGradient gradient{
            operation.arithmetic,    operand == 0,
            operation.view(0, call), operation.view(1, call),
            operation.view(2, call), view_of_floats(call.output_gradient.data, dense_strides_of(loops))};
        scatter_gradient(operation, operand, gradient, loops,
                         AxisValues::of(operation.operands[operand].strides, call.sizes), call);
    }
}

/// A product's gradient by one operand is a product that sums over the other's own loop, which is 3 or 4. So this
/// swaps that loop with the depth.
inline AxisValues with_depth_for(AxisValues values, std::size_t operand) {
    std::swap(values.values[operand == 0 ? 4 : 3], values.values[5]);
    return values;
}

template <PrimitiveDevice Device>
Requirements requirements(const Device& /*device*/, const MatrixProduct& product, const Geometry& geometry) {
    if (!geometry.training || geometry.sizes == nullptr) {
        return {};
    }
    const AxisValues loops = AxisValues::of(product.loops, geometry.sizes);
    return {.backward_workspace =
                float_bytes((std::max)(loops.product_of({0, 1, 2, 3, 5}), loops.product_of({0, 1, 2, 4, 5})))};
}

template <PrimitiveDevice Device>
void backward(const MatrixProduct& product, const Backward<Device>& call) {
    const AxisValues loops = AxisValues::of(product.loops, call.sizes);
    const auto without_depth = [](AxisValues values, Index filler) {
        values.values[5] = filler;
        return values;
    };
    const AxisValues output_strides = without_depth(dense_strides_of(without_depth(loops, 1)), 0);
    for (std::size_t operand = 0; operand < 2; ++operand) {
        if (product.operands[operand].source != Operand::Source::input ||
            call.input_gradients[product.input_of(operand)].data == nullptr) {
            continue;
        }
        const OperandView output = view_of_floats(call.output_gradient.data, with_depth_for(output_strides, operand));
        OperandView other = product.view(1 - operand, call);
        other.strides = with_depth_for(other.strides, operand);
        const AxisValues own_loops = with_depth_for(loops, operand);
        auto* const dense = static_cast<float*>(call.workspace);
        run_call(*call.device,
                 MatrixProductCall(own_loops, operand == 0 ? output : other, operand == 0 ? other : output, dense));
        const AxisValues extents = without_depth(own_loops, 1);
        const AxisValues strides = AxisValues::of(product.operands[operand].strides, call.sizes);
        const OperandGradient gradient{.output_gradient = view_of_floats(dense, dense_strides_of(extents))};
        scatter_gradient(product, operand, gradient, extents, with_depth_for(strides, operand), call);
    }
}

/// A task has one line. Equal extremes share the gradient evenly, as with PyTorch's `amax`.
struct ExtremeGradient {
    Index count;
    Index inner;
    const float* source;
    const float* output;
    const float* output_gradient;
    float* target;

    RUNELINE_HOST_DEVICE void operator()(Index line) const {
        const Index first = line / inner * count * inner + line % inner;
        float ties = 0;
        for (Index offset = first; offset < first + count * inner; offset += inner) {
            ties += source[offset] == output[line] ? 1.0F : 0.0F;
        }
        for (Index offset = first; offset < first + count * inner; offset += inner) {
            target[offset] = source[offset] == output[line] ? output_gradient[line] / ties : 0;
        }
    }
};

template <PrimitiveDevice Device>
void backward(const Reduction& reduction, const Backward<Device>& call) {
    const AxisValues all = AxisValues::of(reduction.loops, call.sizes);
    const AxisValues loops{{1, 1, 1, all[3], all[4], all[5]}};
    float* const target = start_gradient(reduction, 0, loops.product_of({3, 4, 5}), call);
    if (reduction.arithmetic == Arithmetic::add) {
        const OperandView share{nullptr, DataType::float32, reduction.mean ? 1 / static_cast<float>(loops[4]) : 1, {}};
        const OperandView repeated = view_of_floats(call.output_gradient.data, {{0, 0, 0, loops[5], 0, 1}});
        run_call(*call.device, ElementwiseCall(Arithmetic::multiply, loops, repeated, share, target));
    } else {
        for_each_element(*call.device, loops[3] * loops[5],
                         ExtremeGradient{loops[4], loops[5], reduction.view(0, call).floats(), call.output.data,
                                         call.output_gradient.data, target});
    }
}

/// A task has one line, whose target starts as zeros. `loops` are those of the `Resample`.
struct ResampleGradient {
    Resampling resampling;
    AxisValues loops;
    OperandView indices;
    const float* output_gradient;
    float* target;

    RUNELINE_HOST_DEVICE void operator()(Index line) const {
        const Index inner = loops[5];
        const float* gradients = output_gradient + line / inner * loops[4] * inner + line % inner;
        float* sums = target + line / inner * loops[2] * inner + line % inner;
        for (Index output = 0; output < loops[4]; ++output) {
            const bool gathers = resampling.method == Resampling::Method::gather;
            const SourcePair pair =
                resampling.sources(gathers ? indices.at<Index>(output) : output, loops[4], loops[2]);
            if (pair.first >= 0) {
                sums[pair.first * inner] += (1 - pair.fraction) * gradients[output * inner];
                sums[pair.second * inner] += pair.fraction * gradients[output * inner];
            }
        }
    }
};

template <PrimitiveDevice Device>
void backward(const Resample& resample, const Backward<Device>& call) {
    const AxisValues loops = AxisValues::of(resample.loops, call.sizes);
    static_cast<void>(start_gradient(resample, 1, 0, call));
    if (float* const target = start_gradient(resample, 0, 0, call)) {
        for_each_element(
            *call.device, loops[3] * loops[5],
            ResampleGradient{resample.resampling, loops, resample.view(1, call), call.output_gradient.data, target});
    }
}

}  // namespace runeline::detail
