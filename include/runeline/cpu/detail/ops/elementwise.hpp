// Arithmetic on strided views, with broadcasting, and conversions between element types on the Cpu device.
#pragma once

#include "runeline/cpu/detail/ops/runs.hpp"
#include "runeline/cpu/detail/simd/vector.hpp"
#include "runeline/ops/detail/strided_elements.hpp"

namespace runeline::detail {

struct ElementwisePolicy {
    /// The elements of one task.
    static constexpr Index block_elements = 8192;
    /// A block of a transpose is nearly square, so that it uses all of each cache line that it reads.
    static constexpr Index transpose_columns = 64;
};

/// The offset of `operand` at one position, numbered row-major, of the axes before `axes`.
inline Index offset_of(const OperandView& operand, const AxisValues& extents, int axes, Index position) {
    Index offset = 0;
    for (int axis = axes - 1; axis >= 0; position /= extents[axis--]) {
        offset += position % extents[axis] * operand.strides[axis];
    }
    return offset;
}

/// The first float of `operand` at one position, numbered row-major, of the axes before `axes`.
inline const float* start_of(const OperandView& operand, const AxisValues& extents, int axes, Index position) {
    return operand.data == nullptr ? &operand.scalar : operand.floats() + offset_of(operand, extents, axes, position);
}

template <class V>
RUNELINE_INLINE V calculate_lanes(Arithmetic arithmetic, const V& left, const V& right) {
    switch (arithmetic) {
    case Arithmetic::add:
        return left + right;
    case Arithmetic::subtract:
        return left - right;
    case Arithmetic::multiply:
        return left * right;
    case Arithmetic::divide:
        return left / right;
    case Arithmetic::minimum:
        return minimum(right, left);
    case Arithmetic::maximum:
        return maximum(right, left);
    default:
        return left;
    }
}

/// One task's part of the last two axes.
struct MapBlock {
    struct Matrix {
        const float* data;
        Index row_stride;
        Index stride;

        [[nodiscard]] const float* at(Index row, Index column) const {
            return data + row * row_stride + column * stride;
        }
        [[nodiscard]] bool fills_vectors() const { return stride == 0 || stride == 1; }

        template <class V>
        [[nodiscard]] RUNELINE_INLINE V load(Index row, Index column, Index count) const {
            return stride == 0 ? V(*at(row, 0)) : V::load(at(row, column), count);
        }
    };

    Arithmetic arithmetic;
    Index rows;
    Index columns;
    Matrix left;
    Matrix right;
    float* target;
    Index target_stride;

    template <class V>
    RUNELINE_INLINE static void run(const MapBlock block) {
        for (Index row = 0; row < block.rows; ++row) {
            for (Index column = 0; column < block.columns; column += V::width) {
                const Index count = block.columns - column;
                calculate_lanes(block.arithmetic, block.left.load<V>(row, column, count),
                                block.right.load<V>(row, column, count))
                    .store(block.target + row * block.target_stride + column, count);
            }
        }
    }

    void run_singly() const {
        for (Index row = 0; row < rows; ++row) {
            for (Index column = 0; column < columns; ++column) {
                const float value = *left.at(row, column);
                target[row * target_stride + column] =
                    arithmetic == Arithmetic::copy ? value : calculate(arithmetic, value, *right.at(row, column));
            }
        }
    }
};

template <class Lazy = void>
void map_floats(const Cpu& cpu, const ElementwiseCall& call) {
    const Arithmetic arithmetic = call.arithmetic;
    const Index rows = call.extents[4];
    const Index columns = call.extents[5];
    const auto is_simple = [](const OperandView& operand) {
        return MapBlock::Matrix{{}, 0, operand.strides[5]}.fills_vectors();
    };
    const bool in_vectors = arithmetic <= Arithmetic::maximum && is_simple(call.left) && is_simple(call.right);
    const Index block_columns = std::min<Index>(
        columns, in_vectors || rows == 1 ? ElementwisePolicy::block_elements : ElementwisePolicy::transpose_columns);
    const Index block_rows = ElementwisePolicy::block_elements / block_columns;
    const Index across = divide_up(columns, block_columns);
    const Index blocks = across * divide_up(rows, block_rows);
    const Index matrices = call.extents[0] * call.extents[1] * call.extents[2] * call.extents[3];
    cpu.parallel_for(matrices * blocks, [&](Index task, int /*worker*/) {
        const Index row = task % blocks / across * block_rows;
        const Index column = task % across * block_columns;
        const auto part_of = [&](const OperandView& operand) {
            const MapBlock::Matrix whole{start_of(operand, call.extents, 4, task / blocks), operand.strides[4],
                                         operand.strides[5]};
            return MapBlock::Matrix{whole.at(row, column), whole.row_stride, whole.stride};
        };
        const MapBlock block{arithmetic,
                             (std::min)(block_rows, rows - row),
                             (std::min)(block_columns, columns - column),
                             part_of(call.left),
                             part_of(call.right),
                             static_cast<float*>(call.target) + (task / blocks * rows + row) * columns + column,
                             columns};
        if (in_vectors) {
            run_kernel<MapBlock>(cpu.instruction_set(), block);
        } else {
            block.run_singly();
        }
    });
}

/// Takes operands of any type, an element at a time.
template <class Lazy = void>
void map_any(const Cpu& cpu, const ElementwiseCall& call, Index elements) {
    const Index columns = call.extents[5];
    cpu.parallel_for(elements / columns, [&](Index row, int /*worker*/) {
        const Index left = offset_of(call.left, call.extents, 5, row);
        const Index right = offset_of(call.right, call.extents, 5, row);
        const Index condition = offset_of(call.condition, call.extents, 5, row);
        for (Index column = 0; column < columns; ++column) {
            call.write(row * columns + column, left + column * call.left.strides[5],
                       right + column * call.right.strides[5], condition + column * call.condition.strides[5]);
        }
    });
}

template <class Lazy = void>
void forward(const Elementwise& elementwise, const Forward<Cpu>& given) {
    const ElementwiseCall call(elementwise, given);
    if (call.has_no_work()) {
        return;
    }
    if (call.has_only_floats()) {
        map_floats(*given.device, call);
    } else {
        map_any(*given.device, call, given.output.shape.elements());
    }
}

template <class Lazy = void>
void forward(const Conversion& /*conversion*/, const Forward<Cpu>& call) {
    const AnyTensor& input = call.inputs[0];
    const Index elements = input.shape.elements();
    constexpr Index block = ElementwisePolicy::block_elements;
    call.device->parallel_for(divide_up(elements, block), [&](Index task, int /*worker*/) {
        for (Index index = task * block; index < (std::min)(elements, (task + 1) * block); ++index) {
            convert_element(input.data, input.type, index, call.output.data, call.output_type, index);
        }
    });
}

}  // namespace runeline::detail
