// Arithmetic on strided views, and conversions between element types, on the Cuda device.
#pragma once

#include "runeline/cuda/detail/simt/launch.cuh"
#include "runeline/ops/detail/strided_elements.hpp"
#include "runeline/ops/elementwise.hpp"

namespace runeline::detail::gpu {

/// Finds an operand's offset at a position, numbered row-major, of the first `Axes` loops.
template <int Axes>
struct LoopGrid {
    explicit LoopGrid(const AxisValues& loops) {
        for (int axis = 0; axis < Axes; ++axis) {
            extents[axis] = Divisor(loops[axis]);
            count *= loops[axis];
        }
        narrow(count);
    }

    [[nodiscard]] RUNELINE_DEVICE Index offset(const OperandView& operand, int position) const {
        Index sum = 0;
#pragma unroll
        for (int axis = Axes - 1; axis >= 0; --axis) {
            const Division step = extents[axis].divide(position);
            sum += step.remainder * operand.strides[axis];
            position = step.quotient;
        }
        return sum;
    }

    Divisor extents[std::size_t{Axes}];  // NOLINT(modernize-avoid-c-arrays)
    Index count = 1;
};

struct MapElement {
    ElementwiseCall call;
    LoopGrid<max_rank> grid;

    RUNELINE_DEVICE void operator()(Index index) const {
        const auto position = static_cast<int>(index);
        call.write(index, grid.offset(call.left, position), grid.offset(call.right, position),
                   call.arithmetic == Arithmetic::select ? grid.offset(call.condition, position) : 0);
    }
};

template <class Engine>
void run_call(const Cuda<Engine>& device, const ElementwiseCall& call) {
    const LoopGrid<max_rank> grid(call.extents);
    for_each_index(device, grid.count, MapElement{call, grid});
}

template <class Engine>
void forward(const Elementwise& elementwise, const Forward<Cuda<Engine>>& given) {
    if (const ElementwiseCall call(elementwise, given); !call.has_no_work()) {
        run_call(*given.device, call);
    }
}

struct ConvertElement {
    const void* source;
    DataType from;
    void* target;
    DataType to;

    RUNELINE_DEVICE void operator()(Index index) const { convert_element(source, from, index, target, to, index); }
};

template <class Engine>
void forward(const Conversion& /*conversion*/, const Forward<Cuda<Engine>>& call) {
    const AnyTensor& input = call.inputs[0];
    for_each_index(*call.device, input.shape.elements(),
                   ConvertElement{input.data, input.type, call.output.data, call.output_type});
}

}  // namespace runeline::detail::gpu
