// The part that all strided operations share: loops over views of their operands, and the checks that those stay in
// bounds.
#pragma once

#include <concepts>
#include <initializer_list>

#include "runeline/ops/context.hpp"
#include "runeline/ops/sizes.hpp"

namespace runeline::ops {

/// One formula for each axis. An operation with fewer axes fills it from the end.
using SizeList = std::array<SizeId, max_rank>;

/// The values of a `SizeList` in one call. Kernels cannot call `std::array`.
struct AxisValues {
    Index values[max_rank];  // NOLINT(modernize-avoid-c-arrays)

    static AxisValues of(const SizeList& list, const Index* sizes) {
        AxisValues result{};
        std::transform(list.begin(), list.end(), result.values, [sizes](SizeId id) { return sizes[id]; });
        return result;
    }

    RUNELINE_HOST_DEVICE Index operator[](int axis) const { return values[axis]; }

    /// Saturates at `max_size`.
    [[nodiscard]] Index product_of(std::initializer_list<int> axes) const {
        Index product = 1;
        for (const int axis : axes) {
            product = combine_sizes(SizeOperator::product, product, values[axis]);
        }
        return product;
    }
};

/// Whether a view with positive `extents` reaches only the elements from 0 to below `elements`.
inline bool view_fits(const AxisValues& extents, const AxisValues& strides, Index offset, Index elements) {
    Index lowest = offset;
    Index highest = offset;
    for (int axis = 0; axis < max_rank; ++axis) {
        const Index reach = combine_sizes(SizeOperator::product, extents[axis] - 1, strides[axis]);
        Index& end = reach < 0 ? lowest : highest;
        end = combine_sizes(SizeOperator::sum, end, reach);
    }
    return lowest >= 0 && highest < elements;
}

/// Where a strided operation reads one of its operands.
struct Operand {
    /// Operands of one source take the operation's inputs, or its stored tensors, in order. The elements of a
    /// `position` are their own offsets, which makes a range, or one size.
    enum class Source { scalar, input, constant, position };

    Source source = Source::scalar;
    float scalar = 0;
    /// The length of a constant.
    Index elements = 0;
    SizeId offset = 0;
    SizeList strides{};

    [[nodiscard]] constexpr bool is_in_memory() const { return source == Source::input || source == Source::constant; }

    template <class Visitor>
    void fields(Visitor&& visit) {
        visit("source", source);
        visit("scalar", scalar);
        visit("elements", elements);
        visit("offset", offset);
        visit("strides", strides);
    }
};

constexpr std::array<std::string_view, 4> names_of(Operand::Source /*source*/) {
    return {"scalar", "input", "constant", "position"};
}

/// An operand's memory in one call.
struct OperandView {
    /// Null for a scalar, whose strides are 0, and for positions, whose type is `int64`.
    const void* data;
    DataType type;
    float scalar;
    AxisValues strides;
    /// The first position.
    Index origin = 0;

    /// For kernels that know the type to be float.
    [[nodiscard]] RUNELINE_HOST_DEVICE const float* floats() const { return static_cast<const float*>(data); }

    /// The element at `offset`, converted to `float` or `Index`.
    template <class Number>
    [[nodiscard]] RUNELINE_HOST_DEVICE Number at(Index offset) const {
        if (data != nullptr) {
            return detail::load_as<Number>(data, type, offset);
        }
        return type == DataType::int64 ? static_cast<Number>(origin + offset) : detail::convert_number<Number>(scalar);
    }
};

/// The base of a descriptor that reads `Operands` views.
template <std::size_t Operands>
struct Strided {
    SizeList loops{};
    std::array<Operand, Operands> operands{};
    /// The output's n, c, h and w.
    std::array<SizeId, 4> output{};

    [[nodiscard]] constexpr int input_count() const { return count_before(Operands, Operand::Source::input); }

    [[nodiscard]] Shape shape(const Index* sizes) const {
        return {sizes[output[0]], sizes[output[1]], sizes[output[2]], sizes[output[3]]};
    }

    /// The place among the operation's inputs of an operand that is one.
    [[nodiscard]] constexpr std::size_t input_of(std::size_t index) const {
        return static_cast<std::size_t>(count_before(index, Operand::Source::input));
    }

    /// The memory of one operand in a `Forward` or a `Backward` call. An input that was not kept reads as zeros.
    template <class Call>
    [[nodiscard]] OperandView view(std::size_t index, const Call& call) const {
        const Operand& operand = operands[index];
        if (operand.source == Operand::Source::position) {
            return {nullptr, DataType::int64, 0, AxisValues::of(operand.strides, call.sizes),
                    call.sizes[operand.offset]};
        }
        if (operand.source == Operand::Source::scalar ||
            (operand.source == Operand::Source::input && call.inputs[input_of(index)].data == nullptr)) {
            return {nullptr, DataType::float32, operand.scalar, {}};
        }
        const auto position = static_cast<std::size_t>(count_before(index, operand.source));
        const bool is_input = operand.source == Operand::Source::input;
        const DataType type = is_input ? call.inputs[position].type : DataType::float32;
        const void* data = is_input ? call.inputs[position].data : call.parameters[position];
        return {static_cast<const std::byte*>(data) + detail::to_size(call.sizes[operand.offset]) * bytes_of(type),
                type, 0, AxisValues::of(operand.strides, call.sizes)};
    }

    /// The loops' extents, checked to be positive and, over the axes `of_output`, to cover the output exactly.
    [[nodiscard]] AxisValues checked_loops(const InputShapes& inputs, std::initializer_list<int> of_output) const {
        const AxisValues extents = AxisValues::of(loops, inputs.sizes);
        require(*std::min_element(extents.values, extents.values + max_rank) > 0, "one of its loops is empty");
        require(extents.product_of(of_output) == shape(inputs.sizes).elements(), "its loops do not cover its output");
        return extents;
    }

    /// @throws InvalidInput if loops of these extents would read past an operand.
    void check_view(std::size_t index, const AxisValues& extents, const InputShapes& inputs) const {
        check_reach(index, extents, AxisValues::of(operands[index].strides, inputs.sizes), inputs);
    }

    /// @throws InvalidInput if an operand has fewer than `count` elements from its offset on.
    void check_dense(std::size_t index, Index count, const InputShapes& inputs) const {
        check_reach(index, {{1, 1, 1, 1, 1, count}}, {{0, 0, 0, 0, 0, 1}}, inputs);
    }

    template <class Visitor>
    void fields(Visitor&& visit) {
        visit("loops", loops);
        visit("operands", operands);
        visit("output", output);
    }

private:
    [[nodiscard]] constexpr int count_before(std::size_t end, Operand::Source source) const {
        int count = 0;
        for (std::size_t index = 0; index < end; ++index) {
            count += operands[index].source == source ? 1 : 0;
        }
        return count;
    }

    void check_reach(std::size_t index, const AxisValues& extents, const AxisValues& strides,
                     const InputShapes& inputs) const {
        const Operand& operand = operands[index];
        if (operand.source == Operand::Source::position) {
            require(view_fits(extents, strides, inputs.sizes[operand.offset] + max_size / 2, max_size),
                    "its positions overflow");
        } else if (operand.source != Operand::Source::scalar) {
            const auto position = static_cast<std::size_t>(count_before(index, operand.source));
            const Index elements =
                operand.source == Operand::Source::input ? inputs[position].elements() : operand.elements;
            require(view_fits(extents, strides, inputs.sizes[operand.offset], elements), "it reads past the ", elements,
                    " elements of its operand ", index);
        }
    }
};

/// A descriptor that derives from `Strided`.
template <class Descriptor>
concept StridedOperation = requires(const Descriptor& descriptor) {
    descriptor.input_count();
};

template <StridedOperation Descriptor>
Shape output_shape(const Descriptor& descriptor, const InputShapes& inputs) {
    return descriptor.shape(inputs.sizes);
}

/// The start of the names of the tensors that hold an operation's constant operands.
inline constexpr std::string_view constant_prefix = "constant_";

template <StridedOperation Descriptor>
std::vector<ParameterSpec> parameters_of(const Descriptor& descriptor, const Shape& /*input*/) {
    std::vector<ParameterSpec> constants;
    for (const Operand& operand : descriptor.operands) {
        if (operand.source == Operand::Source::constant) {
            constants.push_back({message(constant_prefix, constants.size()), {operand.elements}, 0, 0, false});
        }
    }
    return constants;
}

}  // namespace runeline::ops
