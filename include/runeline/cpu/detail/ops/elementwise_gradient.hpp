// The gradients of copies, sums and products on the Cpu device, a row of neighbouring floats at a time.
#pragma once

#include "runeline/cpu/detail/ops/primitives.hpp"
#include "runeline/ops/detail/composed/strided_gradients.hpp"

namespace runeline::detail {

/// target = (or +=) gradient * factor
struct GradientRow {
    Index columns;
    const float* gradient;
    MapBlock::Matrix factor;
    bool accumulates;
    float* target;

    template <class V>
    RUNELINE_INLINE static void run(const GradientRow row) {
        for (Index column = 0; column < row.columns; column += V::width) {
            const Index count = row.columns - column;
            const V earlier = row.accumulates ? V::load(row.target + column, count) : V(0.0F);
            multiply_add(V::load(row.gradient + column, count), row.factor.load<V>(0, column, count), earlier)
                .store(row.target + column, count);
        }
    }
};

/// Takes any arithmetic and any strides.
template <class Lazy = void>
void write_gradient_singly(const Cpu& cpu, const OperandGradient& gradient) {
    if (gradient.summed_count > 1) {
        for_each_element(cpu, gradient.kept_count, gradient);
        return;
    }
    for_each_element(cpu, gradient.kept_count / gradient.kept[5], [&](Index row) {
        const OperandGradient::Offsets first = gradient.moved({}, gradient.kept, row * gradient.kept[5]);
        for (Index column = 0; column < gradient.kept[5]; ++column) {
            const OperandGradient::Offsets place = gradient.stepped<5>(first, column);
            gradient.target[place.target] = gradient.term(place);
        }
    });
}

template <class Lazy = void>
void write_operand_gradient(const Cpu& cpu, const OperandGradient& gradient) {
    const bool multiplies = gradient.arithmetic == Arithmetic::multiply;
    const OperandView sign{nullptr, DataType::float32, derivative_of(gradient.arithmetic, gradient.of_left, 0, 0), {}};
    const OperandView& factor = multiplies ? (gradient.of_left ? gradient.right : gradient.left) : sign;
    const Index columns = gradient.kept[5];
    if (gradient.arithmetic > Arithmetic::multiply || gradient.target_strides[5] != 1 ||
        factor.type != DataType::float32 || !MapBlock::Matrix{{}, 0, factor.strides[5]}.fills_vectors()) {
        write_gradient_singly(cpu, gradient);
        return;
    }
    for_each_element(cpu, gradient.kept_count / columns, [&](Index row) {
        const OperandGradient::Offsets first = gradient.moved({}, gradient.kept, row * columns);
        for (Index position = 0; position < gradient.summed_count; ++position) {
            const OperandGradient::Offsets place = gradient.moved(first, gradient.summed, position);
            const float* factors = factor.data == nullptr
                                       ? &factor.scalar
                                       : factor.floats() + (gradient.of_left ? place.right : place.left);
            run_kernel<GradientRow>(cpu.instruction_set(), GradientRow{columns,
                                                                       gradient.output_gradient.floats() + place.output,
                                                                       {factors, 0, factor.strides[5]},
                                                                       position > 0,
                                                                       gradient.target + first.target});
        }
    });
}

}  // namespace runeline::detail
