// The strided operations in which each step depends on the one before: scans and scatters.
#pragma once

#include "runeline/ops/detail/composed/primitives.hpp"

namespace runeline::detail {

/// A task has one line along the axis.
template <class Number>
struct ScanLine {
    Arithmetic arithmetic;
    Index count;
    Index inner;
    OperandView source;
    void* target;
    DataType target_type;

    RUNELINE_HOST_DEVICE void operator()(Index line) const {
        Number total = 0;
        for (Index step = 0, offset = line / inner * count * inner + line % inner; step < count;
             ++step, offset += inner) {
            total = step == 0 ? source.at<Number>(offset) : calculate(arithmetic, total, source.at<Number>(offset));
            store_as(target, target_type, offset, total);
        }
    }
};

/// A task has one column of all the rows that are listed.
template <class Number>
struct ScatterColumn {
    Arithmetic arithmetic;
    AxisValues loops;
    OperandView places;
    OperandView updates;
    void* target;
    DataType target_type;

    RUNELINE_HOST_DEVICE void operator()(Index column) const {
        for (Index listed = 0; listed < loops[3]; ++listed) {
            if (const auto row = places.at<Index>(listed); row >= 0 && row < loops[4]) {
                const auto old = load_as<Number>(target, target_type, row * loops[5] + column);
                store_as(target, target_type, row * loops[5] + column,
                         calculate(arithmetic, updates.at<Number>(listed * loops[5] + column), old));
            }
        }
    }
};

struct CopyElement {
    OperandView source;
    void* target;
    DataType target_type;

    RUNELINE_HOST_DEVICE void operator()(Index index) const {
        convert_element(source.data, source.type, index, target, target_type, index);
    }
};

/// Runs the task that computes with integers or the one that does with floats, whichever suits the output.
template <template <class> class Task, class Device, class... Fields>
void for_each_as_output(const Forward<Device>& call, Index count, const Fields&... fields) {
    if (is_integer(call.output_type)) {
        for_each_element(*call.device, count, Task<Index>{fields..., call.output.data, call.output_type});
    } else {
        for_each_element(*call.device, count, Task<float>{fields..., call.output.data, call.output_type});
    }
}

template <PrimitiveDevice Device>
void forward(const Scan& scan, const Forward<Device>& call) {
    const AxisValues loops = AxisValues::of(scan.loops, call.sizes);
    for_each_as_output<ScanLine>(call, loops[3] * loops[5], scan.arithmetic, loops[4], loops[5], scan.view(0, call));
}

template <PrimitiveDevice Device>
void forward(const Scatter& scatter, const Forward<Device>& call) {
    const AxisValues loops = AxisValues::of(scatter.loops, call.sizes);
    for_each_element(*call.device, loops[4] * loops[5],
                     CopyElement{scatter.view(0, call), call.output.data, call.output_type});
    for_each_as_output<ScatterColumn>(call, loops[5], scatter.arithmetic, loops, scatter.view(1, call),
                                      scatter.view(2, call));
}

}  // namespace runeline::detail
